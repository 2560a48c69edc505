"""Ridge cosines against many vectors, at the cost of one pass over them.

The metric S is symmetric, so ``S q . S x = (S S q) . x``. Only the length of each ``S x`` has to be
known beforehand, and the vectors themselves are never transformed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fragwi.matching.ridge import Metric
from fragwi.matching.writers import writer_sums


@dataclass(frozen=True, eq=False)
class Index:
    """A metric, and the `lengths` [n] that some vectors have under it."""

    metric: Metric
    lengths: np.ndarray

    @classmethod
    def of(cls, metric: Metric, batches: Iterable[np.ndarray]) -> Self:
        lengths = [np.linalg.norm(metric.shrink(batch), axis=1) for batch in batches]
        return cls(metric, np.maximum(np.concatenate(lengths), 1e-12))

    @classmethod
    def restore(cls, state: Mapping[str, np.ndarray]) -> Self:
        return cls(Metric(state["directions"], state["shrinkage"]), state["lengths"])

    @property
    def state(self) -> dict[str, np.ndarray]:
        return {**vars(self.metric), "lengths": self.lengths}

    def cosines(self, asked: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """[m, n] of `asked` [m, d] against the `vectors` [n, d] that were indexed."""
        products = self.metric.shrink(self.metric.embed(asked)) @ vectors.T
        products /= self.lengths
        return products


class IndexedRidgeScorer:
    """Scores as `RidgeScorer` does, from an `index` of the sorted writers' summed vectors."""

    def __init__(self, vectors: np.ndarray, writers: Sequence[str | None], index: Index) -> None:
        self.writers, self._sums, _ = writer_sums(vectors, writers)
        self._index = index

    def score_vectors(self, vectors: np.ndarray) -> np.ndarray:
        return self._index.cosines(vectors, self._sums)

    def weights(self, vector: np.ndarray, writer: str) -> tuple[np.ndarray, float]:
        """w and c such that this vector's score for the writer is ``w @ vector + c``."""
        metric = self._index.metric
        template = metric.embed(self._sums[self.writers.index(writer)])
        return metric.shrink(template) / max(np.linalg.norm(metric.shrink(vector)), 1e-12), 0.0
