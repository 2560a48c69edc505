"""Average linkage on dot products, in memory that grows only with the number of pages.

The mean dot product between two groups is that of their mean vectors, so no matrix of pairs is
needed. Groups that are each other's nearest can be joined in any order, so a round joins them all.
"""

from typing import NamedTuple

import numpy as np

from fragwi.parallel import ALL_CORES, Workers

_PAIRS_AT_ONCE = 1 << 24
_LARGE = 32  # times the size of a group that it takes in


class Joins(NamedTuple):
    """Join i unites the groups of the pages ``pairs[i]``, at the mean similarity ``levels[i]``.

    The first page of a pair stands for the united group from then on.
    """

    pairs: np.ndarray
    levels: np.ndarray

    def parents(self) -> np.ndarray:
        """For each join, the next one that its group takes part in, or -1."""
        parents = np.full(len(self.pairs), -1)
        latest: dict[int, int] = {}
        for join, (first, second) in enumerate(self.pairs.tolist()):
            for page in (first, second):
                if page in latest:
                    parents[latest[page]] = join
            latest[first] = join
        return parents

    def sizes(self, count: int) -> np.ndarray:
        """How many of `count` pages are in the group that each join makes."""
        pages, made = [1] * count, []
        for first, second in self.pairs.tolist():
            pages[first] += pages[second]
            made.append(pages[first])
        return np.array(made)

    def within(self, chosen: np.ndarray) -> np.ndarray:
        """The pairs [m, 2] of the `chosen` joins, and of all the joins that led up to them."""
        kept = np.append(chosen, False)
        for join, parent in reversed(list(enumerate(self.parents().tolist()))):
            kept[join] |= kept[parent]
        return self.pairs[kept[:-1]]


def average_linkage(
    vectors: np.ndarray,
    floor: float,
    workers: Workers = ALL_CORES,
    *,
    offsets: np.ndarray | None = None,
    slack: float = 0,
) -> Joins:
    """The joins of `vectors` [n, d] down to a mean dot product of `floor`, strongest first.

    The product of two rows' `offsets` [n] is taken from their dot product. With `slack`, a large
    group takes in at once all the small ones that are within so much of its best join. That is not
    exact, but else a hand of 10,000 pages needs as many rounds.
    """
    columns = [vectors] if offsets is None else [vectors, offsets[:, None]]
    means = np.concatenate(columns, axis=1, dtype=np.float32)
    signs = np.where(np.arange(means.shape[1]) < vectors.shape[1], np.float32(1), np.float32(-1))
    pages, sizes = np.arange(len(means)), np.ones(len(means), np.float32)
    nearest, levels = np.zeros(len(means), np.intp), np.zeros(len(means), np.float32)
    stale, latest = np.ones(len(means), bool), np.full(len(means), np.inf, np.float32)
    pairs, strengths = [np.empty((0, 2), np.intp)], [np.empty(0, np.float32)]
    while len(means) > 1:
        if stale.any():
            rows = np.flatnonzero(stale)
            nearest[rows], levels[rows] = nearest_rows(means, rows, workers, signs)
        places, open_ = np.arange(len(means)), levels >= floor
        if not open_.any():
            break
        first = np.flatnonzero(open_ & (nearest[nearest] == places) & (places < nearest))
        if not len(first):  # ties or rounding have closed a cycle
            first = np.array([levels.argmax()])
        second = nearest[first]
        joined = np.minimum.reduce([levels[first], latest[first], latest[second]])
        if slack:
            hosts = np.full(len(means), -1)
            hosts[first] = hosts[second] = first
            latest[first] = joined
            near = open_ & (hosts < 0) & (hosts[nearest] >= 0) & (levels > levels[nearest] - slack)
            more = np.flatnonzero(near & (sizes[nearest] >= _LARGE * sizes) & (levels <= latest))
            first, second = np.append(first, hosts[nearest[more]]), np.append(second, more)
            joined = np.append(joined, np.minimum(levels[more], latest[hosts[nearest[more]]]))
            np.minimum.at(latest, first, joined)  # so that no join comes before its parts
        pairs.append(np.column_stack([pages[first], pages[second]]))
        strengths.append(joined)
        united, codes = np.unique(first, return_inverse=True)
        sizes[united] += np.bincount(codes, sizes[second])
        moves = (means[second] - means[first]) * (sizes[second] / sizes[first])[:, None]
        means[united] += group_sums(moves, codes)
        # A join never brings a group nearer to a third one, so the others keep their neighbours,
        # and those with none above the floor are finished.
        changed = ~open_
        changed[first] = changed[second] = True
        stale = changed | changed[nearest]
        open_[second] = False
        nearest = (np.cumsum(open_) - 1)[nearest]
        means, pages, sizes = means[open_], pages[open_], sizes[open_]
        nearest, levels, stale, latest = nearest[open_], levels[open_], stale[open_], latest[open_]
    order = np.argsort(-np.concatenate(strengths), kind="stable")
    return Joins(np.concatenate(pairs)[order], np.concatenate(strengths)[order])


def groups_of(pairs: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` pages, its group once the `pairs` [m, 2] are joined."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def in_order(groups: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 in order of appearance."""
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def group_sums(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """[groups, d] of `vectors` [n, d], whose `groups` [n] are numbered from 0."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(groups), vectors.dtype), (groups, range(len(groups))))) @ vectors


def nearest_rows(
    vectors: np.ndarray, rows: np.ndarray, workers: Workers, signs: np.ndarray | int = 1
) -> tuple[np.ndarray, ...]:
    """For each of `rows`, the other row with the largest dot product, and that product.

    `signs` [d] says with which sign each column counts.
    """

    def search(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        block, places = (vectors[part] * signs) @ vectors.T, np.arange(len(part))
        block[places, part] = -np.inf
        best = block.argmax(axis=1)
        return best, block[places, best]

    parts = np.array_split(rows, min(len(rows) * len(vectors) // _PAIRS_AT_ONCE + 1, len(rows)))
    return tuple(map(np.concatenate, zip(*workers.map(search, parts, "Grouping"), strict=True)))
