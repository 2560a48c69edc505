"""Leave boxes out of a page, by covering them with its own paper."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from fragwi.reading.page import Box, Page

_SKETCH_SIDE = 256
_STROKE_FILTER = 41  # in the sketch, over twice as wide as a stroke or a blot


def without(page: Page, boxes: Sequence[Box]) -> Page:
    """The page as if nothing stood in the boxes. A white patch would have edges like strokes."""
    covered = np.zeros(page.pixels.shape, np.uint8)
    to_page = np.linalg.inv(page.to_original)
    for left, top, width, height in boxes:
        # Whole numbers are pixel centres, so a box's edges lie half a pixel before them.
        corners = np.array([[left, top], [left + width, top + height]]) - 0.5
        start, stop = np.rint(corners @ to_page[:2, :2].T + to_page[:2, 2] + 0.5).astype(int)
        (x0, y0), (x1, y1) = start.clip(0), stop.clip(0)
        covered[y0:y1, x0:x1] = 255
    colour = None if page.colour is None else _papered(page.colour, covered)
    return replace(page, pixels=_papered(page.pixels, covered), colour=colour)


def _papered(pixels: np.ndarray, covered: np.ndarray) -> np.ndarray:
    step = max(max(covered.shape) // _SKETCH_SIDE, 1)
    paper = cv2.medianBlur(np.ascontiguousarray(pixels[::step, ::step]), _STROKE_FILTER)
    hidden = np.ascontiguousarray(covered[::step, ::step])
    paper = cv2.inpaint(paper, hidden, 2, cv2.INPAINT_NS) if not hidden.all() else paper | 255
    return cv2.copyTo(cv2.resize(paper, covered.shape[::-1]), covered, pixels.copy())
