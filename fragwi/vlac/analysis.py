"""Figures 3 and 4 of the VLAC paper: what each character is worth, and how many to keep."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from fragwi.backends.pipeline import Processed, ProcessedPage, encode_pages, sample_pages
from fragwi.backends.protocol import Encodings
from fragwi.errors import CaseError, SettingsError
from fragwi.metrics.retrieval import mean_average_precision
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import LeftOut, PageSource
from fragwi.vlac import fitting, scoring, selection
from fragwi.vlac.backend import VlacBackend
from fragwi.vlac.model import VlacModel
from fragwi.vlac.writing import VlacWriting

TAUS = tuple(twentieths / 20 for twentieths in range(1, 21))


class Character(NamedTuple):
    """`frequency` is `occurrences` over the commonest character's; `precision` is its mAP alone."""

    label: str
    occurrences: int
    frequency: float
    precision: float
    selected: bool


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every character of the fitted pages, the best first, and a `model` that has them all."""

    characters: tuple[Character, ...]
    model: VlacModel
    pages: tuple[PageSource | Processed, ...]
    notes: tuple[str, ...]


class Cut(NamedTuple):
    """The test pages' mAP with the `kept` best characters, of which `last` is the weakest."""

    kept: int
    last: Character
    precision: float


@dataclass(frozen=True, eq=False)
class SelectionCurves:
    by_tau: dict[float, Cut]
    by_count: tuple[Cut, ...]
    notes: tuple[str, ...]


def rank_characters(
    backend: VlacBackend, pages: Sequence[PageSource], workers: Workers = ALL_CORES
) -> Ranking:
    """Figure 4: each character's leave-one-out mAP on labelled `pages`, as fitting measures it."""
    if backend.whole_page or {"normalization", "selection"} & set(backend.ablate):
        raise SettingsError(
            "Characters are ranked only with the aggregation vlac, normalization and selection."
        )
    _check_writers([page.writer for page in pages])
    sample, read = sample_pages(backend, pages, workers)
    writings = [cast(VlacWriting, page.writing) for page in sample]
    writers = [page.record.writer for page in sample]
    _check_writers(writers)
    model = fitting.fit_ranked(backend, writings, writers, workers)
    counts = Counter(label for writing in writings for label in writing.labels)
    most, kept = max(counts.values()), selection.kept_count(model.precisions, backend.tau)
    characters = tuple(
        Character(label, counts[label], counts[label] / most, float(precision), place < kept)
        for place, (label, precision) in enumerate(
            zip(model.alphabet, model.precisions, strict=True)
        )
    )
    notes = (f"The characters were ranked on {len(sample):,} pages.", *_left_out(read))
    return Ranking(characters, model, tuple(read), notes)


def selection_curves(
    ranking: Ranking, test: Sequence[PageSource], workers: Workers = ALL_CORES
) -> SelectionCurves:
    """Figure 3: the leave-one-out mAP of `test` for each tau, and for the n best characters.

    A page that is left out is a miss as a query, and comes last for the others.
    """
    model = ranking.model.take(range(min(len(ranking.characters), selection.MOST_CHARACTERS)))
    unlabelled = [replace(page, writer=None) for page in test]
    pages = list(encode_pages(model, unlabelled, workers))
    rows, encodings = _usable(pages)
    metrics = None
    if model.backend.classifier == "ridge":
        metrics = scoring.fit_metrics(_usable(encode_pages(model, ranking.pages, workers))[1])
    distances, writers = np.full((len(test), len(test)), np.nan), [page.writer for page in test]
    cuts = []
    means = scoring.running_means(scoring.page_cosines(encodings, encodings, metrics))
    for place, cosines in enumerate(means):
        distances[np.ix_(rows, rows)] = 1 - cosines
        precision = mean_average_precision(distances, writers)
        cuts.append(Cut(place + 1, ranking.characters[place], precision))
    by_tau = {tau: cuts[selection.kept_count(model.precisions, tau) - 1] for tau in TAUS}
    return SelectionCurves(by_tau, tuple(cuts), (*ranking.notes, *_left_out(pages)))


def _check_writers(writers: Sequence[str | None]) -> None:
    if not selection.can_select(writers):
        raise CaseError(
            f"Ranking characters needs {selection.LEAST_WRITERS} writers with two usable pages."
        )


def _usable(pages: Iterable[Processed]) -> tuple[list[int], Encodings]:
    usable = [
        (row, page.encoding, page.record.writer)
        for row, page in enumerate(pages)
        if isinstance(page, ProcessedPage) and page.encoding is not None
    ]
    if not usable:
        raise CaseError("None of the test pages holds handwriting that can be read.")
    rows, encodings, writers = map(list, zip(*usable, strict=True))
    return rows, Encodings.stack(encodings, writers)


def _left_out(pages: Iterable[PageSource | Processed]) -> Iterable[str]:
    for page in pages:
        if isinstance(page, LeftOut):
            yield str(page)
        elif isinstance(page, ProcessedPage) and page.unsuitable:
            yield str(LeftOut.of(page.record, page.unsuitable))
