"""Follow lines of writing into places where the network doubts: stains, pictures, faded ink."""

import numpy as np

from fragwi.cleaning.sifting.pieces import Pieces
from fragwi.geometry.marks import nearest

_ALONG, _ACROSS = 2.5, 0.5  # cells: over a space between words, and not into the next line
_NEIGHBOURS = 6  # about as many pieces of a line lie within that reach
_LEAST_BESIDE = 2  # pieces of writing: one may be a chance likeness
_STEPS = 6  # each of about two letters


def continue_lines(
    pieces: Pieces, angle: float, writing: np.ndarray, doubtful: np.ndarray
) -> np.ndarray:
    """Which `doubtful` pieces carry on a line of `writing` that runs at `angle`."""
    found, either = np.zeros_like(doubtful), np.flatnonzero(writing | doubtful)
    if not doubtful.any() or len(either) <= _NEIGHBOURS:
        return found
    cos, sin = np.cos(angle), np.sin(angle)
    frame = np.array([[cos, -sin], [sin, cos]]) / (_ALONG, _ACROSS) / pieces.cell
    places = np.column_stack([pieces.x, pieces.y]) @ frame
    others = either[nearest(places[either], places[doubtful], _NEIGHBOURS + 1)]
    close = np.linalg.norm(places[others] - places[doubtful, None], axis=2) < 1
    for _ in range(_STEPS):
        found[doubtful] = (close & (writing | found)[others]).sum(axis=1) >= _LEAST_BESIDE
    return found
