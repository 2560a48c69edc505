"""Fragments that hold, cell by cell, how much edge faces each way."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.features.edges import Edges
from fragwi.parallel.compiled import compiled


@dataclass(frozen=True)
class View:
    """A kind of fragment: `cells` by `cells` squares of side `cell`, with `directions` each.

    A view that is not `signed` counts the two sides of a stroke as one direction.
    """

    cell: float
    cells: int
    directions: int
    signed: bool

    @property
    def side(self) -> float:
        return self.cell * self.cells

    @property
    def length(self) -> int:
        return self.cells**2 * self.directions

    def upside_down(self, fragments: np.ndarray) -> np.ndarray:
        grid = fragments.reshape(len(fragments), -1, self.directions)[:, ::-1]
        turned = np.roll(grid, self.directions // 2, axis=2) if self.signed else grid
        return turned.reshape(fragments.shape)


STROKE_VIEW = View(cell=5, cells=3, directions=12, signed=True)
SHAPE_VIEW = View(cell=8, cells=4, directions=4, signed=False)


def cut_fragments(edges: Edges, centres: np.ndarray, view: View) -> np.ndarray:
    """Unit vectors [n, view.length], the square roots of the shares of edge round `centres`.

    Centres must lie within a fragment's side of the box that holds the edges.
    """
    left, top, width, height = cv2.boundingRect(edges.points.astype(np.float32, copy=False))
    margin = 2 * view.side + 2 * view.cell
    corner = np.floor((np.array([left, top]) - margin) / view.cell)
    columns, rows = (np.array([left + width, top + height]) + margin) / view.cell - corner
    # Most cells are empty and share row 0 of the table, which keeps the rest in cache.
    slots = np.zeros((int(rows), int(columns)), np.int32)
    table = np.empty((min(4 * len(edges), slots.size) + 1, view.directions), np.float32)
    table[0] = 0
    bins = (edges.faces + 1) * np.float32(view.directions * (1 if view.signed else 2))
    # A tuple's length is known to the compiler, which then unrolls the short loops.
    each_cell, each_direction = (0,) * view.cells, (0,) * view.directions
    _deposit(edges.points, bins, 1 / view.cell, corner, each_direction, slots, table)
    fragments = np.empty((len(centres), view.length), np.float32)
    first_cell = corner + (view.cells - 1) / 2
    centres = np.ascontiguousarray(centres, np.float32)
    _gather(centres, 1 / view.cell, first_cell, each_cell, each_direction, slots, table, fragments)
    return fragments


@compiled
def _deposit(
    points: np.ndarray,
    bins: np.ndarray,
    scale: float,
    corner: np.ndarray,
    each_direction: tuple[int, ...],
    slots: np.ndarray,
    table: np.ndarray,
) -> None:
    one, used, directions = np.uint64(1), 0, len(each_direction)
    whole = np.float32(1)
    for at in range(len(points)):
        x, y = points[at, 0] * scale - corner[0], points[at, 1] * scale - corner[1]
        column, row, first = np.uint64(x), np.uint64(y), np.uint64(bins[at])
        across, below = np.float32(x - column), np.float32(y - row)
        onward = bins[at] - np.float32(first)
        first = np.uint64(np.uint32(first) % np.uint32(directions))
        second = first + one if first + one < directions else np.uint64(0)
        for down in range(np.uint64(2)):
            for right in range(np.uint64(2)):
                slot = np.uint64(slots[row + down, column + right])
                if not slot:
                    used += 1
                    slots[row + down, column + right] = slot = np.uint64(used)
                    for direction in range(directions):
                        table[slot, direction] = 0
                weight = (across if right else whole - across) * (below if down else whole - below)
                table[slot, first] += weight * (whole - onward)
                table[slot, second] += weight * onward


@compiled
def _gather(
    centres: np.ndarray,
    scale: float,
    first_cell: np.ndarray,
    each_cell: tuple[int, ...],
    each_direction: tuple[int, ...],
    slots: np.ndarray,
    table: np.ndarray,
    fragments: np.ndarray,
) -> None:
    # Unsigned indices spare the test for negative ones, which would stop vectorisation.
    cells, directions = len(each_cell), np.uint64(len(each_direction))
    width = np.uint64(cells * len(each_direction))
    stride = width + directions
    block = np.empty((cells + 1) * (cells + 1) * len(each_direction), np.float32)
    for at in range(len(centres)):
        x, y = centres[at, 0] * scale - first_cell[0], centres[at, 1] * scale - first_cell[1]
        column, row = int(x), int(y)
        filled = np.uint64(0)
        for down in range(cells + 1):
            for right in range(cells + 1):
                slot = np.uint64(slots[np.uint64(row + down), np.uint64(column + right)])
                for direction in range(directions):
                    block[filled + direction] = table[slot, direction]
                filled += directions
        across, below = np.float32(x - column), np.float32(y - row)
        total = np.float32(1e-6)
        for line in range(np.uint64(cells)):
            for value in range(width):
                top = line * stride + value
                upper = block[top] + across * (block[top + directions] - block[top])
                top += stride
                lower = block[top] + across * (block[top + directions] - block[top])
                mixed = abs(upper + below * (lower - upper))
                fragments[at, line * width + value] = mixed
                total += mixed
        share = np.float32(1) / total
        for place in range(cells * cells * len(each_direction)):
            fragments[at, place] = np.sqrt(fragments[at, place] * share)
