"""Decode image files with Pillow, and leave its global settings alone.

`Image.open` refuses large scans unless a global limit is lifted for the whole program, so each
format's class is called directly, and the limits of `limits.py` apply in its place.
"""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pkgutil import resolve_name
from threading import Lock
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageFile

from fragwi.errors import MissingExtraError, ReadError
from fragwi.parallel.budget import DECODING
from fragwi.reading.formats import HEIC, JPEG, JPEG_2000, PNG, Format
from fragwi.reading.framing import square_size, valid_orientation
from fragwi.reading.jpeg import pixels_of_jpeg
from fragwi.reading.limits import HALVED_ABOVE, MAX_COSTLY_PIXELS, check_pixels
from fragwi.reading.page import Raster
from fragwi.reading.pixels import (
    Pixels,
    eight_bits,
    load_in_place,
    pixels_of_bytes,
    pixels_of_image,
)

_METADATA = Lock()
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())  # as `_quiet_metadata` does


@contextmanager
def _quiet_metadata() -> Iterator[None]:
    """Keep Pillow's warnings about odd tags, which are common and harmless, from the user.

    The filters are global, so threads take turns, and no pixels are decoded meanwhile.
    """
    with _METADATA, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


@contextmanager
def decode_image(file: IO[bytes], name: str, form: Format) -> Iterator[Raster]:
    """Decode the first image in a file. Its share of memory is held until the block ends."""
    image = _open(file, name, form)
    hungry = image.mode == "CMYK" and "progressive" in image.info
    check_pixels(name, image.size, MAX_COSTLY_PIXELS if hungry else form.max_pixels)
    with DECODING.reserve(image.width * image.height):
        if form is PNG:
            image.verify()  # decoding skips the checksums, and would turn damage into noise
            image = _open(file, name, form)
        with closing(image):
            raster = _decode(image, file, name, form)
        yield raster


def raster_of_image(image: Image.Image, name: str) -> Raster:
    """The current frame of an image that the caller opened."""
    check_pixels(name, image.size)
    if isinstance(image, ImageFile.ImageFile) and image.format == "TIFF":
        # Given a file name, Pillow maps a sideways TIFF into memory with its sides mixed up.
        filename, image.filename = image.filename, ""
        try:
            image.load()
        finally:
            image.filename = filename
    grey, colour = pixels_of_image(image, name)
    size = _square_size(image, grey.shape[1], len(grey))
    return Raster(grey, size, _orientation(image), colour=colour)


def _open(file: IO[bytes], name: str, form: Format) -> Any:
    try:
        plugin = resolve_name(form.plugin)
    except ImportError as error:
        if form is not HEIC:
            raise
        raise ReadError(str(MissingExtraError.of("heic", f"Reading {name}"))) from error
    file.seek(0)
    try:
        with _quiet_metadata():
            return plugin(file)
    except Image.DecompressionBombError as error:
        limit = form.max_pixels // 10**6
        raise ReadError(f"{name} is too large: the limit is {limit} megapixels.") from error


def _decode(image: Any, file: IO[bytes], name: str, form: Format) -> Raster:
    size = image.size
    if form is JPEG_2000 and math.prod(size) > HALVED_ABOVE:
        image.reduce = 1
    is_plain = not image.has_transparency_data and not getattr(image, "is_animated", False)
    orientation = None
    if form is JPEG:
        grey, colour = pixels_of_jpeg(image, file, name, lambda data: _open(data, name, form))
    elif form is PNG and is_plain and image.mode in ("1", "L", "RGB"):
        (grey, colour), orientation = _decode_png(image, file, name)
    elif form.name == "BMP" and is_plain and image.mode in ("1", "L"):
        grey, colour = load_in_place(image), None
    else:
        grey, colour = pixels_of_image(image, name)

    note = None
    if getattr(image, "is_animated", False):
        note = f"{name} holds several frames, and only the main one was read."
    return Raster(
        grey, _square_size(image, *size), orientation or _orientation(image), note, colour
    )


def _decode_png(image: Image.Image, file: IO[bytes], name: str) -> tuple[Pixels, int]:
    """Pillow drops 8 of the 16 bits of a deep colour."""
    import imagecodecs

    from fragwi.reading.png import plain_grey_png

    file.seek(0)
    data = file.read()
    grey = plain_grey_png(data)
    values = np.atleast_3d(imagecodecs.png_decode(data) if grey is None else grey)
    pixels = pixels_of_bytes(values if values.itemsize == 1 else eight_bits(values, name), name)
    # Pillow's PNG class decodes the pixels to look for EXIF behind them.
    return pixels, _orientation(image, header_only=b"eXIf" not in data)


def _orientation(image: Image.Image, *, header_only: bool = False) -> int:
    with _quiet_metadata():
        try:
            exif = Image.Image.getexif(image) if header_only else image.getexif()
            value = exif.get(ExifTags.Base.Orientation, 1)
        except (SyntaxError, ValueError):  # viewers show a picture with broken EXIF unturned
            return 1
    return valid_orientation(value)


def _square_size(image: Image.Image, width: int, height: int) -> tuple[int, int]:
    keys = ("jfif_density", "dpi", "resolution", "aspect")
    across, down = map(float, next((image.info[key] for key in keys if key in image.info), (1, 1)))
    return square_size(width, height, across, down)
