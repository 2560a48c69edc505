"""Allow for pages being of two kinds, such as two scripts, when comparing page with page.

Shrinking the direction that separates the kinds is not enough. Two pages of one kind still share
more letter shapes, so strangers of the same kind outrank the writer's pages of the other kind.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fragwi.encoding.pca import principal_axes
from fragwi.matching.ridge import Metric
from fragwi.matching.writers import rows_by_writer, within_writers

_STRENGTHS = (0.0, 0.1, 0.2, 0.3, 0.4)
_FOLDS = 3
_LEAST_WRITERS = 18
_MOST_WRITERS = 150
_MOST_PAGES_EACH = 5
_LEAST_GAIN = 0.9


@dataclass(frozen=True, eq=False)
class Contrast:
    """The `axis` along which pages of one writer differ most, and how much it matters."""

    axis: np.ndarray
    middle: float
    strength: float = 0.0

    @classmethod
    def fit(cls, vectors: np.ndarray, writers: Sequence[str | None]) -> "Contrast | None":
        """None unless it helps on writers that were held out."""
        groups = _pages_by_writer(writers)
        if len(groups) < _LEAST_WRITERS:
            return None
        rows = np.concatenate(groups)
        vectors = np.asarray(vectors[rows], np.float32)
        labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        errors = np.zeros(len(_STRENGTHS))
        for fold in range(_FOLDS):
            held = labels % _FOLDS == fold
            seen = vectors[~held], labels[~held].astype(str).tolist()
            contrast, embedded = cls._widest(*seen), Metric.fit(*seen).embed(vectors[held])
            for at, strength in enumerate(_STRENGTHS):
                weights = replace(contrast, strength=strength).weights(vectors[held], vectors[held])
                errors[at] += _misplaced(embedded @ embedded.T * weights, labels[held])
        if errors.min() >= _LEAST_GAIN * errors[0]:
            return None
        widest = cls._widest(vectors, labels.astype(str).tolist())
        return replace(widest, strength=_STRENGTHS[errors.argmin()])

    @classmethod
    def _widest(cls, vectors: np.ndarray, writers: Sequence[str]) -> "Contrast":
        deviations = within_writers(vectors, writers)
        axis = principal_axes(deviations, 1, precision=float)[1].sum(axis=0)  # zero if none
        axis = 2 * axis / max((vectors @ axis).std(), 1e-6)
        return cls(axis, float((vectors @ axis).mean()))

    def weights(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """[n, m] factors: below 1 for pages of one kind, above it for pages of opposite kinds."""
        kinds = (np.tanh(vectors @ self.axis - self.middle) for vectors in (first, second))
        return np.exp(-self.strength * np.outer(*kinds))


def _pages_by_writer(writers: Sequence[str | None]) -> list[list[int]]:
    rows = rows_by_writer(writers)
    return [own[:_MOST_PAGES_EACH] for own in rows.values() if len(own) > 1][:_MOST_WRITERS]


def _misplaced(similarities: np.ndarray, labels: np.ndarray) -> float:
    """Over pairs of pages by one writer, the log of how many strangers come between them."""
    same = labels[:, None] == labels
    asked, found = np.nonzero(same & ~np.eye(len(labels), dtype=bool))
    ahead = (similarities[asked] > similarities[asked, found, None]) & ~same[asked]
    return float(np.log1p(5 * ahead.sum(axis=1)).sum())
