"""Join groups that stand out for each other, once what many hands share is discounted.

One writer's two scripts, or pencil and ink, agree no more than similar strangers do. But what
strangers share is a style that other hands have too. So two groups are compared under a ridge
metric that is fitted on all the others, each counted once, whatever its number of pages.

A group's second to tenth neighbours are taken as strangers. They show how near its first would be
by chance, and pairs are accepted as far as a tenth of them may be expected to be such chances.
"""

import numpy as np

from fragwi.encoding.vlad import unit
from fragwi.matching.linkage import group_sums, groups_of
from fragwi.matching.reranking import nearest_pages

_LEAST_HANDS = 15
_RIVALS = 10
_RIDGE = 0.1  # times one hand's share of the scatter
_FALSE_SHARE = 0.1
_ROUNDS = 3
_PAIRS_AT_ONCE = 250
_SIZE_POWER = 0.5
_STANDING_OUT = 0.2  # about twice the spread of strangers' agreements
# Under the metric, strangers' spread grows with their signal by a power of 0.1 to 0.6.
_SIGNAL_POWER = 0.25
# If too few hands share a strong shift for it to be discounted, a pair must agree well beyond it.
_STRONG_SHIFTS, _BEYOND = (0.25, 0.5, 1), (0, 0.75, 1)


def join_partners(
    groups: np.ndarray,
    vectors: np.ndarray,
    noise: np.ndarray,
    shift: np.ndarray,
    *,
    strictness: float = 1.0,
) -> np.ndarray:
    """[n] the `groups`, numbered from 0, after more joins. The rest is as for `find_hands`."""
    for _ in range(_ROUNDS):
        if (count := groups.max() + 1) < _LEAST_HANDS:
            break
        sums, sizes = group_sums(vectors, groups), np.bincount(groups)
        squares = np.maximum(np.einsum("ij,ij->i", sums, sums), sizes)
        signal = (1 - np.bincount(groups, noise) / squares).astype(np.float32)[:, None]
        hands = unit(sums)
        pairs, margins = _mutual_pairs(_against_the_others(hands) / signal**_SIGNAL_POWER)
        # One who left many pages is likelier to have left more. Weights of mean 1 keep the rate.
        weights = sizes**_SIZE_POWER / np.mean(sizes**_SIZE_POWER)
        margins += np.log(weights[pairs]).sum(axis=1)
        agreeing = hands / np.sqrt(signal)
        plausible = _beyond_shift(pairs, agreeing, np.bincount(groups, shift) / sizes)
        pairs = _beyond_chance(
            pairs[plausible], margins[plausible], count, _FALSE_SHARE**strictness
        )
        parts = np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1)
        pairs = np.concatenate([part[~_in_a_school(part, agreeing)] for part in parts])
        if not len(pairs):
            break
        groups = groups_of(pairs, count)[groups]
    return groups


def _against_the_others(hands: np.ndarray) -> np.ndarray:
    """Vectors whose dot product is the cosine of two `hands` under the metric of all the rest.

    With H the hat matrix of the ridge, that is close to ``H_ab / sqrt(H_aa (1 - H_aa) H_bb
    (1 - H_bb))``, by the formula of Sherman and Morrison.
    """
    from scipy.linalg import solve_triangular

    scatter = (hands.T @ hands).astype(np.float64) + _RIDGE * np.eye(hands.shape[1])
    root = np.linalg.cholesky(scatter).astype(np.float32)
    whitened = solve_triangular(root, hands.T, lower=True).T
    leverage = np.einsum("ij,ij->i", whitened, whitened)
    return whitened / np.sqrt(leverage * (1 - leverage))[:, None]


def _mutual_pairs(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs [m, 2] that are each other's best, and their margins.

    A hand has about ``exp(-margin)`` strangers that are as near.
    """
    nearest, scores = nearest_pages(vectors, _RIVALS + 1)
    ranks = np.arange(2, _RIVALS + 1)
    # In an exponential tail, the gap after the kth largest value is on average 1 / k of its scale.
    scale = max(np.mean(ranks * (scores[:, 1:-1] - scores[:, 2:])), 1e-6)
    by_chance = np.mean(scores[:, 1:-1] + scale * np.log(ranks - 0.5), axis=1)
    margins = (scores - (by_chance[:, None] + by_chance[nearest]) / 2) / scale
    rows = np.arange(len(vectors))
    best, margins = nearest[rows, margins.argmax(axis=1)], margins.max(axis=1)
    first = np.flatnonzero((best[best] == rows) & (rows < best))
    return np.column_stack([first, best[first]]), margins[first]


def _beyond_shift(pairs: np.ndarray, agreeing: np.ndarray, foreseen: np.ndarray) -> np.ndarray:
    """Flags. The only two writers of a script stand out for each other, and are no one hand."""
    shown = np.maximum(agreeing @ agreeing.mean(axis=0), 0)
    least = np.maximum(shown + np.interp(foreseen - shown, _STRONG_SHIFTS, _BEYOND), foreseen)
    first, second = pairs.T
    agreements = np.einsum("ij,ij->i", agreeing[first], agreeing[second])
    return agreements >= np.sqrt(least[first] * least[second])


def _in_a_school(pairs: np.ndarray, agreeing: np.ndarray) -> np.ndarray:
    """Flags of the pairs for whom a third hand stands out, and explains what they share.

    So it is with the scribes of one book among unrelated pages.
    """
    rows = np.arange(len(pairs))
    first, second = (agreeing[hands] @ agreeing.T for hands in pairs.T)
    with_both = np.minimum(first, second)
    with_both[rows[:, None], pairs] = -np.inf
    third, usual = with_both.max(axis=1), np.partition(with_both, -_RIVALS // 2)[:, -_RIVALS // 2]
    return (third - usual > _STANDING_OUT) & (first[rows, pairs[:, 1]] < (1 + third) / 2)


def _beyond_chance(
    pairs: np.ndarray, margins: np.ndarray, hands: int, false_share: float
) -> np.ndarray:
    """Benjamini and Hochberg's rule, where only hands that are left over can pair by chance."""
    order, before = np.argsort(-margins, kind="stable"), np.arange(len(margins))
    by_chance = (hands - 2 * before) ** 2 / (2 * hands) * np.exp(-np.maximum(margins[order], -50))
    last = np.flatnonzero(by_chance <= false_share * (before + 1)).max(initial=-1)
    return pairs[order[: last + 1]]
