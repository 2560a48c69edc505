"""Find who wrote which part, within pages and along them."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

from fragwi.backends.presets import model_hash
from fragwi.backends.protocol import Encoding
from fragwi.backends.robust import RobustBackend, RobustModel
from fragwi.casework.case import Asked, Case
from fragwi.casework.hand_results import Hand, HandPart, Hands, PageHands
from fragwi.casework.opening import open_case
from fragwi.casework.results import ExaminedPage, Result
from fragwi.errors import ReadError, SettingsError
from fragwi.gallery.gallery import Known
from fragwi.gallery.questioning import check_top, notes_on
from fragwi.hands.following import Sighting, follow_hands
from fragwi.hands.pages import as_read_by, outline_page
from fragwi.hands.passages import Passage
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading import Pages, read_page
from fragwi.reading.listing import error_of
from fragwi.reading.options import ListingOptions
from fragwi.reading.page import LeftOut, PageSource
from fragwi.reading.regions import Regions

_MOST_PAGES_WEIGHED = 20


@dataclass(frozen=True, eq=False)
class _Seen:
    """What is kept of a page: for each of its hands a sighting, and its question to the case."""

    examined: ExaminedPage
    passages: tuple[Passage, ...]
    sightings: list[Sighting]
    asked: list[Asked]


def find_hands(
    pages: Pages,
    known: "Known | None" = None,
    *,
    reference: "Known | None" = None,
    top: int = 5,
    region: Regions | None = None,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
) -> Hands:
    """Divide each page among its hands, and follow those through the pages.

    One page is enough. Time and memory grow in step with the pages.

    Parameters
    ----------
    pages
        In the order of the book. In a folder, f9 comes before f10. Labels play no part.
    known, reference, top, writer_pattern
        As for `identify_case`, to weigh each hand against known writers. They do not change how
        the pages are divided.
    region
        The part of each page to use: left, top, width and height.

    Raises
    ------
    ReadError
        If no page can be read. Otherwise those that cannot are in ``unreadable``.
    """
    check_top(top)
    if known is None and reference is not None:
        raise SettingsError("A reference population is of no use without known writers.")
    options = ListingOptions(writer_pattern, use_layout, region)
    if not (listing := options.questioned(pages)).sources:
        raise error_of(listing.unreadable)
    model = cast(RobustModel, RobustBackend().ready_model())
    case = None if known is None else open_case(known, reference, options, workers=workers)
    with serial_blas():
        look = partial(_look_at, model, case)
        with closing(
            workers.map(look, _in_book_order(listing.sources), "Finding hands", pure=True)
        ) as looked:
            read = list(looked)
        unreadable = (*listing.unreadable, *(page for page in read if isinstance(page, LeftOut)))
        if not (seen := [page for page in read if isinstance(page, _Seen)]):
            raise error_of(unreadable)
        divided, hands = _follow(seen, case, top, workers)
    inputs = [listing, case.known, case.population] if case else [listing]
    notes = notes_on(case.known.model if case else model, inputs, [p.record for p in divided])
    found = Hands(divided, hands, unreadable, notes=notes)
    return replace(found, skipped=case.known.skipped, basis=case.basis) if case else found


def _in_book_order(sources: Sequence[PageSource]) -> Sequence[PageSource]:
    """Folders and wildcards put f10 before f9. Any other order is the user's own."""
    paths = [Path(unicodedata.normalize("NFC", source.name)).parts for source in sources]
    if paths != sorted(paths):
        return sources
    return sorted(sources, key=lambda s: re.sub(r"\d+", lambda n: n[0].zfill(20), s.name))


def _look_at(model: RobustModel, case: Case | None, source: PageSource) -> _Seen | LeftOut:
    try:
        page = read_page(source)
    except ReadError as error:
        return LeftOut.of(source, str(error))
    divided = outline_page(model, page)
    examined = ExaminedPage.of(divided.main, source)
    if examined.unsuitable:
        return _Seen(examined, (), [], [])
    sightings = [Sighting(cast(Encoding, h.page.encoding), h.confidence) for h in divided.hands]
    amount = sum(sighting.encoding.amount for sighting in sightings)
    asked = []
    if case:
        own = [hand.page for hand in divided.hands]
        if case.known.model_hash != model_hash(model):
            own = as_read_by(case.known.model, page, divided)
        asked = [case.examine(each, source) for each in own]
    return _Seen(replace(examined, amount=amount), divided.passages, sightings, asked)


def _follow(
    seen: Sequence[_Seen], case: Case | None, top: int, workers: Workers
) -> tuple[tuple[PageHands, ...], tuple[Hand, ...]]:
    followed = follow_hands([page.sightings for page in seen], workers)
    numbers: dict[int, int] = {}
    pages, asked, written = [], defaultdict(list), defaultdict(list)
    for place, (page, own) in enumerate(zip(seen, followed, strict=True)):
        parts, unjudged = [], []
        for passage in page.passages:
            hand, confidence = (-1, 0.0) if passage.share is None else own[passage.share]
            if hand < 0:
                unjudged.append(passage.polygon)
            else:
                number = numbers.setdefault(hand, len(numbers) + 1)
                extent = passage.polygon, passage.amount, passage.lines
                parts.append(HandPart(number, *extent, confidence))
                written[number].append((place, passage.amount))
        for (hand, _), question in zip(own, page.asked, strict=False):
            asked[numbers.get(hand)].append(question)
        pages.append(PageHands(page.examined, tuple(parts), tuple(unjudged)))
    hands = []
    for number, extents in written.items():
        places, amounts = zip(*extents, strict=True)
        result = _weigh(case, asked[number], top) if case else None
        hands.append(Hand(number, sum(amounts), tuple(dict.fromkeys(places)), result))
    return tuple(pages), tuple(hands)


def _weigh(case: Case, pages: list[Asked], top: int) -> Result:
    """On pages from all along the hand. Those that are specimens too are no evidence."""
    chosen = [page for page in pages if not case.is_specimen(page.examined.record)] or pages
    chosen = chosen[:: math.ceil(len(chosen) / _MOST_PAGES_WEIGHED)]
    return case.result(list(case.scored(iter(chosen))), top)
