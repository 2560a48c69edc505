"""TIFF in the layouts, depths and colour models that scanners and archives write."""

import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from fragwi.errors import ReadError
from fragwi.reading import list_pages, read_page


@pytest.fixture(scope="module")
def tinted(picture):
    return np.dstack([picture, picture // 2 + 120, picture // 3 + 160])


def gap(found, expected):
    assert found.shape == expected.shape
    return np.abs(found.astype(int) - expected)


def directory(tags, following=0):
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return struct.pack("<H", len(tags)) + entries + struct.pack("<I", following)


def jpeg_of(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=95)
    return file.getvalue()


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    ("kind", "white", "options"),
    [
        ("u1", 255, {"tile": (32, 48)}),
        ("u2", 65535, {"rowsperstrip": 7}),
        ("u2", 4095, {"byteorder": ">"}),
        ("f4", 1, {}),
    ],
)
def test_colour_in_any_layout(tmp_path, tinted, read, compression, planar, kind, white, options):
    values = (tinted / 255 * white + (white > 1) / 2).astype(kind)
    if planar:
        values, options = np.moveaxis(values, 2, 0), options | {"planarconfig": "separate"}
    tifffile.imwrite(
        tmp_path / "a.tif", values, photometric="rgb", compression=compression, **options
    )
    page = read(tmp_path / "a.tif")
    assert np.array_equal(page.colour, tinted)
    assert np.array_equal(page.pixels, Image.fromarray(tinted).convert("L"))


@pytest.mark.parametrize("compression", ["jpeg2000", "zstd", "webp", "png", "packbits"])
def test_rarer_compressions(tmp_path, tinted, read, compression):
    tifffile.imwrite(tmp_path / "a.tif", tinted, compression=compression)
    assert np.array_equal(read(tmp_path / "a.tif").colour, tinted)


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize("mode", ["P", "CMYK", "LAB", "YCbCr"])
def test_colour_models(tmp_path, tinted, read, mode, compression):
    image = Image.fromarray(tinted).convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    assert gap(read(tmp_path / "a.tif").colour, np.array(image.convert("RGB"))).max() <= 2


@pytest.mark.parametrize("orientation", range(2, 9))
def test_converted_colour_is_turned_once(tmp_path, tinted, read, orientation):
    for mode in ("RGB", "YCbCr"):
        image = Image.fromarray(tinted).convert(mode)
        image.save(tmp_path / f"{mode}.tif", tiffinfo={274: orientation})
    assert gap(read(tmp_path / "YCbCr.tif").pixels, read(tmp_path / "RGB.tif").pixels).max() <= 2


def test_four_bits(tmp_path, read):
    (tmp_path / "a.tif").write_bytes(
        b"II*\0\x0a\0\0\0\x0f\x5a" + directory({256: 4, 257: 1, 258: 4, 262: 1, 273: 8, 279: 2})
    )
    assert read(tmp_path / "a.tif").pixels.tolist() == [[0, 255, 85, 170]]


@pytest.mark.parametrize(
    ("extra", "expected"), [("unassalpha", [51, 214]), ("assocalpha", [51, 255]), (0, [51, 51])]
)
def test_sixteen_bit_grey_with_another_channel(tmp_path, read, extra, expected):
    values = np.uint16([[[51, 255], [51, 51], [255, 255]]]) * 257
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="minisblack", extrasamples=[extra])
    assert read(tmp_path / "a.tif").pixels.tolist() == [[*expected, 255]]


def test_old_style_jpeg(tmp_path, tinted, read):
    data = jpeg_of(tinted)
    tags = {256: 200, 257: 120, 258: 8, 259: 6, 262: 6, 273: 8, 277: 3, 279: len(data)}
    tags |= {513: 8, 514: len(data)}
    (tmp_path / "a.tif").write_bytes(
        b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory(tags)
    )
    assert gap(read(tmp_path / "a.tif").colour, tinted).mean() < 2


def test_an_exif_thumbnail_is_no_page(tmp_path, picture, read):
    """As in every file of the CVL database: a directory with a JPEG and no size."""
    thumbnail = jpeg_of(np.dstack([picture[:64, :64]] * 3))
    start = 8 + picture.size + len(thumbnail)
    second = directory({259: 6, 513: 8 + picture.size, 514: len(thumbnail)})
    first = directory({256: 200, 257: 120, 258: 8, 262: 1, 273: 8, 279: picture.size}, start)
    header = b"II*\0" + struct.pack("<I", start + len(second))
    (tmp_path / "a.tif").write_bytes(header + picture.tobytes() + thumbnail + second + first)
    assert np.array_equal(read(tmp_path / "a.tif").pixels, picture)


def test_unmarked_levels_are_no_pages_but_a_smaller_sheet_is(tmp_path, picture):
    first = cv2.resize(np.tile(picture, (2, 2)), None, fx=4, fy=4)
    second = first[::2, ::2].copy()
    second[240:] = second[240:, ::-1]  # the same form, half of it filled in differently
    images = [first, first[::2, ::2], cv2.pyrDown(cv2.pyrDown(first)), first, second]
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for image in images:
            file.write(image, metadata=None)
    pages = [read_page(source).pixels for source in list_pages(tmp_path).sources]
    assert len(pages) == 3
    assert all(map(np.array_equal, pages, [first, first, second]))


@pytest.mark.parametrize(
    ("tags", "kind"), [({259: 34661}, "compression JBIG"), ({262: 32803}, "colour model CFA")]
)
def test_a_sound_file_of_a_kind_that_cannot_be_read(tmp_path, read, tags, kind):
    tags = dict(sorted(({256: 2, 257: 1, 258: 8, 262: 1, 273: 8, 279: 2} | tags).items()))
    (tmp_path / "a.tif").write_bytes(b"II*\0\x0a\0\0\0\0\0" + directory(tags))
    with pytest.raises(ReadError, match=rf"a kind of TIFF that cannot be read \({kind}\)"):
        read(tmp_path / "a.tif")


def test_a_chain_of_images_that_leads_back(tmp_path, read):
    tags = {256: 2, 257: 1, 258: 8, 262: 1, 273: 8, 279: 2}
    (tmp_path / "a.tif").write_bytes(b"II*\0\x0a\0\0\0\x07\x09" + directory(tags, 10))
    assert read(tmp_path / "a.tif").pixels.tolist() == [[7, 9]]
