"""Tell the parts of a page that show a hand from those that would only mislead."""

from dataclasses import dataclass

import numpy as np

from fragwi.features.edges import POINTS_TO_A_LETTER, Edges
from fragwi.features.parts import Parts

# Frames and flourishes use few kinds of stroke; what is scribbled out is dense.
_LEAST_VARIETY = 2.9
_DENSITIES = 0.25, 2.2
_RULED = 0.06  # a rule along a whole part gives 0.14
_LEVEL = 0.03  # turns
_ROW = 2.0  # pixels


@dataclass(frozen=True, eq=False)
class Looks:
    """Plain measures [p] of each part.

    Attributes
    ----------
    variety
        The entropy of its kinds of fragment, as if it had seven letters.
    density
        Its letters to a size of width.
    rule
        The same for its longest level edge alone.
    tails
        The log kurtosis of its points' heights. Capitals and figures have no long tails.
    """

    variety: np.ndarray
    density: np.ndarray
    rule: np.ndarray
    tails: np.ndarray

    @classmethod
    def of(cls, edges: Edges, parts: Parts, counts: np.ndarray) -> "Looks":
        """`counts` [p, codebooks, k] holds each part's fragments by kind."""
        shares = (counts + 1e-9) / (counts + 1e-9).sum(axis=2, keepdims=True)
        entropy = -(shares * np.log(shares)).sum(axis=2).mean(axis=1)
        widths = np.diff(parts.spans)[:, 0] + 0.5
        owners, heights = parts.owners + 1, edges.points[:, 1]
        sizes = np.maximum(np.bincount(owners), 1)
        heights = heights - (np.bincount(owners, heights) / sizes)[owners]
        squares = heights**2 + 1e-6
        kurtosis = (sizes * np.bincount(owners, squares**2))[1:] / np.bincount(owners, squares)[
            1:
        ] ** 2
        return cls(
            entropy - 0.3 * np.log(parts.amounts / 7),
            parts.amounts / widths,
            _most_in_a_row(owners, heights, edges.faces)[1:] / POINTS_TO_A_LETTER / widths,
            np.log(kurtosis),
        )

    @property
    def is_writing(self) -> np.ndarray:
        least, most = _DENSITIES
        return (self.variety > _LEAST_VARIETY) & (self.density > least) & (self.density < most)

    @property
    def is_plain(self) -> np.ndarray:
        """Writing that is not underlined or struck through. Some scripts stand on a line anyway."""
        return self.is_writing & (self.rule < max(_RULED, 2 * float(np.median(self.rule))))


def _most_in_a_row(owners: np.ndarray, heights: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """For each owner, the most points that face straight up, or straight down, in three rows."""
    level = np.flatnonzero(np.abs(np.abs(faces) - 0.25) < _LEVEL)
    rows = (heights[level] / _ROW + 32).clip(0, 63).astype(np.intp)
    keys = (owners[level] * 2 + (faces[level] > 0)) * 64 + rows
    counts = np.bincount(keys, minlength=(owners.max() + 1) * 128).reshape(-1, 128)
    return (counts[:, :-2] + counts[:, 1:-1] + counts[:, 2:]).max(axis=1)
