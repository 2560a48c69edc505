"""VLAD's residual sums for fragments, without cutting them out where the page allows it.

Along a row of a two-level page the value seldom changes: a fragment of 1,089 pixels is about 60
such steps. A fragment is the running sum of its steps, so its dot product with a centre is that
of its steps with the centre summed from the right, and the sum of fragments is the running sum
of their steps. This is the same result for a twentieth of the arithmetic, and saves 40% of
`identify --preset paper` on IAM forms.
"""

from math import isqrt

import numpy as np

from fragwi.encoding.vlad import nearest_centres, residual_sums
from fragwi.features.fragments import Fragments
from fragwi.geometry.runs import find_pixels
from fragwi.parallel.compiled import compiled

_MOST_STEPS_A_PIXEL = 0.15
_PIXELS_AT_ONCE = 1 << 17
_STRIP = 16


class FragmentCodebook:
    """Square `centres` [k, size * size], and the tables that their products with steps need."""

    def __init__(self, centres: np.ndarray) -> None:
        self._centres = centres
        self._half_norms = 0.5 * np.einsum("ij,ij->i", centres, centres)
        size = isqrt(centres.shape[1])
        from_right = np.cumsum(centres.reshape(-1, size)[:, ::-1], axis=1)[:, ::-1]
        # On a cache line's boundary, the loop over centres takes half as long.
        room = np.empty(centres.size + 16, np.float32)
        start = -room.ctypes.data % 64 // room.itemsize
        self._from_right = room[start : start + centres.size].reshape(size * size, -1)
        self._from_right[:] = from_right.reshape(centres.shape).T

    def residuals(self, fragments: Fragments) -> tuple[np.ndarray, np.ndarray]:
        """The `residual_sums` [k, size * size], and each fragment's nearest centre [n]."""
        sample = fragments.take(slice(None, None, len(fragments) // 32 + 1)).cut()
        if np.count_nonzero(np.diff(sample)) < _MOST_STEPS_A_PIXEL * sample.size:
            return self._from_steps(fragments)
        return self._from_pixels(fragments)

    def _from_pixels(self, fragments: Fragments) -> tuple[np.ndarray, np.ndarray]:
        sums, nearest = np.zeros_like(self._centres), np.empty(len(fragments), np.intp)
        batch = _PIXELS_AT_ONCE // fragments.size**2
        for start in range(0, len(fragments), batch):
            rows = slice(start, start + batch)
            vectors = fragments.take(rows).vectors().astype(np.float32)
            nearest[rows] = nearest_centres(vectors, self._centres)
            sums += residual_sums(vectors, nearest[rows], self._centres)
        return sums, nearest

    def _from_steps(self, fragments: Fragments) -> tuple[np.ndarray, np.ndarray]:
        sheet, corners, size = fragments.sheet, fragments.corners, fragments.size
        places = find_pixels(sheet[:, 1:] != sheet[:, :-1])
        # Filed by upright strip and then by row, a fragment's steps lie in a few unbroken runs.
        starts = np.zeros((sheet.shape[1] // _STRIP + 1) * len(sheet) + 2, np.int32)
        steps = np.empty((places.shape[1], 3), np.int32)
        _file_steps(sheet, places, starts, steps)

        totals, nearest = np.zeros(self._centres.shape, np.int32), np.empty(len(corners), np.intp)
        tables = self._from_right, self._half_norms
        _add_steps(
            sheet, np.ascontiguousarray(corners), size, starts, steps, *tables, totals, nearest
        )
        sums = np.cumsum(totals.reshape(-1, size), axis=1, dtype=np.int32).reshape(totals.shape)
        counts = np.bincount(nearest, minlength=len(totals))
        return (sums - counts[:, None] * self._centres).astype(np.float32), nearest


@compiled
def _file_steps(
    sheet: np.ndarray, places: np.ndarray, starts: np.ndarray, steps: np.ndarray
) -> None:
    """A counting sort. Fills `steps` with x, y and the change, and `starts` by strip and row."""
    height = len(sheet)
    for place in range(len(steps)):
        starts[(places[0, place] + 1) // _STRIP * height + places[1, place] + 2] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    for place in range(len(steps)):
        x, y = places[0, place] + 1, places[1, place]
        key = x // _STRIP * height + y + 1
        at = starts[key]
        starts[key] += 1
        steps[at, 0], steps[at, 1] = x, y
        steps[at, 2] = np.int32(sheet[y, x]) - np.int32(sheet[y, x - 1])


@compiled
def _add_steps(
    sheet: np.ndarray,
    corners: np.ndarray,
    size: int,
    starts: np.ndarray,
    steps: np.ndarray,
    from_right: np.ndarray,
    half_norms: np.ndarray,
    totals: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Add each fragment's steps to the `totals` of its nearest centre."""
    # Indices are unsigned throughout, which spares the test for negative ones.
    places = np.empty((size * size // 4 + 2, 4), np.uint32)
    changes = np.empty(places.shape, np.int32)
    place_list, change_list = places.ravel(), changes.ravel()
    closeness = np.empty(len(half_norms), np.float32)
    for fragment in range(len(corners)):
        left, top = corners[fragment, 0], corners[fragment, 1]
        # Always write, and advance only past what counts: a branch here cannot be predicted.
        count = np.uintp(0)
        for row in range(size):
            first = sheet[np.uintp(top + row), np.uintp(left)]
            place_list[count], change_list[count] = row * size, first
            count += np.uintp(first != 0)
        for strip in range((left + 1) // _STRIP, (left + size - 1) // _STRIP + 1):
            key = strip * len(sheet) + top
            for step in range(np.uintp(starts[key]), np.uintp(starts[key + size])):
                column = steps[step, 0] - left
                place_list[count] = (steps[step, 1] - top) * size + column
                change_list[count] = steps[step, 2]
                count += np.uintp((column > 0) & (column < size))
        for spare in range(count, count + np.uintp(3)):
            place_list[spare], change_list[spare] = 0, 0

        for centre in range(len(closeness)):
            closeness[centre] = -half_norms[centre]
        for four in range((np.intp(count) + 3) // 4):
            a, b, c, d = places[four, 0], places[four, 1], places[four, 2], places[four, 3]
            by_a, by_b = np.float32(changes[four, 0]), np.float32(changes[four, 1])
            by_c, by_d = np.float32(changes[four, 2]), np.float32(changes[four, 3])
            for centre in range(len(closeness)):
                early = by_a * from_right[a, centre] + by_b * from_right[b, centre]
                late = by_c * from_right[c, centre] + by_d * from_right[d, centre]
                closeness[centre] += early + late
        winner, best = 0, closeness[0]
        for centre in range(1, len(closeness)):
            if closeness[centre] > best:
                winner, best = centre, closeness[centre]

        nearest[fragment] = winner
        for at in range(count):
            totals[np.uintp(winner), place_list[at]] += change_list[at]
