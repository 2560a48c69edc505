"""Separate ink from paper on a grey page."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import WHITE, histogram, square
from fragwi.geometry.marks import Marks, weighted_quantile

_FAINTEST = 10  # of WHITE: anything paler is a tint of the paper
_CLEAR = 1.5  # times the floor: a peak that is surely no grain
_DARK_VOTE = 1.5  # a power of darkness, so that a little ink outvotes much show-through
# A blurred edge lies at half its stroke's darkness. Cutting lower widens a stroke by half a pixel,
# which the pen's normalisation undoes, and keeps the hairlines that join the parts of letters.
_OF_PEAK = 0.4
_PALEST = 0.25  # of the ink's level: below it, outlines would follow stains and show-through
_SURELY_INK = 0.8  # of the ink's level
_PAPER_CELL = 1.3  # pens: the paper's tone needs no finer grid
_WIDEST_INK = 9  # pens: whatever is wider is ground, such as a shadow or a highlighter's band
_TO_A_PAGE = 90  # or one such part of the page, in case ruling has misled the measure of the pen
_LEAST_REACH = 15  # pixels: a marker on a coarse scan
_DARKEST_PAPER = 16  # dividing by less would make noise of a black ground
_LEAST_BLUR = 0.45  # pixels: a narrower one changes nothing
_BLACK = 4  # greys: ink this dark on flawless paper was drawn, not scanned, and needs no blur
_PEAK_REACH = 1.6  # pens: from a stroke's edge, its middle is within half of this
_PEAKS_TO_A_PEN = 1.5  # the resolution at which no stroke is missed
_CALMEST = 0.02  # the quantile of the peaks that lies on bare paper, even on a full page
_ABOVE_CALM = 1.9  # and how far the roughest grain reaches beyond it
_ABOVE_GRAIN = 3.5  # deviations: one pixel of paper in 4,000 is darker
_ABOVE_LOCAL = 4  # more for a single tile, whose measure is less sure
_RIPPLE = 4  # greys: what JPEG adds to an even ground
_GRAIN_SAMPLES = 100_000  # 400 tiles of 16 by 16
_TONE_SAMPLES = 150_000  # enough for the paper's grey to within one level
_FEWEST_PEAKS = 1000  # with less ink in that sample, it may have passed between the lines
_LIGHT_SPREAD = 1.2  # deviations between the quantiles 192 and 248 of 256 normal values
_BEYOND_ONE = 0.32  # of a normal distribution's half, the share that is over one deviation out
_STROKE_MIDDLE = 0.25  # the darkest quarter of the ink lies in the middle of strokes


@dataclass(frozen=True, eq=False)
class Darkness:
    """How much darker than the paper each pixel is, from 0 to about 224 for black.

    Attributes
    ----------
    peaks
        The darkest value within about a stroke's width, at a lower resolution.
    floor
        Like `peaks`: the darkness that the paper's grain can reach.
    reach
        How far, in pixels of `values`, a stroke raises `peaks`.
    paper
        The grey of the ground, from `paper_tone`.
    """

    values: np.ndarray
    peaks: np.ndarray
    floor: np.ndarray
    reach: float
    paper: np.ndarray

    def ink_level(self, where: np.ndarray | None = None) -> float:
        """The usual darkness of the middle of a stroke; 0 if nothing stands out from the grain."""
        for step in (max(self.peaks.size // _TONE_SAMPLES, 1), 1):
            peaks = self.peaks[::step]
            clear = cv2.compare(peaks, cv2.multiply(self.floor[::step], _CLEAR), cv2.CMP_GT)
            counts = histogram(peaks, clear if where is None else clear & where[::step])
            if counts.sum() > _FEWEST_PEAKS:
                break
        greys = np.arange(256)
        return weighted_quantile(greys, counts * greys**_DARK_VOTE) if counts.any() else 0.0

    def ink_mask(self, level: float, *, most: float = _SURELY_INK) -> np.ndarray:
        """The mask whose outlines lie at a little under half of each stroke's own darkness.

        Whatever reaches `most` of the level is ink, even beside something much darker.
        """
        if not level:
            return np.zeros_like(self.values)
        halves = np.clip(np.arange(256) * _OF_PEAK, _PALEST * level, most * level).astype(np.uint8)
        limits = cv2.max(cv2.blur(cv2.LUT(self.peaks, halves), (3, 3)), self.floor)
        limits = cv2.resize(limits, self.values.shape[::-1])
        return cv2.compare(self.values, limits, cv2.CMP_GT, dst=limits)

    def of_marks(self, marks: Marks) -> np.ndarray:
        """The darkest value along the middle of each mark."""
        rows, starts, ends = marks.runs
        darkest = np.zeros(len(marks), np.uint8)
        np.maximum.at(darkest, marks.owners, self._at(rows, (starts + ends) >> 1))
        return darkest

    def sharpness(self, runs: np.ndarray) -> float:
        """The share of their darkness that these runs gain in one pixel at their edges."""
        rows, starts, ends = runs
        rise = self._at(rows, starts).sum(dtype=float) - self._at(rows, starts - 1).sum()
        return float(rise / max(self._at(rows, (starts + ends) >> 1).sum(), 1))

    def _at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.values.take(rows * self.values.shape[1] + columns)


def paper_tone(pixels: np.ndarray, pen: float) -> np.ndarray:
    """The page without its strokes, at a lower resolution. Edges of shadows stay sharp."""
    small, cell = pixels, 1
    while 2 * cell <= max(_PAPER_CELL * pen, 2) and min(small.shape) >= 4:
        small, cell = (
            cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            2 * cell,
        )
    reach = max(_WIDEST_INK * pen, max(pixels.shape) / _TO_A_PAGE, _LEAST_REACH)
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, square(reach / cell))
    # The dark side of an edge is widened, or blurring would leave a line of false ink along it.
    return cv2.blur(cv2.erode(closed, square(5)), (3, 3))


def measure_darkness(
    pixels: np.ndarray, paper: np.ndarray, pen: float, *, inside: np.ndarray | None, zoom: int
) -> Darkness:
    """Divide by the `paper`'s tone, smooth the grain, and enlarge `zoom` times.

    `inside` is 255 on the part of the page that counts.
    """
    size = pixels.shape[::-1]
    paper = cv2.max(paper, _DARKEST_PAPER)
    # Steps work in place where they can, as fresh memory for a page costs as much as a step.
    even = cv2.resize(paper, size)
    cv2.divide(pixels, even, dst=even, scale=WHITE)
    counts = _sampled_histogram(even, inside)
    white, grain, deep = _paper_and_ink(counts)
    sigma = _blur_for(pen, grain / deep)
    solid = not grain and counts[:_BLACK].sum() > 0.1 * counts[: WHITE * 3 // 4].sum()
    if sigma > _LEAST_BLUR and not solid:
        even = cv2.GaussianBlur(even, (2 * round(1.7 * sigma) + 1,) * 2, sigma)
        white, grain, _ = _paper_and_ink(_sampled_histogram(even, inside))
    local_grain = _local_grain(even)
    values = cv2.subtract(white, even, dst=even)
    if inside is not None:
        values &= inside
    step = max(int(pen / _PEAKS_TO_A_PEN), 2)
    reduced = (max(size[0] // step, 1), max(size[1] // step, 1))
    peaks = cv2.dilate(values, square(_PEAK_REACH * pen + 2))
    peaks = cv2.resize(peaks, reduced, interpolation=cv2.INTER_NEAREST_EXACT)
    # Grain so coarse that its light side is clipped still shows in the calmest of the peaks.
    counts = _sampled_histogram(peaks, None).cumsum()
    calmest = np.searchsorted(counts, _CALMEST * counts[-1])
    floor = np.maximum(
        local_grain * _ABOVE_LOCAL, max(_ABOVE_GRAIN * grain, _ABOVE_CALM * calmest, _FAINTEST)
    )
    floor = cv2.resize(floor.clip(0, 255).astype(np.uint8), reduced)
    # Dividing by a dark ground magnifies the least ripple in it.
    ripples = np.clip(_RIPPLE * WHITE / np.arange(1, 257), 0, 255).astype(np.uint8)
    floor = cv2.max(floor, cv2.resize(cv2.LUT(paper, ripples), reduced))
    if zoom > 1:
        values = cv2.resize(values, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return Darkness(values, peaks, floor, (_PEAK_REACH / 2 * pen + 2) * zoom, paper)


def _blur_for(pen: float, noise: float) -> float:
    """Enough to join a pencil's grains, and more where noise would fray the outlines.

    A sixth of the pen keeps a stroke's width, and grains grow far more slowly than pens. At the
    most, where the `noise` is a fifth of the ink's depth, the blur is a third of the pen.
    """
    return max(min(pen / 6, 1 + pen / 20), min(5 * noise, 1.0) * max(pen / 3, 1))


def _local_grain(even: np.ndarray) -> np.ndarray:
    """The grain's deviation in each of some 400 tiles, from the lightest quarter of each."""
    step = max(round((even.size / _GRAIN_SAMPLES) ** 0.5), 2)
    sample = even[::step, ::step]
    rows, columns = sample.shape[0] // 16, sample.shape[1] // 16
    if not rows or not columns:
        return np.zeros((1, 1), np.float32)
    tiles = sample[: rows * 16, : columns * 16].reshape(rows, 16, columns, 16).swapaxes(1, 2)
    ordered = np.sort(tiles.reshape(rows, columns, 256).astype(np.int32))  # sorts with SIMD
    spread = (ordered[..., 248] - ordered[..., 192]).astype(np.float32)
    # A lone high tile lies on an edge.
    return np.minimum(spread, cv2.medianBlur(spread, 3)) / _LIGHT_SPREAD


def _sampled_histogram(even: np.ndarray, inside: np.ndarray | None) -> np.ndarray:
    step = max(even.size // _TONE_SAMPLES, 1)
    return histogram(even[::step], None if inside is None else inside[::step])


def _paper_and_ink(counts: np.ndarray) -> tuple[float, float, float]:
    """The paper's grey, the deviation of its grain, and roughly how far below it ink lies."""
    below = counts.cumsum()
    # Ink only ever darkens, so the lighter half of the paper shows the grain alone.
    mode = int(np.argmax(np.convolve(counts, [1, 2, 3, 4, 3, 2, 1], "same")[WHITE // 2 :]))
    white = max(mode + WHITE // 2, int(np.searchsorted(below, below[-1] / 2)))
    lighter = below[-1] - below[white] + counts[white] / 2
    grain = float(np.searchsorted(below, below[-1] - _BEYOND_ONE * lighter) - white)
    darkest = max(int(white - max(3 * grain, _FAINTEST)), 0)
    deep = white - np.searchsorted(below, _STROKE_MIDDLE * below[darkest])
    return float(white), max(grain, 0.0), max(float(deep), 1.0)
