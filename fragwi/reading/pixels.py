"""Pixels of any depth and colour model become 8-bit grey and RGB on white paper."""

from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image, ImageFile

from fragwi.errors import ReadError
from fragwi.reading.dark_mode import darkened, has_clear_ground, has_light_strokes
from fragwi.reading.limits import check_pixels

_BAND_PIXELS = 500_000  # converted at a time, so that a huge page is never copied whole
_ROUNDING = 2  # how far lossy formats move the channels of a grey pixel apart

Pixels = tuple[np.ndarray, np.ndarray | None]
"""uint8 grey [height, width], and RGB [height, width, 3] if colour is stored."""


def pixels_of_image(image: Image.Image, name: str) -> Pixels:
    """The stored pixels. What is transparent becomes white."""
    image.load()
    width, height = image.im.size  # `image.size` is already turned in a TIFF
    if image.mode == "F" or image.mode.startswith("I"):
        values = np.empty((height, width), np.asarray(image.crop((0, 0, 1, 1))).dtype)
        for rows, band in _image_bands(image):
            values[rows] = band
        grey = eight_bits(values, name)
        if "transparency" in image.info:
            grey[values == image.info["transparency"]] = 255
        return grey, None
    if image.has_transparency_data:
        opacity = _converted(image, lambda band: _with_alpha(band).getchannel("A"))
        if has_clear_ground(opacity):
            tone = _converted(image, lambda band: _with_alpha(band).convert("L"))
            if has_light_strokes(tone, opacity):
                return darkened(tone, opacity), None
    if image.mode == "LAB":
        image = image.convert("RGB")
    grey = _converted(image, lambda band: _on_paper(band, "L"))
    if image.mode in ("1", "L", "LA", "La"):
        return grey, None
    return grey, _converted(image, lambda band: _on_paper(band, "RGB"), 3)


def load_in_place(image: ImageFile.ImageFile) -> np.ndarray:
    """Decode into an array. Copying out of Pillow would take longer, and hold the GIL.

    A grey image gives [height, width], and one of three channels [height, width, 4].
    """
    if not image.tile:
        raise OSError("it ends before its pixels")
    mode, channels = ("L", ()) if image.mode in ("1", "L") else ("RGBX", (4,))
    values = np.zeros((image.height, image.width, *channels), np.uint8)
    image.im = Image.frombuffer(mode, image.size, values, "raw", mode, 0, 1).im
    image.load()
    return values


def pixels_of_array(array: np.ndarray, name: str) -> Pixels:
    """The same of [height, width], or [height, width, 1 to 4] for grey or RGB and alpha."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.ndim != 2 and not (array.ndim == 3 and 2 <= array.shape[2] <= 4):
        raise ReadError(
            f"{name} has the shape {array.shape}, and a page is [height, width] or "
            "[height, width, 1 to 4 channels]; give several pages as a list."
        )
    if array.dtype.kind not in "buif":
        raise ReadError(f"{name} holds values of type {array.dtype}, which are not pixels.")
    check_pixels(name, (array.shape[1], array.shape[0]))
    if array.dtype == np.uint8 and array.max() > 1:
        values = np.array(array, order="C")
    else:
        values = eight_bits(array, name)
    return pixels_of_bytes(np.atleast_3d(values), name)


def pixels_of_bytes(values: np.ndarray, name: str, *, premultiplied: bool = False) -> Pixels:
    """The same of uint8 [height, width, 1 to 4], which is not copied if that can be avoided."""
    values = np.ascontiguousarray(values)
    height, width, channels = values.shape
    if channels == 1:
        return values[:, :, 0], None
    if channels == 3:
        grey = np.empty((height, width), np.uint8)
        for rows in bands(height, width):
            grey[rows] = np.asarray(Image.fromarray(values[rows]).convert("L"))
        return grey, values
    mode = ("L" if channels == 2 else "RGB") + ("a" if premultiplied else "A")
    return pixels_of_image(Image.frombuffer(mode, (width, height), values, "raw", mode, 0, 1), name)


def unless_grey(colour: np.ndarray | None) -> np.ndarray | None:
    """The colour of a page, or None if it has none, as in a grey scan that was saved as RGB."""
    if colour is None:
        return None
    import cv2

    for rows in bands(*colour.shape[:2]):
        red, green, blue = cv2.split(colour[rows])
        if max(cv2.norm(green, other, cv2.NORM_INF) for other in (red, blue)) > _ROUNDING:
            return colour
    return None


def bands(height: int, width: int) -> Iterator[slice]:
    step = max(_BAND_PIXELS // width, 1)
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def _image_bands(image: Image.Image) -> Iterator[tuple[slice, Image.Image]]:
    width, height = image.im.size
    for rows in bands(height, width):
        yield rows, image.crop((0, rows.start, width, rows.stop))


def _converted(
    image: Image.Image, convert: Callable[[Image.Image], Image.Image], *channels: int
) -> np.ndarray:
    result = np.empty((*image.im.size[::-1], *channels), np.uint8)
    for rows, band in _image_bands(image):
        result[rows] = convert(band)
    return result


def _on_paper(band: Image.Image, mode: str) -> Image.Image:
    if not band.has_transparency_data:
        return band if band.mode == mode else band.convert(mode)
    band = _with_alpha(band)
    paper = Image.new(mode, band.size, "white")
    paper.paste(band.convert(mode), mask=band.getchannel("A"))
    return paper


def _with_alpha(band: Image.Image) -> Image.Image:
    return band.convert("LA" if band.mode == "La" else "RGBA")


def eight_bits(values: np.ndarray, name: str) -> np.ndarray:
    """Scale by the bits in use, as 10, 12 and 14 are commonly stored in 16 without a word."""
    lowest, highest = float(values.min()), float(values.max())
    if not np.isfinite([lowest, highest]).all():
        raise ReadError(f"{name} holds pixels that are not finite numbers.")
    # Resampling leaves floats a little outside their range, which must not change the scale.
    slack = 1.25 if values.dtype.kind == "f" else 1
    if lowest < (1 - slack) * highest and lowest < min(highest, 0):
        black, white = lowest, highest  # signed values follow no convention
    elif highest <= slack:
        black, white = 0, 1
    else:
        black, white = 0, 2 ** max(int(highest / slack).bit_length(), 8) - 1
    grey = np.empty(values.shape, np.uint8)
    for rows in bands(*values.shape[:2]):
        scaled = (values[rows].astype(np.float32) - black) * (255 / (white - black))
        grey[rows] = np.clip(scaled + 0.5, 0, 255)
    return grey
