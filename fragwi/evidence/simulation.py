"""Comparisons and searches whose answer is known: all that a calibration learns from."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from typing import Self

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.evidence.lineup import Lineup, leads

FOLDS = 5
WHOLE = 0
"""The excerpt length that stands for a whole page."""
FEW_WORDS, LINE = 12, 40


class Staged(IntFlag):
    """What was simulated in a comparison. The values are stored."""

    BROAD_PEN = 1
    COARSE = 2
    DAMAGED = 4
    """These three wore the questioned side."""
    BOTH_WORN = 8
    ONE_PAGE = 16
    """The specimen is a part of the page from which its writer's questioned texts come."""
    ANOTHER_DAY = 32
    """The score was lowered, if it was above 0."""


COMPARISON = np.dtype(
    [
        ("score", "f4"),
        ("questioned_writer", "i4"),
        ("known_writer", "i4"),
        ("questioned_amount", "f4"),
        ("known_amount", "f4"),
        ("specimens", "i4"),
        ("questioned_excerpt", "i4"),
        ("known_excerpt", "i4"),
        ("staged", "u1"),
    ]
)
SEARCH = np.dtype(
    [("lead", "f4"), ("questioned_writer", "i4"), ("questioned_excerpt", "i4"), ("searched", "i4")]
)
_STRANGERS_PER_PAGE = 20


@dataclass(frozen=True, eq=False)
class Simulation:
    """Standard scores on writing that neither the model nor the scorer had seen.

    Attributes
    ----------
    writers
        The records name a writer by their place here; that place modulo `FOLDS` is their fold.
    comparisons
        `COMPARISON` records: one page or excerpt against one writer.
    searches
        `SEARCH` records: the lead of whoever came first although the true writer was absent.
    """

    writers: tuple[str, ...]
    pages: int
    comparisons: np.ndarray
    searches: np.ndarray

    def without(self, writers: Collection[str | None]) -> Self:
        """Only the records in which these writers had no part."""
        out = np.array([writer in writers for writer in self.writers])
        pairs, searches = self.comparisons, self.searches
        return type(self)(
            self.writers,
            self.pages,
            pairs[~out[pairs["questioned_writer"]] & ~out[pairs["known_writer"]]],
            searches[~out[searches["questioned_writer"]]],
        )

    @property
    def is_sufficient(self) -> bool:
        """Whether enough writers gave scores of each kind, even with any one fold left out."""
        same = is_same(self.comparisons)
        kinds = [self.comparisons[same], self.comparisons[~same]]
        kinds += [self.searches] if len(self.searches) else []
        writers = [np.unique(records["questioned_writer"]) for records in kinds]
        return all(len(own) >= 2 * FOLDS and np.ptp(own % FOLDS) for own in writers)

    def fold(self, number: int) -> frozenset[str]:
        return frozenset(self.writers[number::FOLDS])


def is_same(comparisons: np.ndarray) -> np.ndarray:
    return comparisons["questioned_writer"] == comparisons["known_writer"]


class Recorder:
    """Collects the records of a `Simulation`, one lineup at a time."""

    def __init__(self, writers: Sequence[str]) -> None:
        self._writers = tuple(writers)
        self._codes: dict[str | None, int] = {writer: code for code, writer in enumerate(writers)}
        self._comparisons: list[tuple] = []
        self._searches: list[tuple] = []

    def compare(
        self,
        lineup: Lineup,
        specimens: Encodings,
        questioned: Mapping[int, Encodings],
        known_excerpt: int = WHOLE,
    ) -> None:
        """Hold each page against its own writer and against others who have `specimens`."""
        counts = Counter(specimens.writers)
        amounts = dict.fromkeys(counts, 0.0)
        for writer, amount in zip(specimens.writers, specimens.amounts, strict=True):
            amounts[writer] += amount
        for excerpt, asked, amount, standard in _scored(lineup, questioned):
            scores = dict(zip(lineup.scorer.writers, standard.tolist(), strict=False))
            usable = [writer for writer in counts if np.isfinite(scores[str(writer)])]
            if asked not in usable:
                continue
            start = usable.index(asked)
            for known in (usable[start:] + usable[:start])[: 1 + _STRANGERS_PER_PAGE]:
                codes = self._codes[asked], self._codes[known]
                sizes = amount, amounts[known], counts[known], excerpt, known_excerpt
                self._comparisons.append((scores[str(known)], *codes, *sizes, 0))

    def search(self, lineup: Lineup, questioned: Mapping[int, Encodings]) -> None:
        """Search for each page among everyone but its writer, who must not be in the cohort."""
        writers = lineup.scorer.writers
        for excerpt, asked, _, standard in _scored(lineup, questioned):
            if asked in writers:
                standard[writers.index(asked)] = np.nan
            if searched := int(np.isfinite(standard).sum()):
                _, lead = leads(standard, int(np.nanargmax(standard)))
                if np.isfinite(lead):
                    self._searches.append((lead, self._codes[asked], excerpt, searched))

    def finish(self, pages: int) -> Simulation:
        records = np.array(self._comparisons, COMPARISON), np.array(self._searches, SEARCH)
        return Simulation(self._writers, pages, *records)


def _scored(
    lineup: Lineup, questioned: Mapping[int, Encodings]
) -> Iterator[tuple[int, str | None, float, np.ndarray]]:
    for excerpt, pages in questioned.items():
        if len(pages):
            _, standard = lineup.score(pages)
            for writer, amount, scores in zip(pages.writers, pages.amounts, standard, strict=True):
                yield excerpt, writer, amount, scores
