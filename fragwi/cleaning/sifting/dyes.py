"""Part inks of different colours where they touch, so that each is judged by itself.

A stamp or a highlighter over a word makes one mark with it. An ink's hue is the direction of its
optical density in red, green and blue, which stays the same where the ink is thin or pale.
"""

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import square
from fragwi.geometry.marks import Marks, find_marks
from fragwi.geometry.runs import fill_runs
from fragwi.parallel.compiled import compiled

_SAME_HUE = np.cos(np.radians(21))  # brown ink is 14 degrees from black, blue and red about 30
_LEAST_SHARE = 0.02  # of the ink: fringes of the lens and of compression come to less
_LEAST_PATCH = 15  # square pens: a letter's worth, so that a fringe never cuts a stroke
_FRINGE = 0.5  # pens
_BAND = 3.5  # pens: a highlighter or a brush is broader, and a second pen is not
_LEAST_BAND = 80  # square pens: enough to cover a short word
_SWOLLEN = 1.5  # pens: the mean thickness of a word with such a band over it
_SAMPLES = 4000
_FLARE = 8  # grey levels of stray light, which keep the density of black finite


def find_seams(colour: np.ndarray, zoom: int, mask: np.ndarray, marks: Marks) -> np.ndarray | None:
    """The pixels of other inks that touch the main ink or lie in broad bands, or None.

    `mask` is `zoom` times as large as `colour`.
    """
    rows, starts, ends = marks.runs[:, :: marks.runs.shape[1] // _SAMPLES + 1]
    y, x = rows // zoom, (starts + ends) // 2 // zoom
    step = max(int((colour.size / 3 / _SAMPLES) ** 0.5), 1)
    paper = np.median(colour[::step, ::step].reshape(-1, 3), axis=0)
    densities = np.log((paper[:, None] + _FLARE) / (np.arange(256) + _FLARE)).astype(np.float32)
    sample = densities[np.arange(3), colour[y, x]]
    hues = sample / (np.linalg.norm(sample, axis=1, keepdims=True) + 1e-6)
    main = np.median(hues, axis=0)
    main /= np.linalg.norm(main) + 1e-6
    if np.average(hues @ main < _SAME_HUE, weights=ends - starts) < _LEAST_SHARE:
        return None
    other = np.zeros_like(mask)
    _mark_other_hues(colour, zoom, marks.runs, densities, main, other)
    patches = find_marks(other)
    large = patches.area >= _LEAST_PATCH * marks.pen**2
    if not large.any():
        return None
    margin = _BAND * marks.pen + 1
    part = tuple(
        slice(int(max(low[large].min() - margin, 0)), int(high[large].max() + margin))
        for low, high in ((patches.top, patches.bottom), (patches.left, patches.right))
    )
    seams = np.zeros(mask.shape, np.uint8)
    if (marks.thickness > _SWOLLEN * marks.pen)[marks.area > _LEAST_BAND * marks.pen**2].any():
        broad = cv2.morphologyEx(mask[part], cv2.MORPH_OPEN, square(_BAND * marks.pen))
        seams[part] = other[part] & broad
    fill_runs(other, patches.runs.compress(~large[patches.owners], axis=1), 0)
    rest = _without_fringes(cv2.subtract(mask[part], other[part]), marks.pen)
    seams[part] |= other[part] & cv2.dilate(rest, square(3))
    return seams if cv2.countNonZero(seams[part]) else None


def _without_fringes(mask: np.ndarray, pen: float) -> np.ndarray:
    """The rim of a stroke has a hue of its own, but is no ink that it must be parted from."""
    marks = find_marks(mask)
    fringes = marks.thickness < _FRINGE * pen
    fill_runs(mask, marks.runs.compress(fringes[marks.owners], axis=1), 0)
    return mask


@compiled
def _mark_other_hues(
    colour: np.ndarray,
    zoom: int,
    runs: np.ndarray,
    densities: np.ndarray,
    main: np.ndarray,
    other: np.ndarray,
) -> None:
    for run in range(runs.shape[1]):
        row = runs[0, run]
        for column in range(runs[1, run], runs[2, run]):
            along, length, x = 0.0, 0.0, column // zoom if zoom > 1 else column
            for channel in range(3):
                density = densities[channel, colour[row // zoom, x, channel]]
                along, length = along + density * main[channel], length + density * density
            if along * abs(along) < _SAME_HUE**2 * length:
                other[row, column] = 255
