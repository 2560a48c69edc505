"""Marks cut into pieces of about a letter, so that a flourish can go and the word on it stay."""

from dataclasses import dataclass

import numpy as np

from fragwi.geometry.marks import Marks
from fragwi.parallel.compiled import compiled

_PENS_TO_A_LETTER = 8
_SMALLEST_CELL = 12  # pixels: a smaller piece has no shape
_MOST_CELLS = 40_000  # on a page: bounds the work on a page of noise


@dataclass(frozen=True, eq=False)
class Pieces:
    """Each mark's box is divided evenly into slots of about `cell` pixels. A piece is a slot's ink.

    Attributes
    ----------
    grids, slots
        For `piece_at`: [6, marks] first slot, left, top, slots across, slots to a pixel each way;
        and the piece in each slot.
    runs, owners
        The runs of the marks, split between slots, and the piece of each.
    mark, area, x, y
        Each piece's mark, pixels and centre of gravity.
    """

    cell: float
    grids: np.ndarray
    slots: np.ndarray
    runs: np.ndarray
    owners: np.ndarray
    mark: np.ndarray
    area: np.ndarray
    x: np.ndarray
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.area)

    def runs_of(self, chosen: np.ndarray) -> np.ndarray:
        return self.runs.compress(chosen[self.owners], axis=1)

    def by_mark(self, values: np.ndarray) -> np.ndarray:
        """The mean of the pieces' `values` over each mark's pixels."""
        return np.bincount(self.mark, values * self.area) / np.bincount(self.mark, self.area)

    def piece_at(self, mark: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The pieces that hold these pixels of these marks."""
        first, left, top, columns, across, down = self.grids.take(mark, axis=1)
        slot = first + np.floor((y - top) * down) * columns + np.floor((x - left) * across)
        return self.slots[slot.astype(np.intp)]


def cell_of(marks: Marks) -> float:
    """The side of a piece. Pictures mislead the measure of a letter, and markers that of a pen."""
    cell = (_PENS_TO_A_LETTER * marks.pen * marks.letter) ** 0.5
    return max(cell, _SMALLEST_CELL, (marks.right.max() * marks.bottom.max() / _MOST_CELLS) ** 0.5)


def cut_into_pieces(marks: Marks) -> Pieces:
    cell = cell_of(marks)
    width, height = marks.right - marks.left, marks.bottom - marks.top
    columns, rows = (np.maximum(np.rint(side / cell), 1) for side in (width, height))
    counts = (columns * rows).astype(np.intp)
    first = counts.cumsum() - counts
    grids = np.array(
        [first, marks.left - 0.5, marks.top - 0.5, columns, columns / width, rows / height]
    )
    room = marks.runs.shape[1] + int((columns - 1) @ height)
    runs, slot = np.empty((3, room), np.int32), np.empty(room, np.intp)
    sums = np.zeros((3, counts.sum()))
    count = _split_runs(marks.runs, marks.owners, grids, runs, slot, sums)
    inked = sums[0] > 0
    area, x, y = sums.compress(inked, axis=1)
    slots = inked.cumsum() - 1
    mark = np.repeat(np.arange(len(marks)), counts)[inked]
    owners = slots[slot[:count]]
    return Pieces(cell, grids, slots, runs[:, :count], owners, mark, area, x / area, y / area)


@compiled
def _split_runs(
    runs: np.ndarray,
    owners: np.ndarray,
    grids: np.ndarray,
    split: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
) -> int:
    count = 0
    for run in range(len(owners)):
        mark, row, start, end = owners[run], runs[0, run], runs[1, run], runs[2, run]
        left, across = grids[1, mark], grids[4, mark]
        base = int(grids[0, mark] + int((row - grids[2, mark]) * grids[5, mark]) * grids[3, mark])
        while start < end:
            column, stop = int((start - left) * across), start + 1
            if int((end - 1 - left) * across) == column:
                stop = end
            while stop < end and int((stop - left) * across) == column:
                stop += 1
            slot, length = base + column, stop - start
            split[0, count], split[1, count], split[2, count] = row, start, stop
            slots[count] = slot
            sums[0, slot] += length
            sums[1, slot] += length * (start + stop - 1) / 2
            sums[2, slot] += length * row
            start, count = stop, count + 1
    return count
