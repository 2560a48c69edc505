"""Group pages by writer under a model that knows no population, so only by how they differ.

Whitening on the collection tells similar hands apart, but it also flattens a hand that fills much
of the collection. So large, even groups are taken out first, unwhitened. The other pages are then
joined by average linkage. A group counts if it is more alike than chance would make it, and also
stands apart from its neighbours, as a run of similar strangers does not.
"""

import numpy as np

from fragwi.encoding.vlad import unit
from fragwi.matching.linkage import average_linkage, groups_of, nearest_rows
from fragwi.matching.reranking import damp_hubs, largest_by_chance, median_and_deviation
from fragwi.parallel import ALL_CORES, Workers

_SAMPLE = 1000
_ROUNDS = 3
_CROWD = 10

# A join must lead strangers by this share of what a typical page's nearest neighbour does.
_NEIGHBOUR_SHARE = 0.25
# Joins are followed down to this share, to see how far a group is from the next.
_LOWEST_SHARE = 0.1
_LEAST_GAP = 2.5  # in standard deviations of what strangers score

# A large hand has so many pages, so alike, and at most so much further apart than neighbours.
_LARGE_PAGES = 14
_LARGE_SIMILARITY = 0.2
_LARGE_SPREAD = 0.5


def cluster_pages(
    components: np.ndarray, *, strictness: float = 1.0, workers: Workers = ALL_CORES
) -> np.ndarray:
    """A group number for each page, from its centred principal `components` [n, d]."""
    pairs = _large_hands(unit(components), strictness, workers)
    rest = np.setdiff1d(np.arange(len(components)), pairs)
    if len(rest) > 2:
        vectors = whitened(components)[rest]
        if len(rest) > 3 * _CROWD:
            vectors = damp_hubs(vectors, _CROWD)
        small = _beyond_chance(vectors, strictness, workers)
        pairs = np.concatenate([pairs, rest[small]])
    return groups_of(pairs, len(components))


def whitened(components: np.ndarray) -> np.ndarray:
    """Unit vectors in which what many of the pages share counts for little."""
    variances = np.einsum("ij,ij->j", components, components) / len(components)
    ridge = variances.sum() / min(len(components), _SAMPLE)
    return unit(components / np.sqrt(variances + ridge))


def _large_hands(vectors: np.ndarray, strictness: float, workers: Workers) -> np.ndarray:
    """Pairs of pages [m, 2] that link up large groups with no smaller ones standing out in them."""
    gaps = 1 - nearest_rows(vectors, np.arange(len(vectors)), workers)[1]
    joins = average_linkage(vectors, _LARGE_SIMILARITY * strictness, workers)
    sizes, large = np.ones(len(vectors)), np.zeros(len(joins.pairs), bool)
    for join, (first, second) in enumerate(joins.pairs):
        sizes[first] += sizes[second]
        gaps[first] += gaps[second]
        widest = (1 + _LARGE_SPREAD / strictness) * gaps[first] / sizes[first]
        # A hand's own part of a page must outweigh the rest, or it is only a style that many have.
        # Centring leaves less of that part, the more of the collection the hand fills.
        own = (1 - sizes[first] / len(vectors)) ** 2
        least = max(1 - widest, own / (own + 1))
        large[join] = sizes[first] >= _LARGE_PAGES and joins.levels[join] >= least
    return joins.within(large)


def _beyond_chance(vectors: np.ndarray, strictness: float, workers: Workers) -> np.ndarray:
    """Pairs of pages [m, 2] that link up the groups which strangers would not form."""
    sample = np.random.default_rng(0).permutation(len(vectors))[:_SAMPLE]
    first, second = np.triu_indices(len(sample), 1)
    similarities = (vectors[sample] @ vectors[sample].T)[first, second]
    usual, nearest = np.median(similarities), np.median(nearest_rows(vectors, sample, workers)[1])
    lead = strictness * (nearest - usual)
    floor, lowest = usual + _NEIGHBOUR_SHARE * lead, usual + _LOWEST_SHARE * lead
    joins = average_linkage(vectors, lowest, workers)
    gaps = joins.levels - np.append(joins.levels, lowest)[joins.parents()]

    pairs = joins.pairs[joins.levels >= floor]
    for _ in range(_ROUNDS):
        # The pairs that are left apart show what strangers score.
        groups = groups_of(pairs, len(vectors))[sample]
        apart = groups[first] != groups[second]
        strangers = similarities[apart] if apart.sum() > 2 else similarities
        usual, deviation = median_and_deviation(strangers)
        least = max(floor, usual + strictness * largest_by_chance(len(vectors)) * deviation)
        distinct = gaps >= strictness * _LEAST_GAP * deviation
        pairs = joins.within((joins.levels >= least) & distinct)
    return pairs
