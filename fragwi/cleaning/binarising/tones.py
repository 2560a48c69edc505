"""A first look at a page's greys, on a sample of its pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.geometry.marks import weighted_quantile
from fragwi.geometry.runs import find_runs

WHITE = 224  # evenly lit paper, with room above it for its grain
_SAMPLES = 60_000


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
    counts = histogram(pixels[:: max(pixels.size // 300_000, 1) | 1])
    used = np.flatnonzero(counts)
    dark, light = int(used[0]), int(used[-1])
    if light - dark < 48:
        return None
    middle, margin = (dark + light) // 2, (light - dark) // 5
    below = counts[: middle + 1].sum()
    between = counts[dark + margin : light - margin].sum()
    return middle if between <= 0.02 * min(below, counts.sum() - below) else None


def is_plainly_white(pixels: np.ndarray, cut: int) -> bool:
    """Whether a two-level page is mostly paper, at its edges too: no negative, and no border."""
    edges = (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1])
    return all(np.mean(part <= cut) < 0.25 for part in (pixels[::11, ::11], *edges))


def impulse_share(pixels: np.ndarray) -> float:
    """The share of pixels that differ sharply from all eight of their neighbours."""
    if min(pixels.shape) < 3:
        return 0.0
    rows = np.arange(1, len(pixels) - 1, max(pixels.size // _SAMPLES, 3))
    bands = pixels[(rows[:, None] + np.arange(-1, 2)).ravel()]
    return float(np.mean(cv2.absdiff(bands, _within_neighbours(bands))[1::3] >= 64))


def without_impulses(pixels: np.ndarray, share: float) -> np.ndarray:
    """Mend lone pixels. A median, which thins fine strokes, follows only if they clump."""
    mended = _within_neighbours(pixels)
    return cv2.medianBlur(mended, 3) if share > 0.018 else mended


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
        padded = cv2.copyMakeBorder(sample[::2, ::2], 15, 15, 15, 15, cv2.BORDER_REFLECT)
        usual = cv2.medianBlur(padded, 31)[15:-15, 15:-15]
        return cls(step, sample, cv2.resize(usual, sample.shape[::-1]))

    def inverted(self) -> "Glance":
        return Glance(self.step, ~self.sample, ~self.usual)

    def thin_darkness(self) -> np.ndarray:
        """How far each sample lies below its surroundings, where it is part of something thin."""
        closed = cv2.morphologyEx(self.sample, cv2.MORPH_CLOSE, square(8 + 12 / self.step))
        return cv2.subtract(cv2.min(closed, self.usual), self.sample)

    def is_negative(self) -> bool:
        """Whether the thin things are lighter than their ground. The page's middle counts most."""
        rows, columns = (np.hanning(side + 2)[1:-1] for side in self.sample.shape)
        dark, light = (
            rows @ glance.thin_darkness().astype(np.float32) ** 3 @ columns
            for glance in (self, self.inverted())
        )
        middle = (int(self.sample.min()) + int(self.sample.max())) // 2
        return bool(light > (5 if np.mean(self.sample > middle) > 0.7 else 2) * dark)

    def rough_pen(self, pixels: np.ndarray) -> float:
        """The width of a stroke, from the places where the sampled rows cross one at a slant.

        Level and upright lines are left out, as ruling would outvote the pen.
        """
        rows = pixels[:: self.step]
        paper = cv2.resize(self.usual, rows.shape[::-1], interpolation=cv2.INTER_NEAREST)
        grain = min(1.5 * cv2.mean(cv2.min(cv2.absdiff(self.sample, self.usual), 20))[0], 15)
        darkness = cv2.subtract(paper, cv2.blur(rows, (3, 1)))
        counts = histogram(darkness)
        counts[: int(3 * grain + 6)] = 0
        deep = np.searchsorted(counts.cumsum(), 0.7 * counts.sum())
        runs = find_runs(darkness > max(deep / 4, 2.5 * grain, 6))
        row, starts, ends = runs[:, :: runs.shape[1] // 1500 + 1]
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
        slanted = (across < 4 * down) & (down < 4 * across) & (depth > 0)
        if slanted.sum() < 8:
            return 3.0
        widths = across[slanted] * down[slanted] / np.hypot(across, down)[slanted]
        low, high = (weighted_quantile(widths, depth[slanted], share) for share in (0.3, 0.85))
        return float(widths[(widths >= low) & (widths <= high)].mean() / 1.1)
