"""The word shapes that a population writes, to notice writing in another script."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from fragwi.encoding.codebook import fit_codebook
from fragwi.encoding.pca import partial_whitening
from fragwi.encoding.vlad import nearest_centres, unit
from fragwi.features.word_shapes import WORD_VIEW

_KINDS, _DIMENSIONS, _SAMPLE, _FOLDS = 256, 48, 12_000, 3


@dataclass(frozen=True, eq=False)
class Repertoire:
    """The word shapes that a population writes, and how far its own pages stray from them."""

    mean: np.ndarray
    projection: np.ndarray
    kinds: np.ndarray
    usual: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(cls, shapes: Sequence[np.ndarray], writers: Sequence[str | None]) -> Self:
        """From each page's `word_shapes`. What is usual comes from writers held out in turn."""
        folds = np.unique(np.array(writers, str), return_inverse=True)[1] % _FOLDS
        distances = np.empty(len(shapes))
        for fold in range(_FOLDS):
            others = cls._of(list(compress(shapes, folds != fold)))
            distances[folds == fold] = list(map(others.distance, compress(shapes, folds == fold)))
        # Quantiles, so that a few foreign pages in the population do not widen the spread.
        median, high = np.quantile(distances, [0.5, 0.9])
        spread = (high - median) / 1.282  # a standard deviation, were the upper half normal
        return replace(cls._of(shapes), usual=float(median), spread=max(float(spread), 1e-6))

    @classmethod
    def _of(cls, shapes: Sequence[np.ndarray]) -> Self:
        pooled = np.concatenate(shapes)
        sample = pooled[:: len(pooled) // _SAMPLE + 1]
        mean, projection = partial_whitening(sample, _DIMENSIONS, 0.25)
        return cls(
            mean, projection, fit_codebook(unit((sample - mean) @ projection), _KINDS, rounds=4)
        )

    def distance(self, shapes: np.ndarray) -> float:
        """The mean squared distance from a page's shapes to the nearest kind."""
        projected = unit((shapes - self.mean) @ self.projection)
        residuals = projected - self.kinds[nearest_centres(projected, self.kinds)]
        return float(np.square(residuals).sum() / max(len(shapes), 1))

    def strangeness(self, shapes: np.ndarray, upright: bool = False) -> float:
        """The `distance`, the better way up, in standard deviations above the population's own."""
        ways = [shapes] if upright else [shapes, WORD_VIEW.upside_down(shapes)]
        return (min(map(self.distance, ways)) - self.usual) / self.spread
