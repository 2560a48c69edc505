"""Judge whether two sides of a page are in two hands.

Capitals, figures and words that are struck out also stand apart from a page. Another hand shows
more: its words resemble each other, they run on, and read by themselves they are a stranger's.
"""

import math
from typing import NamedTuple

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.evidence.agreement import agreements
from fragwi.features.edges import Edges
from fragwi.hands.splitting import Split
from fragwi.hands.survey import Side, Survey

_SHORT_PAGE = 350  # letters


class Signs(NamedTuple):
    """Of the side that stands apart. Those that are ratios or amounts are logarithms.

    Attributes
    ----------
    contrast, cost
        As in `Split`.
    agreement, shift
        Of the two sides, each read by itself; and what strangers would get.
    pen
        How far the widths of their strokes differ.
    own_likeness
        How alike its parts are, against those of the rest.
    stretch
        The letters in a typical unbroken stretch of it.
    blot
        Its densest part, against the rest's usual one.
    capitals
        From 0 to 1: whether it lacks the ascenders and descenders that the rest has.
    haystack
        How much more writing than a short page's it was picked from.
    """

    contrast: float
    cost: float
    agreement: float
    shift: float
    pen: float
    own_likeness: float
    stretch: float
    blot: float
    capitals: float
    haystack: float

    @classmethod
    def of(cls, survey: Survey, split: Split, apart: Side, rest: Side) -> "Signs":
        first, second = (Encodings.stack([side.encoding]) for side in (apart, rest))
        pens = [_pen_width(side.writing.edges) for side in (apart, rest)]
        letters, looks = survey.parts.amounts, survey.looks
        own, others = split.apart, rest.parts & looks.is_plain
        tails, usual = (np.average(looks.tails, weights=letters * side) for side in (own, others))
        flat = np.interp(tails, (0.7, 0.9), (1, 0)) * np.interp(usual - tails, (0.1, 0.3), (0, 1))
        likeness = _likeness(survey, own) / max(_likeness(survey, others), 1e-4)
        return cls(
            contrast=math.log(split.contrast),
            cost=math.log(split.cost),
            agreement=float(agreements(first, second)[0, 0]),
            shift=math.sqrt(first.shift[0] * second.shift[0]),
            pen=min(abs(math.log(pens[0] / pens[1])), 0.3),
            own_likeness=min(max(likeness, 0), 3),
            stretch=math.log(np.average(survey.stretch_letters(own), weights=letters * own)),
            blot=math.log(looks.density[own].max() / np.median(looks.density[others])),
            capitals=float(flat),
            haystack=math.log(max(rest.writing.amount / _SHORT_PAGE, 1)),
        )

    @property
    def probability(self) -> float:
        """That the sides are in two hands."""
        return 0.5 + 0.5 * math.tanh((float(np.dot(self, _WEIGHTS)) + _CONSTANT) / 2)


# From a logistic regression on modern pages, with less trust in the pen, since a quill's varies.
# See docs/figures/hands.md.
_WEIGHTS = Signs(1.8, -0.5, -8.3, 6.2, 7.0, 0.6, 2.6, -3.1, -3.2, -1.0)
_CONSTANT = -5.1


def _pen_width(edges: Edges) -> float:
    """On the page, up to a constant factor."""
    return edges.pen * math.exp(edges.log_size)


def _likeness(survey: Survey, chosen: np.ndarray) -> float:
    """The mean similarity of two letters in different `chosen` parts. A lone part has none."""
    letters = survey.parts.amounts[chosen]
    roots = np.sqrt(letters)
    pairs = roots @ survey.similarities[np.ix_(chosen, chosen)] @ roots - letters.sum()
    return float(pairs / (letters.sum() ** 2 - letters @ letters + 30))
