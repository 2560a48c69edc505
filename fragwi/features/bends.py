"""Points of an outline that can be found again in a copy: the tops and bottoms of its curves."""

import numpy as np

from fragwi.features.edges import Edges
from fragwi.parallel.compiled import compiled

KINDS = tuple((side, way) for way in (-1, 1) for side in (0.75, 0.25, 0.5, 0.0))
"""Facing up, down, left or right, as `Edges.faces` has it; on a bulge, and then in a hollow."""

Kind = tuple[float, int]

_SHARPEST_TURN = 0.4


def bends(edges: Edges, kind: Kind) -> np.ndarray:
    """[n, 2] the points at which the outline turns through facing one way."""
    return edges.points.take(_crossings(edges.faces, *kind), axis=0)


@compiled
def _crossings(faces: np.ndarray, side: float, way: int) -> np.ndarray:
    rows, count, before = np.empty(len(faces), np.int64), 0, 0.5
    for at in range(len(faces)):
        off = way * (faces[at] - side)
        off -= np.floor(off + 0.5)
        if (before < 0) & (off >= 0) & (off - before < _SHARPEST_TURN):
            rows[count] = at - (-before < off)
            count += 1
        before = off
    return rows[:count]
