"""A line of ink becomes the small, level picture that a network reads."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.geometry.lines import Line

# The height is that of most of the ink, so that one long descender does not shrink the letters.
_OUTLYING_INK = 0.01
_MARGIN = 0.1
_STEEPEST = 0.3


@dataclass(frozen=True, eq=False)
class Strip:
    """uint8 `pixels`, 255 on ink. Column c of them shows the page's x = `left` + c * `step`."""

    pixels: np.ndarray
    left: float
    step: float

    def token_edges(self, tokens: int) -> np.ndarray:
        """The page's x where each of `tokens` equal slices begins, and where the last one ends."""
        return self.left + np.linspace(0, self.pixels.shape[1], tokens + 1) * self.step


def cut_strip(line: Line, height: int, width: int | None = None) -> Strip:
    """Level `line` and scale it to `height`. It is padded or squeezed to a given `width`."""
    xs, ys = cv2.findNonZero(line.mask).reshape(-1, 2).T
    across = xs - xs.mean()
    # The line's height joins the divisor, so that one tall letter is not taken for a slope.
    slope = (across * ys).mean() / (across.var() + len(line.mask) ** 2)
    slope = np.clip(slope, -_STEEPEST, _STEEPEST)
    top, bottom = np.quantile(ys - slope * xs, [_OUTLYING_INK, 1 - _OUTLYING_INK])
    margin = _MARGIN * (bottom - top) + 1
    rows = round(bottom - top + 2 * margin)
    indent = rows // 4
    columns = line.mask.shape[1] + 2 * indent
    # A shear keeps each stroke's x, and the slant of the hand.
    shear = np.array([[1, 0, indent], [-slope, 1, margin - top]])
    level = cv2.warpAffine(line.mask, shear, (columns, rows))
    used = max(round(columns * height / rows), height // 2)
    used = min(used, width or used)
    pixels = np.zeros((height, width or used), np.uint8)
    pixels[:, :used] = cv2.resize(level, (used, height), interpolation=cv2.INTER_AREA)
    return Strip(pixels, line.left - indent, columns / used)


def network_input(pixels: np.ndarray) -> np.ndarray:
    """float32 with paper at 1 and ink at -1."""
    return 1 - pixels.astype(np.float32) / np.float32(127.5)
