"""Weigh whether writing that stands apart on a page is in another hand.

It is read again at its own size, slope and pen, so a heading or a squeezed line that only looks
different agrees with the rest. Size, pen and ink then count as lesser signs.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fragwi.backends.protocol import Encoding, Encodings
from fragwi.backends.robust_writing import RobustWriting
from fragwi.evidence.agreement import agreements
from fragwi.features.edges import project
from fragwi.geometry.ink import Ink
from fragwi.hands.splitting import Split
from fragwi.reading.page import Page

_INK_SAMPLES = 300


@dataclass(frozen=True, eq=False)
class Side:
    """Some of a page's writing, read by itself. `colour` is as from `ink_colour`."""

    writing: RobustWriting
    encoding: Encoding
    colour: np.ndarray


class Signs(NamedTuple):
    constant: float
    contrast: float
    across: float
    cost: float
    agreement: float
    letters: float
    size: float
    pen: float
    ink: float

    @classmethod
    def of(cls, split: Split, apart: Side, rest: Side) -> "Signs":
        agreement = agreements(*(Encodings.stack([side.encoding]) for side in (apart, rest)))
        first, second = apart.writing.edges, rest.writing.edges
        size = first.log_size - second.log_size
        strength = np.linalg.norm(apart.colour) + np.linalg.norm(rest.colour)
        return cls(
            1.0,
            math.log(split.contrast),
            split.across,
            split.cost,
            float(agreement[0, 0]),
            math.log(apart.writing.amount),
            min(abs(size), 0.3),
            min(abs(size + math.log(first.pen / second.pen)), 0.3),
            min(2 * float(np.linalg.norm(apart.colour - rest.colour) / (strength + 1e-6)), 0.5),
        )

    @property
    def probability(self) -> float:
        """That the sides are in two hands."""
        return 0.5 + 0.5 * math.tanh(float(np.dot(self, _WEIGHTS)) / 2)


_WEIGHTS = Signs(4.0, 3.0, -2.0, -0.2, -8.0, 0.3, 0.0, 3.0, 2.0)


def ink_colour(page: Page, ink: Ink) -> np.ndarray:
    """[channels] the median optical density of the strokes' middles over the paper near them."""
    rows, starts, ends = ink.runs[:, :: ink.runs.shape[1] // _INK_SAMPLES + 1]
    reach = 2.5 * float(np.median(ends - starts))
    offsets = reach * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    places = np.column_stack([(starts + ends - 1) / 2, rows]) + offsets[:, None]
    places = project(places.reshape(-1, 2), np.linalg.inv(page.to_original) @ ink.to_original)
    x, y = np.rint(places).astype(np.intp).clip(0, np.array(page.pixels.shape[::-1]) - 1).T
    pixels = page.pixels if page.colour is None else page.colour
    light = np.log(pixels[y, x].reshape(len(offsets), len(rows), -1) + 8.0)
    return np.median(light[1:].max(axis=0) - light[0], axis=0)
