"""An identification and a comparison, in the one shape that the report shows, cut to size."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from fragwi.casework.provenance import Provenance
from fragwi.casework.results import (
    Candidate,
    Comparison,
    ExaminedPage,
    Identification,
    Result,
    Scoring,
)
from fragwi.evidence.findings import Basis, Distributions, Outcome
from fragwi.matching.writers import rows_by_writer
from fragwi.reading.page import LeftOut, PageRecord

MOST_EXPLAINED = 10
MOST_ROWS = 200
MOST_RANKED = 20
_MOST_SPECIMENS = 1000
_LEAST_OF_A_WRITER = 5

# With too many pages to explain, those that point at somebody need it most.
_URGENCY = ("candidate", "inconclusive", "none", "uncalibrated", "unsuitable")


@dataclass(frozen=True, eq=False)
class Question:
    """One conclusion. It is about one page, or about all the pages of a comparison's side A."""

    pages: tuple[ExaminedPage, ...]
    outcome: Outcome
    reason: str
    candidates: tuple[Candidate, ...]
    distributions: Distributions | None
    also_specimen: tuple[PageRecord, ...] = ()
    not_compared: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Specimen:
    """A page, the `writer` that it was scored as, and its `row` among the encodings."""

    page: ExaminedPage
    writer: str
    row: int


@dataclass(frozen=True, eq=False)
class Case:
    """`skipped` holds the specimens that were given but not used."""

    result: Identification | Comparison
    questions: tuple[Question, ...]
    skipped: tuple[LeftOut, ...]
    unreadable: tuple[LeftOut, ...] = ()

    @property
    def is_comparison(self) -> bool:
        return isinstance(self.result, Comparison)

    @property
    def scoring(self) -> Scoring | None:
        return self.result.scoring

    @property
    def basis(self) -> Basis | None:
        return self.result.basis

    @property
    def provenance(self) -> Provenance:
        return self.result.provenance

    @cached_property
    def questioned(self) -> list[ExaminedPage]:
        return [page for question in self.questions for page in question.pages]

    @cached_property
    def explained(self) -> list[tuple[Question, ExaminedPage]]:
        """The questioned pages that get pictures."""
        pages = [(question, page) for question in self.questions for page in question.pages]
        pages.sort(key=lambda pair: (bool(pair[1].unsuitable), _URGENCY.index(pair[0].outcome)))
        return pages[:MOST_EXPLAINED]

    @cached_property
    def rows_by_writer(self) -> dict[str, list[int]]:
        return rows_by_writer(self.scoring.encodings.writers if self.scoring else ())

    @cached_property
    def specimens(self) -> list[Specimen]:
        """Those of the best-ranked writers first. Of a large gallery, only some."""
        if self.scoring is None:
            assert isinstance(self.result, Comparison)
            usable = (page for page in self.result.second if not page.unsuitable)
            return [Specimen(page, "B", row) for row, page in enumerate(usable)]
        rows = self.rows_by_writer
        each = _MOST_SPECIMENS
        if self.specimen_count > _MOST_SPECIMENS:
            each = max(_MOST_SPECIMENS // len(rows), _LEAST_OF_A_WRITER)
        named = dict.fromkeys(self._named_writers())
        found: list[Specimen] = []
        for writer in named | dict.fromkeys(rows):
            if writer not in named and len(found) >= _MOST_SPECIMENS:
                break
            pages = self.scoring.specimens
            found += [Specimen(pages[row], writer, row) for row in rows[writer][:each]]
        return found

    @property
    def specimen_count(self) -> int:
        if self.scoring is None:
            return len(self.specimens)
        return sum(map(len, self.rows_by_writer.values()))

    def _named_writers(self) -> Iterable[str]:
        for rank in range(MOST_RANKED):
            for question, _ in self.explained:
                yield from (each.writer for each in question.candidates[rank : rank + 1])
        for question in self.questions[:MOST_ROWS]:
            yield from (each.writer for each in question.candidates[:1])


def case_of(result: Identification | Comparison) -> Case:
    if isinstance(result, Identification):
        questions = tuple(map(_question_of, result))
        return Case(result, questions, result.skipped, result.unreadable)
    candidates = (result.candidate,) if result.candidate else ()
    question = Question(
        result.first, result.outcome, result.reason, candidates, result.distributions
    )
    usable = (page for page in result.second if not page.unsuitable)
    used = set(map(id, result.scoring.specimens if result.scoring else usable))
    unused = (page for page in result.second if id(page) not in used)
    return Case(
        result, (question,), tuple(LeftOut.of(p.record, p.unsuitable or "") for p in unused)
    )


def _question_of(result: Result) -> Question:
    return Question(
        (result.examined,),
        result.outcome,
        result.reason,
        result.candidates,
        result.distributions,
        result.also_specimen,
        result.not_compared,
    )
