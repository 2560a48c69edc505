"""Decode a JPEG once for both its grey and its colour, and mend one that lacks its end marker."""

import io
import re
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from fragwi.reading.pixels import Pixels, bands, load_in_place, pixels_of_image

_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # neither a stuffed byte nor a restart
_START_OF_SCAN, _END_OF_IMAGE = 0xDA, 0xD9


def pixels_of_jpeg(image: Any, file: IO[bytes], name: str, reopen: Callable[..., Any]) -> Pixels:
    """Phones put their own data where the end marker should be, after the last pixel."""
    components = [layer[0] for layer in image.layer]
    try:
        return _decode(image, name)
    except OSError:
        file.seek(0)
        if (data := _up_to_last_scan(file.read(), components)) is None:
            raise
        # If every pixel is there, it makes no difference what follows them.
        first, second = (_decode(reopen(_ended(data, fill)), name) for fill in (b"\x2a", b"\xb5"))
        if not np.array_equal(first[0], second[0]):
            raise
        return first


def _decode(image: Any, name: str) -> Pixels:
    if image.mode == "L":
        return load_in_place(image), None
    stores_rgb = image.info.get("adobe_transform") == 0 or image.layer[0][0] == ord("R")
    if image.mode != "RGB" or stores_rgb:
        return pixels_of_image(image, name)
    import cv2

    image.draft("YCbCr", None)  # its Y is the grey
    stored = load_in_place(image)
    grey, colour = np.empty(stored.shape[:2], np.uint8), np.empty_like(stored[..., :3], order="C")
    for rows in bands(image.height, image.width):
        grey[rows], blue, red, _ = cv2.split(stored[rows])
        cv2.cvtColor(cv2.merge([grey[rows], red, blue]), cv2.COLOR_YCrCb2RGB, colour[rows])
    return grey, colour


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
    return io.BytesIO(data + fill * 64 + restarts + b"\xff\xd9")
