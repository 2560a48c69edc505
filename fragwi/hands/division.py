"""Divide one page among its hands, with nothing to go by but the built-in population."""

from dataclasses import replace

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.evidence.agreement import agreements
from fragwi.hands.signs import Signs
from fragwi.hands.splitting import LEAST_LETTERS, Split, best_split
from fragwi.hands.survey import Side, Survey

FAINT, PLAIN = 0.33, 0.48
"""Contrasts. Nine in ten pages in one hand stay below the first, and 49 in 50 below the second."""

_SURE = 0.5
_MOST_TRIES = 8
_MOST_SET_ASIDE = 0.25  # of the letters. More may be another hand that writes in capitals.
_CAPITALS_TAILS, _CAPITALS_SHORTFALL = 0.73, 0.3
_ONE_HAND = 0.45  # of the way from strangers' agreement to 1


def divide(survey: Survey, least_contrast: float = FAINT) -> list[Side]:
    """What each of the page's hands wrote. Headings in capitals and ornaments go to none."""
    waiting, found = [survey.whole], []
    searched, tries = survey.looks.is_plain, _MOST_TRIES
    while waiting:
        side = waiting.pop()
        split = _split_among(survey, side.parts & searched) if tries else None
        if split is None or split.contrast < least_contrast:
            found.append(side)
            continue
        tries -= 1
        sides, probability = _try(survey, side, split, side.parts & searched)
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


def _try(survey: Survey, side: Side, split: Split, judged: np.ndarray) -> tuple[list[Side], float]:
    """What takes the place of the `side` if the split holds, and the probability of two hands."""
    # Parts that were not judged stand apart if the writing on both sides of them does.
    rows = np.flatnonzero(judged)
    chosen = side.parts & (np.interp(np.arange(len(judged)), rows, split.apart[rows]) == 1)
    if _shows_no_hand(survey, split.apart, judged):
        rest = survey.read(side.parts & ~chosen) if split.contrast >= PLAIN else None
        return [rest] if rest else [], 0.0
    if not ((apart := survey.read(chosen)) and (rest := survey.read(side.parts & ~chosen))):
        return [], 0.0
    probability = Signs.of(survey, split, apart, rest).probability
    sides = [replace(apart, confidence=probability), rest]
    return sides if probability >= _SURE else [], probability


def _shows_no_hand(survey: Survey, apart: np.ndarray, judged: np.ndarray) -> bool:
    """Ornaments and marks are scattered, and capitals cannot be held against small letters."""
    letters, tails = survey.parts.amounts * apart, survey.looks.tails
    if letters.sum() > _MOST_SET_ASIDE * (survey.parts.amounts @ judged):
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
