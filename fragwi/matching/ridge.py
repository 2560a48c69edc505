"""Score writers in a space where what varies within one hand counts for little.

With T the scatter of a background of pages and W its scatter within writers, vectors are compared
by their cosine under the metric ``(W + share T + ridge I)^-1``. Up to scale, a writer's direction
is then the ridge regression that tells their pages from the background.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.encoding.vlad import unit
from fragwi.matching.writers import within_writers, writer_means

RIDGE = 0.05
TOTAL_SHARE = 0.1
_MEAN_WEIGHT = 30
_PAGES_AT_FULL_WEIGHT = 1000


def _crowding(centred: np.ndarray) -> np.ndarray:
    """About how many pages are very like each, itself included.

    Without labels, a hand with many pages would pass for a common trait, and be discounted.
    """
    directions = unit(centred)
    blocks = np.array_split(directions, len(directions) // 500 + 1)
    counts = [(np.maximum(block @ directions.T, 0) ** 6).sum(axis=1) for block in blocks]
    return np.maximum(np.concatenate(counts), 1)


@dataclass(frozen=True, eq=False)
class Metric:
    """Shrinks vectors along the orthonormal `directions` [r, d] by the shares `shrinkage` [r]."""

    directions: np.ndarray
    shrinkage: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, writers: Sequence[str | None]) -> "Metric":
        vectors = np.asarray(vectors, np.float32)
        mean = vectors.mean(axis=0)
        if all(writer is None for writer in writers):
            shares = 1 / _crowding(vectors - mean)
            mean = shares @ vectors / shares.sum()
            rows = TOTAL_SHARE**0.5 * shares[:, None] * (vectors - mean)
        else:
            within = within_writers(vectors, writers)
            between = vectors - within - mean
            rows = (1 + TOTAL_SHARE) ** 0.5 * within + TOTAL_SHARE**0.5 * between
        # What all pages share is removed as a direction: a short text holds less of it.
        rows = np.vstack([rows, _MEAN_WEIGHT * mean])
        wide = len(rows) < rows.shape[1]
        variances, axes = np.linalg.eigh((rows @ rows.T if wide else rows.T @ rows).astype(float))
        ridge = RIDGE * max(len(vectors) / _PAGES_AT_FULL_WEIGHT, 1)
        kept = variances > 1e-3 * ridge
        variances, axes = variances[kept], axes[:, kept].T
        if wide:
            axes = (axes / np.sqrt(variances)[:, None]).astype(np.float32) @ rows
        shrinkage = 1 - np.sqrt(ridge / (variances + ridge))
        return cls(axes.astype(np.float32), shrinkage.astype(np.float32))

    def shrink(self, vectors: np.ndarray) -> np.ndarray:
        vectors = np.asarray(vectors, np.float32)
        return vectors - (vectors @ self.directions.T * self.shrinkage) @ self.directions

    def embed(self, vectors: np.ndarray) -> np.ndarray:
        """Unit vectors whose dot products are the similarities."""
        return unit(self.shrink(vectors))


class RidgeScorer:
    def __init__(self, vectors: np.ndarray, writers: Sequence[str | None], metric: Metric) -> None:
        self.metric = metric
        self.writers, means, _ = writer_means(vectors, writers)
        self.templates = metric.embed(means)

    def score_vectors(self, vectors: np.ndarray) -> np.ndarray:
        return self.metric.embed(vectors) @ self.templates.T

    def weights(self, vector: np.ndarray, writer: str) -> tuple[np.ndarray, float]:
        """w and c such that this vector's score for the writer is ``w @ vector + c``."""
        length = max(np.linalg.norm(self.metric.shrink(vector)), 1e-12)
        return self.metric.shrink(self.templates[self.writers.index(writer)]) / length, 0.0
