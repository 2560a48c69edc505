"""Score vectors or distances that another program made, as a benchmark scores ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fragwi.errors import CaseError, SettingsError
from fragwi.evaluation.benchmark import Benchmark, check_size, score_split
from fragwi.evaluation.catalogue import GENERAL_PROTOCOLS
from fragwi.evaluation.postprocessing import NO_POST_PROCESSING, PostProcessing
from fragwi.evaluation.protocols import Sources, Split, check_labels_suffice
from fragwi.matching.whitening import factorise
from fragwi.reading.page import LeftOut, PageSource

Writers: TypeAlias = Sequence[PageSource | str | int | None] | np.ndarray
"""For each row its writer, None for a distractor, or its page."""


def score_vectors(
    vectors: ArrayLike,
    writers: Writers,
    *,
    known: ArrayLike | None = None,
    known_writers: Writers | None = None,
    train: ArrayLike | None = None,
    post: PostProcessing = NO_POST_PROCESSING,
) -> Benchmark:
    """Rank by cosine, and score.

    Parameters
    ----------
    vectors, writers
        [n, d], a row for each questioned page. One that is zero or not finite counts as a miss.
    known, known_writers
        [m, d] of the pages to search. Without them, each page is searched for among the others.
    train
        [k, d] to fit ``whiten="train"`` on.

    Examples
    --------
    >>> score_vectors([[9, 1], [8, 2], [1, 9], [2, 8]], ["a", "a", "b", "b"]).summary.map.value
    1.0
    """
    if (known is None) != (known_writers is None):
        raise SettingsError("Known vectors and their writers go together: give both or neither.")
    if (train is None) == (post.whiten == "train"):
        raise SettingsError(
            "Training vectors and --whiten train go together: give both or neither."
        )
    split = _split(writers, known_writers, post)
    asked = _unit_rows(vectors, "vectors", len(split.questioned))
    searched = asked if known is None else _unit_rows(known, "known vectors", len(split.known))
    sample = None if train is None else _unit_rows(train, "training vectors")
    if (
        len(lengths := {each.shape[1] for each in (asked, searched, sample) if each is not None})
        > 1
    ):
        raise CaseError(f"The vectors differ in length: {' and '.join(map(str, sorted(lengths)))}.")

    rows, columns = (np.flatnonzero(each.any(axis=1)) for each in (asked, searched))
    asked, searched = asked[rows], searched[columns]
    if post:
        test = asked if known is None else np.concatenate([searched, asked])
        if post.whiten:
            test = post.whitened(test, None if sample is None else sample[sample.any(axis=1)])
        test = post.reranked(test)
        asked, searched = test[-len(rows) :], test[: len(columns)]
    distances = np.full((len(split.questioned), len(split.searched)), np.nan, np.float32)
    distances[np.ix_(rows, columns)] = 1 - asked @ searched.T
    return _scored(split, distances, post)


def score_distances(
    distances: ArrayLike,
    writers: Writers,
    *,
    known_writers: Writers | None = None,
    post: PostProcessing = NO_POST_PROCESSING,
) -> Benchmark:
    """Score distances on any scale, where lower is closer.

    Parameters
    ----------
    distances, writers
        [n, n], whose diagonal is ignored. NaN or infinity is a pair that cannot be compared.
    known_writers
        The writers of the columns, if the distances are [n, m] to other pages.
    post
        Only for [n, n], as it needs the distances among all the pages.
    """
    if post.whiten == "train" or (post and known_writers is not None):
        raise SettingsError("This needs more than these distances hold: give the vectors instead.")
    split = _split(writers, known_writers, post)
    matrix = _table(distances, "distances", len(split.questioned))
    if matrix.shape[1] != len(split.searched):
        raise CaseError(
            f"The distances have {matrix.shape[1]:,} columns for {len(split.searched):,} writer "
            "labels. Columns that are other pages than the rows need --known-writers."
        )
    matrix[matrix == np.inf] = np.nan
    if known_writers is None:
        np.fill_diagonal(matrix, np.nan)
    if not np.isfinite(matrix).any() or np.isinf(matrix).any():
        raise CaseError("The distances are all missing, or some are minus infinity.")
    if post:
        rows = np.flatnonzero(np.isfinite(matrix).any(axis=1))
        vectors = _vectors_at(matrix[np.ix_(rows, rows)])
        vectors = post.reranked(post.whitened(vectors, None) if post.whiten else vectors)
        matrix[:] = np.nan
        matrix[np.ix_(rows, rows)] = 1 - vectors @ vectors.T
    return _scored(split, matrix, post)


def _split(writers: Writers, known_writers: Writers | None, post: PostProcessing) -> Split:
    kind = "leave-one-out" if known_writers is None else "known-questioned"
    known = () if known_writers is None else _pages(known_writers, "known row")
    split = Split(kind, GENERAL_PROTOCOLS[kind], _pages(writers, "row"), known)
    check_labels_suffice(split)
    check_size(split, post)
    return split


def _pages(writers: Writers, word: str) -> Sources:
    def page(row: int, writer: object) -> PageSource:
        if isinstance(writer, PageSource):
            return writer
        unlabelled = writer is None or writer == "" or writer != writer  # NaN, as pandas has it
        return PageSource(Path(), f"{word} {row}", writer=None if unlabelled else str(writer))

    return tuple(page(*each) for each in enumerate(writers))


def _table(values: ArrayLike, name: str, rows: int | None) -> np.ndarray:
    """A copy in floats, which are as precise as the values."""
    table = np.asarray(values)
    if table.ndim != 2 or table.dtype.kind not in "buif" or not table.size:
        raise CaseError(
            f"The {name} are {table.dtype} of shape {table.shape}, and not a table of numbers "
            "with a row for each page."
        )
    if rows not in (None, len(table)):
        raise CaseError(f"The {name} have {len(table):,} rows for {rows:,} writer labels.")
    return np.array(table, np.result_type(table, np.float32))


def _unit_rows(values: ArrayLike, name: str, rows: int | None = None) -> np.ndarray:
    table = _table(values, name, rows)
    table[~np.isfinite(table).all(axis=1)] = 0
    if not table.any():
        raise CaseError(f"All the {name} are zero or not finite.")
    for norm in (np.inf, 2):  # by the largest value first, whose square may be out of range
        lengths = np.linalg.norm(table, norm, axis=1, keepdims=True)
        table /= np.where(lengths > 0, lengths, 1)
    return table.astype(np.float32, copy=False)


def _vectors_at(distances: np.ndarray) -> np.ndarray:
    """Vectors whose cosines run from 1 at no distance to 0 at the largest."""
    nearest = min(np.nanmin(distances), 0)
    similarities = 1 - (distances - nearest) / ((np.nanmax(distances) - nearest) or 1)
    np.fill_diagonal(similarities, 1)
    return factorise(((similarities + similarities.T) / 2).astype(np.float32))


def _scored(split: Split, distances: np.ndarray, post: PostProcessing) -> Benchmark:
    missing = np.isnan(distances)
    left_out = tuple(
        (part, LeftOut(page.name, "It has no usable vector or distance.", writer=page.writer))
        for part, axis in (("questioned", 1), ("known", 0))
        for page, is_missing in zip(getattr(split, part), missing.all(axis), strict=False)
        if is_missing
    )
    summary, notes = score_split(split, distances), []
    if summary.eer.low > 0.5:
        notes.append("This is worse than chance. Lower must be closer: negate similarities.")
    fitted = post.sentences("training")
    return Benchmark(split, None, post, distances, summary, None, fitted, tuple(notes), left_out)
