"""The connected marks of a mask, in run-length form: ink is a few percent of a page."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fragwi.geometry.contours import pick_contours, trace_contours
from fragwi.geometry.runs import find_runs, run_pixels
from fragwi.parallel.compiled import compiled

_EXACT_KD_TREE = 4  # in FLANN; SciPy's would cost a third of a second to import
_STROKE = 14  # outline over thickness: a bar six times as long as it is thick
_LEAST_STROKE = 6  # pixels: a shorter mark has no measurable width
_WORD = 100  # pens of outline: a cap, so that a picture counts for no more than a word does
_LEAST_LETTER = 3  # pens: two strokes and the paper between them


def weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float = 0.5) -> float:
    """The least value at or below which `share` of the weight lies; 0 without values."""
    if not len(values):
        return 0.0
    order = np.argsort(values)  # np.quantile does the same at ten times the cost
    below = weights[order].cumsum()
    return float(values[order[np.searchsorted(below, share * below[-1])]])


def nearest(points: np.ndarray, queries: np.ndarray, count: int) -> np.ndarray:
    """[queries, count] indices of the nearest of `points` [n, 2], nearest first."""
    points = np.ascontiguousarray(points, np.float32)  # the tree does not own them
    tree = cv2.flann.Index(points, {"algorithm": _EXACT_KD_TREE})
    return tree.knnSearch(np.ascontiguousarray(queries, np.float32), int(count), params={})[0]


@dataclass(frozen=True, eq=False)
class Marks:
    """Sets of 8-connected ink pixels.

    Attributes
    ----------
    runs, owners
        [3, r] as from `find_runs`, and the mark that each run belongs to.
    left, top, right, bottom
        Each mark's box. `right` and `bottom` are just outside it.
    area, outline
        Its pixels, and the length of its outlines, holes included.
    x, y
        Its centre of gravity.
    """

    runs: np.ndarray
    owners: np.ndarray
    left: np.ndarray
    top: np.ndarray
    right: np.ndarray
    bottom: np.ndarray
    area: np.ndarray
    outline: np.ndarray
    x: np.ndarray
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.area)

    @cached_property
    def extent(self) -> np.ndarray:
        """The longer side of each box."""
        return np.maximum(self.right - self.left, self.bottom - self.top)

    @cached_property
    def thickness(self) -> np.ndarray:
        """The mean width of each mark's strokes."""
        return 2 * self.area / self.outline

    @cached_property
    def is_stroke(self) -> np.ndarray:
        """Whether a mark is several times as long as it is thick, unlike a dot or a blot."""
        return (self.outline > _STROKE * self.thickness) & (self.extent >= _LEAST_STROKE)

    @cached_property
    def winding(self) -> np.ndarray:
        """The outline over the box's diagonal: at most 2 for a straight bar, more for a letter."""
        diagonal = np.hypot(self.right - self.left, self.bottom - self.top)
        return (self.outline - 2 * self.thickness) / diagonal

    @cached_property
    def pen(self) -> float:
        """The usual width of a stroke, at least 1."""
        strokes = self.is_stroke
        return max(weighted_quantile(self.thickness[strokes], self.outline[strokes]), 1.0)

    @cached_property
    def letter(self) -> float:
        """The usual height of a letter or a word, whichever way the lines run."""
        strokes = self.is_stroke
        height = np.minimum(self.right - self.left, self.bottom - self.top)[strokes]
        weights = np.minimum(self.outline[strokes], _WORD * self.pen)
        return max(weighted_quantile(height, weights), _LEAST_LETTER * self.pen)

    @cached_property
    def contours(self) -> tuple[np.ndarray, np.ndarray]:
        """As from `trace_contours`."""
        return trace_contours(self.runs)

    @cached_property
    def contour_owners(self) -> np.ndarray:
        """The mark that each contour belongs to."""
        points, starts = self.contours
        x, y = points[starts[:-1]].T.astype(np.intp)
        width = np.intp(self.right.max(initial=0))
        run = np.searchsorted(self.runs[0] * width + self.runs[1], y * width + x, "right") - 1
        return self.owners[run]

    def pixels(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of all pixels of the marks where `chosen` is true."""
        return run_pixels(*self.runs.compress(chosen[self.owners], axis=1))

    def without(self, dropped: np.ndarray) -> "Marks":
        kept = ~dropped
        own = kept[self.owners]
        columns = (self.left, self.top, self.right, self.bottom, self.area, self.outline)
        rest = Marks(
            np.compress(own, self.runs, axis=1),
            (kept.cumsum() - 1)[self.owners[own]],
            *(column[kept] for column in (*columns, self.x, self.y)),
        )
        if "contours" in vars(self):  # picking them costs a tenth of tracing them again
            chosen = np.flatnonzero(kept[self.contour_owners])
            vars(rest)["contours"] = pick_contours(*self.contours, chosen)
        return rest


def find_marks(mask: np.ndarray) -> Marks:
    """The marks of a mask of 0 and 255, in the order of their first pixels.

    On a form this takes 0.8 ms, and OpenCV's `connectedComponentsWithStats` 15 or more: that
    would add over a third to the time of `identify`.
    """
    runs = find_runs(mask)
    owners, shared = np.arange(runs.shape[1]), np.zeros(runs.shape[1], np.int64)
    table = np.zeros((_join_runs(runs, owners, shared), 8))
    _measure_marks(runs, owners, shared, table)
    left, top, right, bottom, area, sides, x, y = np.ascontiguousarray(table.T)
    # Pixel sides overstate a smooth outline by 4 / pi, on average over its directions.
    return Marks(
        runs, owners, left, top, right, bottom, area, sides * np.pi / 4, x / area, y / area
    )


@compiled
def _join_runs(runs: np.ndarray, owners: np.ndarray, shared: np.ndarray) -> int:
    """Union-find. `shared` gets the pixels of each run that have ink above them."""
    first = 0
    for run in range(len(owners)):
        above, start, end = runs[0, run] - 1, runs[1, run], runs[2, run]
        while runs[0, first] < above or (runs[0, first] == above and runs[2, first] < start):
            first += 1
        other = first
        while runs[0, other] == above and runs[1, other] <= end:
            shared[run] += min(end, runs[2, other]) - max(start, runs[1, other])
            theirs, ours = other, owners[run]
            while owners[theirs] != theirs:
                owners[theirs] = owners[owners[theirs]]
                theirs = owners[theirs]
            owners[run] = owners[max(ours, theirs)] = min(ours, theirs)
            other += 1
    count = 0
    for run in range(len(owners)):
        if owners[run] == run:
            owners[run] = count
            count += 1
        else:
            owners[run] = owners[owners[run]]
    return count


@compiled
def _measure_marks(
    runs: np.ndarray, owners: np.ndarray, shared: np.ndarray, table: np.ndarray
) -> None:
    for run in range(len(owners)):
        mark, row, start, end = owners[run], runs[0, run], runs[1, run], runs[2, run]
        length = end - start
        if table[mark, 4] == 0:
            table[mark, 1] = row
        if table[mark, 4] == 0 or start < table[mark, 0]:
            table[mark, 0] = start
        if end > table[mark, 2]:
            table[mark, 2] = end
        table[mark, 3] = row + 1
        table[mark, 4] += length
        table[mark, 5] += 2 * (1 + length - shared[run])
        table[mark, 6] += length * (start + end - 1) / 2
        table[mark, 7] += length * row
