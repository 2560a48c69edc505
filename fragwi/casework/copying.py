"""What else than one writer explains a likeness: a copy, pasted words, imitation or one text."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from fragwi.backends.protocol import Encoding, Encodings
from fragwi.casework.results import Caution, ExaminedPage
from fragwi.cleaning.clean import find_ink
from fragwi.errors import ReadError
from fragwi.evidence.agreement import agreements
from fragwi.features.edges import Edges, find_edges
from fragwi.gallery.enrolled import EnrolledPages
from fragwi.matching.overlay import Overlay, overlay, tracing
from fragwi.reading import read_page
from fragwi.reading.page import PageRecord, PageSource
from fragwi.storage.rows import NOT_KEPT

_KEPT = 64
# Shares of the writing. A copied one raises the standard score by up to so much.
_MUCH, _SCORE_OF_A_COPY = 0.25, 20.0
_FEW_WORDS, _IMITABLE_LETTERS = 25, 35
# A longer text may hold a few of a specimen's words by chance.
_REPEATING, _LARGELY_REPEATING = 0.25, 0.4
_MAYBE_IN_ORDER, _IN_ORDER = 1.45, 1.75
# One text raises strangers' highest scores by this, over the letters of the longer side. What
# whole pages gain is within the margin of the calibration.
_SCORE_OF_ONE_TEXT, _MARGIN = 110.0, 0.7
_NOISE_OF_A_COPY = 0.3

_COPY = (
    "The questioned writing coincides with a specimen stroke for stroke, so it is a copy, a scan "
    "or a tracing of the same writing. Their likeness is no evidence of who made this page."
)
_PASTED = (
    "Some words coincide with a specimen stroke for stroke, as words do that are pasted, traced, "
    "stamped or printed. They are no evidence of who wrote this page"
)
_IMITATION = (
    "The questioned writing is short and repeats word shapes of the specimens, as a signature "
    "does. An imitation would be as alike, and cannot be ruled out, so nobody is named."
)
_SAME_WORDS = (
    "The questioned writing seems to repeat the words of a specimen, which makes any two hands "
    "look more alike. That was allowed for."
)
_MAYBE_SAME_WORDS = (
    "Both sides are only a few words. If those are the same, any two hands look more alike, and "
    "that was allowed for."
)
_SAME_SHAPES = (
    "Much of the questioned writing repeats words of a specimen in like shapes. Unless the "
    "specimen was requested with this text, examine the page for tracing and imitation."
)
_UNCHECKED = (
    "The images of some specimens are missing or have changed, so copied, pasted, traced and "
    "repeated words could not be looked for."
)
_MAYBE_A_COPY = (
    f"{_UNCHECKED} The likeness is as close as a copy's, so nobody is named without them."
)
_MAYBE_IMITATION = (
    f"{_UNCHECKED} Both sides are as short as a signature, so nobody is named without them."
)


@dataclass(frozen=True)
class Likeness:
    """The `cautions`, gravest first, and how much of the standard score they explain."""

    cautions: tuple[Caution, ...]
    discount: float


class Tracings:
    """The strokes of a case's pages, read again where they are not at hand. None if that fails."""

    def __init__(self, known: EnrolledPages) -> None:
        self._known, self._again = known, lru_cache(_KEPT)(self._read_specimen)

    def of_questioned(self, page: ExaminedPage, at_hand: Edges | None) -> Edges | None:
        with suppress(ReadError):
            return at_hand or _read(page.record, page.source)
        return None

    def of_specimen(self, row: int) -> Edges | None:
        with suppress(ReadError):
            return self._known.tracings.get(row) or self._again(row)
        return None

    def _read_specimen(self, row: int) -> Edges:
        return _read(self._known.records[row], self._known.sources[row])


def _read(record: PageRecord, source: PageSource | None) -> Edges:
    if source is not None and source.image is not NOT_KEPT:
        page = read_page(source)
        if page.record.sha256 == record.sha256 and (edges := find_edges(find_ink(page))[0]):
            return tracing(edges)
    raise ReadError(f"The strokes of {record.name} cannot be found again.")


def explain_likeness(
    page: Encoding, strokes: Edges | None, known: EnrolledPages, nearest: Mapping[int, Edges | None]
) -> Likeness:
    """`nearest` holds the strokes of the specimens that the page is most like, by row."""
    seen = {row: overlay(strokes, other) for row, other in nearest.items() if strokes and other}
    copied = {row: each for row, each in seen.items() if each.copied.any()}
    found = [
        _coinciding(page, known, copied) if copied else _repeating(page, known, seen),
        _unseen(page, known, [row for row in nearest if row not in seen]),
    ]
    cautions = tuple(caution for each in found for caution in each.cautions)
    return Likeness(cautions, sum(each.discount for each in found))


def _caution(
    known: EnrolledPages, rows: list[int], caution: Caution, discount: float = 0.0
) -> Likeness:
    if not rows:
        return Likeness((), 0.0)
    return Likeness((replace(caution, pages=tuple(known.records[row] for row in rows)),), discount)


def _coinciding(page: Encoding, known: EnrolledPages, found: Mapping[int, Overlay]) -> Likeness:
    places = tuple(place for each in found.values() for place in each.places)
    shares = {row: float(each.copied.mean()) for row, each in found.items()}
    if whole := [row for row in found if found[row].in_one_piece]:
        return _caution(known, whole, Caution("copy", _COPY, decisive=True, places=places))
    # The specimen may be the part, and the questioned page the whole.
    share = max(
        float(np.any([each.copied for each in found.values()], axis=0).mean()),
        *(own * page.amount / known.encodings.amounts[row] for row, own in shares.items()),
    )
    much = bool(share >= _MUCH)
    sentence = f"{_PASTED}, {'so nobody is named' if much else 'and that was allowed for'}."
    caution = Caution("pasted", sentence, decisive=much, places=places)
    return _caution(known, list(found), caution, _SCORE_OF_A_COPY * share)


def _repeating(page: Encoding, known: EnrolledPages, found: Mapping[int, Overlay]) -> Likeness:
    def where(holds: Callable[[Overlay], bool]) -> set[int]:
        return {row for row, each in found.items() if holds(each)}

    brief = {row for row in found if max(page.amount, known.encodings.amounts[row]) <= _FEW_WORDS}
    imitable = where(lambda each: each.repeated >= _REPEATING)
    imitable |= brief & where(lambda each: each.in_order >= _IN_ORDER)
    if page.amount <= _IMITABLE_LETTERS and imitable:
        return _caution(known, sorted(imitable), Caution("imitation", _IMITATION, decisive=True))
    shapes = where(lambda each: each.repeated >= _LARGELY_REPEATING)
    text = shapes | where(lambda each: each.in_order >= _MAYBE_IN_ORDER)
    # So few words may be the same without showing it.
    if discount := _gain_of_one_text(page, known, rows := sorted(text | brief)):
        caution = Caution("same_words", _SAME_WORDS if text else _MAYBE_SAME_WORDS)
        return _caution(known, rows, caution, discount)
    return _caution(known, sorted(shapes), Caution("same_words", _SAME_SHAPES))


def _unseen(page: Encoding, known: EnrolledPages, rows: list[int]) -> Likeness:
    """What the vectors alone can tell. Any short texts are taken to be the same."""
    if not rows:
        return Likeness((), 0.0)
    specimens, grave = known.encodings.take(rows), None
    if max(page.amount, specimens.amounts.min()) <= _IMITABLE_LETTERS:
        grave = _MAYBE_IMITATION
    elif page.traits and _shares_noise(Encodings.stack([page]), specimens):
        grave = _MAYBE_A_COPY
    caution = Caution("unchecked", grave or _UNCHECKED, decisive=bool(grave))
    return _caution(known, rows, caution, _gain_of_one_text(page, known, rows))


def _shares_noise(page: Encodings, specimens: Encodings) -> bool:
    """One hand agrees by 1 at most. Beyond that, two pages share what is peculiar to a page."""
    odds = np.sqrt(np.outer(*(side.noise / (1 - side.noise) for side in (page, specimens))))
    return bool((agreements(page, specimens) > 1 + _NOISE_OF_A_COPY * np.minimum(odds, 1)).any())


def _gain_of_one_text(page: Encoding, known: EnrolledPages, rows: list[int]) -> float:
    longer = max(page.amount, known.encodings.amounts[rows].min(initial=np.inf))
    return max(round(float(_SCORE_OF_ONE_TEXT / longer - _MARGIN), 1), 0.0)
