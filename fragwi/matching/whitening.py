"""PCA whitening of page vectors."""

from dataclasses import dataclass

import numpy as np

from fragwi.encoding.pca import leading_eigenvectors, principal_axes
from fragwi.encoding.vlad import unit


@dataclass(frozen=True, eq=False)
class Whitening:
    """A `mean` [d] and principal axes [r, d], each divided by its standard deviation."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, components: int) -> "Whitening":
        """Keep at most `components` axes of `vectors` [n, d]."""
        mean = vectors.mean(axis=0, dtype=np.float32)
        scatter, axes = principal_axes(vectors - mean, components)
        return cls(mean, axes / np.sqrt(scatter / len(vectors))[:, None])

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """Unit vectors [n, r]."""
        return unit((vectors - self.mean) @ self.axes.T)


def factorise(similarities: np.ndarray) -> np.ndarray:
    """Vectors [n, r] whose dot products are the `similarities` [n, n], or as near as any can be.

    This is how a model's metric is had as vectors. NaN counts as no similarity.
    """
    values, columns = leading_eigenvectors(np.nan_to_num(similarities))
    return columns * np.sqrt(values)
