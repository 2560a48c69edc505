"""A first look at a page's greys, on a sample of its pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.geometry.marks import weighted_quantile
from fragwi.geometry.runs import find_runs

WHITE = 224  # evenly lit paper, with room above it for its grain
_SAMPLES = 60_000  # pixels of a glance: about 1 mm apart on A4
_LEVEL_SAMPLES = 100_000  # enough to meet the blurred edges of a single grey word
_LEAST_CONTRAST = 48  # greys: two levels that are closer may be paper and its grain
_RIPPLE = 5  # lossy storage moves a level by up to one such part of the contrast
_MOST_BETWEEN = 0.02  # of the ink: the edges of grey strokes come to far more
_MOST_INK = 0.25  # of a page or its edge: more is a border or a dark ground
_SPARSE = 23  # a step between samples: a prime, so as not to beat with ruling
_IMPULSE = 64  # greys beyond all neighbours: a scanner's optics blur anything real
_CLUMPING = 0.018  # of the pixels: so many impulses begin to touch each other
_AROUND = 15  # every other sample, each way: wider than any word is high
_THIN_SAMPLES = 8  # a stroke is narrower than this many samples
_THIN_PIXELS = 12  # and this many pixels, which count on a small cutting
_LIGHT_PAGE = 0.7  # of the samples: a page with so many light ones is seldom a negative
_SURELY = 5  # so its light things must outweigh the dark ones this many times
_CLEARLY = 2  # and this many otherwise: the paper inside loops is thin and light too
_MOST_GRAIN = 15  # greys: what varies more is ink
_OUTLIER = 20  # greys: a cap, so that strokes add little to the measure of the grain
_LEAST_DEPTH = 6  # greys: JPEG ripples reach this on the smoothest paper
_CLEAR = 3  # deviations of the grain: what is darker is ink
_EDGE = 2.5  # and from this many on, it may be the edge of a stroke
_DEEP = 0.7  # the quantile of ink pixels that lies in the middle of strokes
_CROSSINGS = 1500  # enough for a width to within a few percent
_FEWEST_CROSSINGS = 8  # fewer are no sample, and the page gets the usual pen
_USUAL_PEN = 3.0  # pixels: a fine pen at 300 dpi
_SLANTED = 4  # a longer chord over the shorter: 14 degrees off level or upright
_USUAL_WIDTHS = (0.3, 0.85)  # quantiles: hairlines and grain lie below, and blots above
_OVERSTATED = 1.1  # chords of whole pixels through curved strokes come out this much too long


def square(side: float) -> np.ndarray:
    """A structuring element with the nearest odd side."""
    return np.ones((int(side) | 1,) * 2, np.uint8)


def histogram(pixels: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
    return cv2.calcHist([pixels], [0], where, [256], [0, 256]).ravel().astype(np.float64)


def scaling(across: float, down: float) -> np.ndarray:
    """[3, 3] map from a resized image back to one that is this many times as large."""
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def two_level_cut(pixels: np.ndarray) -> int | None:
    """The grey between a page's two levels, or None if it has more.

    The ripples that lossy compression adds to a two-level picture do not count.
    """
    counts = histogram(pixels[:: max(pixels.size // _LEVEL_SAMPLES, 1) | 1])
    used = np.flatnonzero(counts)
    dark, light = int(used[0]), int(used[-1])
    if light - dark < _LEAST_CONTRAST:
        return None
    middle, margin = (dark + light) // 2, (light - dark) // _RIPPLE
    below = counts[: middle + 1].sum()
    between = counts[dark + margin : light - margin].sum()
    return middle if between <= _MOST_BETWEEN * min(below, counts.sum() - below) else None


def is_plainly_white(pixels: np.ndarray, cut: int) -> bool:
    """Whether a two-level page is mostly paper, at its edges too: no negative, and no border."""
    edges = (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1])
    return all(np.mean(part <= cut) < _MOST_INK for part in (pixels[::_SPARSE, ::_SPARSE], *edges))


def impulse_share(pixels: np.ndarray) -> float:
    """The share of pixels that differ sharply from all eight of their neighbours."""
    if min(pixels.shape) < 3:
        return 0.0
    rows = np.arange(1, len(pixels) - 1, max(pixels.size // _SAMPLES, 3))
    bands = pixels[(rows[:, None] + np.arange(-1, 2)).ravel()]
    return float(np.mean(cv2.absdiff(bands, _within_neighbours(bands))[1::3] >= _IMPULSE))


def without_impulses(pixels: np.ndarray, share: float) -> np.ndarray:
    """Mend lone pixels. A median, which thins fine strokes, follows only if they clump."""
    mended = _within_neighbours(pixels)
    return cv2.medianBlur(mended, 3) if share > _CLUMPING else mended


def _within_neighbours(pixels: np.ndarray) -> np.ndarray:
    ring = square(3)
    ring[1, 1] = 0
    return cv2.min(cv2.max(pixels, cv2.erode(pixels, ring)), cv2.dilate(pixels, ring))


@dataclass(frozen=True, eq=False)
class Glance:
    """Every `step`-th pixel each way, and the median of a wide neighbourhood of each."""

    step: int
    sample: np.ndarray
    usual: np.ndarray

    @classmethod
    def at(cls, pixels: np.ndarray) -> "Glance":
        step = max(round((pixels.size / _SAMPLES) ** 0.5), 1)
        sample = np.ascontiguousarray(pixels[::step, ::step])
        # Mirrored, as a repeated edge would make a stroke that touches it look like paper.
        padded = cv2.copyMakeBorder(
            sample[::2, ::2], _AROUND, _AROUND, _AROUND, _AROUND, cv2.BORDER_REFLECT
        )
        usual = cv2.medianBlur(padded, 2 * _AROUND + 1)[_AROUND:-_AROUND, _AROUND:-_AROUND]
        return cls(step, sample, cv2.resize(usual, sample.shape[::-1]))

    def inverted(self) -> "Glance":
        return Glance(self.step, ~self.sample, ~self.usual)

    def thin_darkness(self) -> np.ndarray:
        """How far each sample lies below its surroundings, where it is part of something thin."""
        closed = cv2.morphologyEx(
            self.sample, cv2.MORPH_CLOSE, square(_THIN_SAMPLES + _THIN_PIXELS / self.step)
        )
        return cv2.subtract(cv2.min(closed, self.usual), self.sample)

    def is_negative(self) -> bool:
        """Whether the thin things are lighter than their ground. The page's middle counts most."""
        rows, columns = (np.float32(np.hanning(side + 2)[1:-1]) for side in self.sample.shape)
        cubes = np.arange(256, dtype=np.float32) ** 3
        dark, light = (
            rows @ cv2.LUT(glance.thin_darkness(), cubes) @ columns
            for glance in (self, self.inverted())
        )
        middle = (int(self.sample.min()) + int(self.sample.max())) // 2
        return bool(
            light > (_SURELY if np.mean(self.sample > middle) > _LIGHT_PAGE else _CLEARLY) * dark
        )

    def rough_pen(self, pixels: np.ndarray) -> float:
        """The width of a stroke, from the places where the sampled rows cross one at a slant.

        Level and upright lines are left out, as ruling would outvote the pen.
        """
        rows = pixels[:: self.step]
        paper = cv2.resize(self.usual, rows.shape[::-1], interpolation=cv2.INTER_NEAREST)
        grain = min(
            1.5 * cv2.mean(cv2.min(cv2.absdiff(self.sample, self.usual), _OUTLIER))[0], _MOST_GRAIN
        )
        darkness = cv2.subtract(paper, cv2.blur(rows, (3, 1)))
        counts = histogram(darkness)
        counts[: int(_CLEAR * grain + _LEAST_DEPTH)] = 0
        deep = np.searchsorted(counts.cumsum(), _DEEP * counts.sum())
        runs = find_runs(darkness > max(deep / 4, _EDGE * grain, _LEAST_DEPTH))
        row, starts, ends = runs[:, :: runs.shape[1] // _CROSSINGS + 1]
        x, y = (starts + ends - 1) // 2, row.astype(np.intp) * self.step
        ground = paper[row, x].astype(np.int16)
        depth = ground - pixels[y, x]
        spacing = np.maximum((ends - starts) // 6, 1)
        offsets = spacing[:, None] * np.arange(1, 17)
        x, y, half = x[:, None], y[:, None], (ground - depth // 2)[:, None]

        def chord(dx: int, dy: int) -> np.ndarray:
            """The length of the dark stretch through each place; 0 if no end is in sight."""
            sides = [
                pixels.take((y + s * dy) * pixels.shape[1] + x + s * dx, mode="clip") >= half
                for s in (offsets, -offsets)
            ]
            ended = sides[0].any(axis=1) & sides[1].any(axis=1)
            return ended * spacing * (1 + sides[0].argmax(axis=1) + sides[1].argmax(axis=1))

        across, down = chord(1, 0), chord(0, 1)
        slanted = (across < _SLANTED * down) & (down < _SLANTED * across) & (depth > 0)
        if slanted.sum() < _FEWEST_CROSSINGS:
            return _USUAL_PEN
        widths = across[slanted] * down[slanted] / np.hypot(across, down)[slanted]
        low, high = (weighted_quantile(widths, depth[slanted], share) for share in _USUAL_WIDTHS)
        return float(widths[(widths >= low) & (widths <= high)].mean() / _OVERSTATED)
