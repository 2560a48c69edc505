"""How exactly marks repeat one another, as the letters of a font do."""

import numpy as np

from fragwi.geometry.marks import Marks
from fragwi.parallel.compiled import compiled

_SIDE = 10  # cells of a mark's picture: enough to tell letters apart, and blind to grain
_CELLS_TO_A_RADIUS = 2.2  # so that the picture holds nearly all of a letter
_SAMPLES_TO_A_CELL = 2.5  # each way: a large mark need not be drawn from every pixel
_SIZE_WEIGHT = 3  # a tenth more in size counts as much as another letter's shape
_BLOCK, _MARGIN = 96, 64  # marks are compared in blocks, with those next to them in size


def twin_distances(marks: Marks, chosen: np.ndarray) -> np.ndarray:
    """For each of the `chosen` marks (indices), how unlike the most similar other one is.

    Marks are compared as small pictures about their centres, so 0 is a copy and a shift by a
    part of a pixel does not count. The distance is 1 where no other is of about the same size.
    """
    slots = np.full(len(marks), -1)
    slots[chosen] = np.arange(len(chosen))
    radii = _radii(marks)
    pictures = np.zeros((len(chosen), _SIDE, _SIDE), np.float32)
    strides = np.maximum(radii / _CELLS_TO_A_RADIUS / _SAMPLES_TO_A_CELL, 1).astype(np.int32)
    scales = _CELLS_TO_A_RADIUS / radii
    _draw(marks.runs, marks.owners, slots, marks.x, marks.y, scales, strides, pictures)
    sizes = np.log(radii[chosen]).astype(np.float32)
    order = np.argsort(sizes)
    sizes, shapes = sizes[order], np.sqrt(pictures.reshape(len(chosen), -1)[order])
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-6
    # One product then gives -1/2 the squared distance in shape and size together.
    sizes = _SIZE_WEIGHT * (sizes - sizes[len(sizes) // 2])[:, None]
    halves, ones = -(1 + sizes**2) / 2, np.ones_like(sizes)
    ours, theirs = (
        np.hstack([shapes, sizes, halves, ones]),
        np.hstack([shapes, sizes, ones, halves]),
    )
    distances = np.ones(len(chosen))
    for start in range(0, len(chosen), _BLOCK):
        own, first = np.s_[start : start + _BLOCK], max(start - _MARGIN, 0)
        likeness = ours[own] @ theirs[first : start + _BLOCK + _MARGIN].T
        np.fill_diagonal(likeness[:, start - first :], -1)
        distances[order[own]] = np.sqrt((-2 * likeness.max(axis=1)).clip(0, 1))
    return distances


def _radii(marks: Marks) -> np.ndarray:
    """The root mean square distance of each mark's pixels from its centre."""
    (rows, starts, ends), owners = marks.runs, marks.owners
    lengths = (ends - starts).astype(float)
    squares = ((starts + ends - 1) / 2) ** 2 + rows.astype(float) ** 2 + lengths**2 / 12
    return np.sqrt(np.bincount(owners, lengths * squares) / marks.area - marks.x**2 - marks.y**2)


@compiled
def _draw(
    runs: np.ndarray,
    owners: np.ndarray,
    slots: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    scales: np.ndarray,
    strides: np.ndarray,
    pictures: np.ndarray,
) -> None:
    """Share each stretch of a run out among the four nearest cells of its mark's picture."""
    middle = (_SIDE - 1) / 2
    for run in range(len(owners)):
        mark = owners[run]
        slot, down = slots[mark], middle + (runs[0, run] - y[mark]) * scales[mark]
        stride = strides[mark]
        if slot < 0 or not 0 <= down < _SIDE - 1 or runs[0, run] % stride:
            continue
        row = int(down)
        down -= row
        for start in range(runs[1, run], runs[2, run], stride):
            count = min(stride, runs[2, run] - start)
            across = middle + (start + (count - 1) / 2 - x[mark]) * scales[mark]
            if 0 <= across < _SIDE - 1:
                column = int(across)
                across -= column
                pictures[slot, row, column] += count * (1 - down) * (1 - across)
                pictures[slot, row, column + 1] += count * (1 - down) * across
                pictures[slot, row + 1, column] += count * down * (1 - across)
                pictures[slot, row + 1, column + 1] += count * down * across
