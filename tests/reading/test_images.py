"""One picture, stored in many ways, is read as that picture."""

import struct
import sys
import warnings

import cv2
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from fragwi.errors import ReadError

ORIENTATION = 274


def difference(page, expected):
    assert page.pixels.dtype == np.uint8
    assert page.pixels.shape == expected.shape
    return np.abs(page.pixels.astype(int) - expected)


def plain_tiff(path, data, size, bits, photometric):
    """A TIFF of a kind that Pillow does not write."""
    tags = {256: size[0], 257: size[1], 258: bits, 262: photometric, 273: 8, 279: len(data)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("grey.png", "L", {}),
        ("Müller's note (2) 手.PNG", "RGB", {}),
        ("palette.png", "P", {}),
        ("opaque.png", "RGBA", {}),
        ("really-a-png.jpg", "L", {"format": "PNG"}),
        ("really-a-tiff.pdf", "L", {"format": "TIFF"}),
        ("really-a-bmp.csv", "L", {"format": "BMP"}),
        ("no-suffix", "L", {"format": "PNG"}),
        ("lzw.tif", "L", {"compression": "tiff_lzw", "dpi": (72, 72)}),
        ("big.tif", "RGB", {"big_tiff": True}),
        ("cmyk.tif", "CMYK", {}),
        ("colour.bmp", "RGB", {}),
        ("scan.webp", "RGB", {"lossless": True}),
        ("scan.jp2", "L", {}),
        ("scan.j2k", "RGB", {}),
        ("scan.gif", "L", {}),
        ("scan.pgm", "L", {}),
    ],
)
def test_lossless_files_give_the_same_pixels(tmp_path, picture, read, name, mode, options):
    Image.fromarray(picture).convert(mode).save(tmp_path / name, **options)
    page = read(tmp_path / name)
    assert difference(page, picture).max() == 0
    assert page.record.fingerprint == read(picture).record.fingerprint
    assert page.pixels.flags.c_contiguous and page.pixels.flags.writeable


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("colour.jpeg", "RGB", {"progressive": True}),
        ("cmyk.jpg", "CMYK", {}),
        ("scan.webp", "RGB", {}),
        ("scan.avif", "RGB", {}),
        ("jpeg.tif", "YCbCr", {"compression": "jpeg"}),
    ],
)
def test_lossy_files_are_close(tmp_path, picture, read, name, mode, options):
    Image.fromarray(picture).convert(mode).save(tmp_path / name, quality=95, **options)
    assert difference(read(tmp_path / name), picture).mean() < 1


def test_colours_are_weighted_as_opencv_weights_them(tmp_path, read):
    colours = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    Image.fromarray(colours).save(tmp_path / "a.png")
    expected = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    assert difference(read(tmp_path / "a.png"), expected).max() <= 1
    assert difference(read(colours), expected).max() <= 1


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.png", {}), ("a.bmp", {}), ("a.tif", {}), ("fax.tif", {"compression": "group4"})],
)
def test_one_bit(tmp_path, picture, read, name, options):
    Image.fromarray(picture > 127).save(tmp_path / name, **options)
    assert difference(read(tmp_path / name), 255 * (picture > 127)).max() == 0


def test_fax_polarity_has_zero_for_white(tmp_path, picture, read):
    plain_tiff(tmp_path / "1.tif", np.packbits(picture < 128).tobytes(), (200, 120), 1, 0)
    assert difference(read(tmp_path / "1.tif"), 255 * (picture > 127)).max() == 0
    deep = (255 - picture).astype("<u2") * 257
    plain_tiff(tmp_path / "16.tif", deep.tobytes(), (200, 120), 16, 0)
    assert difference(read(tmp_path / "16.tif"), picture).max() == 0


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_grey_is_scaled_by_the_bits_in_use(tmp_path, picture, read, suffix, bits):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(np.round(picture / 255 * (2**bits - 1)).astype(np.uint16)).save(path)
    assert difference(read(path), picture).max() == 0


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(("step", "tolerance"), [(257, 0), (16, 1), (4, 1)])
def test_deep_colour(tmp_path, picture, read, suffix, step, tolerance):
    cv2.imwrite(str(tmp_path / f"a{suffix}"), np.dstack([picture.astype(np.uint16) * step] * 3))
    assert difference(read(tmp_path / f"a{suffix}"), picture).max() <= tolerance


def test_packed_twelve_bits(tmp_path, read):
    plain_tiff(tmp_path / "a.tif", bytes.fromhex("000fff800400"), (4, 1), 12, 1)
    assert read(tmp_path / "a.tif").pixels.tolist() == [[0, 255, 128, 64]]


def test_transparency_shows_white_paper(tmp_path, picture, read):
    black = np.zeros_like(picture)
    Image.fromarray(np.dstack([black, black, black, 255 - picture])).save(tmp_path / "rgba.png")
    Image.fromarray(np.dstack([black, 255 - picture])).save(tmp_path / "la.png")
    keyed = np.where(picture == 255, 1, np.maximum(picture, 2)).astype(np.uint8)
    Image.fromarray(keyed).save(tmp_path / "key.png", transparency=1)
    Image.fromarray(keyed).convert("P").save(tmp_path / "palette.png", transparency=1)
    for path in tmp_path.iterdir():
        assert difference(read(path), picture).max() <= 2, path.name


def test_white_strokes_on_nothing_are_not_lost(picture, read):
    strokes = np.dstack([np.full_like(picture, 255), 255 - picture])
    assert difference(read(Image.fromarray(strokes)), picture).max() == 0


def layered(*layers):
    """Grey and opacity of (mask, tone) layers on a clear ground, the last on top."""
    image = np.zeros((*layers[0][0].shape, 2), np.uint8)
    for mask, tone in layers:
        image[mask] = tone, 255
    return image


@pytest.mark.parametrize(
    ("ink", "ruling", "expected"),
    [(255, 130, (0, 125)), (232, 60, (23, 60)), (0, 245, (0, 245)), (255, 255, (0, 0))],
)
def test_ink_on_a_clear_ruled_ground(picture, read, ink, ruling, expected):
    strokes, (y, x) = picture < 128, np.indices(picture.shape)
    rules = (y % 30 == 0) | (x % 30 == 0)
    pixels = read(layered((rules, ruling), (strokes, ink))).pixels
    assert np.array_equal(pixels, np.select([strokes, rules], expected, 255))


@pytest.mark.parametrize("halo", [3, 9])
def test_a_white_halo_is_no_ink(picture, read, halo):
    strokes = np.pad(picture < 128, 50)
    around = cv2.dilate(strokes.view(np.uint8), np.ones((halo, halo))) > 0
    assert np.array_equal(read(layered((around, 255), (strokes, 0))).pixels, 255 * ~strokes)


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_needs_every_pixel_but_no_end_marker(tmp_path, picture, read, mode, options):
    Image.fromarray(picture).convert(mode).save(path := tmp_path / "a.jpg", **options)
    whole, expected = path.read_bytes(), read(path).pixels
    for ending in (b"", b"Panorama" + np.random.default_rng(0).bytes(3000)):
        path.write_bytes(whole[:-2] + ending)
        assert np.array_equal(read(path).pixels, expected)
    for kept in (len(whole) * 2 // 3, whole.rindex(b"\xff\xda"), whole.find(b"\xff\xd4")):
        if kept > 0:
            path.write_bytes(whole[:kept])
            with pytest.raises(ReadError, match="truncated or damaged JPEG"):
                read(path)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "lzw.tif", "colour.tif", "a.webp"])
def test_orientation_agrees_with_opencv(tmp_path, picture, read, name, orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    Image.fromarray(picture).save(tmp_path / "model.jpg", exif=exif, quality=100)
    expected = cv2.imread(str(tmp_path / "model.jpg"), cv2.IMREAD_GRAYSCALE)
    image = Image.fromarray(picture).convert("RGB" if name == "colour.tif" else "L")
    options = {"compression": "tiff_lzw"} if name == "lzw.tif" else {}
    if not name.endswith(".tif"):
        options = {"quality": 100}
    image.save(tmp_path / name, exif=exif, **options)
    assert difference(read(tmp_path / name), expected).mean() < 1
    with Image.open(tmp_path / name) as opened:
        assert difference(read(opened), expected).mean() < 1


@pytest.mark.parametrize("exif", [b"Exif\0\0II*\0\x08\0\0\0\xff\xff", b"Exif\0\0nonsense"])
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_broken_exif_is_passed_over_quietly(tmp_path, picture, read, name, exif):
    Image.fromarray(picture).save(tmp_path / name, exif=exif, quality=95)
    filters = list(warnings.filters)
    assert difference(read(tmp_path / name), picture).mean() < 1
    assert warnings.filters == filters


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.jpg", "a.bmp"])
@pytest.mark.parametrize(
    ("dpi", "shape"),
    [((204, 98), (250, 200)), ((100, 200), (120, 400)), ((300, 299), None), ((300, 1), None)],
)
def test_unequal_resolution_is_evened_out(tmp_path, picture, read, name, dpi, shape):
    Image.fromarray(picture).save(tmp_path / name, dpi=dpi)
    page = read(tmp_path / name)
    assert difference(page, cv2.resize(picture, (shape or picture.shape)[::-1])).mean() < 3
    assert np.allclose(page.to_original, np.eye(3))


def test_a_phone_jpegs_second_frame_is_no_page(tmp_path, picture, read):
    frames = [Image.fromarray(each).convert("RGB") for each in (picture, 255 - picture)]
    frames[0].save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=frames[1:], quality=95)
    assert difference(read(tmp_path / "a.jpg"), picture).mean() < 1


def test_an_animation_says_that_frames_were_left(tmp_path, picture, read):
    second = [Image.fromarray(255 - picture)]
    Image.fromarray(picture).save(tmp_path / "a.gif", save_all=True, append_images=second)
    page = read(tmp_path / "a.gif")
    assert difference(page, picture).max() == 0
    assert "several frames" in page.record.note


def test_heic_and_the_message_without_its_extra(tmp_path, picture, read, monkeypatch):
    heif = pytest.importorskip("pillow_heif")
    heif.from_pillow(Image.fromarray(picture).convert("RGB")).save(tmp_path / "a.heic", quality=95)
    assert difference(read(tmp_path / "a.heic"), picture).mean() < 1
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ReadError, match=r"a\.heic needs the 'heic' extra"):
        read(tmp_path / "a.heic")


@pytest.mark.parametrize(
    "change",
    [
        lambda grey: grey / 255,
        lambda grey: grey.astype(np.float32),
        lambda grey: grey.astype(np.int64),
        lambda grey: grey.astype(np.uint16) * 257,
        lambda grey: grey / 127.5 - 1,
        lambda grey: grey[:, :, None],
        lambda grey: np.dstack([grey / 255] * 3),
        lambda grey: np.asfortranarray(grey),
        lambda grey: Image.fromarray(grey).convert("F"),
    ],
)
def test_arrays_in_the_usual_ranges(picture, read, change):
    assert difference(read(change(picture)), picture).max() == 0


@pytest.mark.parametrize("kind", [bool, np.uint8])
def test_a_mask_of_zeros_and_ones(picture, read, kind):
    assert difference(read((picture > 127).astype(kind)), 255 * (picture > 127)).max() == 0


def test_the_callers_array_is_not_shared(picture, read):
    assert not np.shares_memory(read(picture).pixels, picture)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 30, 40)), "shape"),
        (np.zeros(5), "shape"),
        (np.zeros((0, 5)), "no pixels"),
        (np.full((5, 5), np.nan), "not finite"),
        (np.array([["a"]]), "not pixels"),
    ],
)
def test_arrays_that_are_no_page(read, array, cause):
    with pytest.raises(ReadError, match=f"image 1 .*{cause}"):
        read(array)


def test_a_pngs_gamma_and_faulty_profile_change_nothing(tmp_path, picture, read, capfd):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    Image.fromarray(picture).save(tmp_path / "a.png", pnginfo=chunks, icc_profile=b"none")
    assert np.array_equal(read(tmp_path / "a.png").pixels, picture)
    assert capfd.readouterr() == ("", "")
