"""Matching for every model that encodes a page as one vector."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fragwi.backends.memoising import Remembering
from fragwi.backends.protocol import Encoding, Encodings
from fragwi.matching.contrast import Contrast
from fragwi.matching.neighbours import NeighbourScorer
from fragwi.matching.ridge import RIDGE, Metric, RidgeScorer
from fragwi.matching.writers import writer_sums

# A metric that is fitted on pages removes signal, but leaves about this much of the noise.
_NOISE_KEPT = 0.85
_LEAST_SIGNAL_KEPT = 0.5


def one_block(vector: np.ndarray, amount: float) -> Encoding:
    return Encoding(vector.astype(np.float32)[None], np.ones(1, bool), amount)


@dataclass(frozen=True, eq=False)
class VectorScorer:
    """Each writer's score is divided by the root of their `signal`, if that is known.

    A writer with little writing on file then stands the same chance as one with much.
    """

    classifier: NeighbourScorer | RidgeScorer
    signal: np.ndarray | None = None

    @classmethod
    def under(
        cls, metric: Metric, specimens: Encodings, lengths: np.ndarray | None = None
    ) -> "VectorScorer":
        """`lengths` is as for `RidgeScorer`."""
        ridge = RidgeScorer(specimens.vectors, specimens.writers, metric, lengths)
        if specimens.traits is None:
            return cls(ridge)
        _, totals, counts = writer_sums(specimens.noise[:, None], specimens.writers)
        squares = np.einsum("ij,ij->i", ridge.sums, ridge.sums)
        # Noise adds up over a writer's pages, but it cannot be more of their sum than of one.
        noise = totals[:, 0] / np.maximum(squares, counts)
        return cls(ridge, signal_left(noise, ridge.lengths**2 / squares))

    @property
    def writers(self) -> tuple[str, ...]:
        return self.classifier.writers

    def score(self, questioned: Encodings) -> np.ndarray:
        if not isinstance(self.classifier, RidgeScorer):
            return self.classifier.score_vectors(np.asarray(questioned.vectors, np.float32))
        scores = self.classifier.score_probes(_probes(questioned, self.classifier.metric))
        return scores if self.signal is None else scores / np.sqrt(self.signal)

    def weights(self, vector: np.ndarray, writer: str) -> tuple[np.ndarray, float]:
        """w and c such that this vector's score for the writer is ``w @ vector + c``."""
        weights, constant = self.classifier.weights(vector, writer)
        if self.signal is not None:
            weights = weights / np.sqrt(self.signal[self.writers.index(writer)])
        return weights, constant


def signal_left(noise: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The share of a vector that is not noise, once a metric has `kept` so much of its square."""
    before = 1 - noise
    return np.clip(1 - _NOISE_KEPT * noise / kept, _LEAST_SIGNAL_KEPT * before, before)


class VectorModel(Remembering):
    """A base for models of unit vectors, whose backend has `classifier` and `neighbours`."""

    backend: Any
    notes: tuple[str, ...] = ()

    @property
    def has_metric(self) -> bool:
        return self.backend.classifier == "ridge"

    def similarities(
        self, first: Encodings, second: Encodings, background: Encodings | None = None
    ) -> np.ndarray:
        if background is None or not self.has_metric:
            return np.asarray(first.vectors, np.float32) @ np.asarray(second.vectors, np.float32).T
        metric = self._metric_of(background)
        similarities = metric.embed(first.vectors) @ metric.embed(second.vectors).T
        if contrast := Contrast.fit(background.vectors, background.writers):
            similarities *= contrast.weights(first.vectors, second.vectors)
        return similarities

    def scorer(self, specimens: Encodings, background: Encodings | None = None) -> VectorScorer:
        vectors, writers = specimens.vectors, specimens.writers
        if not self.has_metric:
            return VectorScorer(NeighbourScorer(vectors, writers, self.backend.neighbours))
        metric = self.own_metric(specimens) if background is None else self._metric_of(background)
        return VectorScorer.under(metric, specimens)

    @property
    def ridge(self) -> float:
        """The greater it is, the less a background changes the metric."""
        return RIDGE

    def own_metric(self, specimens: Encodings) -> Metric:
        """The metric for scoring the `specimens` when they are their own background."""
        return self._metric_of(specimens)

    def _metric_of(self, pages: Encodings) -> Metric:
        # A calibration scores the same pages against many sets of writers, on one background.
        fit = partial(Metric.fit, pages.vectors, pages.writers, ridge=self.ridge)
        return pages.remembered(Metric, fit)


def _probes(pages: Encodings, metric: Metric) -> np.ndarray:
    return pages.remembered(metric, lambda: metric.probes(pages.vectors))
