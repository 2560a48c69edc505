"""Dotted paper, and dotted or dashed lines: small, like marks at even steps."""

from dataclasses import dataclass

import numpy as np

from fragwi.geometry.marks import Marks, nearest

_FEWEST = 10


@dataclass(frozen=True, eq=False)
class Dots:
    """Marks that lie midway between two others like them, in a row of at least five.

    Attributes
    ----------
    places, steps
        [n, 2] each dot's centre, and the step to the next.
    areas, widths
        Its pixels, and its size at right angles to the step.
    """

    places: np.ndarray
    steps: np.ndarray
    areas: np.ndarray
    widths: np.ndarray

    def on_lines(self) -> np.ndarray:
        """[n, 5] place, step and width of those dots that are close enough to form a line."""
        close = np.hypot(*self.steps.T) * self.widths < 8 * self.areas
        return np.c_[self.places, self.steps, self.widths][close]

    def among(self, marks: Marks) -> np.ndarray:
        """Which of `marks` lie within three steps of a dot, in its pattern, and are no larger."""
        found = np.zeros(len(marks), bool)
        if not len(self.places):
            return found
        plain = np.flatnonzero(marks.area < 2 * self.areas.max())
        if not len(plain):
            return found
        centres = np.c_[marks.x, marks.y][plain]
        slack = 1.5 + 0.02 * np.hypot(*self.steps.T)
        for times in range(-3, 4):
            expected = self.places + times * self.steps
            closest = nearest(centres, expected, 1)[:, 0]
            there = np.hypot(*(centres[closest] - expected).T) < slack
            found[plain[closest[there & (marks.area[plain[closest]] < 2 * self.areas)]]] = True
        return found


def find_dots(marks: Marks) -> Dots:
    width, height = marks.right - marks.left, marks.bottom - marks.top
    # A dot or a dash has no bays or holes, so its outline is that of its box.
    convex = marks.outline < 1.1 * np.pi / 2 * (width + height)
    plain = np.flatnonzero(convex & (marks.area >= 2) & (marks.extent < 12 * marks.pen + 12))
    none = Dots(np.empty((0, 2)), np.empty((0, 2)), np.empty(0), np.empty(0))
    if not _FEWEST <= len(plain) <= 100_000:
        return none
    centres, areas = np.c_[marks.x, marks.y][plain], marks.area[plain]
    others = nearest(centres, centres, 5)[:, 1:]
    offsets = centres[others] - centres[:, None]
    alike = np.abs(areas[others] - areas[:, None]) <= 3 + 0.4 * areas[:, None]
    first, second = np.triu_indices(4, 1)
    steps = (offsets[:, first] - offsets[:, second]) / 2
    errors = np.linalg.norm(offsets[:, first] + offsets[:, second], axis=2)
    midway = errors < 1.5 + 0.02 * np.linalg.norm(steps, axis=2)
    midway &= alike[:, first] & alike[:, second]
    dot, pair = np.nonzero(midway)
    steps = steps[dot, pair]
    if len(dot) < _FEWEST:
        return none
    in_row = np.ones(len(dot), bool)
    for side in (-2, 2):
        expected = centres[dot] + side * steps
        missed = np.hypot(*(centres[nearest(centres, expected, 1)[:, 0]] - expected).T)
        in_row &= missed < 1.5 + 0.02 * np.hypot(*steps.T)
    # Among very many specks, a few line up by chance.
    if in_row.sum() < max(_FEWEST, 0.03 * len(plain)):
        return none
    dot, steps = dot[in_row], steps[in_row]
    widths = np.minimum(np.minimum(width, height)[plain[dot]], 2 * marks.thickness[plain[dot]])
    return Dots(centres[dot], steps, areas[dot], widths)
