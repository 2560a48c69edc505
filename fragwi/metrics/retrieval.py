"""Where each query finds its writer: Top-N, Soft-N, Hard-N and average precision."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.errors import CaseError

Labels = Sequence[str | None] | np.ndarray


@dataclass(frozen=True, eq=False)
class Rankings:
    """One entry for each query. Ranks count from 1, and are infinite for an unsuitable query.

    Attributes
    ----------
    rows
        The query's row of the distances. A row whose writer has no page to find is no query.
    writers
        A number for the query's writer.
    relevant
        How many pages by that writer there are to find.
    nearest
        The column of the first page, or -1 for an unsuitable query.
    page_rank, writer_rank
        The place of the writer's first page among pages, and among distinct writers.
    leading_hits
        How many pages by the writer come before any other.
    """

    rows: np.ndarray
    writers: np.ndarray
    relevant: np.ndarray
    nearest: np.ndarray
    page_rank: np.ndarray
    writer_rank: np.ndarray
    leading_hits: np.ndarray
    average_precision: np.ndarray

    def top(self, n: int) -> np.ndarray:
        """Whether the writer is among the first `n` distinct writers."""
        return self.writer_rank <= n

    def soft(self, n: int) -> np.ndarray:
        """Whether any of the first `n` pages is by the writer."""
        return self.page_rank <= n

    def hard(self, n: int) -> np.ndarray | None:
        """Whether all of the first `n` pages are; None if some query has fewer to find."""
        return self.leading_hits >= n if self.relevant.min() >= n else None


def writer_codes(writers: Labels, known: Labels | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Numbers for the writers of rows and columns. Each unlabelled page has one of its own."""
    labels = [*writers, *(() if known is None else known)]
    numbers: dict[object, int] = {}
    keys = ((None, index) if label is None else label for index, label in enumerate(labels))
    codes = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
    return (codes, codes) if known is None else (codes[: len(writers)], codes[len(writers) :])


def rank_queries(distances: np.ndarray, writers: Labels, known: Labels | None = None) -> Rankings:
    """Sort the columns for each row, and note where its writer's pages come.

    Parameters
    ----------
    distances
        [n, m]; lower is closer. Ties keep the columns' order, and NaN comes last. A row
        that is all NaN is an unsuitable query, and counts as a miss.
    writers
        Of the rows.
    known
        The writers of the columns. Without them this is leave-one-out: the columns are the
        rows, and each row's own column is left out.
    """
    asked, searched = writer_codes(writers, known)
    if distances.shape != (len(asked), len(searched)):
        raise CaseError(
            f"Distances of shape {distances.shape} do not fit "
            f"{len(asked)} by {len(searched)} writer labels."
        )
    queries = []
    for row, writer in enumerate(asked):
        order = np.argsort(distances[row], kind="stable")
        if known is None:
            order = order[order != row]
        ranks = np.flatnonzero(searched[order] == writer) + 1
        if not len(ranks):
            continue
        place: tuple = (-1, np.inf, np.inf, 0, 0.0)
        if not np.isnan(distances[row, order[0]]):
            found = np.arange(1, len(ranks) + 1)
            writer_rank = len(np.unique(searched[order[: ranks[0]]]))
            place = (order[0], ranks[0], writer_rank, sum(ranks == found), np.mean(found / ranks))
        queries.append((row, writer, len(ranks), *place))
    if not queries:
        raise CaseError("No page has another by the same writer to find, so nothing can be scored.")
    return Rankings(*map(np.array, zip(*queries, strict=True)))


def mean_average_precision(
    distances: np.ndarray, writers: Labels, known: Labels | None = None
) -> float:
    """The mean over queries of the mean precision at each hit. See `rank_queries`.

    Examples
    --------
    >>> mean_average_precision(np.array([[1.0, 2.0, 3.0, 4.0]]), ["a"], ["a", "b", "b", "a"])
    0.75
    """
    return float(rank_queries(distances, writers, known).average_precision.mean())
