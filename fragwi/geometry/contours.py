"""The contours of a mask, as OpenCV's `findContours` follows them, but in one array.

Suzuki and Abe's border following, started from the ends of runs so that the paper is not searched.
On a form that takes 0.8 ms and OpenCV 3, which saves about 6% of the time of `identify`.
"""

import numpy as np

from fragwi.geometry.runs import ranges
from fragwi.parallel.compiled import compiled

# Anticlockwise from the east.
_ACROSS = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_DOWN = np.array([0, -1, -1, -1, 0, 1, 1, 1])
_LEFT_DONE, _RIGHT_DONE = 8, 16  # above the three bits of a way


def _turns() -> np.ndarray:
    """[8 * 256] by the way back and a bit for each neighbour: the way on, and the sides passed."""
    back, neighbours = np.divmod(np.arange(8 * 256)[:, None], 256)
    ways = (back + np.arange(1, 9)) & 7
    passed = ((neighbours >> ways) & 1).cumsum(axis=1) == 0
    sides = (passed * ((ways == 4) * _LEFT_DONE + (ways == 0) * _RIGHT_DONE)).sum(axis=1)
    return (sides | (back[:, 0] + 1 + passed.sum(axis=1)) & 7).astype(np.uint8)


_TURNS = _turns()


def trace_contours(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points [n, 2] of all contours, from the top down, and where each starts, and n."""
    runs = runs + 1  # within a frame of paper
    sheet = np.zeros((runs[0].max(initial=0) + 2, runs[2].max(initial=0) + 1), np.uint8)
    # Each step passes the end of a run, or the top or bottom of a pixel.
    room = int(2 * (runs[2] - runs[1]).sum()) + 2 * runs.shape[1]
    points, starts = np.empty((room, 2), np.float32), np.zeros(2 * runs.shape[1] + 1, np.int64)
    count = _follow(sheet.ravel(), _ACROSS + _DOWN * sheet.shape[1], runs, points, starts)
    return points[: starts[count]], starts[: count + 1]


def pick_contours(
    points: np.ndarray, starts: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `chosen` contours (indices), in that order."""
    picked = np.zeros(len(chosen) + 1, np.int64)
    np.cumsum(np.diff(starts)[chosen], out=picked[1:])
    return points.take(ranges(starts[chosen], starts[chosen + 1]), axis=0), picked


@compiled
def _follow(
    sheet: np.ndarray,
    offsets: np.ndarray,
    runs: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
) -> int:
    count, filled, width = 0, 0, offsets[6]
    for run in range(runs.shape[1]):
        for column in range(runs[1, run], runs[2, run]):
            sheet[np.uintp(runs[0, run] * width + column)] = 1
    for end in range(2 * runs.shape[1]):
        right = end & 1
        x, y = np.int64(runs[1 + right, end >> 1]) - right, np.int64(runs[0, end >> 1])
        first = place = y * width + x
        if sheet[first] & (_RIGHT_DONE if right else _LEFT_DONE):
            continue
        way = 0 if right else 4
        for _ in range(8):
            way = (way - 1) & 7
            if sheet[first + offsets[way]]:
                break
        last = first + offsets[way]
        alone = not sheet[last]
        while True:
            points[filled, 0], points[filled, 1] = x - 1, y - 1
            filled += 1
            # A table, as a search round the pixel would mislead the processor at every bend.
            neighbours = way << 8
            for side in range(8):
                neighbours |= (sheet[np.uintp(place + offsets[side])] & 1) << side
            turn = _TURNS[np.uintp(neighbours)]
            sheet[np.uintp(place)] |= turn & (_LEFT_DONE | _RIGHT_DONE)
            way = turn & 7
            following = place + offsets[way]
            if (place == last and following == first) or alone:
                break
            place, x, y, way = following, x + _ACROSS[way], y + _DOWN[way], (way + 4) & 7
        count += 1
        starts[count] = filled
    return count
