import numpy as np
import pytest
from PIL import Image

from fragwi.errors import CaseError, ReadError, SettingsError
from fragwi.reading.checks import check_labels, same_writing
from fragwi.reading.page import Box
from fragwi.reading.reader import fingerprint
from fragwi.reading.regions import parse_region, parse_regions


@pytest.mark.parametrize(
    "region", ["0,2,3,4", " (0, 2, 3, 4) ", "0 2 3 4", "0;2;3;4", [0, 2, 3, 4.0], np.r_[0, 2:5]]
)
def test_ways_to_give_a_box(region):
    assert parse_region(region) == Box(0, 2, 3, 4)
    assert parse_regions(region) == parse_regions([region, region]) == ((0, 2, 3, 4),)
    assert parse_regions([region, ("5", "6", "7", "8")]) == ((0, 2, 3, 4), (5, 6, 7, 8))


@pytest.mark.parametrize(
    "region", ["", "1,2,3", "1,2,3,4,5", "-1,2,3,4", "1,2,0,4", "1,,2,3,4", (0, 0, 0.5, 0.5), 7]
)
def test_what_is_no_box(region):
    with pytest.raises(SettingsError, match="LEFT,TOP,WIDTH,HEIGHT"):
        parse_regions(region)


def test_a_region_is_in_the_pixels_that_a_viewer_shows(tmp_path, picture, read):
    Image.fromarray(np.rot90(picture)).save(tmp_path / "a.tif", tiffinfo={274: 6})
    page = read(tmp_path / "a.tif", region="10,20,150,80")
    assert np.array_equal(page.pixels, picture[20:100, 10:160])
    assert (page.to_original @ [0, 0, 1]).tolist() == [10, 20, 1]
    assert (page.record.region, page.record.note) == (Box(10, 20, 150, 80), None)


def test_a_region_of_a_fax_is_in_its_evened_pixels(tmp_path, picture, read):
    Image.fromarray(picture).save(tmp_path / "a.tif", dpi=(200, 100))
    whole, part = read(tmp_path / "a.tif"), read(tmp_path / "a.tif", region="10,40,150,180")
    assert np.array_equal(part.pixels[4:-4], whole.pixels[44:216, 10:160])


def test_a_region_past_the_edge(picture, read):
    record = read(picture, region="150,100,200,120").record
    assert record.region == Box(150, 100, 50, 20)
    assert "cut at the edge" in record.note
    with pytest.raises(ReadError, match="outside image 1, which is 200 x 120"):
        read(picture, region="200,0,5,5")


def test_any_one_pixel_or_the_shape_changes_the_fingerprint(picture):
    prints = {fingerprint(picture), fingerprint(picture.reshape(200, 120))}
    for position in np.random.default_rng(0).choice(picture.size, 100, replace=False):
        changed = picture.copy()
        changed.flat[position] ^= 1
        prints.add(fingerprint(changed))
    assert len(prints) == 102


def test_one_picture_under_two_writers_names_both(tmp_path, picture, read):
    for name in ("a.png", "b.tif"):
        Image.fromarray(picture).save(tmp_path / name)
    first, again = (read({"ann": tmp_path / name}).record for name in ("a.png", "b.tif"))
    check_labels([first, again, read(picture).record, read({"bo": 255 - picture}).record])
    with pytest.raises(CaseError, match=r"a\.png under 'ann' and .*b\.tif under 'bo'"):
        check_labels([first, read({"bo": tmp_path / "b.tif"}).record])


def test_two_hands_may_share_a_sheet_but_not_its_writing(picture, read):
    top = read({"ann": picture}, region="0,0,200,65").record
    bottom = read({"bo": picture}, region="0,55,200,65").record
    check_labels([top, bottom])
    assert not same_writing(top, bottom)
    for region in ("0,5,200,70", None):
        with pytest.raises(CaseError):
            check_labels([top, read({"bo": picture}, region=region).record])
