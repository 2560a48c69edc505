"""Decode image files with Pillow, and leave its global settings alone.

`Image.open` refuses large scans unless a global limit is lifted for the whole program, so each
format's class is called directly, and the limits of `limits.py` apply in its place.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pkgutil import resolve_name
from threading import Lock
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageFile

from fragwi.errors import MissingExtraError, ReadError
from fragwi.parallel.budget import DECODING
from fragwi.reading.formats import HEIC, JPEG_2000, PNG, TIFF, Format
from fragwi.reading.limits import HALVED_ABOVE, MAX_COSTLY_PIXELS, check_pixels
from fragwi.reading.page import Raster
from fragwi.reading.pixels import pixels_of_image

_METADATA = Lock()


@contextmanager
def quiet_metadata() -> Iterator[None]:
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
        has_colour = image.format == "JPEG" and image.mode == "RGB"
        with closing(image):
            raster = _decode(image, name, form)
            if has_colour:
                raster = replace(raster, colour=_colour_of_jpeg(_open(file, name, form)))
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
        with quiet_metadata():
            return plugin(file)
    except Image.DecompressionBombError as error:
        limit = form.max_pixels // 10**6
        raise ReadError(f"{name} is too large: the limit is {limit} megapixels.") from error


def _decode(image: Any, name: str, form: Format) -> Raster:
    size = image.size
    orientation = None
    if form is TIFF:
        size = image.tag_v2[ExifTags.Base.ImageWidth], image.tag_v2[ExifTags.Base.ImageLength]
        orientation = _orientation(image)
        # Left these, Pillow would turn a full-colour copy, and parse tags that are of no use.
        for tag in (ExifTags.Base.Orientation, *ExifTags.IFD):
            image.getexif().pop(tag, None)
    elif form is JPEG_2000 and math.prod(size) > HALVED_ABOVE:
        image.reduce = 1
    image.draft("L", None)  # a colour JPEG stores its grey apart, so the rest is not decoded

    in_place = form.name in ("PNG", "JPEG", "TIFF", "BMP") and image.mode in ("1", "L")
    if in_place and not image.has_transparency_data:
        # Copying out of Pillow would take longer than decoding, and hold the GIL.
        grey, colour = np.zeros(size[::-1], np.uint8), None
        image.im = Image.frombuffer("L", size, grey, "raw", "L", 0, 1).im
        image.load()
    else:
        if form is TIFF:
            image.im = Image.new(image.mode, size, None).im  # or Pillow applies its own limit
        deep_colour = image.mode == "RGB" and ";16" in str(image.tile[:1])
        grey, colour = pixels_of_image(image, name)
        if deep_colour and colour is not None and grey.max() < 16:
            colour[...] = np.minimum(colour, 15) * 17
            grey *= 17  # 12 bits stored in 16, of which Pillow keeps the upper 8
        deep = image.mode == "F" or image.mode.startswith("I")
        if deep and form is TIFF and image.tag_v2.get(ExifTags.Base.PhotometricInterpretation) == 0:
            np.invert(grey, out=grey)  # zero is white, which Pillow heeds only up to 8 bits

    note = None
    if form is not TIFF and getattr(image, "is_animated", False):
        note = f"{name} holds several frames, and only the main one was read."
    orientation = orientation or _orientation(image)
    return Raster(grey, _square_size(image, *size), orientation, note, colour)


def _colour_of_jpeg(image: Any) -> np.ndarray:
    import cv2

    padded = np.empty((image.height, image.width, 4), np.uint8)
    image.im = Image.frombuffer("RGBX", image.size, padded, "raw", "RGBX", 0, 1).im
    image.load()
    return cv2.cvtColor(padded, cv2.COLOR_RGBA2RGB)


def _orientation(image: Image.Image) -> int:
    with quiet_metadata():
        try:
            value = image.getexif().get(ExifTags.Base.Orientation, 1)
        except (SyntaxError, ValueError):  # viewers show a picture with broken EXIF unturned
            return 1
    return int(value) if value in range(1, 9) else 1


def _square_size(image: Image.Image, width: int, height: int) -> tuple[int, int]:
    """The size at which the pixels are square: a fax at 204 x 98 dpi is twice as tall."""
    keys = ("jfif_density", "dpi", "resolution", "aspect")
    across, down = map(float, next((image.info[key] for key in keys if key in image.info), (1, 1)))
    # Resolution tags are often false, and no scanner is more lopsided than 4 to 1.
    if not (across > 0 and down > 0 and 1.02 < max(across / down, down / across) < 4.05):
        return width, height
    finer = max(across, down)
    return round(width * finer / across), round(height * finer / down)
