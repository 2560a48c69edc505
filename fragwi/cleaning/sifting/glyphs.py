"""How exactly marks repeat one another, as the letters of a font do."""

import numpy as np

from fragwi.geometry.marks import Marks
from fragwi.parallel.compiled import compiled

_SIDE = 10
_BLOCK = 256
_MOST_COMPARED = 600


def twin_distances(marks: Marks, chosen: np.ndarray) -> np.ndarray:
    """For each of the `chosen` marks (indices), how unlike the most similar other one is.

    Marks are compared as small pictures about their centres, so 0 is a copy and a shift by a
    part of a pixel does not count. The distance is 1 where no other is of about the same size.
    """
    slots = np.full(len(marks), -1)
    slots[chosen] = np.arange(len(chosen))
    radii = _radii(marks)
    pictures = np.zeros((len(chosen), _SIDE, _SIDE), np.float32)
    _draw(marks.runs, marks.owners, slots, marks.x, marks.y, 2.2 / radii, pictures)
    sizes = np.log(radii[chosen]).astype(np.float32)
    order = np.argsort(sizes)
    sizes, shapes = sizes[order], np.sqrt(pictures.reshape(len(chosen), -1)[order])
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    distances = np.ones(len(chosen))
    margin = (_MOST_COMPARED - _BLOCK) // 2
    for start in range(0, len(chosen), _BLOCK):
        own, first = np.s_[start : start + _BLOCK], max(start - margin, 0)
        others = np.s_[first : start + _BLOCK + margin]
        squares = 2 - 2 * shapes[own] @ shapes[others].T
        squares += (3 * (sizes[own, None] - sizes[others])) ** 2
        np.fill_diagonal(squares[:, start - first :], 1)
        distances[order[own]] = np.sqrt(squares.min(axis=1).clip(0, 1))
    return distances


def _radii(marks: Marks) -> np.ndarray:
    """The root mean square distance of each mark's pixels from its centre."""
    rows, starts, ends = marks.runs
    lengths = ends - starts
    across, down = (starts + ends - 1) / 2 - marks.x[marks.owners], rows - marks.y[marks.owners]
    moments = lengths * (across**2 + down**2 + lengths**2 / 12)
    return np.sqrt(np.bincount(marks.owners, moments) / marks.area)


@compiled
def _draw(
    runs: np.ndarray,
    owners: np.ndarray,
    slots: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    scales: np.ndarray,
    pictures: np.ndarray,
) -> None:
    """Share each pixel out among the four nearest cells of its mark's picture."""
    middle = (_SIDE - 1) / 2
    for run in range(len(owners)):
        mark = owners[run]
        slot, down = slots[mark], middle + (runs[0, run] - y[mark]) * scales[mark]
        if slot < 0 or not 0 <= down < _SIDE - 1:
            continue
        row = int(down)
        down -= row
        for pixel in range(runs[1, run], runs[2, run]):
            across = middle + (pixel - x[mark]) * scales[mark]
            if 0 <= across < _SIDE - 1:
                column = int(across)
                across -= column
                pictures[slot, row, column] += (1 - down) * (1 - across)
                pictures[slot, row, column + 1] += (1 - down) * across
                pictures[slot, row + 1, column] += down * (1 - across)
                pictures[slot, row + 1, column + 1] += down * across
