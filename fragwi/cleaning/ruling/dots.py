"""Dotted paper, and dotted or dashed lines: small, like marks at even steps."""

from dataclasses import dataclass

import numpy as np

from fragwi.geometry.marks import Marks, nearest

_FEWEST = 10  # dots: fewer may be an ellipsis or a row of i's
_PAIRS = np.triu_indices(4, 1)  # of a dot's four nearest neighbours
_MOST = 100_000  # more are noise
_CONVEX = 1.1  # times the outline of its box: room for a ragged edge
_LONGEST_DASH = 12  # pens, and as many pixels
_SLACK = 1.5  # pixels by which a scan moves a dot's centre
_SLACK_OF_STEP = 0.02  # and the share of a step, for paper that is not flat
_UNLIKE = 0.4  # of its area: how much a scan makes one dot differ from the next
_UNLIKE_PIXELS = 3  # and the least that it does
_BY_CHANCE = 0.03  # the share of very many specks that line up
_MOST_GAP = 8  # times a dot's length: with wider steps, dots form no line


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
        close = np.hypot(*self.steps.T) * self.widths < _MOST_GAP * self.areas
        return np.c_[self.places, self.steps, self.widths][close]

    def among(self, marks: Marks) -> np.ndarray:
        """Which of `marks` lie within three steps of a dot, in its pattern, and are no larger."""
        found = np.zeros(len(marks), bool)
        if not len(self.places):
            return found
        plain = np.flatnonzero(marks.area < 2 * self.areas.max())
        if not len(plain):
            return found
        centres = np.column_stack([marks.x[plain], marks.y[plain]])
        slack = _SLACK + _SLACK_OF_STEP * np.hypot(*self.steps.T)
        for times in range(-3, 4):
            expected = self.places + times * self.steps
            closest = nearest(centres, expected, 1)[:, 0]
            there = np.hypot(*(centres[closest] - expected).T) < slack
            found[plain[closest[there & (marks.area[plain[closest]] < 2 * self.areas)]]] = True
        return found


def find_dots(marks: Marks) -> Dots:
    width, height = marks.right - marks.left, marks.bottom - marks.top
    # A dot or a dash has no bays or holes, so its outline is that of its box.
    convex = marks.outline < _CONVEX * np.pi / 2 * (width + height)
    plain = np.flatnonzero(
        convex & (marks.area >= 2) & (marks.extent < _LONGEST_DASH * marks.pen + _LONGEST_DASH)
    )
    none = Dots(np.empty((0, 2)), np.empty((0, 2)), np.empty(0), np.empty(0))
    if not _FEWEST <= len(plain) <= _MOST:
        return none
    centres, areas = np.column_stack([marks.x[plain], marks.y[plain]]), marks.area[plain]
    others = nearest(centres, centres, 5)[:, 1:]
    places = centres[:, 0] + 1j * centres[:, 1]
    offsets = places[others] - places[:, None]
    alike = np.abs(areas[others] - areas[:, None]) <= _UNLIKE_PIXELS + _UNLIKE * areas[:, None]
    first, second = _PAIRS
    strides = (offsets[:, first] - offsets[:, second]) / 2
    midway = np.abs(offsets[:, first] + offsets[:, second]) < _SLACK + _SLACK_OF_STEP * np.abs(
        strides
    )
    dot, pair = np.nonzero(midway & alike[:, first] & alike[:, second])
    steps = strides[dot, pair, None].view(float)
    if len(dot) < _FEWEST:
        return none
    in_row = np.ones(len(dot), bool)
    for side in (-2, 2):
        expected = centres[dot] + side * steps
        missed = np.hypot(*(centres[nearest(centres, expected, 1)[:, 0]] - expected).T)
        in_row &= missed < _SLACK + _SLACK_OF_STEP * np.hypot(*steps.T)
    if in_row.sum() < max(_FEWEST, _BY_CHANCE * len(plain)):
        return none
    dot, steps = dot[in_row], steps[in_row]
    widths = np.minimum(np.minimum(width, height)[plain[dot]], 2 * marks.thickness[plain[dot]])
    return Dots(centres[dot], steps, areas[dot], widths)
