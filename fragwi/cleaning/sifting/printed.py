"""Find printed text. A font repeats its letters exactly and sets them on a straight line.

The most regular book hands come close in either respect, but not in both at once.
"""

import numpy as np

from fragwi.cleaning.sifting.clutter import near
from fragwi.cleaning.sifting.glyphs import twin_distances
from fragwi.cleaning.sifting.rows import Rows, find_rows, turned
from fragwi.geometry.marks import Marks, nearest

_SHAPELY = 2.2  # winding: plain bars are alike in any hand
_COPY = 0.065  # twin distances: no hand repeats its letters as closely as this
_NEAR_COPY = 0.11  # a scribe does so somewhere on a page, but not within one row


def find_print(marks: Marks) -> np.ndarray:
    """Which marks are printed."""
    found = np.zeros(len(marks), bool)
    chosen = np.flatnonzero((marks.extent >= 6) & (marks.outline > 9 * marks.thickness))
    if not 5 <= len(chosen) <= 60_000:
        return found
    twins = twin_distances(marks, chosen)
    if np.count_nonzero((marks.winding[chosen] > _SHAPELY) & (twins < 0.13)) < 2:
        return found
    rows = find_rows(marks, chosen, 1 / (twins + 0.05) ** 2)
    printed = _printed_rows(marks, chosen, rows, twins)[rows.row]
    if not printed.any():
        return found
    by_hand = _filled_in(rows, twins)
    by_hand &= ~_level_with(rows, printed & ~by_hand)
    found[chosen] = printed & ~by_hand
    within = _within_rows(marks, chosen, rows, found[chosen])
    within[chosen[by_hand]] = False
    return found | within


def _printed_rows(marks: Marks, chosen: np.ndarray, rows: Rows, twins: np.ndarray) -> np.ndarray:
    def per_row(values: np.ndarray) -> np.ndarray:
        return np.bincount(rows.row, values)

    shapely = marks.winding[chosen] > _SHAPELY
    sizes, shapes = np.bincount(rows.row), per_row(shapely)
    flush = per_row(rows.flush) / np.maximum(sizes - 1, 1)
    copies = per_row(shapely & (twins < _COPY))
    printed = (copies >= np.where(flush > 0.5, 4, 6)) & (copies >= 0.4 * shapes)
    for row in np.flatnonzero(~printed & (sizes >= 18) & (flush >= 0.5)):
        printed[row] = _is_typeset(marks, chosen, rows, rows.row == row)

    # Beside an everyday hand, whose letters are seldom level, being level is enough.
    links = np.where(printed, 0, sizes - 1)
    if loose_hand := np.sum(links * flush) < 0.33 * links.sum():
        for size, least in ((7, 0.8), (14, 0.68), (25, 0.56)):
            printed |= (sizes >= size) & (flush >= least)
    if not printed.any():
        return printed

    # Once there is print on the page, short rows and the rows next to it need less.
    near_copies = per_row(shapely & (twins < _NEAR_COPY))
    likely = printed | (sizes >= 4) & (flush >= 0.75) | (sizes >= 7) & (flush >= 0.65)
    likely |= (near_copies >= np.maximum(0.5 * shapes, 2)) & (flush >= 0.45)
    height = np.median((rows.bottom - rows.top)[printed[rows.row]])
    in_rows = np.zeros(len(marks), bool)
    in_rows[chosen] = likely[rows.row]
    beside = per_row(near(marks, in_rows, 3 * height)[0][chosen]) >= 0.5 * sizes
    likely |= beside & ((flush >= 0.4) | (near_copies >= np.maximum(0.5 * shapes, 1)))
    # A printed caption must not condemn the book hand above it.
    return likely if loose_hand or sizes[likely].sum() < 4 * sizes[printed].sum() else printed


def _is_typeset(marks: Marks, chosen: np.ndarray, rows: Rows, own: np.ndarray) -> bool:
    """For a long row too coarsely scanned to show copies."""
    height = np.sort((rows.bottom - rows.top)[own])[own.sum() // 2]
    along = (rows.left + rows.right)[own]
    # The baseline is the top on a page that is upside down.
    steps = [np.abs(edge[own] - edge[rows.following[own]]) for edge in (rows.top, rows.bottom)]
    upside_down = np.minimum(steps[0], 3).sum() < np.minimum(steps[1], 3).sum()
    sway = _sway(along, (rows.top if upside_down else rows.bottom)[own], height)
    if sway > 1.0:
        return False
    twins = twin_distances(marks, chosen[own])[marks.winding[chosen[own]] > _SHAPELY]
    twin = np.sort(twins)[len(twins) // 4] if len(twins) >= 4 else 1.0
    if own.sum() >= 35:
        return bool(twin < 0.14 or sway < 0.66 or (sway < 0.8 and twin < 0.17))
    return bool(twin < _NEAR_COPY or (sway < 0.5 and twin < 0.16))


def _sway(along: np.ndarray, edge: np.ndarray, height: float) -> float:
    """How far most of a row strays from a gentle curve, where 1 is what a scan alone can cause."""
    basis = np.vander((along - along.mean()) / along.std(), 3 if len(along) > 25 else 2)
    edge = errors = edge - np.sort(edge)[len(edge) // 2]
    ridge = 1e-9 * np.eye(basis.shape[1])
    for _ in range(4):
        weighted = basis.T / (1 + (errors / (0.06 * height)) ** 2) ** 2
        errors = edge - basis @ np.linalg.solve(weighted @ basis + ridge, weighted @ edge)
    return float(np.sort(np.abs(errors))[int(0.7 * len(errors))] / (0.5 + 0.02 * height))


def _filled_in(rows: Rows, twins: np.ndarray) -> np.ndarray:
    """Neighbours that are neither level nor repeated: a blank in a row, filled in by hand."""
    unique = twins > 2 * _NEAR_COPY
    after = rows.following
    odd_link = unique & unique[after] & (after != np.arange(len(after)))
    twice = odd_link & odd_link[after] & (rows.flush + rows.flush[after] <= 0.5)
    odd = twice.copy()
    odd[after[twice]] = odd[after[after[twice]]] = True
    return odd


def _level_with(rows: Rows, printed: np.ndarray) -> np.ndarray:
    """Marks with top and bottom each level with some letter nearby: letters that ran together."""
    level = np.full(len(printed), printed.any())
    if printed.any():
        places = np.c_[0.1 * (rows.left + rows.right), rows.top + rows.bottom]
        letters = np.flatnonzero(printed)[nearest(places[printed], places, min(12, printed.sum()))]
        slack = 0.7 + 0.025 * (rows.bottom - rows.top)
        for edge in (rows.top, rows.bottom):
            level &= np.abs(edge[letters] - edge[:, None]).min(axis=1) < slack
    return level


def _within_rows(marks: Marks, chosen: np.ndarray, rows: Rows, printed: np.ndarray) -> np.ndarray:
    """Marks beside a printed letter and within its line: dots, accents, stops and strays."""
    if not printed.any():
        return np.zeros(len(marks), bool)
    along, aside = turned(marks.x, marks.y, rows.angle)
    letters = np.c_[along, aside][chosen[printed]]
    # Squeezed, so that the nearest letter is one of the same row.
    closest = nearest(letters * [0.4, 1], np.c_[along * 0.4, aside], 1)[:, 0]
    heights = rows.bottom - rows.top
    usual = (np.bincount(rows.row, heights) / np.bincount(rows.row))[rows.row][printed][closest]
    own = marks.extent.copy()
    own[chosen] = heights
    beside = np.abs(along - letters[closest, 0]) < 2.5 * usual
    return beside & (np.abs(aside - letters[closest, 1]) + own / 2 < 1.15 * usual)
