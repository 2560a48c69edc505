"""An identification and a comparison, in the one shape that the report shows, cut to size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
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
from fragwi.evidence.findings import Basis
from fragwi.matching.writers import rows_by_writer
from fragwi.reading.page import LeftOut

MOST_EXPLAINED = 10
MOST_ROWS = 200
MOST_RANKED = 20
_MOST_SPECIMENS = 1000
_LEAST_OF_A_WRITER = 5

# With too many pages to explain, those that point at somebody need it most.
_URGENCY = ("candidate", "inconclusive", "none", "uncalibrated", "unsuitable")


@dataclass(frozen=True, eq=False)
class Question:
    """One conclusion: on a page, on a further hand in it, or on a comparison's pages in one hand.

    `alone` holds each page's own result.
    """

    pages: tuple[ExaminedPage, ...]
    result: Result
    alone: tuple[Result, ...]

    @classmethod
    def of(cls, result: Result) -> "Question":
        return cls((result.examined,), _of_main_hand(result), (_of_main_hand(result),))

    @property
    def first(self) -> Candidate | None:
        return self.result.candidates[0] if self.result.candidates else None

    @property
    def urgency(self) -> int:
        return min(_URGENCY.index(hand.result.outcome) for hand in (self, *self.other_hands))

    @cached_property
    def other_hands(self) -> list["Question"]:
        return [Question.of(hand) for page in self.alone for hand in page.other_hands]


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
        if isinstance(self.result, Comparison):
            return list(self.result.first)
        return [page for question in self.questions for page in question.pages]

    @cached_property
    def all_hands(self) -> list[Question]:
        """Each question, followed by the other hands on its pages."""
        return [hand for question in self.questions for hand in (question, *question.other_hands)]

    @cached_property
    def explained(self) -> list[tuple[Question, ExaminedPage]]:
        """The writing that gets pictures: main hands, and those others that have a candidate."""
        pages = [
            (question, page)
            for question in self.all_hands
            for page in question.pages
            if not page.hand or question.result.outcome == "candidate"
        ]
        pages.sort(key=lambda pair: (bool(pair[1].unsuitable), pair[0].urgency))
        return pages[:MOST_EXPLAINED]

    @cached_property
    def pictured(self) -> list[Question]:
        """Those that are `explained`, in the order of the case."""
        chosen = {question for question, _ in self.explained}
        return [question for question in self.all_hands if question in chosen]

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

    def cautioned(self, kind: str | None = None) -> list[Specimen]:
        """The specimens that the pictured questions' cautions are about, of one kind or of any."""
        cautions = (caution for each in self.pictured for caution in each.result.cautions)
        records = {page for each in cautions if kind in (None, each.kind) for page in each.pages}
        return [each for each in self.specimens if each.page.record in records]

    def paths(self) -> Iterable[str]:
        """Of every page that was given as questioned or as a specimen."""
        specimens = self.scoring.specimens if self.scoring else [s.page for s in self.specimens]
        yield from (page.record.name for pages in (self.questioned, specimens) for page in pages)
        yield from (page.name for page in (*self.skipped, *self.unreadable))

    def _named_writers(self) -> Iterable[str]:
        for rank in range(MOST_RANKED):
            for question in self.pictured:
                yield from (each.writer for each in question.result.candidates[rank : rank + 1])
        for question in (*self.questions[:MOST_ROWS], *self.pictured):
            yield from (
                hand.first.writer for hand in (question, *question.other_hands) if hand.first
            )


def case_of(result: Identification | Comparison) -> Case:
    if isinstance(result, Identification):
        return Case(result, tuple(map(Question.of, result)), result.skipped, result.unreadable)
    usable = (page for page in result.second if not page.unsuitable)
    used = set(map(id, result.scoring.specimens if result.scoring else usable))
    unused = (page for page in result.second if id(page) not in used)
    skipped = tuple(LeftOut.of(page.record, page.unsuitable or "") for page in unused)
    return Case(result, _questions_of(result), skipped)


def _questions_of(found: Comparison) -> tuple[Question, ...]:
    if not found.groups:
        return (Question(found.first, Result(found.first[0], found.outcome, found.reason), ()),)
    results = [group.result for group in found.groups]
    if len(results) == 1:
        outcome = found.main_outcome or found.outcome
        results = [
            replace(results[0], outcome=outcome, reason=found.reason, cautions=found.cautions)
        ]
    return tuple(
        Question(
            tuple(found.first[at] for at in group.places),
            _of_main_hand(result),
            tuple(_of_main_hand(found.pages[at]) for at in group.places),
        )
        for group, result in zip(found.groups, results, strict=True)
    )


def _of_main_hand(result: Result) -> Result:
    """The report concludes on each hand by itself, and not on a page of several."""
    return replace(result, outcome=result.main_outcome) if result.main_outcome else result
