"""Find ruled lines, grids and the boxes of forms."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.cleaning.ruling.tracking import (
    BARE,
    COVERED,
    GAP,
    Track,
    find_seeds,
    follow_seeds,
    longest_gap,
)
from fragwi.geometry.marks import Marks
from fragwi.geometry.runs import column_runs

_LONG = 70  # pens: no stroke of a letter, nor a dash, runs straight for so long
_LONG_PIXELS = 150  # the same for the finest pen
_ACROSS = 0.6  # of a cutting: the ends of a line that crosses it may be hidden by letters
_SHORTEST = 40  # pixels: too few to tell a line's straightness
_SHORTEST_ACROSS = 60  # likewise, for a line with no others beside it
_NEARLY = 0.9  # of a slanting rule's length: the longer side of its box
_STRAIGHT = 2.15  # winding: a bar has 2
_THICKEST = 3  # pens, and as many pixels: a thicker line is a bar or an edge
_SLENDER = 50  # a rule is this many times as long as it is wide
_SLENDER_ACROSS = 25  # or this, if a cutting ends it
_UNBROKEN = 0.93  # the inked share of a rule: the feet of letters leave more gaps
_FINE = 0.6  # pens: no foot of a letter is so thin
_FINER = 0.75  # pens: nor is a stem
_TOUCHED = 0.75  # the share of feet that have a letter on them
_LONGEST_FOOT = 100  # pens: that of the longest joined word
_LONGEST_STEM = 40  # pens
_LIKE_PIXELS = 0.8  # the sides of one form differ in width by this much in a scan
_LIKE_SHARE = 0.2  # and by this share
_ASKEW = 0.08  # a slope of 4.5 degrees: pages are seldom scanned more crookedly
_FEWEST_ASKEW = 3  # lines in one direction show that this one was
_COMPARED = 200  # rules: more add no new width or slope
_SEED_SQUARE = 0.04  # radians off square: a short seed's slope is unsure
_SQUARE = 0.02  # and that of a whole side
_SIDE_GAP = 12  # pixels: a box's side has no gaps, and must not run on into the next box
_SIDE = 6  # pens: the side of the smallest box that can be written in
_SIDE_PIXELS = 24  # the same for the finest pen
_COURSE_POINTS = 12  # enough to draw the most curled rule to a pixel
_FEWEST_BARE = 12  # points to fit a curve to
_FITTED = 150  # and enough of them
_TO_A_BEND = 120  # widths of length for each further term: a page curls slowly, and a hand wavers
_MOST_TERMS = 8  # more would follow a wavy pen line
_JAGGED = 0.3  # pixels of the scan: the deviation of a centre that is rounded to them
_RAGGED = 0.15  # pixels more, for the grain
_RAGGED_SHARE = 0.04  # and this share of the width
_ON_COURSE = 0.7  # of its points: the rest may be pulled aside by letters


@dataclass(frozen=True, eq=False)
class Rule:
    """A printed line. It has a point in each column if it runs `across`, else in each row.

    Attributes
    ----------
    along, centres
        The columns (or rows) that it passes, and its smooth course through them.
    """

    across: bool
    along: np.ndarray
    centres: np.ndarray
    width: float
    track: Track

    @property
    def slope(self) -> float:
        return float((self.centres[-1] - self.centres[0]) / (len(self.along) - 1))

    @property
    def turn(self) -> float:
        """The slope of the page that it implies: the same for all lines of a grid."""
        return -self.slope if self.across else self.slope

    def pixels(self, chosen: np.ndarray) -> np.ndarray:
        """[n, 2] the (x, y) of these of its points."""
        points = np.stack([self.along[chosen], np.rint(self.centres[chosen])], axis=1)
        return points[:, :: 1 if self.across else -1].astype(np.int32, order="C")


def find_rules(mask: np.ndarray, marks: Marks, dotted: np.ndarray, zoom: int) -> list[Rule]:
    """Lines that are too long, straight and even for a pen, at any angle.

    `dotted` holds places on broken lines: [n, 5] x, y, the step to the next dot, and its width.
    In a mask that was enlarged `zoom` times, the steps of a slanting line are that much higher.
    """
    pen = marks.pen
    views = {True: mask.T, False: mask}
    shortest = {
        way: max(min(max(_LONG * pen, _LONG_PIXELS), _ACROSS * len(views[way])), _SHORTEST)
        for way in views
    }
    # A rule makes a long mark, or falls into straight pieces. Most words are neither.
    likely = marks.right - marks.left > _NEARLY * shortest[True]
    likely |= (marks.bottom - marks.top > _NEARLY * shortest[False]) | (marks.winding < _STRAIGHT)
    runs = marks.runs.compress(likely[marks.owners], axis=1)
    seeds = {}
    rules: list[Rule] = []
    stems: list[Rule] = []
    for across, view in views.items():
        solid = find_seeds(column_runs(mask, runs) if across else runs, _THICKEST * pen + _THICKEST)
        seeds[across] = np.concatenate([_dotted_seeds(dotted, across), solid])
        for track in follow_seeds(
            view, seeds[across], shortest=shortest[across], widths=_SLENDER, zoom=zoom
        ):
            long = _is_long(track, pen)
            if not (long or _crosses_picture(track, view, pen)):
                continue
            if _is_apart_from_letters(track, pen) and (rule := _fit_rule(track, across, zoom)):
                (rules if long or len(view) > view.shape[1] else stems).append(rule)
    rules = _without_pen_strokes(rules, pen)
    # A tall letter crosses a cutting too, but only ruled paper has lines along it as well.
    if rules:
        rules += stems
    return rules + _short_rules(rules, views, seeds, pen, zoom) if len(rules) > 1 else rules


def _dotted_seeds(dotted: np.ndarray, across: bool) -> np.ndarray:
    if not len(dotted):
        return dotted
    aside, along, drift, step = dotted[:, [1, 0, 3, 2] if across else [0, 1, 2, 3]].T
    own = np.abs(step) >= np.abs(drift)
    gap = longest_gap(np.abs(step[own]))
    return np.c_[along[own], aside[own], drift[own] / step[own], dotted[own, 4], gap]


def _is_long(track: Track, pen: float) -> bool:
    return len(track.states) > max(_LONG * max(pen, track.width), _LONG_PIXELS)


def _without_pen_strokes(rules: list[Rule], pen: float) -> list[Rule]:
    """The stroke under a signature can be as straight as a rule, but it slants, and alone."""
    turns = np.array([rule.turn for rule in rules])
    return [
        rule
        for rule in rules
        if abs(rule.turn) < _ASKEW
        or rule.width < _FINE * pen
        or np.count_nonzero(np.abs(turns - rule.turn) < _SEED_SQUARE) >= _FEWEST_ASKEW
    ]


def _is_apart_from_letters(track: Track, pen: float) -> bool:
    """False for the flat feet of letters in a row, as written along a ruler or with serifs."""
    inked = track.states != GAP
    if inked.mean() > _UNBROKEN or track.width < _FINE * pen:
        return True
    pieces = np.cumsum(~inked)
    touched = np.bincount(pieces, track.states == COVERED)[pieces[inked]] > 0
    longest = np.bincount(pieces).max()
    return bool(touched.mean() < _TOUCHED or longest > _LONGEST_FOOT * pen)


def _crosses_picture(track: Track, view: np.ndarray, pen: float) -> bool:
    """From edge to edge of a small cutting, and thinner or longer than a letter's stem."""
    length = len(track.states)
    if length < max(_ACROSS * len(view), _SLENDER_ACROSS * track.width, _SHORTEST_ACROSS):
        return False
    is_stem = track.width >= _FINER * pen and length <= _LONGEST_STEM * pen
    return not is_stem and _is_anchored(track, view, None)


def _short_rules(
    rules: list[Rule],
    views: dict[bool, np.ndarray],
    seeds: dict[bool, np.ndarray],
    pen: float,
    zoom: int,
) -> list[Rule]:
    """The sides of boxes and the corners of grids: square to the `rules`, and ending on them."""
    drawn = np.zeros(views[False].shape, np.uint8)
    for rule in rules:
        course = rule.pixels(np.linspace(0, len(rule.along) - 1, _COURSE_POINTS).astype(int))
        cv2.polylines(drawn, [course], False, 1, round(rule.width) + 3)
    turns = np.array([rule.turn for rule in rules])
    widths = np.array([rule.width for rule in rules])

    def is_like(slope: np.ndarray, width: np.ndarray, slack: float) -> np.ndarray:
        close = (
            np.abs(width[:, None] - widths[:_COMPARED])
            < _LIKE_PIXELS + _LIKE_SHARE * widths[:_COMPARED]
        )
        return (close & (np.abs(slope[:, None] - turns[:_COMPARED]) < slack)).any(axis=1)

    short = []
    for across, view in views.items():
        sign, anchors = (-1, drawn.T) if across else (1, drawn)
        own = seeds[across]
        own = own[anchors[own[:, 0].astype(int), np.rint(own[:, 1]).astype(int)] == 0]
        own = own[is_like(sign * own[:, 2], own[:, 3], _SEED_SQUARE)]
        own[:, 4] = _SIDE_GAP
        for track in follow_seeds(view, own, shortest=max(_SIDE * pen, _SIDE_PIXELS), zoom=zoom):
            side = _fit_rule(track, across, zoom) if _is_anchored(track, view, anchors) else None
            if side and is_like(np.array([side.turn]), np.array([side.width]), _SQUARE)[0]:
                short.append(side)
    return short


def _is_anchored(track: Track, view: np.ndarray, anchors: np.ndarray | None) -> bool:
    """Whether ink leads straight on from both ends to the picture's edge or to an anchor."""
    length, (height, width) = len(track.states), view.shape
    first, last = float(track.centres[0]), float(track.centres[-1])
    slope = (last - first) / (length - 1)
    for row, x, step in ((track.first, first, -1), (track.first + length - 1, last, 1)):
        for _ in range(length // 2):
            row, x = row + step, x + step * slope
            column = round(x)
            if not (1 < row < height - 2 and 0 < column < width - 1):
                break
            if anchors is not None and anchors[row, column]:
                break
            if not (view[row, column] or view[row, column - 1] or view[row, column + 1]):
                return False
        else:
            return False
    return True


def _fit_rule(track: Track, across: bool, zoom: int) -> Rule | None:
    """A smooth curve through a track, if the track keeps to it."""
    bare, length = np.flatnonzero(track.states == BARE), len(track.states)
    if len(bare) < _FEWEST_BARE:
        return None
    width = track.width
    bare = bare[:: len(bare) // _FITTED + 1]
    centres, places = track.centres[bare], np.arange(length) * (2 / length) - 1
    # Only a long line may bend, as on a page that does not lie flat.
    terms = int(min(2 + length / (_TO_A_BEND * max(width, 2)), _MOST_TERMS))
    basis = np.vander(places[bare], terms)
    tolerance = _RAGGED + _JAGGED * zoom + _RAGGED_SHARE * width
    close = np.ones(len(bare), bool)
    for _ in range(2):
        used = basis.T * close
        curve = np.linalg.solve(used @ basis + 1e-9 * np.eye(terms), used @ centres)
        errors = np.abs(centres - basis @ curve)
        close = errors < 2 * tolerance
        if np.count_nonzero(close) < _ON_COURSE * len(bare):
            return None
    if np.mean(np.minimum(errors, 3 * tolerance) ** 2) > tolerance**2:
        return None
    return Rule(across, track.first + np.arange(length), np.polyval(curve, places), width, track)
