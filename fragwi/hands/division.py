"""Divide one page among its hands, with nothing to go by but the built-in population."""

from dataclasses import dataclass, replace

import numpy as np

from fragwi.backends.protocol import Encoding
from fragwi.backends.robust_writing import RobustWriting
from fragwi.hands.signs import Side, Signs, ink_colour
from fragwi.hands.splitting import Split, best_split
from fragwi.hands.survey import Survey
from fragwi.reading.page import Page

SURE = 0.5

_WORTH_READING = 0.36
_MOST_TRIES = 8
_SMALL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Share:
    """What one hand wrote on a page: the `parts` [p] of its survey, read by themselves.

    `confidence` is the probability that they are rightly set apart, and not in two hands.
    """

    parts: np.ndarray
    side: Side
    confidence: float


def divide(page: Page, survey: Survey, encoding: Encoding, least: float = SURE) -> list[Share]:
    """The page's hands, from the one that wrote most. A split needs the probability `least`."""
    whole = Side(survey.writing, encoding, np.zeros(1))
    waiting, found = [Share(np.ones(len(survey.parts), bool), whole, 1.0)], []
    searched, tries = survey.is_text.copy(), _MOST_TRIES
    while waiting:
        share = waiting.pop()
        split = _split_among(survey, share.parts & searched) if tries else None
        if split is None or split.contrast < _WORTH_READING:
            found.append(share)
            continue
        tries -= 1
        chosen = _with_neighbours(survey, split.apart, share.parts & searched) & share.parts
        apart, rest = _read(page, survey, chosen), None
        if apart:
            rest = _read(page, survey, share.parts & ~chosen)
        probability = Signs.of(split, apart, rest).probability if apart and rest else 0.0
        if apart and rest and probability >= least:
            waiting.append(Share(chosen, apart, min(probability, share.confidence)))
            waiting.append(Share(share.parts & ~chosen, rest, share.confidence))
        else:
            searched &= ~split.apart
            waiting.append(replace(share, confidence=min(share.confidence, 1 - probability)))
    return sorted(found, key=lambda share: -survey.parts.amounts @ (share.parts & survey.is_text))


def _split_among(survey: Survey, among: np.ndarray) -> Split | None:
    rows = np.flatnonzero(among)
    if len(rows) < 3:
        return None
    costs = np.minimum.reduceat(survey.cut_costs[: rows[-1]], rows[:-1])
    split = best_split(survey.similarities[np.ix_(rows, rows)], survey.parts.amounts[rows], costs)
    if split is None:
        return None
    apart = np.zeros(len(among), bool)
    apart[rows] = split.apart
    return replace(split, apart=apart)


def _with_neighbours(survey: Survey, apart: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Parts that took no part in a split go with the writing on both sides of them."""
    places, rows = np.arange(len(apart)), np.flatnonzero(judged)
    return np.interp(places, rows, apart[rows]) == 1


def _read(page: Page, survey: Survey, chosen: np.ndarray) -> Side | None:
    ink, backend = survey.ink_of(chosen), survey.model.backend
    writing = RobustWriting.of(ink, skip=backend.skip)
    if writing.unsuitable:
        return None
    if writing.edges.quarter_turns == survey.writing.edges.quarter_turns:
        # The page shows which way is up better than a few of its words do.
        writing = replace(writing, lean=survey.writing.lean)
    return Side(writing, survey.model.encode(writing), ink_colour(page, ink))
