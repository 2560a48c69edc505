"""Turn, cut and scale stored pixels into those that are worked on."""

import math

import numpy as np

from fragwi.reading.limits import WORKING_PIXELS
from fragwi.reading.page import Box, Raster
from fragwi.reading.pixels import unless_grey

# For each EXIF orientation: whether to swap the axes, then to mirror x, then to mirror y.
_TURNS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


def valid_orientation(tag: object) -> int:
    """Viewers leave a picture unturned if its tag is missing or has an unknown value."""
    return next((value for value in _TURNS if value == tag), 1)


def square_size(width: int, height: int, across: float, down: float) -> tuple[int, int]:
    """The size at which the pixels are square: a fax at 204 x 98 dpi is twice as tall."""
    # Resolution tags are often false, and no scanner is more lopsided than 4 to 1.
    if not (across > 0 and down > 0 and 1.02 < max(across / down, down / across) < 4.05):
        return width, height
    finer = max(across, down)
    return round(width * finer / across), round(height * finer / down)


def shown_box(raster: Raster) -> Box:
    """The whole page as a viewer shows it."""
    width, height = raster.size
    return Box(0, 0, height, width) if _TURNS[raster.orientation][0] else Box(0, 0, width, height)


def turn_points(points: np.ndarray, orientation: int) -> np.ndarray:
    """Where points [n, 2] of the stored page, as fractions of its sides, are shown."""
    swap, *mirror = _TURNS[orientation]
    points = points[:, ::-1] if swap else points
    return np.where(mirror, 1 - points, points)


def frame(raster: Raster, box: Box) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """The grey and the colour of a box in the shown page, and the [3, 3] map back to that page."""
    whole, turned = shown_box(raster), _turned(raster.pixels, raster.orientation).shape[::-1]
    pixel_size = np.divide(whole[2:], turned)  # of a stored pixel, in shown ones
    start = np.floor(box[:2] / pixel_size).astype(int)
    stop = np.minimum(np.ceil(np.add(box[:2], box[2:]) / pixel_size), turned).astype(int)
    extent = (stop - start) * pixel_size
    step = max(pixel_size.min(), math.sqrt(extent.prod() / WORKING_PIXELS))
    size = np.maximum(np.floor(extent / step + 1e-6), 1).astype(int)

    def cut(stored: np.ndarray) -> np.ndarray:
        part = _turned(stored, raster.orientation)[start[1] : stop[1], start[0] : stop[0]]
        if (size != stop - start).any():
            import cv2

            method = cv2.INTER_AREA if size.prod() < np.prod(stop - start) else cv2.INTER_CUBIC
            return cv2.resize(part, size.tolist(), interpolation=method)
        return part.copy() if part.size < stored.size or raster.orientation != 1 else part

    colour = None if raster.colour is None else cut(raster.colour)
    scale = extent / size
    to_original = np.diag([*scale, 1.0])
    to_original[:2, 2] = start * pixel_size + (scale - 1) / 2  # whole numbers are pixel centres
    return cut(raster.pixels), unless_grey(colour), to_original


def _turned(stored: np.ndarray, orientation: int) -> np.ndarray:
    swap, mirror_x, mirror_y = _TURNS[orientation]
    turned = stored.swapaxes(0, 1) if swap else stored
    return turned[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1]
