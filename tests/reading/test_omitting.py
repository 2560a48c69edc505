import cv2
import numpy as np
import pytest

import fragwi
from fragwi.cleaning.clean import find_ink
from fragwi.errors import CaseError, ReadError
from fragwi.reading.checks import check_labels
from fragwi.reading.page import Box
from fragwi.reading.regions import enclose
from fragwi.synthetic import draw_page
from fragwi.synthetic.damage import photographed


@pytest.fixture
def manifest(tmp_path):
    def write(pixels, use="", omit="", writer=""):
        cv2.imwrite(tmp_path / "a.png", pixels)
        (tmp_path / "m.csv").write_text(f'path,writer,use,omit\na.png,{writer},"{use}","{omit}"')
        return tmp_path / "m.csv"

    return write


def test_the_gaps_are_all_that_the_boxes_do_not_cover():
    random = np.random.default_rng(0)
    for _ in range(50):
        boxes = [Box(*box) for box in random.integers(1, 20, (4, 4)).tolist()]
        whole, gaps = enclose(boxes)
        used, rest = np.zeros((2, 40, 40), bool)
        for mask, box, value in [
            *((used, box, True) for box in boxes),
            (rest, whole, True),
            *((rest, gap, False) for gap in gaps),
        ]:
            mask[box.top : box.top + box.height, box.left : box.left + box.width] = value
        assert np.array_equal(used, rest)


def test_only_the_boxes_to_use_keep_their_writing(manifest, read):
    drawn = np.where(draw_page(0) > 128, 255, 0).astype(np.uint8)
    page = read(manifest(drawn, use="0,0,700,200; 0,300,1500,200", omit="400,300,500,900"))
    expected = np.full((500, 1500), 255, np.uint8)
    for kept in (np.s_[:200, :700], np.s_[300:500, :400], np.s_[300:500, 900:1500]):
        expected[kept] = drawn[kept]
    assert np.array_equal(page.pixels, expected)
    assert page.record.fingerprint != read(drawn, region="0,0,1500,500").record.fingerprint


def test_a_box_in_a_photograph_leaves_no_ink_and_no_edge(manifest, read):
    photo = photographed(draw_page(0, lines=8))
    height, width = photo.shape
    box = width // 3, height // 3, width // 3, height // 3

    def ink_within(omit):
        ink = find_ink(read(manifest(photo, omit=omit)))
        y, x = np.nonzero(ink.mask)
        x, y = cv2.perspectiveTransform(np.c_[x, y][None].astype(float), ink.to_original)[0].T
        inside = (abs(x - width / 2) < width / 6 - 3) & (abs(y - height / 2) < height / 6 - 3)
        return inside.sum(), (~inside).sum()

    (before, rest), (after, kept) = ink_within(""), ink_within(",".join(map(str, box)))
    assert (before > 1000, after) == (True, 0)
    assert kept == pytest.approx(rest, rel=0.1)


def test_a_box_and_the_rest_of_its_page_may_have_two_writers(manifest, picture, read):
    box = read(manifest(picture, use="0,0,200,60", writer="ann")).record
    check_labels([box, read(manifest(picture, omit="0,0,200,55", writer="bo")).record])
    with pytest.raises(CaseError):
        check_labels([box, read(manifest(picture, omit="0,0,200,20", writer="bo")).record])


def test_words_are_an_extra_column_and_a_bad_box_is_named(manifest, picture, read):
    assert read(manifest(picture, use="for the report", omit="no")).record.omit == ()
    with pytest.raises(ReadError, match="line 2: The region '1,2,3'"):
        read(manifest(picture, omit="1,2,3"))


def test_a_gallery_reads_its_page_again_without_the_box(manifest, read, tmp_path):
    fragwi.enroll(tmp_path / "g.fragwi", manifest(draw_page(0), omit="0,0,800,300"))
    assert fragwi.enroll(tmp_path / "g.fragwi", tmp_path / "a.png").added == 1
    gallery = fragwi.Gallery.open(tmp_path / "g.fragwi")
    assert [record.omit for record in gallery.records] == [((0, 0, 800, 300),), ()]
    assert read(gallery.sources[0]).record.fingerprint == gallery.fingerprints[0]
