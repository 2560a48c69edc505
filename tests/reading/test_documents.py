"""Files with several pages."""

import ctypes
import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image, TiffImagePlugin

from fragwi.errors import ReadError
from fragwi.reading import list_pages, read_page
from fragwi.reading.page import PageSource


def save_pages(path, pages, **options):
    first, *others = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=others, **options)


def save_frames(path, frames):
    with TiffImagePlugin.AppendingTiffWriter(path, new=True) as file:
        for pixels, tags in frames:
            Image.fromarray(pixels).save(file, "TIFF", tiffinfo=tags)
            file.newFrame()


def save_pdf(path, size, images, *, stroke=False, rotation=0):
    """`images` are pixels, each with its width and height in points."""
    with pdfium.PdfDocument.new() as document:
        page = document.new_page(*size)
        for pixels, width, height in images:
            image = pdfium.PdfImage.new(document)
            image.set_bitmap(pdfium.PdfBitmap.from_pil(Image.fromarray(pixels)))
            image.set_matrix(pdfium.PdfMatrix().scale(width, height))
            page.insert_obj(image)
        if stroke:
            line = pdfium.raw.FPDFPageObj_CreateNewPath(5, 5)
            for x in range(10, 60, 5):
                pdfium.raw.FPDFPath_LineTo(line, ctypes.c_float(x), ctypes.c_float(x % 10 + 5))
            pdfium.raw.FPDFPath_SetDrawMode(line, 0, True)
            pdfium.raw.FPDFPage_InsertObject(page, line)
        page.gen_content()
        page.set_rotation(rotation)
        document.save(path)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", {}),
        ("fax.tif", {"compression": "group4"}),
        ("big.tif", {"big_tiff": True}),
        ("a.pdf", {"resolution": 300}),
        ("odd.pdf", {"resolution": 137}),
    ],
)
def test_each_page_is_read_exactly_from_any_thread(tmp_path, picture, name, options):
    pages = [np.roll(picture, 9 * shift, axis=1)[: 120 - shift] > 127 for shift in range(12)]
    save_pages(tmp_path / name, pages, **options)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(read_page, list_pages(tmp_path / name).sources))
    assert [page.record.number for page in found] == list(range(1, 13))
    for page, expected in zip(found, pages, strict=True):
        assert page.record.name == str(tmp_path / name)
        assert page.record.sha256 == hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
        assert np.array_equal(page.pixels, 255 * expected)


def test_a_file_is_hashed_once_and_again_when_it_changes(tmp_path, picture, monkeypatch):
    calls, digest = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *given: calls.append(1) or digest(*given))
    save_pages(tmp_path / "a.tif", [picture] * 5)
    before = {read_page(each).record.sha256 for each in list_pages(tmp_path).sources}
    assert len(calls) == len(before) == 1
    save_pages(tmp_path / "a.tif", [picture] * 3)
    after = [read_page(each).record.sha256 for each in list_pages(tmp_path).sources]
    assert len(after) == 3 and before.isdisjoint(after)


def test_thumbnails_and_masks_are_no_pages(tmp_path, picture):
    frames = [
        (picture[::2, ::2], {254: 1}),
        (picture, {}),
        (picture[::8, ::8], {}),
        (255 - picture, {254: 2}),
        (picture > 127, {254: 4}),
        (picture[:20, :20], {}),
    ]
    save_frames(tmp_path / "a.tif", frames)
    pages = [read_page(source) for source in list_pages(tmp_path).sources]
    assert [page.record.number for page in pages] == [1, 2, 3]
    for page, index in zip(pages, [1, 3, 5], strict=True):
        assert np.array_equal(page.pixels, frames[index][0])


def test_a_page_past_the_end(tmp_path, picture):
    save_pages(tmp_path / "a.tif", [picture] * 2)
    with pytest.raises(ReadError, match="no page 3"):
        read_page(PageSource(tmp_path / "a.tif", "a.tif", 3))


def test_a_pdfs_rotation_is_applied(tmp_path, picture, read):
    save_pdf(tmp_path / "a.pdf", (100, 60), [(picture, 100, 60)], rotation=90)
    assert np.array_equal(read(tmp_path / "a.pdf").pixels, np.rot90(picture, -1))


def test_a_scan_inside_a_scaled_form_keeps_its_resolution(tmp_path, picture, read, caplog):
    square = picture[:, :120]
    image = image_stream("/ColorSpace /DeviceGray /BitsPerComponent 8", square, 120)
    keys = "/Subtype /Form /BBox [0 0 60 60] /Resources << /XObject << /I 6 0 R >> >>"
    form = stream(keys, "60 0 0 60 0 0 cm /I Do")
    write_pdf(tmp_path / "a.pdf", "120 120", "2 0 0 2 0 0 cm /X Do", "", "", form, image)
    assert np.array_equal(read(tmp_path / "a.pdf").pixels, square)
    assert caplog.text == ""


@pytest.mark.parametrize(
    ("images", "stroke", "width"),
    [
        pytest.param([((20, 20), 72), ((400, 400), 72)], False, 400, id="finest layer"),
        pytest.param([((200, 200), 72), ((100, 100), 4)], False, 200, id="fine logo"),
        pytest.param([((50, 50), 72)], True, 300, id="strokes on coarse paper"),
        pytest.param([((5, 5), 10)], False, 300, id="coarse logo"),
        pytest.param([], True, 300, id="strokes alone"),
    ],
)
def test_the_resolution_of_a_pdf_one_inch_wide(tmp_path, read, images, stroke, width):
    placed = [(np.full(shape, 200, np.uint8), side, side) for shape, side in images]
    save_pdf(tmp_path / "a.pdf", (72, 72), placed, stroke=stroke)
    pixels = read(tmp_path / "a.pdf").pixels
    assert pixels.shape == (width, width)
    assert (pixels.min() == 0) == stroke


def test_ink_added_as_an_annotation_is_drawn(tmp_path, read):
    (tmp_path / "a.pdf").write_text(
        """%PDF-1.4
        1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
        2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj
        3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 72 72] /Annots [4 0 R] >> endobj
        4 0 obj << /Subtype /Ink /Rect [0 0 72 72] /C [0] /InkList [[6 54 66 54]] >> endobj
        trailer << /Root 1 0 R >>
        %%EOF"""
    )
    pixels = read(tmp_path / "a.pdf").pixels
    assert (pixels[75, 150], pixels[225, 150]) == (0, 255)


def write_pdf(path, size, content="", page="", catalog="", *objects):
    """One page, written by hand. `objects` are numbered from 5, and the first is /X."""
    bodies = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {size}] /Contents 4 0 R {page}"
        " /Resources << /XObject << /X 5 0 R >> >> >>",
        stream("", content),
        *objects,
    ]
    body = "".join(f"{number} 0 obj {each} endobj\n" for number, each in enumerate(bodies, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer << /Root 1 0 R >>\n%%EOF\n")


def stream(keys, data):
    return f"<< {keys} /Length {len(data)} >> stream\n{data}\nendstream"


def image_stream(keys, data, side):
    keys += f" /Subtype /Image /Width {side} /Height {side} /Filter /ASCIIHexDecode"
    return stream(keys, data.tobytes().hex())


@pytest.mark.parametrize("catalog", ["/AcroForm << /Fields [6 0 R] >>", ""])
def test_ink_in_a_form_field_is_drawn(tmp_path, read, catalog):
    ink = stream("/Subtype /Form /BBox [0 0 72 72]", "0 0 1 rg 6 50 60 8 re f")
    field = "<< /Subtype /Widget /FT /Sig /T (s) /F 4 /Rect [0 0 72 72] /AP << /N 5 0 R >> >>"
    write_pdf(tmp_path / "a.pdf", "72 72", "", "/Annots [6 0 R]", catalog, ink, field)
    page = read(tmp_path / "a.pdf")
    assert page.colour[[75, 225], 150].tolist() == [[0, 0, 255], [255, 255, 255]]
    assert page.pixels[75, 150] < 40 and page.pixels[225, 150] == 255


@pytest.mark.parametrize("kind", ["Mask", "SMask"])
def test_a_fine_mask_on_a_coarse_layer_keeps_its_detail(tmp_path, picture, read, kind):
    ink = np.pad(picture < 128, [(90, 90), (50, 50)])
    grey = "/ColorSpace /DeviceGray /BitsPerComponent 8"
    layer = image_stream(f"{grey} /{kind} 6 0 R", np.zeros((75, 75), np.uint8), 75)
    mask = image_stream(grey, np.uint8(255 * ink), 300)
    if kind == "Mask":
        mask = image_stream("/ImageMask true", np.packbits(~ink, axis=1), 300)
    write_pdf(tmp_path / "a.pdf", "72 72", "72 0 0 72 0 0 cm /X Do", "", "", layer, mask)
    assert np.array_equal(read(tmp_path / "a.pdf").pixels < 128, ink)


def test_a_long_note_keeps_its_resolution(tmp_path, read):
    write_pdf(tmp_path / "a.pdf", "36 7200", "0 7128 36 72 re f")
    pixels = read(tmp_path / "a.pdf").pixels
    assert pixels.shape == (30_000, 150)
    assert (pixels[:299] < 128).all() and pixels[301:].min() == 255


def test_bytes_after_a_pdfs_end_do_no_harm_unless_they_begin_an_update(tmp_path, picture, read):
    save_pdf(path := tmp_path / "a.pdf", (100, 60), [(picture, 100, 60)])
    whole = path.read_bytes()
    path.write_bytes(whole + b"<p>Your download has begun.</p>\n" * 3000)
    assert np.array_equal(read(path).pixels, picture)
    path.write_bytes(whole + b"9 0 obj << /Subtype /Ink")
    with pytest.raises(ReadError, match="truncated PDF"):
        read(path)
