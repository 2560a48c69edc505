"""The outlines of strokes, as smooth closed polygons."""

from dataclasses import dataclass

import numpy as np

from fragwi.geometry.contours import pick_contours, trace_contours
from fragwi.parallel.compiled import compiled

_LEAST_PIXELS = 8
_LEAST_POINTS = 5
_ONE = np.uintp(1)  # unsigned indices spare Numba a test for negative ones


@dataclass(frozen=True, eq=False)
class Outlines:
    """Outline i is ``points[starts[i]:starts[i + 1]]``, with the ink on its left on screen."""

    points: np.ndarray
    starts: np.ndarray

    @classmethod
    def trace(cls, runs: np.ndarray) -> "Outlines":
        """Through the centres of the ink's outermost pixels, with a point every two pixels."""
        return cls.along(*trace_contours(runs))

    @classmethod
    def along(cls, points: np.ndarray, starts: np.ndarray) -> "Outlines":
        """As `trace`, from contours that are at hand, such as `Ink.contours`."""
        shapely = np.flatnonzero(np.diff(starts) >= _LEAST_PIXELS)
        return cls(*pick_contours(points, starts, shapely[::-1])).smoothed(1).resampled(2)

    def smoothed(self, variance: float) -> "Outlines":
        """Blurred along each outline. The variance is in squared steps between points."""
        points, rounds = self.points, int(np.ceil(2 * variance))
        for _ in range(rounds):
            points = _mix_neighbours(points, self.starts, variance / rounds / 2, 0.0)
        return Outlines(points, self.starts)

    def grown(self, distance: float) -> "Outlines":
        """Moved outwards, as by a pen that is wider by twice the distance."""
        return Outlines(_mix_neighbours(self.points, self.starts, 0.0, distance), self.starts)

    def transformed(self, matrix: np.ndarray) -> "Outlines":
        """Turned and scaled by `matrix` [2, 2]."""
        return Outlines(self.points @ matrix.T.astype(np.float32), self.starts)

    def resampled(self, step: float) -> "Outlines":
        """With points evenly spaced. Outlines too short to have a shape are dropped."""
        lengths = self._segment_lengths()
        totals = np.add.reduceat(lengths, self.starts[:-1]).astype(float)
        counts = np.rint(totals / step).astype(np.int64)
        counts[counts < _LEAST_POINTS] = 0
        points = np.empty((counts.sum(), 2), np.float32)
        _walk(self.points, self.starts, lengths, totals, counts, points)
        return Outlines(points, np.concatenate([[0], np.cumsum(counts[counts > 0])]))

    def normals(self) -> np.ndarray:
        """[n, 2] unit vectors that point away from the ink."""
        return self.grown(1.0).points - self.points

    def pen_width(self) -> float:
        """The mean width of strokes: twice their area over the length of their outlines."""
        steps = self._steps().astype(float)
        area = self.points[:, 1] @ steps[:, 0] + steps[:, 1] @ steps[:, 0] / 2
        # Outlines run half a pixel inside the ink on either side.
        return max(float(2 * area / self._segment_lengths().sum()), 0) + 1

    def swings(self, axis: int, least: float) -> np.ndarray:
        """How far the outlines travel along an axis between turning back by `least` or more."""
        found = np.empty(len(self.points) + len(self.starts), np.float32)
        positions = np.ascontiguousarray(self.points[:, axis])
        return found[: _swings(positions, self.starts, least, found)]

    def _steps(self) -> np.ndarray:
        following = np.concatenate([self.points[1:], self.points[:1]])
        following[self.starts[1:] - 1] = self.points[self.starts[:-1]]
        return following - self.points

    def _segment_lengths(self) -> np.ndarray:
        x, y = self._steps().T
        return np.sqrt(x * x + y * y)


@compiled
def _mix_neighbours(
    points: np.ndarray, starts: np.ndarray, pull: float, outwards: float
) -> np.ndarray:
    moved = np.empty_like(points)
    for outline in range(len(starts) - 1):
        first, end = np.uintp(starts[outline]), np.uintp(starts[outline + 1])
        for at in range(first, end):
            before = (at if at > first else end) - _ONE
            after = at + _ONE if at + _ONE < end else first
            x, y = points[at, 0], points[at, 1]
            x0, y0, x1, y1 = (
                points[before, 0],
                points[before, 1],
                points[after, 0],
                points[after, 1],
            )
            push = 0.0
            if outwards:
                push = outwards / np.sqrt((x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0) + 1e-6)
            moved[at, 0] = x + pull * (x0 + x1 - 2 * x) - push * (y1 - y0)
            moved[at, 1] = y + pull * (y0 + y1 - 2 * y) + push * (x1 - x0)
    return moved


@compiled
def _walk(
    points: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    totals: np.ndarray,
    counts: np.ndarray,
    spaced: np.ndarray,
) -> None:
    done = 0
    for outline in range(len(counts)):
        at, last, walked = starts[outline], starts[outline + 1] - 1, 0.0
        for number in range(counts[outline]):
            goal = number * totals[outline] / counts[outline]
            while walked + lengths[at] < goal and at < last:
                walked += lengths[at]
                at += 1
            after = at + 1 if at < last else starts[outline]
            part = (goal - walked) / (lengths[at] + 1e-6)
            spaced[done, 0] = points[at, 0] + part * (points[after, 0] - points[at, 0])
            spaced[done, 1] = points[at, 1] + part * (points[after, 1] - points[at, 1])
            done += 1


@compiled
def _swings(positions: np.ndarray, starts: np.ndarray, least: float, found: np.ndarray) -> int:
    count = 0
    for outline in range(len(starts) - 1):
        first, end = starts[outline], starts[outline + 1]
        at = first
        for other in range(first, end):
            if positions[other] < positions[at]:
                at = other
        turned = furthest = positions[at]
        heading = 1
        for _ in range(end - first):
            at = at + 1 if at + 1 < end else first
            ahead = (positions[at] - furthest) * heading
            if ahead > 0:
                furthest = positions[at]
            elif -ahead > least:
                found[count] = (furthest - turned) * heading
                count += 1
                turned, furthest, heading = furthest, positions[at], -heading
        if (furthest - turned) * heading > least:
            found[count] = (furthest - turned) * heading
            count += 1
    return count
