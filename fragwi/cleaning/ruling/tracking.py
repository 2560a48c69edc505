"""Follow thin, nearly straight lines down a mask, or across it through a transposed view."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fragwi.parallel.compiled import compiled

GAP, COVERED, BARE = 0, 1, 2
_SHORTEST_THREAD = 8  # rows: fewer give no slope
_LONGEST_THREAD = 64  # rows: over more, a rule may bend
_JAGGED = 0.35  # pixels: the deviation of a straight line's centres
_JAGGED_SHARE = 0.04  # and this share of its width
_STEEPEST = 1.05  # a steeper line is followed the other way
_ACROSS = 0.6  # of a cutting: a line that long needs to be no more slender
_NOISE = 0.4  # pixels: the deviation of one measured centre
_NOISE_SHARE = 0.05  # and this share of the width
_BENDING = 2e-6  # the variance that a row adds to the slope: a curled page, but no pen's curve
_FIRST_DOUBT = 1e-3  # the variance of a seed's slope
_SWELLING = 1.3  # times its width: a wider run holds other ink too
_SLACK = 0.3  # pixels, beyond the one that rounding costs
_SLACK_SHARE = 0.15  # of its width: how much further a line may lie from where it is expected
_UNSURE = 0.25  # the variance of its place from which it is sought a pixel further
_HIDDEN = 0.15  # of a gap: what a row under other ink counts for
_SEEN = 4  # rows of gap that one bare row makes up for, as in a dotted line
_UNBROKEN = 0.9  # the inked share of a solid line
_BARE_SOLID = 0.25  # of a solid line must be seen alone: the rest may lie under writing
_BARE_BROKEN = 0.6  # and of a broken one, or any row of letters would do
_BARE = 0.12  # of its length: the sparsest dotted line


@dataclass(frozen=True, eq=False)
class Track:
    """A line from row `first` down.

    Attributes
    ----------
    states
        For each row: the line is missing (GAP), under other ink (COVERED) or seen alone (BARE).
    centres, widths
        Of the line's run in each row where it is bare.
    """

    first: int
    states: np.ndarray
    centres: np.ndarray
    widths: np.ndarray

    @cached_property
    def width(self) -> float:
        """Its mean where the line is bare."""
        return float(self.widths[self.states == BARE].mean())


def longest_gap(step: np.ndarray) -> np.ndarray:
    """How far a line of this width, or of dots at this step, may vanish: a letter and 8 steps."""
    return 30 + 8 * step


def find_seeds(runs: np.ndarray, thickest: float) -> np.ndarray:
    """[n, 5] row, column, slope, width and longest gap of straight stretches, longest first."""
    sums = np.zeros((runs.shape[1] // _SHORTEST_THREAD + 1, 7))
    count = _find_threads(runs, float(thickest), np.full(runs.shape[1], -1), sums)
    first, length, x, xy, xx, width, start = sums[:count].T
    # A least-squares line through each thread's centres
    x, middle, width = x / length, (length - 1) / 2, width / length
    spread = (length**2 - 1) / 12
    slope = (xy / length - x * middle) / spread
    scatter = xx / length - x**2 - slope**2 * spread
    straight = (
        (scatter < (_JAGGED + _JAGGED_SHARE * width) ** 2)
        & (length >= 3 * width + 4)
        & (abs(slope) < _STEEPEST)
    )
    seeds = np.c_[first + middle, start + x, slope, width, longest_gap(width)]
    return seeds[straight][np.argsort(-length[straight], kind="stable")]


def follow_seeds(
    view: np.ndarray, seeds: np.ndarray, *, shortest: float, zoom: int, widths: float = 0
) -> list[Track]:
    """Extend each seed both ways, on a contiguous mask or its transpose.

    A track is kept if it is mostly seen, and is `shortest` rows and `widths` of its own long.
    """
    flat, layout = view.ravel("K"), np.array([*view.shape, *view.strides, zoom])
    seeds = np.c_[
        seeds, np.maximum(shortest, np.minimum(widths * seeds[:, 3], _ACROSS * len(view)))
    ]
    found, span = np.zeros((3, len(view))), np.zeros(2, np.int64)
    tracks, done = [], 0
    while (done := _next_track(flat, layout, seeds, done, found, span)) > 0:
        states, centres, own = found[:, span[0] : span[1] + 1].copy()
        tracks.append(Track(int(span[0]), states, centres, own))
    return tracks


@compiled
def _find_threads(runs: np.ndarray, thickest: float, below: np.ndarray, sums: np.ndarray) -> int:
    """Chain thin runs of like width from row to row, and sum over chains of 8 to 64 runs."""
    total, other = runs.shape[1], 0
    for run in range(total):
        row, start, end = runs[0, run] + 1, runs[1, run], runs[2, run]
        while other < total - 1 and (
            runs[0, other] < row or (runs[0, other] == row and runs[2, other] < start)
        ):
            other += 1
        alike = abs(runs[2, other] - runs[1, other] - end + start) <= 1 + (end - start) // 4
        if runs[0, other] == row and runs[1, other] <= end and end - start <= thickest and alike:
            below[run] = other
    count = 0
    for head in range(total):
        run, length, x, xy, xx, width = head, 0, 0.0, 0.0, 0.0, 0.0
        start = (runs[1, head] + runs[2, head] - 1) / 2
        while below[run] >= 0 and length < _LONGEST_THREAD:
            centre = (runs[1, run] + runs[2, run] - 1) / 2 - start
            x, xy, xx = x + centre, xy + centre * length, xx + centre * centre
            width += runs[2, run] - runs[1, run]
            length += 1
            following = below[run]
            below[run] = -1
            run = following
        if length >= _SHORTEST_THREAD:
            sums[count, 0], sums[count, 1], sums[count, 2] = runs[0, head], length, x
            sums[count, 3], sums[count, 4], sums[count, 5] = xy, xx, width
            sums[count, 6] = start
            count += 1
    return count


@compiled
def _next_track(
    flat: np.ndarray,
    layout: np.ndarray,
    seeds: np.ndarray,
    start: int,
    found: np.ndarray,
    span: np.ndarray,
) -> int:
    """Follow seeds from `start` until one gives a track; return the next seed, or 0 at the end.

    A Kalman filter holds the line's place `x` and `slope`, with variances `xx`, `xs` and `ss`.
    `layout` holds the view's shape, its strides in `flat`, and its zoom.
    """
    height, width, down, aside = layout[0], layout[1], layout[2], layout[3]
    for seed in range(start, len(seeds)):
        row, x, slope = int(seeds[seed, 0]), seeds[seed, 1], seeds[seed, 2]
        thickness, gap = seeds[seed, 3], seeds[seed, 4]
        if not thickness:
            continue
        noise, bending = (_NOISE + _NOISE_SHARE * thickness) ** 2, _BENDING / (2 + thickness)
        widest, slack = (
            _SWELLING * thickness + _SLACK + layout[4],
            _SLACK + layout[4] + _SLACK_SHARE * thickness,
        )
        xx, xs, ss, bare, inked = noise, 0.0, _FIRST_DOUBT, 0, 0
        # Down to the line's end, then up its whole length with the direction known
        for side in range(2):
            step, debt, bare, covered = 1 - 2 * side, 0.0, 0, 0
            span[1 - side] = row
            last_x, last_slope, last_ss = x, slope, ss
            while 0 <= row < height and -0.5 <= x < width - 0.5 and debt < gap:
                base, left, reach = row * down, int(x + 0.5), slack + (xx > _UNSURE)
                state = GAP
                for probe in range(2 * int(reach + 0.5) + 1):  # 0, -1, 1, -2, ...
                    left += probe * (1 - 2 * (probe & 1))
                    if 0 <= left < width and flat[base + left * aside]:
                        state = COVERED
                        break
                if state == COVERED:
                    right = left + 1
                    while left > 0 and flat[base + (left - 1) * aside] and right - left <= widest:
                        left -= 1
                    while right < width and flat[base + right * aside] and right - left <= widest:
                        right += 1
                    error = (left + right - 1) / 2 - x
                    if right - left > widest or abs(error) > reach:
                        debt, covered = debt + _HIDDEN, covered + 1
                    else:
                        state, found[1, row], found[2, row] = BARE, x + error, right - left
                        gain = 1 / (xx + noise)
                        x, slope = x + error * xx * gain, slope + error * xs * gain
                        xx, xs, ss = xx * noise * gain, xs * noise * gain, ss - xs * xs * gain
                        debt, bare = debt - _SEEN if debt > _SEEN else 0.0, bare + 1
                        if debt < gap / _SEEN:
                            span[1 - side], inked = row, bare + covered
                            last_x, last_slope, last_ss = x, slope, ss
                else:
                    debt += 1
                found[0, row] = state
                row, x = row + step, x + step * slope
                xx, xs, ss = xx + 2 * step * xs + ss, xs + step * ss, ss + bending
            row, x, slope, xx, xs, ss = span[1 - side], last_x, last_slope, noise, 0.0, last_ss
        length = span[1] - span[0] + 1
        seen = (
            bare >= (_BARE_SOLID if inked > _UNBROKEN * length else _BARE_BROKEN) * inked
            and bare > _BARE * length
        )
        if length >= seeds[seed, 5] and seen:
            for other in range(seed, len(seeds)):
                row = int(seeds[other, 0])
                on_track = span[0] <= row <= span[1] and found[0, row] == BARE
                if on_track and abs(found[1, row] - seeds[other, 1]) < 2:
                    seeds[other, 3] = 0
            return seed + 1
    return 0
