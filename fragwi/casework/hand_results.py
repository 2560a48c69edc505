"""What `find_hands` returns."""

from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from fragwi.casework.provenance import place_of
from fragwi.casework.results import ExaminedPage, Result, polygon_list
from fragwi.evidence.findings import Basis
from fragwi.reading.page import LeftOut, PageRecord


@dataclass(frozen=True, eq=False)
class HandPart:
    """Neighbouring lines or words of a page, in one hand.

    Attributes
    ----------
    hand
        Counted from 1 in order of appearance, across all the pages.
    polygon
        [n, 2] convex, of (x, y) on the page as a viewer shows it.
    amount
        Roughly in letters.
    lines
        The first and the last, counted from 1 among the page's lines of writing.
    confidence
        From 0 to 1: how sure it is that the part belongs with this hand, and with no other.
    """

    hand: int
    polygon: np.ndarray = field(repr=False)
    amount: float
    lines: tuple[int, int]
    confidence: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "hand": self.hand,
            "polygon": polygon_list(self.polygon),
            "amount": round(self.amount),
            "lines": list(self.lines),
            "confidence": round(self.confidence, 3),
        }


@dataclass(frozen=True, eq=False)
class PageHands:
    """One page's `parts` in reading order. It has none if it is unsuitable.

    `unjudged` holds the polygons of what is unlike the text, but shows too little to be given to
    any hand: short glosses, marks and headings in capitals.
    """

    examined: ExaminedPage
    parts: tuple[HandPart, ...] = ()
    unjudged: tuple[np.ndarray, ...] = field(default=(), repr=False)

    @property
    def record(self) -> PageRecord:
        return self.examined.record

    def to_dict(self) -> dict[str, Any]:
        return {
            **place_of(self.record),
            "unsuitable": self.examined.unsuitable,
            "parts": [part.to_dict() for part in self.parts],
            "unjudged": [{"polygon": polygon_list(polygon)} for polygon in self.unjudged],
        }


@dataclass(frozen=True)
class Hand:
    """One hand, across all the pages.

    Attributes
    ----------
    pages
        The places in `Hands.pages` of those that it wrote on.
    result
        Its writing, on up to 20 pages, weighed against the known writers, if any were given.
    """

    number: int
    amount: float
    pages: tuple[int, ...]
    result: Result | None = None

    @property
    def writer(self) -> str | None:
        """A name only where the outcome is "candidate"."""
        if self.result and self.result.outcome == "candidate":
            return self.result.candidates[0].writer
        return None

    def to_dict(self) -> dict[str, Any]:
        entry = {"hand": self.number, "amount": round(self.amount), "pages": len(self.pages)}
        if self.result is None:
            return entry
        weighed = self.result.to_dict()
        findings = {key: weighed[key] for key in ("outcome", "reason", "candidates")}
        return entry | {"writer": self.writer} | findings


@dataclass(frozen=True)
class Change:
    """The hand `after` takes over from the hand `before`, in this `line` of a page."""

    record: PageRecord
    line: int
    before: int
    after: int
    confidence: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": self.record.name,
            "page": self.record.number,
            "line": self.line,
            "from": self.before,
            "to": self.after,
            "confidence": round(self.confidence, 3),
        }


@dataclass(frozen=True, eq=False)
class Hands:
    """Who wrote which part of some pages.

    Attributes
    ----------
    pages, unreadable
        Those that could be read, in the order given, and the others.
    hands
        Hand n is ``hands[n - 1]``.
    skipped, basis
        With known writers: the specimens that were not used, and what the ratios rest on.
    notes
        Sentences on files that were ignored, and on how pages were read.
    """

    pages: tuple[PageHands, ...]
    hands: tuple[Hand, ...]
    unreadable: tuple[LeftOut, ...] = ()
    skipped: tuple[LeftOut, ...] = ()
    basis: Basis | None = None
    notes: tuple[str, ...] = ()

    @property
    def changes(self) -> tuple[Change, ...]:
        parts = [(page.record, part) for page in self.pages for part in page.parts]
        return tuple(
            Change(record, new.lines[0], old.hand, new.hand, min(old.confidence, new.confidence))
            for (_, old), (record, new) in pairwise(parts)
            if old.hand != new.hand
        )

    def to_dict(self) -> dict[str, Any]:
        """What ``fragwi hands --format json`` prints."""
        return {
            "hands": len(self.hands),
            "summary": [hand.to_dict() for hand in self.hands],
            "changes": [change.to_dict() for change in self.changes],
            "pages": [page.to_dict() for page in self.pages],
            "unreadable": [page.to_dict() for page in self.unreadable],
            "skipped": [page.to_dict() for page in self.skipped],
            "notes": list(self.notes),
            "calibration": self.basis and asdict(self.basis),
        }
