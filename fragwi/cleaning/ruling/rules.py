"""Find ruled lines, grids and the boxes of forms."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.cleaning.ruling.tracking import BARE, COVERED, GAP, Track, find_seeds, follow_seeds
from fragwi.geometry.marks import Marks
from fragwi.geometry.runs import column_runs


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
    shortest = {way: max(min(max(70 * pen, 150), 0.6 * len(views[way])), 40) for way in views}
    # A rule makes a long mark, or falls into straight pieces. Most words are neither.
    likely = marks.right - marks.left > 0.9 * shortest[True]
    likely |= (marks.bottom - marks.top > 0.9 * shortest[False]) | (marks.winding < 2.15)
    runs = marks.runs.compress(likely[marks.owners], axis=1)
    seeds, rules = {}, []
    for across, view in views.items():
        solid = find_seeds(column_runs(mask, runs) if across else runs, 3 * pen + 3)
        seeds[across] = np.concatenate([_dotted_seeds(dotted, across), solid])
        for track in follow_seeds(
            view, seeds[across], shortest=shortest[across], widths=50, zoom=zoom
        ):
            rule = _fit_rule(track, across, zoom)
            if rule is None or not _is_apart_from_letters(rule, pen):
                continue
            if _is_long(rule, pen) or _crosses_picture(rule, view, pen):
                rules.append(rule)
    return rules + _short_rules(rules, views, seeds, pen, zoom) if len(rules) > 1 else rules


def _dotted_seeds(dotted: np.ndarray, across: bool) -> np.ndarray:
    if not len(dotted):
        return dotted
    aside, along, drift, step = dotted[:, [1, 0, 3, 2] if across else [0, 1, 2, 3]].T
    own = np.abs(step) >= np.abs(drift)
    gap = 30 + 8 * np.abs(step[own])
    return np.c_[along[own], aside[own], drift[own] / step[own], dotted[own, 4], gap]


def _is_long(rule: Rule, pen: float) -> bool:
    return len(rule.along) > max(70 * max(pen, rule.width), 150)


def _is_apart_from_letters(rule: Rule, pen: float) -> bool:
    """False for the flat feet of letters in a row, as written along a ruler or with serifs."""
    inked = rule.track.states != GAP
    if inked.mean() > 0.93 or rule.width < 0.6 * pen:
        return True
    pieces = np.cumsum(~inked)
    touched = np.bincount(pieces, rule.track.states == COVERED)[pieces[inked]] > 0
    longest = np.bincount(pieces).max()
    return bool(touched.mean() < 0.75 or longest > 100 * pen)


def _crosses_picture(rule: Rule, view: np.ndarray, pen: float) -> bool:
    """From edge to edge of a small cutting, and thinner or longer than a letter's stem."""
    length = len(rule.along)
    if length < max(0.6 * len(view), 25 * rule.width, 60):
        return False
    return (rule.width < 0.75 * pen or length > 40 * pen) and _is_anchored(rule.track, view, None)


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
        course = rule.pixels(np.linspace(0, len(rule.along) - 1, 24).astype(int))
        cv2.polylines(drawn, [course], False, 1, round(rule.width) + 3)
    turns = np.array([-rule.slope if rule.across else rule.slope for rule in rules])
    widths = np.array([rule.width for rule in rules])

    def is_like(slope: np.ndarray, width: np.ndarray, slack: float) -> np.ndarray:
        close = np.abs(width[:, None] - widths[:200]) < 0.8 + 0.2 * widths[:200]
        return (close & (np.abs(slope[:, None] - turns[:200]) < slack)).any(axis=1)

    short = []
    for across, view in views.items():
        sign, anchors = (-1, drawn.T) if across else (1, drawn)
        own = seeds[across]
        own = own[anchors[own[:, 0].astype(int), np.rint(own[:, 1]).astype(int)] == 0]
        own = own[is_like(sign * own[:, 2], own[:, 3], 0.04)]
        own[:, 4] = 12  # a box's side has no gaps, and must not run on into the next box
        for track in follow_seeds(view, own, shortest=max(6 * pen, 24), zoom=zoom):
            side = _fit_rule(track, across, zoom) if _is_anchored(track, view, anchors) else None
            if side and is_like(np.array([sign * side.slope]), np.array([side.width]), 0.02)[0]:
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
    if len(bare) < 12:
        return None
    width = float(track.widths[bare].mean())
    bare = bare[:: len(bare) // 300 + 1]
    centres, places = track.centres[bare], np.arange(length) * (2 / length) - 1
    # Only a long line may bend, as on a page that does not lie flat.
    terms = int(min(2 + length / (120 * max(width, 2)), 8))
    basis = np.vander(places[bare], terms)
    tolerance = 0.15 + 0.3 * zoom + 0.04 * width
    close = np.ones(len(bare), bool)
    for _ in range(2):
        used = basis.T * close
        curve = np.linalg.solve(used @ basis + 1e-9 * np.eye(terms), used @ centres)
        errors = np.abs(centres - basis @ curve)
        close = errors < 2 * tolerance
        if np.count_nonzero(close) < 0.7 * len(bare):
            return None
    if np.mean(np.minimum(errors, 3 * tolerance) ** 2) > tolerance**2:
        return None
    return Rule(across, track.first + np.arange(length), np.polyval(curve, places), width, track)
