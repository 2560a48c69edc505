"""Judge whether two sides of a page are in two hands.

Capitals, figures and words that are struck out also stand apart from a page. Another hand shows
more: its words resemble each other, they run on, and read by themselves they are a stranger's.
"""

import math
from typing import NamedTuple

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.evidence.agreement import agreements
from fragwi.hands.splitting import Split
from fragwi.hands.survey import Side, Survey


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

    @classmethod
    def of(cls, survey: Survey, split: Split, apart: Side, rest: Side) -> "Signs":
        first, second = (Encodings.stack([side.encoding]) for side in (apart, rest))
        pens = [
            side.writing.edges.pen * math.exp(side.writing.edges.log_size) for side in (apart, rest)
        ]
        own, others = split.apart, rest.parts & survey.looks.is_plain
        stretches = survey.stretch_letters(own)[own]
        letters, looks = survey.parts.amounts, survey.looks
        flat, usual = (np.average(looks.tails, weights=letters * side) for side in (own, others))
        return cls(
            math.log(split.contrast),
            math.log(split.cost),
            float(agreements(first, second)[0, 0]),
            math.sqrt(first.shift[0] * second.shift[0]),
            min(abs(math.log(pens[0] / pens[1])), 0.3),
            float(np.clip(_likeness(survey, own) / max(_likeness(survey, others), 1e-4), 0, 3)),
            math.log(np.average(stretches, weights=letters[own])),
            math.log(looks.density[own].max() / np.median(looks.density[others])),
            float(
                np.interp(flat, (0.7, 0.9), (1, 0)) * np.interp(usual - flat, (0.1, 0.3), (0, 1))
            ),
        )

    @property
    def probability(self) -> float:
        """That the sides are in two hands."""
        return 0.5 + 0.5 * math.tanh((float(np.dot(self, _WEIGHTS)) + _CONSTANT) / 2)


# A logistic regression, set to split one page in a hundred that is in one hand. The pages that it
# was fitted on are in docs/figures/hands.md.
_WEIGHTS = Signs(2.7, -0.8, -9.3, 7.0, 6.0, 1.15, 2.1, -3.0, -4.8)
_CONSTANT = -3.2


def _likeness(survey: Survey, chosen: np.ndarray) -> float:
    """The mean similarity of two letters in different `chosen` parts. A lone part has none."""
    letters = survey.parts.amounts[chosen]
    roots = np.sqrt(letters)
    pairs = roots @ survey.similarities[np.ix_(chosen, chosen)] @ roots - letters.sum()
    return float(pairs / (letters.sum() ** 2 - letters @ letters + 30))
