"""Read one page."""

import hashlib
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import cast

import numpy as np
from PIL import Image

from fragwi.errors import ReadError
from fragwi.reading.files import open_file
from fragwi.reading.formats import naming_failures
from fragwi.reading.framing import frame, shown_box
from fragwi.reading.images import raster_of_image
from fragwi.reading.layout_files import find_layout_files
from fragwi.reading.page import Page, PageRecord, PageSource, Raster
from fragwi.reading.pixels import pixels_of_array
from fragwi.reading.regions import overlap, parse_region

_LOADING = Lock()


def read_page(source: PageSource) -> Page:
    """Decode a page to 8-bit grey and colour, as a viewer shows it. Safe in several threads.

    The page is cut to the source's region. Without one, a PAGE or ALTO file beside the image
    gives it a text mask and lines. Boxes to omit are covered with paper.

    Raises
    ------
    ReadError
        With a sentence that names the file and the cause.
    """
    page = _read_whole(source)
    if not source.omit:
        return page
    from fragwi.reading.omitting import without

    page = without(page, omit := tuple(map(parse_region, source.omit)))
    record = replace(page.record, fingerprint=fingerprint(page.pixels), omit=omit)
    return replace(page, record=record)


def _read_whole(source: PageSource) -> Page:
    if isinstance(source.image, np.ndarray | Image.Image):
        raster = _from_memory(source.image, source.name)
        page = _page_of(raster, source, source.name)
        digest = hashlib.sha256(str(raster.pixels.shape).encode())
        digest.update(raster.pixels.data)
        return replace(page, record=replace(page.record, sha256=digest.hexdigest()))

    file = open_file(Path(source.image), source.name)
    with file.decode(source.number) as raster:
        page = _page_of(raster, source, file.page_name(source.number))
        orientation, stored_shape = raster.orientation, raster.pixels.shape
        del raster  # a huge page's pixels go before the next thread may decode
    page = replace(page, record=replace(page.record, sha256=file.sha256()))

    if source.use_layout and source.region is None and (paths := find_layout_files(file.path)):
        from fragwi.reading.layout_masks import with_layout

        return with_layout(page, paths, file, orientation, stored_shape)
    return page


def fingerprint(pixels: np.ndarray) -> str:
    """A short text that is equal for equal pixels, and differs otherwise but by rare chance.

    A checksum covers every pixel. Its 32 bits would collide in a large archive, so some of the
    rows are hashed too. Hashing all would take as long as decoding them.
    """
    from imagecodecs import deflate_crc32  # three times as quick as zlib's

    digest = hashlib.sha256(f"{pixels.shape}{deflate_crc32(cast(bytes, pixels.ravel()))}".encode())
    digest.update(pixels[::17].tobytes())
    return digest.hexdigest()[:32]


def _from_memory(image: np.ndarray | Image.Image, name: str) -> Raster:
    if isinstance(image, np.ndarray):
        grey, colour = pixels_of_array(np.asarray(image), name)
        return Raster(grey, (grey.shape[1], len(grey)), colour=colour)
    # Pillow loads lazily, and two threads may have been given one image.
    with _LOADING, naming_failures(name):
        return raster_of_image(image, name)


def _page_of(raster: Raster, source: PageSource, name: str) -> Page:
    whole, region, notes = shown_box(raster), None, [raster.note]
    if source.region is not None:
        asked = parse_region(source.region)
        region = overlap(asked, whole)
        box = f"The region {','.join(map(str, asked))}"
        sheet = f"{name}, which is {whole.width} x {whole.height} pixels"
        if region is None:
            raise ReadError(f"{box} lies outside {sheet}.")
        if region != asked:
            notes.append(f"{box} was cut at the edge of {sheet}.")
    pixels, colour, to_original = frame(raster, region or whole)
    record = PageRecord(
        source.name,
        source.number,
        source.writer,
        fingerprint=fingerprint(pixels),
        region=region,
        note=" ".join(filter(None, notes)) or None,
    )
    return Page(pixels, record, to_original, colour=colour)
