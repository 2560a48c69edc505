"""Tell which pages are in one hand, on a population's scale, without being told how many hands.

The *agreement* of two pages is their cosine, divided by what each would score against more of its
own writing. One hand gets about 0.85. Strangers get their *shift*, which comes from a script or a
style that they share, give or take 0.11.

1. Pages are joined by average linkage on ``(agreement - shift) / (1 - shift)``. A group counts if
   it is more alike than the best of the strangers who could have formed it.
2. A hand drifts over the years, so groups are joined if several of their pages fit both.
3. Among many hands, `partners` joins those that stand out for each other.
4. If neighbouring pages prove to be mostly in one hand, neighbouring groups need less.

`keep_labels` then gives the user's labels the last word.
"""

import numpy as np

from fragwi.matching.linkage import average_linkage, group_sums, groups_of, in_order
from fragwi.matching.partners import join_partners
from fragwi.matching.whitening import factorise
from fragwi.parallel import ALL_CORES, Workers

# Two pages by themselves need this level, which about one pair of strangers in 200 reaches.
_LEVEL_ALONE = 0.45
# Strangers' levels have an exponential tail: the best rises so much with e times as many rivals.
_TAIL = 0.04

# So many pages must fit both of two groups. Fewer may be those on which the hand changes.
_BRIDGING_PAGES, _BRIDGING_SHARE = 3, 0.1

_SLACK = 0.03
_PAGES_AT_ONCE = 500
_SAMPLE = 1500
# A few hands show their shift only roughly, so this many imagined ones without any are added.
_HANDS_WITHOUT_SHIFT = 1.5
_MOST_SHIFT = 0.8
# Neighbours must share a hand so many standard deviations more often than shuffled pages would.
_ORDER_DEVIATIONS = 4
_LEAST_ODDS = 0.1  # of an inserted leaf, which must still stand out


def find_hands(
    vectors: np.ndarray,
    noise: np.ndarray,
    shift: np.ndarray,
    *,
    neighbours: np.ndarray | None = None,
    strictness: float = 1.0,
    workers: Workers = ALL_CORES,
) -> np.ndarray:
    """[n] the hand of each page or part, numbered from 0 in order of appearance.

    Parameters
    ----------
    vectors
        [n, d] of unit length, under a population's metric.
    noise, shift
        [n] the share of each vector that is sampling noise, and the agreement that the population
        foresees for strangers. Where the pages show a greater shift, that is used.
    neighbours
        [m, 2] rows that follow each other. They count only if the pages show that order matters.
    strictness
        Above 1, a join needs more evidence.

    Examples
    --------
    >>> pages = np.array([[0.8, 0.6, 0], [0, 0, 1], [0.6, 0.8, 0]])
    >>> find_hands(pages, noise=np.zeros(3), shift=np.zeros(3))
    array([0, 1, 0])
    """
    if len(vectors) < 2:
        return np.zeros(len(vectors), np.intp)
    vectors, noise = np.asarray(vectors, np.float32), np.asarray(noise, np.float32)
    if len(vectors) < vectors.shape[1]:
        vectors = factorise(vectors @ vectors.T).astype(np.float32)
    agreeing = vectors / np.sqrt(1 - noise)[:, None]
    foreseen = np.clip(shift, 0, _MOST_SHIFT).astype(np.float32)
    shown = _shown_shift(agreeing, foreseen, strictness, workers)
    levelled, offsets = _levelled(agreeing, np.maximum(foreseen, shown))
    groups = _link(levelled, offsets, strictness, workers)
    groups = _join_bridged(groups, levelled, offsets, strictness, workers)
    groups = join_partners(groups, vectors, noise, foreseen, strictness=strictness)
    if neighbours is not None and len(neighbours):
        groups = _follow_order(groups, np.asarray(neighbours), levelled, offsets, strictness)
    return in_order(groups)


def keep_labels(groups: np.ndarray, labels: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Groups in which no two names are joined and none is split.

    `labels` [n] holds a number from 0 for each name, and -1 for a page without one. Such a page
    goes to the name in its group, or to the one whose pages there are most like it.
    """
    named = np.flatnonzero(labels >= 0)
    kept = np.where(labels >= 0, labels, labels.max() + 1 + groups)
    for group in np.intersect1d(groups[named], groups[labels < 0]):
        known, unknown = named[groups[named] == group], (groups == group) & (labels < 0)
        names, codes = np.unique(labels[known], return_inverse=True)
        means = group_sums(vectors[known], codes) / np.bincount(codes)[:, None]
        kept[unknown] = names[(vectors[unknown] @ means.T).argmax(axis=1)]
    return in_order(kept)


def _levelled(agreeing: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vectors and offsets that give the level: a dot product, less the product of the offsets."""
    return agreeing / np.sqrt(1 - shift)[:, None], np.sqrt(shift / (1 - shift))


def _least_level(rivals: np.ndarray | float, strictness: float) -> np.ndarray:
    return 1 - (1 - _LEVEL_ALONE - _TAIL * np.log(rivals)) / strictness


def _link(
    levelled: np.ndarray, offsets: np.ndarray, strictness: float, workers: Workers
) -> np.ndarray:
    count = len(levelled)
    floor = float(_least_level(1, strictness))
    joins = average_linkage(levelled, floor, workers, offsets=offsets, slack=_SLACK)
    # The rivals of a group are the others of its size that the collection has room for.
    sure = joins.levels >= _least_level(count / joins.sizes(count), strictness)
    return groups_of(joins.within(sure), count)


def _join_bridged(
    groups: np.ndarray,
    levelled: np.ndarray,
    offsets: np.ndarray,
    strictness: float,
    workers: Workers,
) -> np.ndarray:
    """A group goes to the larger one with which it shares most pages that could be in either."""
    count, sizes = len(groups), np.bincount(groups)
    means = group_sums(levelled, groups) / sizes[:, None].astype(np.float32)
    mean_offsets = np.bincount(groups, offsets) / sizes

    def bridges(rows: np.ndarray) -> np.ndarray:
        levels = levelled[rows] @ means.T - np.outer(offsets[rows], mean_offsets)
        levels[np.arange(len(rows)), groups[rows]] = -np.inf
        at, other = np.nonzero(levels >= _least_level(1, strictness))
        own = groups[rows[at]]
        fits = levels[at, other] >= _least_level(count / (sizes[own] + sizes[other]), strictness)
        return np.column_stack([own, other])[fits]

    parts = np.array_split(np.arange(count), count // _PAGES_AT_ONCE + 1)
    pairs = np.sort(np.concatenate(list(workers.map(bridges, parts, "Grouping"))))
    pairs, pages = np.unique(pairs, axis=0, return_counts=True)
    support = pages / np.maximum(_BRIDGING_SHARE * sizes[pairs].sum(axis=1), _BRIDGING_PAGES)
    pairs = pairs[np.argsort(-support, kind="stable")[: np.sum(support >= 1)]]
    smaller = pairs[np.arange(len(pairs)), sizes[pairs].argmin(axis=1)]
    return groups_of(pairs[np.unique(smaller, return_index=True)[1]], len(sizes))[groups]


def _shown_shift(
    agreeing: np.ndarray, foreseen: np.ndarray, strictness: float, workers: Workers
) -> np.ndarray:
    """[n] each page's mean agreement with the hands other than its own. A hand counts once."""
    sample = np.random.default_rng(0).permutation(len(agreeing))[:_SAMPLE]
    groups = _link(*_levelled(agreeing[sample], foreseen[sample]), strictness, workers)
    hands = group_sums(agreeing[sample], groups) / np.bincount(groups)[:, None].astype(np.float32)
    agreements = agreeing @ hands.T
    others = agreements.sum(axis=1) - agreements.max(axis=1)
    return np.clip(others / (len(hands) - 1 + _HANDS_WITHOUT_SHIFT), 0, _MOST_SHIFT)


def _follow_order(
    groups: np.ndarray,
    neighbours: np.ndarray,
    levelled: np.ndarray,
    offsets: np.ndarray,
    strictness: float,
) -> np.ndarray:
    """Join neighbouring groups, with the odds against one hand that the other neighbours show."""
    count, sizes = len(groups), np.bincount(groups).astype(np.float32)
    pairs = groups[neighbours]
    together = np.mean(pairs[:, 0] == pairs[:, 1])
    by_chance = sizes @ (sizes - 1) / (count * (count - 1))
    # The arcsine gives a share the same variance, 1 / 4m, whatever its size.
    excess = np.arcsin(np.sqrt(together)) - np.arcsin(np.sqrt(np.minimum(by_chance, 1)))
    if 2 * np.sqrt(len(pairs)) * excess < _ORDER_DEVIATIONS:
        return groups
    borders, touches = np.unique(
        np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0, return_counts=True
    )
    # Only a lone page between two of one hand needs less than two pages by themselves would.
    between = (touches > 1) & (sizes[borders].min(axis=1) == 1)
    odds = np.maximum((1 - together) / together, np.where(between, _LEAST_ODDS, 1))
    least = _least_level(odds, strictness)
    sums, offset_sums = group_sums(levelled, groups), np.bincount(groups, offsets)
    owners = np.arange(len(sizes))

    def level(a: int, b: int) -> float:
        return (sums[a] @ sums[b] - offset_sums[a] * offset_sums[b]) / (sizes[a] * sizes[b])

    for at in np.argsort([-level(*border) for border in borders]):
        first, second = owners[borders[at]]
        if first != second and level(first, second) >= least[at]:
            owners[owners == second] = first
            for totals in (sums, offset_sums, sizes):
                totals[first] += totals[second]
    return in_order(owners[groups])
