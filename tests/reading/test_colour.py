"""A page keeps its colour, pixel for pixel beside its grey."""

import cv2
import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="module")
def painted(picture):
    """The picture in blue ink on cream, with a red patch."""
    colour = np.uint8((20, 30, 140) + picture[..., None] / 255 * (230, 210, 80))
    colour[64:112, 128:176] = (200, 40, 30)
    return colour


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.png", "RGB", {}),
        ("a.png", "RGBA", {}),
        ("a.gif", "RGB", {}),
        ("a.jpg", "RGB", {"quality": 98, "subsampling": 0}),
        ("a.jpg", "RGB", {"quality": 98, "keep_rgb": True}),
        ("a.jpg", "CMYK", {"quality": 98}),
        ("a.tif", "RGB", {"compression": "tiff_lzw"}),
        ("a.tif", "CMYK", {}),
        ("a.bmp", "RGB", {}),
        ("a.jp2", "RGB", {}),
        ("a.webp", "RGB", {"lossless": True}),
        ("a.pdf", "RGB", {"quality": 98, "subsampling": 0, "resolution": 300}),
    ],
)
def test_colour_is_kept(tmp_path, painted, read, name, mode, options):
    Image.fromarray(painted).convert(mode).save(tmp_path / name, **options)
    colour = read(tmp_path / name).colour
    assert colour.dtype == np.uint8 and colour.flags.c_contiguous
    assert np.abs(colour.astype(int) - painted).mean() < 1


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp", "a.pdf"])
def test_a_grey_page_has_no_colour(tmp_path, picture, read, name, mode):
    Image.fromarray(picture).convert(mode).save(tmp_path / name)
    assert read(tmp_path / name).colour is None


def test_the_grey_of_a_jpeg_is_the_one_that_it_stores(tmp_path, read):
    noise = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "a.jpg")
    stored = cv2.imread(str(tmp_path / "a.jpg"), cv2.IMREAD_GRAYSCALE)
    assert np.array_equal(read(tmp_path / "a.jpg").pixels, stored)


def test_bytes_after_a_jpeg_change_neither_its_grey_nor_its_colour(tmp_path, painted, read):
    Image.fromarray(painted).save(tmp_path / "a.jpg")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "a.jpg").read_bytes() + b"trailer")
    plain, trailed = read(tmp_path / "a.jpg"), read(tmp_path / "b.jpg")
    assert np.array_equal(plain.pixels, trailed.pixels)
    assert np.array_equal(plain.colour, trailed.colour)
    assert np.abs(plain.colour - np.asarray(Image.open(tmp_path / "a.jpg"), int)).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_colour_is_turned_stretched_and_cut_with_the_grey(tmp_path, painted, read, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(painted).save(tmp_path / "a.png", exif=exif, dpi=(200, 100))
    page = read(tmp_path / "a.png", region=(15, 30, 170, 150))
    assert page.colour.shape == (*page.pixels.shape, 3)
    assert cv2.absdiff(cv2.cvtColor(page.colour, cv2.COLOR_RGB2GRAY), page.pixels).mean() < 0.5


def test_arrays_and_images_keep_their_colour(painted, read):
    for image in (painted, painted / 255, Image.fromarray(painted)):
        assert np.array_equal(read(image).colour, painted)
