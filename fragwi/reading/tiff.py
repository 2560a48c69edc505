"""Find the pages of a TIFF, and decode any of them."""

import logging
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL.ExifTags import Base as Tag
from tifffile import COMPRESSION, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from fragwi.errors import ReadError
from fragwi.parallel.budget import DECODING
from fragwi.reading.framing import square_size, valid_orientation
from fragwi.reading.limits import MAX_COSTLY_PIXELS, MAX_PIXELS, check_pages, check_pixels
from fragwi.reading.page import Raster
from fragwi.reading.tiff_samples import COLOUR_MODELS, decode_samples

# Odd tags are common and harmless, and what does harm is raised here by name.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_THUMBNAIL_SIDE = 256
_COSTLY_BITS = 48  # in a pixel
_LIKENESS = 0.95  # the least correlation of a page's detail with that of a smaller copy
_LIKENESS_SIDE = 256


def tiff_pages(path: Path, name: str) -> list[int]:
    """Which images are pages. Thumbnails, pyramid levels and masks are left out."""
    with TiffFile(path) as file:
        images = _images(file, name)
        kept = [image for image in images if not _is_marked(image)]
        kept = [
            image
            for place, image in enumerate(kept)
            if not any(_is_thumbnail(image, other) for other in kept[max(place - 1, 0) : place + 2])
        ]
        pages = kept[:1] + [
            image for before, image in pairwise(kept) if not _is_level(image, before, path, name)
        ]
    check_pages(name, len(pages))
    return [page.index for page in pages] or [0]


@contextmanager
def decode_tiff(path: Path, name: str, index: int) -> Iterator[Raster]:
    """Decode a page. Its share of memory is held until the block ends."""
    with TiffFile(path) as file, _decoded(file.pages.get(index).aspage(), path, name) as raster:
        yield raster


def _images(file: TiffFile, name: str) -> list[TiffPage]:
    images: dict[int, TiffPage] = {}
    for image in file.pages:
        if image.offset in images:  # the last image leads back to an earlier one
            return list(images.values())
        images[image.offset] = image.aspage()
        check_pages(name, len(images) // 2)  # each may have a thumbnail
    # tifffile stops at a pointer that leads nowhere, which would lose the last pages unnoticed.
    file.filehandle.seek(file.pages.next_page_offset or 0)
    (following,) = struct.unpack(file.tiff.offsetformat, file.filehandle.read(file.tiff.offsetsize))
    if following and following not in images:
        raise ReadError(f"{name} is a truncated TIFF: image {len(images) + 1} is missing.")
    if not images:
        raise ReadError(f"{name} is a TIFF without an image.")
    return list(images.values())


@contextmanager
def _decoded(image: TiffPage, path: Path, name: str) -> Iterator[Raster]:
    _check(image, name)
    width, height = _size(image)
    with DECODING.reserve(width * height):
        grey, colour = decode_samples(image, path, name)
        across, down = (
            np.ravel(image.tags.valueof(tag, 1)) for tag in (Tag.XResolution, Tag.YResolution)
        )
        size = square_size(width, height, _ratio(across), _ratio(down))
        orientation = valid_orientation(image.tags.valueof(Tag.Orientation))
        yield Raster(grey, size, orientation, colour=colour)


def _check(image: TiffPage, name: str) -> None:
    if _is_marked(image) and image.subifds:
        raise ReadError(f"{name} shows only a preview of its image: save it as a plain TIFF.")
    costly = np.max(image.bitspersample) * image.samplesperpixel > _COSTLY_BITS
    check_pixels(name, _size(image), MAX_COSTLY_PIXELS if costly else MAX_PIXELS)
    # A decoder would pad a short fax with white.
    end = max(map(sum, zip(image.dataoffsets, image.databytecounts, strict=False)), default=0)
    if end > (length := image.parent.filehandle.size):
        raise ReadError(
            f"{name} is a truncated TIFF: it has {length:,} bytes, and needs at least {end:,}."
        )
    if not end:
        raise ReadError(f"{name} is a truncated or damaged TIFF (it points to no pixels).")
    if kind := _unsupported(image):
        raise ReadError(
            f"{name} is a kind of TIFF that cannot be read ({kind}): save it as PNG, "
            "or as TIFF with LZW compression."
        )


def _unsupported(image: TiffPage) -> str | None:
    fax = image.compression in (COMPRESSION.CCITTRLE, COMPRESSION.CCITT_T4, COMPRESSION.CCITT_T6)
    if not fax and image.compression not in TIFF.DECOMPRESSORS:
        return f"compression {getattr(image.compression, 'name', image.compression)}"
    if image.photometric not in COLOUR_MODELS:
        return f"colour model {getattr(image.photometric, 'name', image.photometric)}"
    if image.dtype is None or image.dtype.kind == "c" or np.ndim(image.bitspersample):
        return f"samples of {image.bitspersample} bits in format {int(image.sampleformat)}"
    return "a volume" if image.imagedepth > 1 else None


def _size(image: TiffPage) -> tuple[int, int]:
    return image.imagewidth, image.imagelength


def _ratio(fraction: np.ndarray) -> float:
    return float(fraction[0] / (fraction[1] or np.inf) if len(fraction) > 1 else fraction[0])


def _is_marked(image: TiffPage) -> bool:
    """Whether its tags say that an image is no page. An EXIF thumbnail states no size."""
    return (
        image.is_reduced
        or image.is_mask
        or image.photometric == PHOTOMETRIC.MASK
        or image.tags.valueof(Tag.SubfileType) == 2
        or (Tag.JpegIFOffset in image.tags and Tag.ImageWidth not in image.tags)
    )


def _is_shrunken(image: TiffPage, page: TiffPage, times: float) -> bool:
    """Whether an image has the shape of a page, and is at least so many times smaller."""
    size, full = _size(image), _size(page)
    if not 0 < max(size) * times <= max(full):
        return False
    scale = max(size) / max(full)
    return all(abs(side - scale * whole) <= 1.5 for side, whole in zip(size, full, strict=True))


def _is_thumbnail(image: TiffPage, page: TiffPage) -> bool:
    """Some scanners do not mark a thumbnail, but it is tiny and has the shape of its page."""
    return max(_size(image)) <= _THUMBNAIL_SIDE and _is_shrunken(image, page, 4)


def _is_level(image: TiffPage, page: TiffPage, path: Path, name: str) -> bool:
    """Only the pixels tell a pyramid's level from the next sheet, scanned at half the dpi."""
    if not _is_shrunken(image, page, 1.3):
        return False
    import cv2

    size = [max(min(side // 4, _LIKENESS_SIDE), 1) for side in _size(image)]

    def detail(each: TiffPage) -> np.ndarray:
        with _decoded(each, path, name) as raster:
            small = cv2.resize(raster.pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        return small - cv2.blur(small, (9, 9))  # two sheets share their outline and their light

    first, second = detail(image), detail(page)
    return bool(
        np.vdot(first, second) >= _LIKENESS * np.linalg.norm(first) * np.linalg.norm(second) > 0
    )
