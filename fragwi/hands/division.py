"""Divide one page among its hands, with nothing to go by but the built-in population."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.evidence.agreement import agreements
from fragwi.hands.signs import Signs
from fragwi.hands.splitting import LEAST_LETTERS, Split, best_split
from fragwi.hands.survey import Side, Survey


class Bar(NamedTuple):
    """What a split needs.

    Attributes
    ----------
    contrast
        To be looked at. Nine in ten pages in one hand stay below 0.33, and 49 in 50 below 0.48.
    small, large
        The probability of two hands, by the share that stands apart.
    cuts
        The greatest cost at which capitals or marks are set aside.
    """

    contrast: float
    small: float
    large: float
    cuts: float


CLOSELY = Bar(0.33, 0.5, 0.5, np.inf)
# A large hand that is missed still shows in the page's vector, but a false one halves it. A block
# of capitals may be a clerk's, but those all through a text are its writer's, and are evidence.
IN_A_CASE = Bar(0.48, 0.75, 0.95, 2.5)

_MOST_TRIES = 8
_LARGE = 0.25
_CAPITALS_TAILS, _CAPITALS_SHORTFALL = 0.73, 0.3
_ONE_HAND = 0.45  # of the way from strangers' agreement to 1


def divide(survey: Survey, bar: Bar = CLOSELY) -> list[Side]:
    """What each of the page's hands wrote. Headings in capitals and ornaments go to none."""
    waiting, found = [survey.whole], []
    searched, tries = survey.looks.is_plain, _MOST_TRIES
    while waiting:
        side = waiting.pop()
        split = _split_among(survey, side.parts & searched) if tries else None
        if split is None or split.contrast < bar.contrast:
            found.append(side)
            continue
        tries -= 1
        sides, probability = _try(survey, side, split, side.parts & searched, bar)
        if not sides:
            searched &= ~split.apart
            sides = [replace(side, confidence=1 - probability)]
        waiting += [replace(s, confidence=min(s.confidence, side.confidence)) for s in sides]
    return _rejoined(survey, found)


def _split_among(survey: Survey, among: np.ndarray) -> Split | None:
    rows = np.flatnonzero(among)
    if len(rows) < 3:
        return None
    similarities, letters = survey.similarities[np.ix_(rows, rows)], survey.parts.amounts[rows]
    if (split := best_split(similarities, letters, survey.cut_costs(rows))) is None:
        return None
    apart = np.zeros(len(among), bool)
    apart[rows] = split.apart
    return replace(split, apart=apart)


def _try(
    survey: Survey, side: Side, split: Split, judged: np.ndarray, bar: Bar
) -> tuple[list[Side], float]:
    """What takes the place of the `side` if the split holds, and the probability of two hands."""
    # Parts that were not judged stand apart if the writing on both sides of them does.
    rows = np.flatnonzero(judged)
    chosen = side.parts & (np.interp(np.arange(len(judged)), rows, split.apart[rows]) == 1)
    if _shows_no_hand(survey, split.apart, judged):
        is_clear = split.contrast >= IN_A_CASE.contrast and split.cost <= bar.cuts
        rest = survey.read(side.parts & ~chosen) if is_clear else None
        return [rest] if rest else [], 0.0
    if not ((apart := survey.read(chosen)) and (rest := survey.read(side.parts & ~chosen))):
        return [], 0.0
    probability = Signs.of(survey, split, apart, rest).probability
    if probability < (bar.large if _is_large(survey, split.apart, judged) else bar.small):
        return [], probability
    return [replace(apart, confidence=probability), rest], probability


def _is_large(survey: Survey, apart: np.ndarray, among: np.ndarray) -> bool:
    return bool(survey.parts.amounts @ apart > _LARGE * (survey.parts.amounts @ among))


def _shows_no_hand(survey: Survey, apart: np.ndarray, judged: np.ndarray) -> bool:
    """Ornaments and marks are scattered, and capitals cannot be held against small letters."""
    letters, tails = survey.parts.amounts * apart, survey.looks.tails
    if _is_large(survey, apart, judged):  # another hand may write in capitals
        return False
    in_a_row = letters @ (survey.stretch_letters(apart) >= LEAST_LETTERS)
    most_tails = min(_CAPITALS_TAILS, np.median(tails[judged & ~apart]) - _CAPITALS_SHORTFALL)
    in_capitals = letters @ (tails < most_tails)
    return bool(in_a_row < 0.4 * letters.sum() or in_capitals > 0.5 * letters.sum())


def _rejoined(survey: Survey, sides: list[Side]) -> list[Side]:
    """Two splits may each have taken a piece of one hand."""
    while len(sides) > 2:
        read = Encodings.stack([side.encoding for side in sides])
        shifts = np.sqrt(np.outer(read.shift, read.shift))
        levels = np.triu((agreements(read, read) - shifts) / (1 - shifts), 1)
        first, second = (sides[at] for at in np.unravel_index(levels.argmax(), levels.shape))
        if levels.max() < _ONE_HAND or not (both := survey.read(first.parts | second.parts)):
            break
        both = replace(both, confidence=max(first.confidence, second.confidence))
        sides = [both, *(side for side in sides if side not in (first, second))]
    return sides
