"""Chain marks into rows of like-sized neighbours, in whichever direction the text runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fragwi.geometry.marks import Marks, nearest
from fragwi.parallel.compiled import compiled


@dataclass(frozen=True, eq=False)
class Rows:
    """Some marks in a frame turned by `angle`, so that their rows run across.

    Attributes
    ----------
    left, right, top, bottom
        Each mark's extent in that frame.
    following, row
        The next mark in its row (the mark itself at the row's end), and the row's number.
    """

    angle: float
    left: np.ndarray
    right: np.ndarray
    top: np.ndarray
    bottom: np.ndarray
    following: np.ndarray
    row: np.ndarray

    @cached_property
    def flush(self) -> np.ndarray:
        """The share of its top and its bottom that each mark has level with the next one's."""
        height, after = self.bottom - self.top, self.following
        slack = 0.55 + 0.025 * np.maximum(height, height[after])
        level = [np.abs(edge - edge[after]) < slack for edge in (self.top, self.bottom)]
        return np.mean(level, axis=0) * (after != np.arange(len(after)))


def turned(x: np.ndarray, y: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)


def find_rows(marks: Marks, chosen: np.ndarray, weights: np.ndarray) -> Rows:
    """Rows of the `chosen` marks (indices), in the direction that those with weight suggest."""
    centres = np.c_[marks.x, marks.y][chosen]
    others = nearest(centres, centres, min(13, len(chosen)))[:, 1:]
    angle = _direction(centres[others[:, :6]] - centres[:, None], weights)
    rows = _chain(marks, chosen, others, angle)
    # Centres give the direction to a degree or two. The ends of long rows do better.
    along, aside = (rows.left + rows.right) / 2, (rows.top + rows.bottom) / 2
    counts = np.bincount(rows.row)[rows.row]
    along, aside = (v - np.bincount(rows.row, v)[rows.row] / counts for v in (along, aside))
    slope = np.sum(weights * along * aside) / max(np.sum(weights * along**2), 1)
    settled = abs(slope) < 0.003 or counts.max() < 5
    return rows if settled else _chain(marks, chosen, others, angle + np.arctan(slope))


def _direction(offsets: np.ndarray, weights: np.ndarray) -> float:
    """The commonest direction from a mark to its neighbours [n, k, 2], the nearest above all."""
    angles = np.arctan2(offsets[..., 1], offsets[..., 0]).ravel()
    votes = (weights[:, None] / np.sqrt(np.arange(1, offsets.shape[1] + 1))).ravel()
    counts = np.bincount(np.rint(np.degrees(angles)).astype(int) % 180, votes, 180)
    smooth = np.convolve(np.r_[counts[-7:], counts, counts[:7]], np.bartlett(15), "valid")
    return float(np.radians(np.argmax(smooth)))


def _chain(marks: Marks, chosen: np.ndarray, others: np.ndarray, angle: float) -> Rows:
    extents = np.full((4, len(marks)), np.inf)
    _measure_extents(marks.runs, marks.owners, np.cos(angle), np.sin(angle), extents)
    left, right, top, bottom = (extents[:, chosen] - 0.5) * [[1], [-1], [1], [-1]]
    height, middle = bottom - top, left + right
    lower = np.minimum(height[others], height[:, None])
    taller = np.maximum(height[others], height[:, None])
    overlap = np.minimum(bottom[others], bottom[:, None]) - np.maximum(top[others], top[:, None])
    gap = left[others] - right[:, None]
    fits = (middle[others] > middle[:, None]) & (gap < 2.2 * lower)
    fits &= (overlap > 0.6 * lower) & (taller < 2 * lower)
    own = np.arange(len(chosen))
    following = np.where(fits.any(axis=1), others[own, np.where(fits, gap, np.inf).argmin(1)], own)
    last = following
    while not np.array_equal(further := last[last], last):
        last = further
    return Rows(angle, left, right, top, bottom, following, (last == own).cumsum()[last] - 1)


@compiled
def _measure_extents(
    runs: np.ndarray, owners: np.ndarray, cos: float, sin: float, extents: np.ndarray
) -> None:
    """The least of x, -x, y and -y over each mark, in the turned frame."""
    for run in range(len(owners)):
        mark, y = owners[run], runs[0, run]
        for end in range(2):
            x = runs[1 + end, run] - end
            for side in range(4):
                value = (x * cos + y * sin if side < 2 else y * cos - x * sin) * (1 - side % 2 * 2)
                if value < extents[side, mark]:
                    extents[side, mark] = value
