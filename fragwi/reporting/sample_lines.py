"""A few lines of a page, level and at a size at which letters can be compared."""

import cv2
import numpy as np

from fragwi.backends.robust import RobustBackend
from fragwi.casework.results import ExaminedPage
from fragwi.geometry.pose import USUAL_SIZE
from fragwi.reading.page import PageRecord, PageSource
from fragwi.reporting.report.sheets import NotShown, read_again

SIZE = 640, 200
"""The width and height of a sample in pixels."""

_ACROSS = 50  # sizes of the writing: five or six words
_CELL = USUAL_SIZE / 2


def sample_lines(record: PageRecord, source: PageSource) -> np.ndarray:
    """uint8 grey of `SIZE`, from where the page has most handwriting, with its contrast stretched.

    Raises
    ------
    NotShown
        If the page's file is missing or has changed, or no handwriting is found on it.
    """
    page, backend = read_again(ExaminedPage(record, source=source)), RobustBackend()
    if (writing := backend.extract(page)).unsuitable:
        raise NotShown(writing.unsuitable)
    edges, model = (writing.whole or writing).edges, backend.ready_model()
    if model and writing.ways_up(model.usual) == (-1,):
        edges = edges.scaled(-1)
    step = _ACROSS * USUAL_SIZE / SIZE[0]
    left, top = _fullest(edges.points, step * np.array(SIZE))
    to_edges = np.array([[step, 0, left], [0, step, top], [0, 0, 1]])
    to_page, pixels = np.linalg.inv(page.to_original) @ edges.to_original @ to_edges, page.pixels
    while np.hypot(*to_page[:2, 0]) > 1.5:  # a warp alone would skip thin strokes
        pixels, to_page = cv2.pyrDown(pixels), np.diag([0.5, 0.5, 1]) @ to_page
    flags, paper = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, float(np.median(pixels[::4, ::4]))
    sample = cv2.warpPerspective(pixels, to_page, SIZE, flags=flags, borderValue=paper)
    return cv2.normalize(sample, sample, 0, 255, cv2.NORM_MINMAX)


def _fullest(points: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The corner of the window of this `size` in which `points` [n, 2] cover most ground."""
    first, extent = points.min(axis=0), np.ptp(points, axis=0)
    columns, rows = ((points - first) // _CELL).astype(int).T
    covered = np.zeros((rows.max() + 1, columns.max() + 1), np.float32)
    covered[rows, columns] = 1
    window = np.minimum(size // _CELL, covered.shape[::-1]).astype(int)
    # The middle counts most, so that lines lie within the window and not along its edges.
    weights = np.outer(np.hanning(window[1] + 2)[1:-1] ** 0.25, np.ones(window[0]))
    fullness = cv2.matchTemplate(covered, weights.astype(np.float32), cv2.TM_CCORR)
    corner = first + _CELL * np.array(cv2.minMaxLoc(fullness)[3])
    return np.where(extent < size, first + (extent - size) / 2, corner)
