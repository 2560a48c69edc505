"""VLAD: for each cluster, the sum of what its local vectors differ from its centre."""

import numpy as np

from fragwi.parallel.compiled import compiled

_ROWS_IN_CACHE = 256


def nearest_centres(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each of `vectors` [n, d], the index of the nearest of `centres` [k, d]."""
    nearest = np.empty(len(vectors), np.intp)
    half_norms = 0.5 * (centres * centres).sum(axis=1)
    for start in range(0, len(vectors), _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        closeness = vectors[rows] @ centres.T
        closeness -= half_norms
        nearest[rows] = closeness.argmax(axis=1)
    return nearest


@compiled
def _add_rows(vectors: np.ndarray, clusters: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(vectors)):
        total, vector = sums[clusters[row]], vectors[row]
        for column in range(len(vector)):
            total[column] += vector[column]


def residual_sums(vectors: np.ndarray, clusters: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """[k, d]: row j is the sum of ``vector - centres[j]`` over the vectors of cluster j."""
    counts = np.bincount(clusters, minlength=len(centres)).astype(np.float32)
    sums = -counts[:, None] * centres
    _add_rows(vectors, clusters, sums)
    return sums


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale the last axis to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]


def normalise(sums: np.ndarray, power: float) -> np.ndarray:
    """Flatten, take ``sign(v) |v|^power`` and scale to length 1."""
    return unit(np.copysign(np.abs(sums) ** np.float32(power), sums).ravel())


def balance(sums: np.ndarray, power: float, cluster_power: float) -> np.ndarray:
    """Unit vectors [..., k * d] of `sums` [..., k, d].

    Each cluster's length is raised to `cluster_power`, so that common strokes do not drown the
    rare ones, and then each value to `power`.
    """
    values = np.array(sums)
    even_out(values, cluster_power)
    if power != 1:
        values = np.copysign(np.abs(values) ** np.float32(power), values)
    return unit(values.reshape(*sums.shape[:-2], -1))


def even_out(sums: np.ndarray, cluster_power: float) -> None:
    """Raise the length of each cluster's `sums` [..., k, d] to `cluster_power`, in place."""
    lengths = np.sqrt(np.einsum("...i,...i->...", sums, sums))[..., None]
    sums *= np.maximum(lengths, 1e-9) ** np.float32(cluster_power - 1)


def gains_of(sums: np.ndarray, normalised: np.ndarray) -> np.ndarray:
    """g such that `normalised` is ``g * sums``.

    Normalising is not additive, but once the sums are known this is linear in the residuals.
    """
    sums = sums.astype(float)
    flat = normalised.reshape(sums.shape)
    return np.divide(flat, sums, out=np.zeros_like(sums), where=np.abs(sums) > 1e-6)


def vector_shares(
    vectors: np.ndarray,
    clusters: np.ndarray,
    centres: np.ndarray,
    power: float,
    weights: np.ndarray,
) -> np.ndarray:
    """Split ``weights @ normalise(residual_sums(...))`` exactly among the local vectors."""
    sums = residual_sums(vectors, clusters, centres).astype(float)
    gains = gains_of(sums, normalise(sums, power))
    pulled_back = weights.reshape(gains.shape) * gains
    return np.einsum("ij,ij->i", vectors - centres[clusters], pulled_back[clusters])
