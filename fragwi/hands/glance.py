"""A first look for a second hand, which costs little more than the page's own vector.

Outlines are traced row by row, so runs of them are bands across the page. A page whose bands are
all alike is in one hand, and is not cut into lines and words.
"""

import math
from typing import NamedTuple

import numpy as np

from fragwi.backends.protocol import Encoding
from fragwi.backends.robust import RobustModel
from fragwi.backends.robust_writing import RobustWriting
from fragwi.geometry.ink import Ink
from fragwi.hands.splitting import best_split
from fragwi.hands.survey import similarities_of

_LETTERS_TO_A_BAND = 24  # at most, so that any line fills one
_SUSPICIOUS = 0.31
_MOST_SKEW = math.radians(2)  # beyond it, a band crosses lines
_LEAST_SAMPLED = 0.6


class Glance(NamedTuple):
    """The page's `encoding`, and whether it needs no closer look."""

    encoding: Encoding
    is_uniform: bool


def glance_at(model: RobustModel, ink: Ink, writing: RobustWriting) -> Glance:
    sampled = len(writing.centres) / len((writing.whole or writing).centres)
    letters = sampled * writing.amount
    bands = model.tally_runs(writing, letters / _LETTERS_TO_A_BAND)
    encoding = model.encode(writing, bands)
    (cos, _), (sin, _) = (np.linalg.inv(ink.to_original) @ writing.edges.to_original)[:2, :2]
    if sampled < _LEAST_SAMPLED or abs(math.atan2(sin, cos)) > _MOST_SKEW:
        return Glance(encoding, False)
    amounts = np.full(len(bands), letters / len(bands))
    split = best_split(similarities_of(model, bands.sum(axis=1)), amounts, np.ones(len(bands) - 1))
    return Glance(encoding, split is None or split.contrast < _SUSPICIOUS)
