"""Divide one page among its hands, with nothing to go by but the built-in population."""

from dataclasses import replace

import numpy as np

from fragwi.hands.signs import Signs
from fragwi.hands.splitting import LEAST_LETTERS, Split, best_split
from fragwi.hands.survey import Side, Survey

_SURE = 0.5
_WORTH_READING = 0.32
_MOST_TRIES = 8


def divide(survey: Survey) -> list[Side]:
    """What each of the page's hands wrote."""
    waiting, found = [survey.whole], []
    searched, tries = survey.looks.is_plain, _MOST_TRIES
    while waiting:
        side = waiting.pop()
        split = _split_among(survey, side.parts & searched) if tries else None
        if split is None or split.contrast < _WORTH_READING:
            found.append(side)
            continue
        tries -= 1
        chosen = with_neighbours(split.apart, side.parts & searched) & side.parts
        apart = survey.read(chosen) if _runs_on(survey, split.apart) else None
        rest = apart and survey.read(side.parts & ~chosen)
        probability = Signs.of(survey, split, apart, rest).probability if apart and rest else 0.0
        if apart and rest and probability >= _SURE:
            waiting.append(replace(apart, confidence=min(probability, side.confidence)))
            waiting.append(replace(rest, confidence=side.confidence))
        else:
            searched &= ~split.apart
            waiting.append(replace(side, confidence=min(side.confidence, 1 - probability)))
    return found


def with_neighbours(apart: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Parts that were not `judged` stand `apart` if the writing on both sides of them does."""
    places, rows = np.arange(len(apart)), np.flatnonzero(judged)
    return np.interp(places, rows, apart[rows]) == 1


def _runs_on(survey: Survey, apart: np.ndarray) -> bool:
    """Whether much of it is words in a row. Ornaments, marks and folio numbers are scattered."""
    letters = survey.parts.amounts * apart
    return bool(letters @ (survey.stretch_letters(apart) >= LEAST_LETTERS) > 0.4 * letters.sum())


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
