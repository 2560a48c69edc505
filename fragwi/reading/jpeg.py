"""Decode a JPEG once for both its grey and its colour, and mend one that lacks its end marker."""

import io
import re
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from fragwi.reading.pixels import Pixels, bands, load_in_place, pixels_of_image

_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # neither a stuffed byte nor a restart
_START_OF_SCAN, _END_OF_IMAGE = 0xDA, 0xD9
_END = bytes([0xFF, _END_OF_IMAGE])
_TO_RGB = np.array(  # from Y, Cb, Cr and 1, as JFIF defines it
    [[1, 0, 1.402, -179.456], [1, -0.344136, -0.714136, 135.458816], [1, 1.772, 0, -226.816]]
)


def pixels_of_jpeg(image: Any, file: IO[bytes], name: str, reopen: Callable[..., Any]) -> Pixels:
    """Phones put their own data where the end marker should be, after the last pixel."""
    components, has_luma = [layer[0] for layer in image.layer], _has_luma(image)
    file.seek(0)
    stored = file.read()
    if has_luma and stored.endswith(_END):  # quicker than Pillow, but blind to a truncated file
        import imagecodecs

        return _from_luma(imagecodecs.jpeg8_decode(stored, outcolorspace="YCbCr"))
    try:
        return _decode(image, name)
    except OSError:
        if (data := _up_to_last_scan(stored, components)) is None:
            raise
        # If every pixel is there, it makes no difference what follows them.
        first, second = (_decode(reopen(_ended(data, fill)), name) for fill in (b"\x2a", b"\xb5"))
        if not np.array_equal(first[0], second[0]):
            raise
        return first


def _has_luma(image: Any) -> bool:
    stores_rgb = image.info.get("adobe_transform") == 0 or image.layer[0][0] == ord("R")
    return image.mode == "RGB" and not stores_rgb


def _decode(image: Any, name: str) -> Pixels:
    if image.mode == "L":
        return load_in_place(image), None
    if not _has_luma(image):
        return pixels_of_image(image, name)
    import cv2

    image.draft("YCbCr", None)
    return _from_luma(cv2.cvtColor(load_in_place(image), cv2.COLOR_RGBA2RGB))


def _from_luma(values: np.ndarray) -> Pixels:
    """Y is the grey. The YCbCr `values` become RGB in place."""
    import cv2

    grey = cv2.extractChannel(values, 0)
    for rows in bands(*grey.shape):
        values[rows] = cv2.transform(values[rows], _TO_RGB)
    return grey, values


def _up_to_last_scan(data: bytes, components: list[int]) -> bytes | None:
    """The file up to the first marker after the scan that completes it, if there is such a scan."""
    missing = {(component, frequency) for component in components for frequency in range(64)}
    position = 2
    while missing:
        marker = _MARKER.search(data, position)
        if marker is None or marker[0][1] == _END_OF_IMAGE:
            return None
        position = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        header = data[marker.end() + 3 : position]
        if marker[0][1] == _START_OF_SCAN and len(header) > 3:
            first, last, precision = header[-3:]
            if precision & 0x0F == 0:  # no bits are left for a later scan
                missing -= {(each, at) for each in header[:-3:2] for at in range(first, last + 1)}
    marker = _MARKER.search(data, position)
    return data[: marker.start()] if marker else data.rstrip(b"\xff")


def _ended(data: bytes, fill: bytes) -> IO[bytes]:
    """With filling after each kind of restart marker too, where a decoder would look for more."""
    restarts = b"".join(bytes([0xFF, 0xD0 + number]) + fill * 64 for number in range(8))
    return io.BytesIO(data + fill * 64 + restarts + _END)
