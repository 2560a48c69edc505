"""Separate ink from paper on a grey page."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import WHITE, histogram, square
from fragwi.geometry.marks import Marks, weighted_quantile
from fragwi.parallel.compiled import compiled

_FAINTEST = 10  # of WHITE: anything paler is a tint of the paper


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
        clear = cv2.compare(self.peaks, cv2.multiply(self.floor, 1.5), cv2.CMP_GT)
        counts = histogram(self.peaks, clear if where is None else clear & where)
        greys = np.arange(256)
        # Weighted, so that a little ink outvotes much show-through.
        return weighted_quantile(greys, counts * greys**1.5) if counts.any() else 0.0

    def above_half_peak(self, level: float, *, most: float = 0.8) -> np.ndarray:
        """The mask whose outlines lie at half of each stroke's own darkness.

        Whatever reaches `most` of the level is ink, even beside something much darker.
        """
        if not level:
            return np.zeros_like(self.values)
        halves = np.clip(np.arange(256) * 0.48, 0.27 * level, most * level).astype(np.uint8)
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
    while 2 * cell <= max(1.3 * pen, 2) and min(small.shape) >= 4:
        small, cell = (
            cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            2 * cell,
        )
    reach = max(9 * pen, max(pixels.shape) / 90, 15)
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
    paper = cv2.max(paper, 16)
    # Steps work in place where they can, as fresh memory for a page costs as much as a step.
    even = cv2.resize(paper, size)
    cv2.divide(pixels, even, dst=even, scale=WHITE)
    counts = _sampled_histogram(even, inside)
    white, grain, deep = _paper_and_ink(counts)
    # Enough to join a pencil's grains; more where the noise would fray the outlines.
    sigma = max(min(pen / 6, 1 + pen / 20), min(5 * grain / deep, 1.0) * max(pen / 3, 1))
    solid = not grain and counts[:4].sum() > 0.1 * counts[: WHITE * 3 // 4].sum()
    if sigma > 0.45 and not solid:
        even = cv2.GaussianBlur(even, (2 * round(1.7 * sigma) + 1,) * 2, sigma)
        white, grain, _ = _paper_and_ink(_sampled_histogram(even, inside))
    local_grain = _local_grain(even)
    values = cv2.subtract(white, even, dst=even)
    if inside is not None:
        values &= inside
    step = max(int(pen / 1.5), 2)
    reduced = (max(size[0] // step, 1), max(size[1] // step, 1))
    peaks = _sampled_maxima(values, len(square(1.6 * pen + 2)), reduced)
    # Grain so coarse that its light side is clipped still shows in the calmest of the peaks.
    counts = _sampled_histogram(peaks, None).cumsum()
    calmest = np.searchsorted(counts, 0.02 * counts[-1])
    floor = np.maximum(local_grain * 4, max(3.5 * grain, 1.9 * calmest, _FAINTEST))
    floor = cv2.resize(floor.clip(0, 255).astype(np.uint8), reduced)
    # Dividing by a dark ground magnifies the least ripple in it.
    ripples = np.clip(4 * WHITE / np.arange(1, 257), 0, 255).astype(np.uint8)
    floor = cv2.max(floor, cv2.resize(cv2.LUT(paper, ripples), reduced))
    if zoom > 1:
        values = cv2.resize(values, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return Darkness(values, peaks, floor, (0.8 * pen + 2) * zoom, paper)


def _sampled_maxima(values: np.ndarray, side: int, size: tuple[int, int]) -> np.ndarray:
    """A dilation by a square, resized to `size`, but worked out on the sampled rows alone."""
    exact = cv2.INTER_NEAREST_EXACT
    rows = np.arange(len(values), dtype=np.int32)[:, None]
    rows = cv2.resize(rows, (1, size[1]), interpolation=exact)
    tall = np.zeros((size[1], values.shape[1]), np.uint8)
    _maxima_down(values, rows.ravel(), side // 2, tall)
    return cv2.resize(cv2.dilate(tall, np.ones((1, side), np.uint8)), size, interpolation=exact)


@compiled
def _maxima_down(values: np.ndarray, rows: np.ndarray, reach: int, tall: np.ndarray) -> None:
    for at in range(len(rows)):
        for row in range(max(rows[at] - reach, 0), min(rows[at] + reach + 1, len(values))):
            for column in range(tall.shape[1]):
                tall[at, column] = max(tall[at, column], values[row, column])


def _local_grain(even: np.ndarray) -> np.ndarray:
    """The grain's deviation in each of some 400 tiles, from the lightest quarter of each."""
    step = max(round((even.size / 100_000) ** 0.5), 2)
    sample = even[::step, ::step]
    rows, columns = sample.shape[0] // 16, sample.shape[1] // 16
    if not rows or not columns:
        return np.zeros((1, 1), np.float32)
    tiles = sample[: rows * 16, : columns * 16].reshape(rows, 16, columns, 16).swapaxes(1, 2)
    ordered = np.sort(tiles.reshape(rows, columns, 256).astype(np.int16))
    spread = (ordered[..., 248] - ordered[..., 192]).astype(np.float32)
    # A lone high tile lies on an edge.
    return np.minimum(spread, cv2.medianBlur(spread, 3)) / 1.2


def _sampled_histogram(even: np.ndarray, inside: np.ndarray | None) -> np.ndarray:
    step = max(even.size // 400_000, 1)
    return histogram(even[::step], None if inside is None else inside[::step])


def _paper_and_ink(counts: np.ndarray) -> tuple[float, float, float]:
    """The paper's grey, the deviation of its grain, and roughly how far below it ink lies."""
    below = counts.cumsum()
    # Ink only ever darkens, so the lighter half of the paper shows the grain alone.
    mode = int(np.argmax(np.convolve(counts, [1, 2, 3, 4, 3, 2, 1], "same")[WHITE // 2 :]))
    white = max(mode + WHITE // 2, int(np.searchsorted(below, below[-1] / 2)))
    lighter = below[-1] - below[white] + counts[white] / 2
    grain = float(np.searchsorted(below, below[-1] - 0.32 * lighter) - white)
    darkest = max(int(white - max(3 * grain, _FAINTEST)), 0)
    deep = white - np.searchsorted(below, 0.25 * below[darkest])
    return float(white), max(grain, 0.0), max(float(deep), 1.0)
