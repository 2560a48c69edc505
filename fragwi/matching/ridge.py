"""Score writers in a space where what varies within one hand counts for little.

With T the scatter of a background of pages and W its scatter within writers, vectors are compared
by their cosine under the metric ``(W + share T + ridge I)^-1``. Up to scale, a writer's direction
is then the ridge regression that tells their pages from the background.

The metric S is symmetric, so ``S q . S x = (S S q) . x``. Only the length of each ``S x`` has to be
known beforehand, and a query is one pass over vectors that are never transformed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.encoding.pca import principal_axes
from fragwi.encoding.vlad import unit
from fragwi.matching.writers import within_writers, writer_sums

RIDGE = 0.05
TOTAL_SHARE = 0.1
LEAST_TO_SHARE_A_STYLE = 12
_WRITERS_TO_A_DIRECTION = 6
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
    def plain(cls, length: int) -> "Metric":
        """Changes no vector of this length."""
        return cls(np.empty((0, length), np.float32), np.empty(0, np.float32))

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        writers: Sequence[str | None],
        *,
        ridge: float = RIDGE,
        wear: np.ndarray | None = None,
        most: int | None = None,
    ) -> "Metric":
        """`wear` [m, d] adds to the scatter within writers. Only the `most` directions are kept."""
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
        rows = np.vstack([rows, _MEAN_WEIGHT * mean, *([] if wear is None else [wear])])
        ridge *= max(len(vectors) / _PAGES_AT_FULL_WEIGHT, 1)
        variances, axes = principal_axes(rows, most, least=1e-3 * ridge, precision=float)
        shrinkage = 1 - np.sqrt(ridge / (variances + ridge))
        return cls(axes.astype(np.float32), shrinkage.astype(np.float32))

    @classmethod
    def of_shared_style(
        cls, vectors: np.ndarray, writers: Sequence[str | None], ridge: float
    ) -> "Metric":
        """Discounts only what many of the writers share, and nothing if they are few.

        No direction is then any one writer's, so these very writers can be scored under it on the
        same scale as others.
        """
        names, sums, _ = writer_sums(vectors, writers)
        if len(names) < LEAST_TO_SHARE_A_STYLE:
            return cls.plain(vectors.shape[1])
        most = len(names) // _WRITERS_TO_A_DIRECTION
        return cls.fit(unit(sums), names, ridge=ridge, most=most)

    def shrink(self, vectors: np.ndarray) -> np.ndarray:
        vectors = np.asarray(vectors, np.float32)
        return vectors - (vectors @ self.directions.T * self.shrinkage) @ self.directions

    def embed(self, vectors: np.ndarray) -> np.ndarray:
        """Unit vectors whose dot products are the similarities."""
        return unit(self.shrink(vectors))

    def lengths(self, vectors: np.ndarray) -> np.ndarray:
        return np.maximum(np.linalg.norm(self.shrink(vectors), axis=-1), 1e-12)

    def probes(self, vectors: np.ndarray) -> np.ndarray:
        """Their products with other vectors, over the `lengths` of those, are the similarities."""
        return self.shrink(self.embed(vectors))


class RidgeScorer:
    """`lengths` are those of the sorted writers' summed vectors, if they are known already."""

    def __init__(
        self,
        vectors: np.ndarray,
        writers: Sequence[str | None],
        metric: Metric,
        lengths: np.ndarray | None = None,
    ) -> None:
        self.metric = metric
        self.writers, self.sums, _ = writer_sums(vectors, writers)
        self.lengths = metric.lengths(self.sums) if lengths is None else lengths

    def score_vectors(self, vectors: np.ndarray) -> np.ndarray:
        return self.score_probes(self.metric.probes(vectors))

    def score_probes(self, probes: np.ndarray) -> np.ndarray:
        return probes @ self.sums.T / self.lengths

    def weights(self, vector: np.ndarray, writer: str) -> tuple[np.ndarray, float]:
        """w and c such that this vector's score for the writer is ``w @ vector + c``."""
        probe = self.metric.probes(self.sums[self.writers.index(writer)])
        return probe / self.metric.lengths(vector), 0.0
