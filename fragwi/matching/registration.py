"""Fit a patch of writing onto another writing, by iterated closest points."""

import numpy as np

from fragwi.features.edges import Edges
from fragwi.parallel.compiled import compiled

# In the edges' units, of which a stroke is 4 wide. Facing 30 degrees apart counts as 2.
_REACHES = (7.0, 5.0, 4.0, 3.0, 3.0, 0.0)
_HOPELESS = 0.55
_FACING, _MARGIN, _BESIDE, _ON_THE_EDGE = 4.0, 12.0, 4.0, 1.6


def register(patch: Edges, other: Edges, starts: np.ndarray, ends: np.ndarray) -> float:
    """The share of the patch that then lies on an edge of the other, facing the same way.

    The fit is an affine map and a change of pen width. It begins by taking the `starts` [n, 2] to
    about their `ends`.
    """
    origin, goal = starts.mean(axis=0), ends.mean(axis=0)
    starts, ends = starts - origin, ends - goal
    scale = (np.sum(starts * ends) + 100) / (np.sum(starts**2) + 100)
    own = np.hstack([scale * (patch.points - origin), patch.normals], dtype=np.float32)
    width, height = np.abs(own[:, :2]).max(axis=0) + _MARGIN
    x, y = other.points.T
    near = other.take(np.flatnonzero((abs(x - goal[0]) < width) & (abs(y - goal[1]) < height)))
    if not len(near):
        return 0.0
    targets = np.ascontiguousarray(np.hstack([near.points - goal, near.normals]).T, np.float32)
    fit = np.zeros(7)
    for reach in _REACHES:
        design, misses, gaps = _closest(own, targets, fit)
        share = np.count_nonzero((gaps < _BESIDE) & (abs(misses) <= _ON_THE_EDGE)) / len(own)
        if reach == _REACHES[-1] or (reach < _REACHES[1] and share < _HOPELESS):
            break
        weighted = design.T / (1 + (gaps / reach) ** 4)
        fit += np.linalg.solve(weighted @ design + np.eye(7), weighted @ misses)
    return share


@compiled
def _closest(
    own: np.ndarray, targets: np.ndarray, fit: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Move each point [x, y, normal] by the `fit`, and find the closest of the `targets` [4, m].

    Returns the miss across that edge, so that a stroke can slide along itself; before it, how the
    fit changes the miss; and after it, the whole distance.
    """
    design, misses, gaps = np.empty((len(own), 7)), np.empty(len(own)), np.empty(len(own))
    squares = np.empty(targets.shape[1], np.float32)
    for at in range(len(own)):
        x, y, right, down = own[at, 0], own[at, 1], own[at, 2], own[at, 3]
        u = np.float32(x + fit[0] * x + fit[1] * y + fit[2] + fit[6] * right)
        v = np.float32(y + fit[3] * x + fit[4] * y + fit[5] + fit[6] * down)
        for to in range(len(squares)):
            turn = (targets[2, to] - right) ** 2 + (targets[3, to] - down) ** 2
            apart = (targets[0, to] - u) ** 2 + (targets[1, to] - v) ** 2
            squares[to] = apart + np.float32(_FACING**2) * turn
        best, least = 0, squares[0]
        for to in range(len(squares)):
            if squares[to] < least:
                best, least = to, squares[to]
        a, b = targets[2, best], targets[3, best]
        for column, slope in enumerate((a * x, a * y, a, b * x, b * y, b, a * right + b * down)):
            design[at, column] = slope
        misses[at] = a * (targets[0, best] - u) + b * (targets[1, best] - v)
        gaps[at] = np.sqrt(least)
    return design, misses, gaps
