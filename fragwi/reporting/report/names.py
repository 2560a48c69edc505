"""What the report calls writers and pages. Whatever could name a person passes through here."""

import re
from collections.abc import Iterable

from fragwi.casework.results import ExaminedPage
from fragwi.reading.page import LeftOut, PageRecord, page_name
from fragwi.reporting.report.case import Case, Question
from fragwi.reporting.report.wording import in_a_row

_LOOKS_LIKE_A_PATH = re.compile(r"[/\\]|\.[^\W\d]\w")
_MOST_IN_A_TITLE = 6


class Names:
    """Questioned pages are Q1, Q2 and specimens S1, S2. Under `codes`, writers are K1, K2.

    Codes follow the order of the specimens' fingerprints. The order of the labels or of the files
    would let a reader who knows the suspects work out the key.
    """

    def __init__(self, case: Case, codes: bool) -> None:
        self.codes = codes
        self._case = case
        order = sorted(
            case.specimens,
            key=lambda each: each.page.record.fingerprint if codes else each.row,
        )
        places: dict[str, int] = {}
        for specimen in order:
            places.setdefault(specimen.writer, len(places))
        self.specimens = sorted(order, key=lambda each: places[each.writer])
        self._codes = {writer: f"K{place + 1}" for writer, place in places.items()}
        known = [specimen.page for specimen in self.specimens]
        self._references = {
            id(page): f"{prefix}{number}"
            for prefix, pages in (("Q", case.questioned), ("S", known))
            for number, page in enumerate(pages, 1)
        }
        for question in case.questions:
            for page, alone in zip(question.pages, question.alone, strict=False):
                for hand in (other.examined for other in alone.other_hands):
                    self._references[id(hand)] = f"{self.page(page)}, hand {hand.hand + 1}"
        self._by_fingerprint = {page.record.fingerprint: page for page in known}

    @property
    def key(self) -> dict[str, str]:
        """The writer behind each code. It is handed to the caller and never put in the file."""
        if not self.codes or self._case.is_comparison:
            return {}
        return {code: writer for writer, code in self._codes.items()}

    def writer(self, label: str) -> str:
        if self._case.is_comparison:
            return "the writer of the specimens"
        return self._codes.get(label, "a writer with no code") if self.codes else label

    def writers(self, labels: Iterable[str]) -> list[str]:
        """Sorted as they are shown, since the order of the labels would give codes away."""
        return sorted(map(self.writer, labels))

    def page(self, page: ExaminedPage) -> str:
        return self._references[id(page)]

    def pages(self, question: Question) -> str:
        """Such as "Q1", "Q1 and Q3" or "Q2, hand 2"."""
        pages = [self.page(page) for page in question.pages]
        if len(pages) > _MOST_IN_A_TITLE:
            pages[_MOST_IN_A_TITLE - 1 :] = [f"{len(pages) - _MOST_IN_A_TITLE + 1} more pages"]
        return in_a_row(pages)

    def question(self, question: Question) -> str:
        return self.pages(question) + (", hand 1" if question.other_hands else "")

    def anchor(self, question: Question) -> str:
        return self.page(question.pages[0]).replace(", hand ", "-")

    def copy_of(self, record: PageRecord) -> str | None:
        """The reference of the specimen that shows the same picture, if there is one."""
        specimen = self._by_fingerprint.get(record.fingerprint)
        return None if specimen is None else self.page(specimen)

    def file(self, record: PageRecord) -> str:
        return "" if self.codes else page_name(record)

    def text(self, text: object, about: PageRecord | LeftOut | None = None) -> str:
        """A sentence or a setting from elsewhere. Under codes, not if it may name a file."""
        text = str(text)
        if self.codes and (_LOOKS_LIKE_A_PATH.search(text) or (about and about.name in text)):
            return "(withheld, as it names a file)"
        return text
