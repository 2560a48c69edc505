"""Divide writing into parts: a word or two of one line each."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from fragwi.geometry.lines import line_numbers
from fragwi.geometry.pose import USUAL_SIZE
from fragwi.parallel.compiled import compiled

_MOST_LETTERS = 11.0
_MOST_PARTS = 300  # on a very full page, parts grow instead
_WIDE_GAP = 3  # in sizes of the writing: no part reaches across it
# Lines show in a sample of the points, on a coarse grid. Lengths are in pixels of the usual size.
_STRIDE = 14
_GRAIN = 5
_SQUEEZE = 3
_STROKE_HEIGHT = 1.4 * USUAL_SIZE


@dataclass(frozen=True, eq=False)
class Part:
    """A word or two.

    Attributes
    ----------
    polygon
        [n, 2] convex, of (x, y) on the page as a viewer shows it.
    line
        Counted from 0. On a page that is upside down, that may be from the last line.
    amount
        Roughly in letters.
    rows
        Which of its writing's points or characters it holds.
    """

    polygon: np.ndarray = field(repr=False)
    line: int
    amount: float
    rows: np.ndarray = field(repr=False)


@dataclass(frozen=True, eq=False)
class Parts:
    """All the parts of a writing, line by line, as arrays.

    Attributes
    ----------
    owners
        [n] the part that each point lies in, or -1 on a stray mark.
    lines, amounts
        [p] as in `Part`.
    spans
        [p, 2] where each starts and ends along its line, in sizes of the writing.
    """

    owners: np.ndarray
    lines: np.ndarray
    amounts: np.ndarray
    spans: np.ndarray

    @classmethod
    def of_points(cls, points: np.ndarray, amount: float) -> "Parts":
        """For level `points` [n, 2] on writing of the usual size, in the order of its outlines."""
        leaders, strokes, followed = _lead_points(points, _STRIDE)
        xs, ys = np.floor(points.take(leaders, axis=0).T / _GRAIN).astype(np.intp)
        lines = line_numbers(xs, ys, strokes, _STROKE_HEIGHT / _GRAIN, squeeze=_SQUEEZE) - 1
        letters = np.bincount(followed) * (amount / len(points))
        parts = cls.of_lines(lines, points[leaders, 0] / USUAL_SIZE, letters)
        return replace(parts, owners=parts.owners[followed])

    @classmethod
    def of_lines(cls, lines: np.ndarray, along: np.ndarray, letters: np.ndarray) -> "Parts":
        """Cut each line at its widest gaps.

        Each argument is [n]: a point's line or -1, its place along the line in sizes of the
        writing, and the amount that it stands for.
        """
        order = np.argsort(lines * (np.ptp(along) + 2.0 * _WIDE_GAP) + along)
        order = order[np.count_nonzero(lines < 0) :]
        gaps = np.diff(along[order], prepend=-np.inf)
        gaps[1:][np.diff(lines[order]) > 0] = np.inf
        most = max(_MOST_LETTERS, 1.5 * letters.sum() / _MOST_PARTS)
        starts = _cut(gaps, np.append(0, letters[order].cumsum()), most)
        owners = np.full(len(lines), -1)
        owners[order] = starts.cumsum() - 1
        numbers = np.unique(lines[order][starts], return_inverse=True)[1]
        spans = np.column_stack([along[order[starts]], along[order[np.roll(starts, -1)]]])
        return cls(owners, numbers, np.bincount(owners[order], letters[order]), spans)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def gaps(self) -> np.ndarray:
        """[p - 1] between each part and the next, in sizes; infinite at the end of a line."""
        return np.where(np.diff(self.lines), np.inf, self.spans[1:, 0] - self.spans[:-1, 1])

    def located(self, outlines: np.ndarray) -> tuple[Part, ...]:
        """`outlines` [n, ..., 2] is each point, or its corners, as a viewer shows the page."""
        order = np.argsort(self.owners, kind="stable")
        ends = np.bincount(self.owners + 1).cumsum()
        return tuple(
            Part(hull_of(outlines[rows]), line, amount, rows)
            for rows, line, amount in zip(
                np.split(order, ends)[1:-1], self.lines.tolist(), self.amounts.tolist(), strict=True
            )
        )


def hull_of(points: np.ndarray) -> np.ndarray:
    """The convex polygon [m, 2] round `points` [..., 2]."""
    return cv2.convexHull(points.reshape(-1, 2).astype(np.float32)).reshape(-1, 2)


def rows_of(parts: Iterable[Part]) -> np.ndarray:
    """Sorted, each once."""
    return np.unique(np.concatenate([np.empty(0, np.intp), *(part.rows for part in parts)]))


@compiled
def _lead_points(points: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every `stride`th point of each outline, the outline's number, and each point's leader."""
    leaders, strokes = np.empty(len(points), np.intp), np.empty(len(points), np.intp)
    followed = np.empty(len(points), np.intp)
    count = stroke = 0
    for at in range(len(points)):
        step = abs(points[at, 0] - points[at - 1, 0]) + abs(points[at, 1] - points[at - 1, 1])
        if at == 0 or step > _GRAIN or at - leaders[count - 1] == stride:
            stroke += step > _GRAIN
            leaders[count], strokes[count] = at, stroke
            count += 1
        followed[at] = count - 1
    return leaders[:count], strokes[:count], followed


@compiled
def _cut(gaps: np.ndarray, letters_before: np.ndarray, most: float) -> np.ndarray:
    """Where parts start: a stretch of more than `most` letters is cut at its widest gap."""
    starts = gaps > _WIDE_GAP
    first = 0
    while first < len(gaps):
        end = first + 1
        while end < len(gaps) and not starts[end]:
            end += 1
        widest = first
        if letters_before[end] - letters_before[first] > most:
            for at in range(first + 1, end):
                before = letters_before[at] - letters_before[first]
                after = letters_before[end] - letters_before[at]
                if min(before, after) > most / 4 and (widest == first or gaps[at] > gaps[widest]):
                    widest = at
        starts[widest] = True
        if widest == first:
            first = end
    return starts
