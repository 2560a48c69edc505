"""Render the pages of a PDF at the resolution of the scan inside."""

import io
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from fragwi.errors import ReadError
from fragwi.parallel.budget import DECODING
from fragwi.reading.limits import HALVED_ABOVE, check_pages, check_pixels
from fragwi.reading.page import Raster

_PDFIUM = Lock()  # pdfium is not thread-safe, even across documents

# Scales are in pixels to the point, which is 1/72 inch.
_DRAWN_SCALE = 300 / 72
_DRAWN_SIDE = 5000  # A3 at that scale; larger pages usually count a point for each pixel
_COARSE_SCALE = 190 / 72


def count_pdf_pages(path: Path, name: str) -> int:
    with _open(path, name) as document:
        check_pages(name, len(document))
        return len(document)


@contextmanager
def decode_pdf(path: Path, name: str, index: int) -> Iterator[Raster]:
    """Render a page. Its share of memory is held until the block ends."""
    with _open(path, name) as document, closing(document[index]) as page:
        scale, largest_image = _survey(page, name)
        width, height = (max(round(side * scale), 1) for side in page.get_size())
        check_pixels(name, (width, height))
        step = 2 if width * height > HALVED_ABOVE else 1
        with DECODING.reserve(max(width * height, largest_image)):
            size = math.ceil(width / step), math.ceil(height / step)
            grey = _render(page, *size, raw.FPDFBitmap_Gray)
            colour = _render(page, *size, raw.FPDFBitmap_BGR)[:, :, ::-1].copy()
            page.close()  # frees the decoded images
            yield Raster(grey, (width, height), colour=colour)


@contextmanager
def _open(path: Path, name: str) -> Iterator[pdfium.PdfDocument]:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, io.SEEK_END) - 65536, 0))
        # pdfium would mend a truncated file without a word, and leave pages blank.
        if b"%%EOF" not in file.read().rstrip(b"\0 \r\n")[-1024:]:
            raise ReadError(f"{name} is a truncated PDF: its end is missing.")
    with _PDFIUM:
        try:
            document = pdfium.PdfDocument(path)
        except pdfium.PdfiumError as error:
            if error.err_code not in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise
            raise ReadError(f"{name} is encrypted: save a copy without a password.") from error
        with closing(document):
            yield document


def _survey(page: pdfium.PdfPage, name: str) -> tuple[float, int]:
    """The scale at which to render, and the pixels of the page's largest image."""
    areas: dict[float, float] = defaultdict(float)  # the share of the page at each scale
    largest = paths = 0
    for item in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        if item.type == raw.FPDF_PAGEOBJ_PATH:
            paths += raw.FPDFPath_CountSegments(item) > 5  # more than a frame or a backdrop
            continue
        columns, rows = item.get_px_size()
        check_pixels(name, (columns, rows))
        largest = max(largest, columns * rows)
        width, height = _placed_size(item)
        if width and height:
            areas[max(columns / width, rows / height)] += (
                width * height / math.prod(page.get_size())
            )

    # The finest layer of a scan holds its writing, but a small, fine logo must not set the scale.
    total = sum(areas.values())
    covered = scan_scale = 0.0
    for scan_scale in sorted(areas, reverse=True):
        covered += areas[scan_scale]
        if covered >= min(0.05, total / 2):
            break
    # Strokes from a tablet, and masks that pdfium does not list, can be finer than the images.
    only_a_scan = 0.2 < total < 1.5 and not paths and not raw.FPDFPage_GetAnnotCount(page)
    if only_a_scan or (scan_scale >= _COARSE_SCALE and total >= 0.05):
        return scan_scale, largest
    drawn_scale = min(_DRAWN_SCALE, _DRAWN_SIDE / max(page.get_size()))
    covers_page = total > 0.2
    return (scan_scale if covers_page and drawn_scale < _COARSE_SCALE else drawn_scale), largest


def _placed_size(image: pdfium.PdfObject) -> tuple[float, float]:
    """The lengths, in points on the page, of an image's rows and columns."""
    matrix, holder = image.get_matrix(), image.container
    while holder is not None:
        matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
    return math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)


def _render(page: pdfium.PdfPage, width: int, height: int, kind: int) -> np.ndarray:
    # pdfium rounds an image's edges outwards, and one pixel more would blur the whole scan.
    inset = 0.05
    across, down = (np.array([width, height]) - 2 * inset) / page.get_size()
    matrix, clip = (
        raw.FS_MATRIX(across, 0, 0, down, inset, inset),
        raw.FS_RECTF(0, 0, width, height),
    )
    with closing(pdfium.PdfBitmap.new_native(width, height, kind)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, raw.FPDF_ANNOT)
        return (
            np.array(bitmap.to_numpy())
            .reshape(height, width, -1)
            .squeeze(2 if kind == raw.FPDFBitmap_Gray else ())
        )
