"""Sharpen retrieval with the searched collection itself, without any labels.

A reranked score depends on the other pages, so it never feeds a likelihood ratio.
"""

import numpy as np

from fragwi.encoding.pca import principal_axes
from fragwi.encoding.vlad import unit
from fragwi.matching.linkage import average_linkage, groups_of
from fragwi.matching.whitening import factorise
from fragwi.parallel import ALL_CORES, Workers

_PAIRS_AT_ONCE = 1 << 24
_SAMPLE = 1024
# Fewer pages, or mere copies, do not show what strangers score, and are left as they are.
_LEAST_PAGES = 10
_LEAST_VARIANCE = 1e-3
_STRONG_AXES = (1.3, 3)  # times the mean variance
_CROWD = 5
# Times the largest margin over the usual similarity that chance gives among so many pages.
_MARGINS = (0.5, 0.9, 1.3, 1.7)
_TOTAL_SHARE = 0.03
_RIDGE = 0.1  # times one page's share of the scatter


def nearest_pages(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Indices and cosines [n, count] of each unit vector's nearest others, nearest first."""
    count = min(count, len(vectors) - 1)
    nearest = np.empty((len(vectors), count), np.intp)
    cosines = np.empty(nearest.shape, vectors.dtype)
    step = max(_PAIRS_AT_ONCE // len(vectors), 1)
    for start in range(0, len(vectors), step):
        rows = np.arange(start, min(start + step, len(vectors)))
        block = vectors[rows] @ vectors.T
        block[rows - start, rows] = -np.inf
        best = np.sort(np.argpartition(-block, count, axis=1)[:, :count], axis=1)
        order = np.argsort(-np.take_along_axis(block, best, 1), axis=1, kind="stable")
        nearest[rows] = np.take_along_axis(best, order, 1)
        cosines[rows] = np.take_along_axis(block, nearest[rows], 1)
    return nearest, cosines


def is_mutual(nearest: np.ndarray) -> np.ndarray:
    """[n, k] flags of the neighbours that have the page among their own."""
    return (nearest[nearest] == np.arange(len(nearest))[:, None, None]).any(axis=2)


def krnn(vectors: np.ndarray, *, neighbours: int = 3) -> np.ndarray:
    """Replace each of `vectors` [n, d] by the unit mean of itself and its mutual neighbours."""
    vectors = unit(vectors.astype(np.float32))
    nearest, _ = nearest_pages(vectors, neighbours)
    sums = vectors.copy()
    for others, mutual in zip(nearest.T, is_mutual(nearest).T, strict=True):
        sums[mutual] += vectors[others[mutual]]
    return unit(sums)


def rerank(vectors: np.ndarray, workers: Workers = ALL_CORES) -> np.ndarray:
    """Unit vectors whose dot products rank the collection `vectors` [n, d] better.

    The pages are grouped by average linkage, and what varies within the groups is then made to
    count for little, as it would be with true labels. Groups are taken at several levels of
    certainty, so that a doubtful join weighs less. No size of group is assumed.
    """
    from scipy.linalg import solve_triangular

    vectors = unit(vectors.astype(np.float32))
    if len(vectors) < _LEAST_PAGES:
        return vectors
    if len(vectors) < vectors.shape[1]:
        vectors = factorise(vectors @ vectors.T)
    centred = vectors - vectors.mean(axis=0)
    scatter, axes = principal_axes(centred)
    if scatter.sum() < _LEAST_VARIANCE * len(vectors):
        return vectors
    # Strong axes may hold script and text, or the hands themselves, so both views are taken.
    along, groupings = centred @ axes.T, []
    for strong in _STRONG_AXES:
        damped = along * np.sqrt(np.minimum(strong * scatter.mean() / scatter, 1))
        groupings += _groupings(damp_hubs(unit(damped), _CROWD), workers)
    # Not centred: the mean of a collection that one hand fills is that hand.
    nuisance = _TOTAL_SHARE * (vectors.T @ vectors)
    nuisance[np.diag_indices_from(nuisance)] += _RIDGE * scatter.sum() / len(vectors)
    for groups in groupings:
        sums = np.zeros((groups.max() + 1, vectors.shape[1]), np.float32)
        np.add.at(sums, groups, vectors)
        within = vectors - (sums / np.bincount(groups)[:, None].astype(np.float32))[groups]
        nuisance += within.T @ within / len(groupings)
    return unit(solve_triangular(np.linalg.cholesky(nuisance), vectors.T, lower=True).T)


def damp_hubs(vectors: np.ndarray, crowd: int) -> np.ndarray:
    """Shorten the unit vectors whose `crowd` nearest pages are unusually near, and the reverse."""
    crowding = np.maximum(nearest_pages(vectors, crowd)[1].mean(axis=1), 1e-6)
    return vectors * np.sqrt(np.clip(np.median(crowding) / crowding, 0.5, 2))[:, None]


def median_and_deviation(similarities: np.ndarray) -> tuple[float, float]:
    """What strangers score, provided that most of the pairs are by strangers."""
    usual = np.median(similarities)
    return usual, 1.48 * np.median(np.abs(similarities - usual))


def largest_by_chance(count: int) -> float:
    """How many standard deviations above their mean the largest of so many normal values lies."""
    return np.sqrt(2 * np.log(count))


def _groupings(vectors: np.ndarray, workers: Workers) -> list[np.ndarray]:
    """Each page's group at each of the `_MARGINS`."""
    sample = np.random.default_rng(0).permutation(vectors)[:_SAMPLE]
    usual, deviation = median_and_deviation((sample @ sample.T)[np.triu_indices(len(sample), 1)])
    levels = usual + deviation * largest_by_chance(len(vectors)) * np.array(_MARGINS)
    joins = average_linkage(vectors, levels.min(), workers)
    return [groups_of(joins.pairs[joins.levels >= level], len(vectors)) for level in levels]
