"""Shorten page vectors for a large gallery."""

import numpy as np

from fragwi.encoding.pca import principal_axes
from fragwi.encoding.vlad import unit

REDUCED_LENGTH = 1024


def fit_reduction(vectors: np.ndarray, length: int = REDUCED_LENGTH) -> np.ndarray:
    """The principal axes [length, d] of `vectors` [n, d], uncentred, to half precision."""
    return unit(principal_axes(vectors, length, least=0)[1]).astype(np.float16)
