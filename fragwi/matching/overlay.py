"""Lay one writing over another, to find the words that it repeats and those that it copies.

Nobody writes a word twice with the strokes in the same places. So where the edges of several
letters coincide, they are one piece of writing: scanned again, pasted or traced.

1. Each bend of the outline finds the bend in the other writing whose surroundings are most alike.
2. It is *repeated* if its neighbours found bends beside that one: the same word is there. Unlike
   hands find few of each other's bends, but in one text those come in the same order.
3. The likeliest patches are fitted to their places by an affine map, with iterated closest points.
   They are *copied* if their edges then lie on edges that face the same way.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from fragwi.features.bends import KINDS, Kind, bends
from fragwi.features.edge_fragments import View, cut_fragments
from fragwi.features.edges import POINTS_TO_A_LETTER, Edges, project
from fragwi.matching.registration import register
from fragwi.parallel.compiled import compiled

_THINNING = 2
_LETTER = POINTS_TO_A_LETTER // _THINNING
_VIEW = View(cell=12, cells=4, directions=4, signed=False)
_ROWS_AT_ONCE = 1024

# Amounts of writing, in points.
_FEW_POINTS, _PATCH_POINTS, _POINTS_OF_A_POSE = 8 * _LETTER, 6 * _LETTER, 20 * _LETTER
_SHORT, _ONE_LINE, _LARGE = 60 * _LETTER, 75 * _LETTER, 700 * _LETTER

# A size is measured only roughly, that of a few words most so. Either side may be upside down.
_POSES = (1.0, -1.0)
_MORE_POSES = (*_POSES, 0.83, 1.2, 0.69, 1.44, 0.57, 1.73, -0.83, -1.2, -0.69, -1.44)
_AS_MEASURED = 0.05

# Within these differences a quick look will do, unless it finds so much repeated or coinciding.
_LIKE_PENS, _LIKE_SIZES = 0.06, 0.5
_WORTH_A_LOOK, _WORTH_A_SECOND_FIT = 0.06, 0.65

# Distances in the edges' units, of which a stroke is 4 wide and a letter about 28.
_NEAR, _SLIP, _ASTRAY, _PAIRS = 80.0, 8.5, 20.0, (40, 60, 80)
_STRETCH = 0.2

# Shares of a match's neighbours that agree with it.
_REPEATED, _WORTH_FITTING = 0.3, 0.4
_LEAST_VOTES, _FITTED_EVERY, _MOST_MISSES = 4, 4, 2

# The share of a patch that coincides, and how many such patches no hand repeats by itself.
_CLEAR, _CLOSE, _TRACED = (0.9, 1), (0.75, 3), (0.5, 6)
# Shares of the writing.
_LARGELY, _WHOLE = 0.5, 0.65


@dataclass(frozen=True, eq=False)
class Overlay:
    """What the first writing has of the second.

    Attributes
    ----------
    repeated
        The share of it that lies in words of like shape.
    in_order
        How many of its bends find theirs in the same order from left to right, over what
        chance gives. It is 0 if either writing is longer than a line.
    copied
        [n] whether each of its points is copied.
    in_one_piece
        Whether most of it is copied, with the words lying as they do in the second writing.
    places
        Polygons [m, 2] round them, on the original page.
    """

    repeated: float
    in_order: float
    copied: np.ndarray
    in_one_piece: bool = False
    places: tuple[np.ndarray, ...] = ()


class _Bends(NamedTuple):
    """Those of one kind [n, 2], and the `shapes` [n, d] of their surroundings."""

    kind: Kind
    points: np.ndarray
    shapes: np.ndarray


class _Matches(NamedTuple):
    """Bends [n, 2] of the first writing, the most alike in the second, and how alike [n]."""

    starts: np.ndarray
    ends: np.ndarray
    likeness: np.ndarray


class _Patch(NamedTuple):
    """The `rows` of a few letters, the match that they lie round, and the share that coincides."""

    rows: np.ndarray
    start: np.ndarray
    end: np.ndarray
    coinciding: float


def tracing(edges: Edges) -> Edges:
    """As much of the edges as `overlay` takes."""
    return edges.take(np.arange(0, len(edges), _THINNING))


def overlay(first: Edges, second: Edges) -> Overlay:
    """Both are a `tracing`."""
    shorter, longer = sorted(map(len, (first, second)))
    # Long texts in like scans show in one kind of bend whether a closer look is worth its time.
    like_pens = abs(first.pen - second.pen) < _LIKE_PENS
    if shorter > _SHORT and like_pens and abs(first.log_size - second.log_size) < _LIKE_SIZES:
        _, _, repeated, patches = _look(first, second, KINDS[:1], _POSES)
        if repeated < _WORTH_A_LOOK and all(p.coinciding < _WORTH_A_SECOND_FIT for p in patches):
            return Overlay(repeated, 0.0, np.zeros(len(first), bool))
    kinds = KINDS if len(first) * len(second) < _LARGE**2 else KINDS[:2]
    first, matches, repeated, patches = _look(first, second, kinds, _MORE_POSES)
    in_order = _in_order(matches) if longer < _ONE_LINE else 0.0
    copied = np.zeros(len(first), bool)
    if not (patches := _beyond_a_hand(patches, len(first))):
        return Overlay(repeated, in_order, copied)
    pieces = [patch.rows for patch in patches]
    copied[np.concatenate(pieces)] = True
    # The printed head and foot of a form are in one piece too, but are little of the writing.
    if whole := bool(copied.mean() >= _WHOLE and _one_map_fits(patches)):
        pieces = [np.flatnonzero(copied)]
    hulls = (
        project(cv2.convexHull(first.points[rows])[:, 0], first.to_original) for rows in pieces
    )
    return Overlay(repeated, in_order, copied, whole, tuple(hulls))


def _look(
    first: Edges, second: Edges, kinds: Sequence[Kind], poses: Sequence[float]
) -> tuple[Edges, _Matches, float, list[_Patch]]:
    """The first writing in the best pose, its matches, the repeated share, and close patches."""
    targets = _described(second, kinds)
    sample = first.take(_nearest(first, first.points[len(first) // 2], _POINTS_OF_A_POSE))

    def promise(pose: float) -> float:
        starts, ends, _ = _match(sample.scaled(pose), targets)
        return _mean(_support(starts, ends)) + _AS_MEASURED * (pose == 1)

    first = first.scaled(max(poses, key=promise))
    matches = _match(first, targets)
    support = _support(matches.starts, matches.ends)
    patches = list(_close_patches(first, second, matches, support))
    return first, matches, _mean(support >= _REPEATED), patches


def _mean(values: np.ndarray) -> float:
    return float(values.sum() / max(len(values), 1))


def _described(edges: Edges, kinds: Sequence[Kind]) -> list[_Bends]:
    found = [bends(edges, kind) for kind in kinds]
    shapes = cut_fragments(edges, np.concatenate(found), _VIEW)
    ends = np.cumsum([len(points) for points in found])
    return [
        _Bends(kind, points, shapes[end - len(points) : end])
        for kind, points, end in zip(kinds, found, ends, strict=True)
    ]


def _match(edges: Edges, targets: Sequence[_Bends]) -> _Matches:
    found = [_Matches(edges.points[:0], edges.points[:0], edges.faces[:0])]
    for own, other in zip(_described(edges, [t.kind for t in targets]), targets, strict=True):
        for start in range(0, len(own.points) if len(other.points) else 0, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            likeness = own.shapes[rows] @ other.shapes.T
            best = likeness.argmax(axis=1)
            highest = likeness[np.arange(len(best)), best]
            found.append(_Matches(own.points[rows], other.points[best], highest))
    return _Matches(*map(np.concatenate, zip(*found, strict=True)))


def _support(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """[n] the share of each match's neighbours that were moved as it was; 0 if they are few."""
    order = np.argsort(starts[:, 1])
    x, y, across, down = np.ascontiguousarray(np.hstack([starts, ends - starts])[order].T)
    bands = np.searchsorted(y, y - _NEAR / 2), np.searchsorted(y, y + _NEAR / 2, "right")
    support = np.empty(len(starts), np.float32)
    support[order] = _votes(x, y, across, down, *bands)
    return support


@compiled
def _votes(
    x: np.ndarray,
    y: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
) -> np.ndarray:
    support = np.zeros(len(x), np.float32)
    for at in range(len(x)):
        near = votes = 0
        for other in range(np.uint64(firsts[at]), np.uint64(lasts[at])):
            gap = (x[other] - x[at]) ** 2 + np.float32(4) * (y[other] - y[at]) ** 2
            slip = (across[other] - across[at]) ** 2 + (down[other] - down[at]) ** 2
            near += gap < _NEAR**2
            votes += (gap < _NEAR**2) & (slip <= _SLIP**2 + _STRETCH**2 * gap)
        support[at] = votes / near if votes >= _LEAST_VOTES else 0
    return support


def _in_order(matches: _Matches) -> float:
    """By the longest rising subsequence of the matches.

    Chance is that with the second writing's pairs of letters in reverse order: one hand repeats
    such pairs in any text.
    """
    starts, ends = matches.starts[:, 0], matches.ends[:, 0]
    ends = ends[np.lexsort((-ends, starts))]
    chance = np.mean([_longest_rise(ends - ends // width * 2 * width) for width in _PAIRS])
    return _longest_rise(ends) / max(float(chance), 1)


def _longest_rise(values: np.ndarray) -> int:
    lasts: list[float] = []
    for value in values.tolist():
        place = bisect_left(lasts, value)
        lasts[place : place + 1] = [value]
    return len(lasts)


def _beyond_a_hand(patches: Sequence[_Patch], points: int) -> list[_Patch]:
    """Those that coincide better, or more often, than the words of a regular hand do."""
    close = [patch for patch in patches if patch.coinciding >= _CLOSE[0]]
    # A tracing strays further, and shows only in that much of the writing is of its kind.
    covered = len({row for patch in patches for row in patch.rows.tolist()})
    if len(patches) >= _TRACED[1] and covered >= _LARGELY * points:
        return list(patches)
    clear = sum(patch.coinciding >= _CLEAR[0] for patch in close)
    return close if clear >= _CLEAR[1] or len(close) >= _CLOSE[1] else []


def _close_patches(
    first: Edges, second: Edges, matches: _Matches, support: np.ndarray
) -> Iterator[_Patch]:
    """From the likeliest, until the misses outnumber the finds."""
    starts, ends, likeness = matches
    promise = np.where(support >= _WORTH_FITTING, likeness + 0.1 * support, 0)
    patience = _MOST_MISSES
    while patience and promise.any():
        seed = promise.argmax()
        rows, gaps = _nearest(first, starts[seed], _PATCH_POINTS), _gaps(starts, starts[seed])
        slips = np.square(ends - starts - ends[seed] + starts[seed]).sum(axis=1)
        pairs = (gaps < _NEAR**2) & (slips <= _SLIP**2 + _STRETCH**2 * gaps)
        patch = first.take(rows[::_FITTED_EVERY])
        coinciding = register(patch, second, starts[pairs], ends[pairs])
        # Fewer letters coincide more easily.
        coinciding = 1 - (1 - coinciding) * max(_FEW_POINTS / len(first), 1) ** 2
        promise[gaps <= _gaps(first.points[rows], starts[seed]).max()] = 0
        patience += 1 if coinciding >= _TRACED[0] else -1
        if coinciding >= _TRACED[0]:
            yield _Patch(rows, starts[seed], ends[seed], coinciding)


def _one_map_fits(patches: Sequence[_Patch]) -> bool:
    starts, ends = np.array([(patch.start, patch.end) for patch in patches]).transpose(1, 0, 2)
    design, misses = np.column_stack([starts, np.ones(len(starts))]), np.zeros(len(starts))
    # A word that the text has twice may have been matched to the other, so the worst are dropped.
    for _ in range(3):
        kept = misses <= np.quantile(misses, 0.75, method="higher")
        fit = np.linalg.lstsq(design[kept], ends[kept], rcond=None)[0]
        misses = np.linalg.norm(ends - design @ fit, axis=1)
    return bool(np.median(misses) <= _ASTRAY)


def _gaps(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Squared, and greater across the lines than along them."""
    return (points[:, 0] - centre[0]) ** 2 + 4 * (points[:, 1] - centre[1]) ** 2


def _nearest(edges: Edges, centre: np.ndarray, count: int) -> np.ndarray:
    """The rows of about so many points, in their order."""
    gaps = _gaps(edges.points, centre)
    last = min(count, len(gaps)) - 1
    return np.flatnonzero(gaps <= np.partition(gaps, last)[last])
