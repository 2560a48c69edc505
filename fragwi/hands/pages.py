"""Read a page hand by hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np

from fragwi.backends.pipeline import ProcessedPage
from fragwi.backends.protocol import Encoding, Model, Writing, gives_traits
from fragwi.backends.robust import RobustModel
from fragwi.backends.robust_writing import RobustWriting
from fragwi.cleaning.clean import find_ink
from fragwi.errors import ReadError
from fragwi.geometry.ink import Ink, Step
from fragwi.hands.division import IN_A_CASE, divide
from fragwi.hands.glance import glance_at
from fragwi.hands.passages import Passage, find_passages, lines_text
from fragwi.hands.splitting import LEAST_LETTERS
from fragwi.hands.survey import Side, Survey
from fragwi.reading import read_page
from fragwi.reading.page import LeftOut, Page, PageSource, page_name

_LETTERS_OF_A_LINE = 30


@dataclass(frozen=True, eq=False)
class HandOnPage:
    """One hand's writing, as if it were a `page` of its own, and the `passages` that it fills.

    `confidence` is the probability that it is one hand, and not that of the rest of the page.
    """

    page: ProcessedPage
    confidence: float = 1.0
    passages: tuple[Passage, ...] = ()


@dataclass(frozen=True, eq=False)
class DividedPage:
    """A page's `hands`, from the main one. An unsuitable page counts as one.

    `passages` holds those of all of them and those that cannot be judged, in reading order.
    """

    hands: tuple[HandOnPage, ...]
    passages: tuple[Passage, ...] = ()

    @property
    def main(self) -> ProcessedPage:
        return self.hands[0].page

    @property
    def main_alone(self) -> ProcessedPage:
        """For where the other hands play no part. Its record then has a note on them."""
        if not (others := self.beside(0)):
            return self.main
        record, lines = self.main.record, lines_text(others)
        note = f"{page_name(record)}: writing in another hand was left out, in {lines}."
        note = f"{record.note} {note}" if record.note else note
        return replace(self.main, record=replace(record, note=note))

    def beside(self, hand: int) -> tuple[Passage, ...]:
        """The passages of all the hands but the one at this place."""
        return _beside(self.passages, hand)


def read_hands(model: Model, source: PageSource) -> DividedPage | LeftOut:
    try:
        return divide_page(model, read_page(source))
    except ReadError as error:
        return LeftOut.of(source, str(error))


def writing_of(model: Model, page: Page, hand: int = 0) -> Writing:
    """What a case has scored of a page: the writing of the `hand` at this place."""
    hands = divide_page(model, page).hands if _divides(model) else ()
    return (hand < len(hands) and hands[hand].page.writing) or model.backend.extract(page)


def divide_page(model: Model, page: Page) -> DividedPage:
    """A page that looks uniform at a glance is in one hand, and has no passages.

    So is any page under a model that does not rest on the built-in population.
    """
    if not _divides(model):
        return _undivided(model, page, model.backend.extract(page))
    model = cast(RobustModel, model)
    ink, writing = _ink_and_writing(model, page)
    if writing.unsuitable or writing.amount < 3 * LEAST_LETTERS:
        return _undivided(model, page, writing)
    encoding, is_uniform = glance_at(model, ink, writing)
    if not is_uniform:
        survey = Survey.of(model, ink, writing, encoding)
        if not (sides := divide(survey, IN_A_CASE))[0].parts.all():
            return _outlined(page, survey, sides)
    return _undivided(model, page, writing, encoding)


def outline_page(model: RobustModel, page: Page) -> DividedPage:
    """Look closely at every word. Even a page in one hand gets its passages."""
    ink, writing = _ink_and_writing(model, page)
    if writing.unsuitable:
        return _undivided(model, page, writing)
    survey = Survey.of(model, ink, writing, model.encode(writing))
    return _outlined(page, survey, divide(survey))


def as_read_by(model: Model, page: Page, divided: DividedPage) -> list[ProcessedPage]:
    """The hands that one model has found on the page, as another `model` reads each."""
    writing = model.backend.extract(page)
    if len(divided.hands) == 1 or writing.unsuitable:
        return [_undivided(model, page, writing).main] * len(divided.hands)
    places = [_share_at(part.polygon.mean(axis=0), divided.passages) for part in writing.parts]
    owned = list(zip(writing.parts, places, strict=True))
    pieces = ([part for part, at in owned if at == place] for place in range(len(divided.hands)))
    return [_undivided(model, page, writing.of_parts(parts)).main for parts in pieces]


def _ink_and_writing(model: RobustModel, page: Page) -> tuple[Ink, RobustWriting]:
    ink = find_ink(page, skip=model.backend.skip)
    return ink, RobustWriting.of(ink, skip=model.backend.skip)


def _outlined(page: Page, survey: Survey, sides: Sequence[Side]) -> DividedPage:
    # Running text counts for more than signatures, dates and numbers.
    running = np.minimum(survey.stretch_letters(survey.whole.parts) / _LETTERS_OF_A_LINE, 1)
    weights = survey.parts.amounts * survey.looks.is_writing * running
    sides = sorted(sides, key=lambda side: -weights @ side.parts)
    passages, hands = find_passages(survey, [side.parts for side in sides]), []
    for place, side in enumerate(sides):
        steps = side.writing.steps
        if others := _beside(passages, place):
            steps += (Step("hands", f"left out another hand in {lines_text(others)}"),)
        if not np.any([each.parts for each in sides], axis=0).all():
            steps += (Step("hands", "left out capitals or marks, which show no hand"),)
        writing, encoding = replace(side.writing, steps=steps), side.encoding
        read = ProcessedPage(page.record, steps + encoding.steps, None, writing, encoding)
        own = tuple(passage for passage in passages if passage.share == place)
        hands.append(HandOnPage(read, side.confidence, own))
    return DividedPage(tuple(hands), tuple(passages))


def _divides(model: Model) -> bool:
    return gives_traits(model) and "hands" not in cast(RobustModel, model).backend.skip


def _beside(passages: Sequence[Passage], hand: int) -> tuple[Passage, ...]:
    return tuple(passage for passage in passages if passage.share not in (None, hand))


def _share_at(point: np.ndarray, passages: Sequence[Passage]) -> int | None:
    depths = [cv2.pointPolygonTest(each.polygon, point.tolist(), True) for each in passages]
    return passages[int(np.argmax(depths))].share


def _undivided(
    model: Model, page: Page, writing: Writing, encoding: Encoding | None = None
) -> DividedPage:
    read = ProcessedPage(page.record, writing.steps, writing.unsuitable)
    if not writing.unsuitable:
        encoding = encoding or model.encode(writing)
        steps = writing.steps + encoding.steps
        read = replace(read, steps=steps, writing=writing, encoding=encoding)
    return DividedPage((HandOnPage(read),))
