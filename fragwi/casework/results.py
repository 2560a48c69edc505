"""What `identify` and `compare` return."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean
from typing import Any, Literal, overload

import numpy as np

from fragwi.backends.pipeline import ProcessedPage
from fragwi.backends.protocol import Encodings, Model, Scorer
from fragwi.casework.provenance import Provenance, place_of
from fragwi.evidence.findings import Basis, Distributions, Fit, Outcome
from fragwi.evidence.verbal import verbal_sentence
from fragwi.evidence.weighing import Weigher
from fragwi.geometry.ink import Step
from fragwi.hands.pages import DividedPage
from fragwi.hands.passages import Passage, line_numbers
from fragwi.reading.page import LeftOut, PageRecord, PageSource

_OF_A_HAND = (
    "questioned",
    "page",
    "amount",
    "outcome",
    "reason",
    "sentence",
    "cautions",
    "candidates",
)


def polygon_list(polygon: np.ndarray) -> list[list[int]]:
    """As JSON, in whole pixels."""
    return np.rint(polygon).astype(int).tolist()


@dataclass(frozen=True)
class Candidate:
    """One known writer, held against the questioned writing.

    Attributes
    ----------
    score
        Higher is more alike.
    specimens
        How many pages of this writer were used.
    standard_score
        The score in standard deviations above those of other writers. The ratio rests on it.
    log10_lr
        Of "this writer wrote it" against "another writer of the population did".
        None without calibration.
    capped
        Whether the ratio was cut back to what the population can support.
    characters
        The distance of each character, from a method that compares them one by one.
    """

    writer: str
    score: float
    specimens: int = 1
    standard_score: float | None = None
    log10_lr: float | None = None
    capped: bool = False
    characters: Mapping[str, float] | None = field(default=None, hash=False)

    @property
    def sentence(self) -> str | None:
        """The ratio on the verbal scale. It does not name the writer."""
        return self.sentence_for("candidate")

    def sentence_for(self, outcome: Outcome) -> str | None:
        """In words that agree with the `outcome`: where that is open, they claim no support."""
        if self.log10_lr is None:
            return None
        return verbal_sentence(self.log10_lr, self.capped, decides=outcome != "inconclusive")

    def to_dict(self) -> dict[str, Any]:
        values = asdict(self)
        if characters := values.pop("characters"):
            values |= {"characters": characters, "distance": fmean(characters.values())}
        return values


@dataclass(frozen=True)
class ExaminedPage:
    """A page, or one hand's writing on it, and what was done to it.

    Attributes
    ----------
    amount
        Roughly in letters.
    hand
        Its place among the page's hands: 0 for the one that wrote most.
    passages, left_out
        Where this hand wrote, and where the others did. A page in one hand has neither.
    confidence
        The probability that this writing is in one hand, and is rightly set apart from any other.
    """

    record: PageRecord
    amount: float = 0.0
    steps: tuple[Step, ...] = ()
    unsuitable: str | None = None
    source: PageSource | None = field(default=None, repr=False, compare=False)
    hand: int = 0
    passages: tuple[Passage, ...] = field(default=(), repr=False, compare=False)
    left_out: tuple[Passage, ...] = field(default=(), repr=False, compare=False)
    confidence: float = field(default=1.0, repr=False, compare=False)

    @classmethod
    def of(cls, page: ProcessedPage, source: PageSource) -> "ExaminedPage":
        amount = float(page.writing.amount) if page.writing else 0.0
        return cls(page.record, amount, page.steps, page.unsuitable, source)

    def placed(self, page: DividedPage, hand: int = 0) -> "ExaminedPage":
        """As the writing of this `hand` of the page."""
        own, others = page.hands[hand], page.beside(hand)
        where: dict[str, Any] = {"passages": own.passages if others else (), "left_out": others}
        return replace(self, hand=hand, confidence=own.confidence, **where)

    def to_dict(self) -> dict[str, Any]:
        return {
            **place_of(self.record),
            "amount": self.amount,
            "steps": [asdict(step) for step in self.steps],
            "unsuitable": self.unsuitable,
            "left_out": [polygon_list(passage.polygon) for passage in self.left_out],
        }


@dataclass(frozen=True)
class Caution:
    """What a check of the case found, or could not do.

    Attributes
    ----------
    sentence
        In plain words that name no writer and no file. Show the `pages` after it.
    pages
        The specimens that it is about, or for "several_hands" the first page of each group.
    decisive
        Whether it settled the outcome. The result's `reason` then begins with the sentence.
    places
        Polygons of (x, y) round the words that it is about, on the questioned page.
    """

    kind: Literal[
        "misfiled", "copy", "pasted", "imitation", "same_words", "several_hands", "unchecked"
    ]
    sentence: str
    pages: tuple[PageRecord, ...] = ()
    decisive: bool = False
    places: tuple[np.ndarray, ...] = field(default=(), repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "sentence": self.sentence,
            "pages": [place_of(record) for record in self.pages],
            "decisive": self.decisive,
            "places": [polygon_list(polygon) for polygon in self.places],
        }


@dataclass(frozen=True)
class Result:
    """The answer for one questioned page.

    Attributes
    ----------
    reason
        Why the outcome is what it is, in plain words that name no writer.
    candidates
        Best first. Empty if the page is unsuitable.
    also_specimen
        The specimens that are this very page, or a copy of its writing.
    distributions
        What the first candidate's standard score was judged against.
    not_compared
        The known writers whose specimens have too little in common with the page for a score.
    fit
        How well the page and the first candidate's specimens suit the population.
    cautions
        What the checks for misfiled specimens, copies and imitation found.
    other_hands
        A result for each further hand on the page. All else here is of the one that wrote most.
    main_outcome
        With other hands: the outcome that the main hand has by itself.
    """

    examined: ExaminedPage
    outcome: Outcome
    reason: str
    candidates: tuple[Candidate, ...] = ()
    also_specimen: tuple[PageRecord, ...] = ()
    distributions: Distributions | None = field(default=None, repr=False, compare=False)
    not_compared: tuple[str, ...] = ()
    fit: Fit | None = None
    cautions: tuple[Caution, ...] = ()
    other_hands: tuple["Result", ...] = ()
    main_outcome: Outcome | None = None

    @property
    def sentence(self) -> str | None:
        """The first candidate's ratio in words that agree with the outcome, if there is one."""
        return self.candidates[0].sentence_for(self.outcome) if self.candidates else None

    @property
    def questioned(self) -> str:
        """The file's path."""
        return self.examined.record.name

    @property
    def page(self) -> int:
        """The page in that file, counted from 1."""
        return self.examined.record.number

    def to_dict(self) -> dict[str, Any]:
        examined = self.examined.to_dict()
        return {
            "questioned": self.questioned,
            "page": self.page,
            "outcome": self.outcome,
            "reason": self.reason,
            "sentence": self.sentence,
            "cautions": [caution.to_dict() for caution in self.cautions],
            "candidates": [candidate.to_dict() for candidate in self.candidates],
            "not_compared": list(self.not_compared),
            "fit": self.fit and asdict(self.fit),
            "also_specimen": [place_of(record) for record in self.also_specimen],
            **{key: examined[key] for key in ("amount", "region", "layout", "note", "steps")},
            **({"omit": examined["omit"]} if "omit" in examined else {}),
            "other_hands": [other.hand_dict() for other in self.other_hands],
        }

    def hand_dict(self) -> dict[str, Any]:
        """As one of the ``other_hands`` in JSON."""
        whole, passages = self.to_dict(), self.examined.passages
        return {
            "polygons": [polygon_list(passage.polygon) for passage in passages],
            "lines": line_numbers(passages),
            "confidence": round(self.examined.confidence, 3),
            **{key: whole[key] for key in _OF_A_HAND},
        }


@dataclass(frozen=True, eq=False)
class Scoring:
    """What the scores came from, so that they can be explained.

    ``model.explain(writing, scorer, writer)`` splits a score over a page.
    `specimens` and `encodings` are in one order.
    """

    model: Model
    scorer: Scorer
    specimens: Sequence[ExaminedPage]
    encodings: Encodings
    background: Encodings | None = None
    weigher: Weigher | None = None


@dataclass(frozen=True)
class Identification(Sequence[Result]):
    """One `Result` for each questioned page that could be read, in the order given.

    Attributes
    ----------
    unreadable
        The questioned pages that have no result.
    skipped
        The specimens that held too little writing, or were copies.
    basis
        What the ratios were calibrated on; None if nothing.
    notes
        Sentences on files that were ignored, on how pages were read, and on the model.
    """

    results: tuple[Result, ...]
    unreadable: tuple[LeftOut, ...]
    skipped: tuple[LeftOut, ...]
    basis: Basis | None
    provenance: Provenance = field(repr=False)
    scoring: Scoring = field(repr=False, compare=False)
    notes: tuple[str, ...] = ()

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
        return self.results[index]

    def __len__(self) -> int:
        return len(self.results)

    def to_dict(self) -> dict[str, Any]:
        """What ``fragwi identify --format json`` prints."""
        return {
            "results": [result.to_dict() for result in self.results],
            "unreadable": [page.to_dict() for page in self.unreadable],
            "skipped": [
                ExaminedPage(page.record, unsuitable=page.reason).to_dict()
                for page in self.skipped
                if page.record
            ],
            "notes": list(self.notes),
            "calibration": self.basis and asdict(self.basis),
            "provenance": self.provenance.to_dict(),
        }


_OF_A_GROUP = ("outcome", "reason", "sentence", "cautions", "candidates")

PROPOSITIONS: Mapping[str, str] = {
    "same": "The questioned writing and the specimens are by one writer.",
    "different": "The questioned writing is by another writer from the population.",
}


@dataclass(frozen=True)
class Group:
    """Questioned pages in one hand, by their `places` on side A from 0, and their `result`."""

    places: tuple[int, ...]
    result: Result


@dataclass(frozen=True)
class Comparison:
    """Side A, the questioned writing, held against side B, the specimens.

    Attributes
    ----------
    outcome
        "candidate" if one writer is supported, "none" if two are; otherwise as in `Result`.
    candidate
        The score and the ratio: side B as a writer named "B". None if a side is unsuitable.
        For several pages in one hand, the score is the mean of theirs, weighted by amount.
        With several `groups` it is the weakest's, or None if their outcomes differ.
    first, second
        The pages of the two sides, unsuitable ones included.
    pages
        The result of each page of `first` alone. Empty if a side is unsuitable.
    groups
        The suitable pages of `first`, hand by hand. If there is one group, its result is this one.
    other_hands
        Each further hand on side A's pages, held against side B by itself.
    """

    outcome: Outcome
    reason: str
    candidate: Candidate | None
    first: tuple[ExaminedPage, ...]
    second: tuple[ExaminedPage, ...]
    basis: Basis | None
    provenance: Provenance = field(repr=False)
    scoring: Scoring | None = field(default=None, repr=False, compare=False)
    distributions: Distributions | None = field(default=None, repr=False, compare=False)
    notes: tuple[str, ...] = ()
    fit: Fit | None = None
    pages: tuple[Result, ...] = ()
    groups: tuple[Group, ...] = ()
    cautions: tuple[Caution, ...] = ()
    other_hands: tuple[Result, ...] = ()
    main_outcome: Outcome | None = None

    @property
    def score(self) -> float | None:
        return self.candidate.score if self.candidate else None

    @property
    def log10_lr(self) -> float | None:
        return self.candidate.log10_lr if self.candidate else None

    @property
    def propositions(self) -> Mapping[str, str]:
        return PROPOSITIONS

    @property
    def sentence(self) -> str:
        """The ratio on the verbal scale, or why there is none."""
        return (self.candidate and self.candidate.sentence_for(self.outcome)) or self.reason

    def to_dict(self) -> dict[str, Any]:
        """What ``fragwi compare --format json`` prints."""
        figures = self.candidate.to_dict() if self.candidate else {"score": None, "log10_lr": None}
        return {
            "outcome": self.outcome,
            "reason": self.reason,
            **{key: value for key, value in figures.items() if key != "writer"},
            "propositions": dict(self.propositions),
            "sentence": self.sentence,
            "fit": self.fit and asdict(self.fit),
            "cautions": [caution.to_dict() for caution in self.cautions],
            "pages": [result.to_dict() for result in self.pages],
            "groups": [
                {"pages": list(group.places)}
                | {key: group.result.to_dict()[key] for key in _OF_A_GROUP}
                for group in self.groups
            ],
            "other_hands": [other.hand_dict() for other in self.other_hands],
            "first": [page.to_dict() for page in self.first],
            "second": [page.to_dict() for page in self.second],
            "notes": list(self.notes),
            "calibration": self.basis and asdict(self.basis),
            "provenance": self.provenance.to_dict(),
        }
