"""Render the pages of a PDF at the resolution of the scan inside."""

import math
import mmap
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from fragwi.errors import ReadError
from fragwi.parallel.budget import DECODING
from fragwi.reading.limits import HALVED_ABOVE, MAX_PIXELS, check_pages, check_pixels
from fragwi.reading.page import Raster

_PDFIUM = Lock()  # pdfium is not thread-safe, even across documents

# Scales are in pixels to the point, which is 1/72 inch.
_DRAWN_SCALE = 300 / 72
_DRAWN_WIDTH = 3536  # A3 at that scale; wider pages usually count a point for each pixel
_COARSE_SCALE = 190 / 72
_LAYER_SHARE = 0.05  # of the page; smaller images are logos and the like

_PART_OF_A_PDF = re.compile(rb"\d\s+\d+\s+obj\b|endstream")
_GREY_SPACES = (raw.FPDF_COLORSPACE_DEVICEGRAY, raw.FPDF_COLORSPACE_CALGRAY)


@dataclass(frozen=True)
class _Layer:
    """An image on a page: its scale, the share of the page that it covers, and its pixels."""

    image: pdfium.PdfImage
    scale: float
    share: float
    pixels: int


def count_pdf_pages(path: Path, name: str) -> int:
    with _open(path, name) as document:
        check_pages(name, len(document))
        return len(document)


@contextmanager
def decode_pdf(path: Path, name: str, index: int) -> Iterator[Raster]:
    """Render a page. Its share of memory is held until the block ends."""
    with ExitStack() as reserved:
        with _open(path, name) as document, _load(document, index) as (page, fields):
            layers, has_strokes = _survey(page, name)
            scale = _scale(page, layers, has_strokes)
            width, height = (max(round(side * scale), 1) for side in page.get_size())
            check_pixels(name, (width, height))
            step = 2 if width * height > HALVED_ABOVE else 1
            size = math.ceil(width / step), math.ceil(height / step)
            reserved.enter_context(
                DECODING.reserve(max([width * height, *(layer.pixels for layer in layers)]))
            )
            grey, colour = _render(page, fields, size, in_colour=False), None
            if has_strokes or not layers or any(_may_have_colour(layer.image) for layer in layers):
                colour = _render(page, fields, size, in_colour=True)
        yield Raster(grey, (width, height), colour=colour)


@contextmanager
def _open(path: Path, name: str) -> Iterator[pdfium.PdfDocument]:
    source = _whole_document(path, name)
    with _PDFIUM:
        try:
            document = pdfium.PdfDocument(source)
        except pdfium.PdfiumError as error:
            if error.err_code not in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise
            raise ReadError(f"{name} is encrypted: save a copy without a password.") from error
        with closing(document):
            yield document


def _whole_document(path: Path, name: str) -> Path | bytes:
    """The file, or its bytes without those that a server or a mail program put after its end."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"%%EOF") + len(b"%%EOF")
        # pdfium would mend a truncated file without a word, and leave pages blank.
        if end < len(b"%%EOF") or _PART_OF_A_PDF.search(data[end:]):
            raise ReadError(f"{name} is a truncated PDF: its end is missing.")
        return path if len(data) - end < 1024 else data[:end]  # pdfium looks only so far back


@contextmanager
def _load(document: pdfium.PdfDocument, index: int) -> Iterator[tuple[pdfium.PdfPage, Any]]:
    """A page, and the handle that draws its form fields.

    `init_forms` would pass over a page that was cut from a form: it has fields, but no form.
    """
    settings = raw.FPDF_FORMFILLINFO(version=2)
    with ExitStack() as stack:
        fields = raw.FPDFDOC_InitFormFillEnvironment(document, settings)
        stack.callback(raw.FPDFDOC_ExitFormFillEnvironment, fields)
        page = stack.enter_context(closing(document[index]))
        raw.FORM_OnAfterLoadPage(page, fields)
        stack.callback(raw.FORM_OnBeforeClosePage, page, fields)
        yield page, fields


def _survey(page: pdfium.PdfPage, name: str) -> tuple[list[_Layer], bool]:
    """The page's images, and whether it has strokes or annotations too."""
    layers, has_strokes = [], raw.FPDFPage_GetAnnotCount(page) > 0
    for item in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        if item.type == raw.FPDF_PAGEOBJ_PATH:
            has_strokes |= raw.FPDFPath_CountSegments(item) > 5  # more than a frame or a backdrop
            continue
        columns, rows = item.get_px_size()
        check_pixels(name, (columns, rows))
        width, height = _placed_size(item)
        if width and height:
            share = width * height / math.prod(page.get_size())
            layers.append(_Layer(item, max(columns / width, rows / height), share, columns * rows))
    return layers, has_strokes


def _scale(page: pdfium.PdfPage, layers: list[_Layer], has_strokes: bool) -> float:
    # The finest layer of a scan holds its writing, but a small, fine logo must not set the scale.
    total = sum(layer.share for layer in layers)
    covered = scan_scale = 0.0
    for layer in sorted(layers, key=lambda layer: -layer.scale):
        covered, scan_scale = covered + layer.share, layer.scale
        if covered >= min(_LAYER_SHARE, total / 2):
            break
    # A tablet's endless page is long, but no wider than a sheet.
    width, length = sorted(page.get_size())
    drawn_scale = min(
        _DRAWN_SCALE, _DRAWN_WIDTH / width, math.sqrt(0.99 * MAX_PIXELS / (width * length))
    )
    if scan_scale < 0.99 * drawn_scale and any(map(_is_masked, layers)):
        return drawn_scale  # a mask holds the writing, and pdfium does not tell its size
    # Strokes from a tablet can be finer than the images.
    only_a_scan = 0.2 < total < 1.5 and not has_strokes
    if only_a_scan or (scan_scale >= _COARSE_SCALE and total >= _LAYER_SHARE):
        return scan_scale
    covers_page = total > 0.2
    return scan_scale if covers_page and drawn_scale < _COARSE_SCALE else drawn_scale


def _is_masked(layer: _Layer) -> bool:
    """Whether an image shows only through another, which may be much finer than itself."""
    is_stencil = layer.image.get_metadata().bits_per_pixel == 1
    if layer.share < _LAYER_SHARE or is_stencil:
        return False
    placed = layer.image.get_matrix()
    layer.image.set_matrix(pdfium.PdfMatrix().scale(64, 64))
    with closing(layer.image.get_bitmap(render=True, scale_to_original=False)) as bitmap:
        bitmap.warn_on_close = False  # no view of its pixels outlives this block
        layer.image.set_matrix(placed)
        return bool(bitmap.to_numpy()[:, :, 3].min() < 250)


def _may_have_colour(image: pdfium.PdfImage) -> bool:
    return image.get_metadata().colorspace not in _GREY_SPACES


def _placed_size(image: pdfium.PdfObject) -> tuple[float, float]:
    """The lengths, in points on the page, of an image's rows and columns."""
    matrix, holder = image.get_matrix(), image.container
    while holder is not None:
        matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
    return math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)


def _render(
    page: pdfium.PdfPage, fields: Any, size: tuple[int, int], *, in_colour: bool
) -> np.ndarray:
    width, height = size
    # pdfium rounds an image's edges outwards, and one pixel more would blur the whole scan.
    inset = 0.05
    across, down = (np.array([width, height]) - 2 * inset) / page.get_size()
    matrix, clip = (
        raw.FS_MATRIX(across, 0, 0, down, inset, inset),
        raw.FS_RECTF(0, 0, width, height),
    )
    kind, flags = raw.FPDFBitmap_Gray, raw.FPDF_ANNOT
    if in_colour:
        kind, flags = raw.FPDFBitmap_BGR, flags | raw.FPDF_REVERSE_BYTE_ORDER
    pixels = np.full((height, width, 3) if in_colour else (height, width), 255, np.uint8)
    buffer = np.ctypeslib.as_ctypes(pixels.ravel())
    with closing(pdfium.PdfBitmap.new_native(width, height, kind, buffer=buffer)) as bitmap:
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, flags)
        raw.FPDF_FFLDraw(fields, bitmap, page, 0, 0, width, height, 0, flags)
    return pixels
