"""Turn standard scores into likelihood ratios.

The log ratio is a straight line in the standard score, fitted by logistic regression. Its height
and slope vary with the amount of writing on each side and with the number of specimens.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from fragwi.evidence.findings import Distributions
from fragwi.evidence.simulation import is_same
from fragwi.metrics.ratios import empirical_bounds

# The weight of the prior that pulls coefficients to 0, against one for each writer. It keeps
# the line finite where the two kinds of score do not overlap.
_SHRINKAGE = 0.02


@dataclass(frozen=True, eq=False)
class RatioFit:
    """Fitted to `COMPARISON` records. Sizes beyond theirs are treated as the nearest of theirs."""

    comparisons: np.ndarray
    coefficients: np.ndarray
    size_range: np.ndarray
    _distributions: dict[tuple[int, int], Distributions] = field(default_factory=dict)

    @classmethod
    def fit(cls, comparisons: np.ndarray) -> Self:
        sizes = _sizes(comparisons)
        size_range = np.array([sizes.min(axis=0), sizes.max(axis=0)])
        terms = _terms(sizes, size_range)
        design = np.hstack([terms, terms * comparisons["score"][:, None]])
        same = is_same(comparisons)
        writers = len(np.unique(comparisons["questioned_writer"]))
        coefficients = _logistic(design, same, _SHRINKAGE / writers) / np.log(10)
        return cls(comparisons, coefficients.reshape(2, -1), size_range)

    def uncapped(self, comparisons: np.ndarray) -> np.ndarray:
        """The log10 ratio of each record, from its score and sizes."""
        height, slope = self.coefficients @ _terms(_sizes(comparisons), self.size_range).T
        return height + np.maximum(slope, 0) * comparisons["score"]

    def ratios(self, comparisons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log10 ratios to report, and which of them were capped."""
        uncapped = self.uncapped(comparisons)
        cells = self._cells(comparisons)
        _, firsts, places = np.unique(cells @ (1 << 16, 1), return_index=True, return_inverse=True)
        bounds = np.array([self._of_cell(*cell).bounds for cell in cells[firsts].tolist()])[places]
        capped = uncapped.clip(*bounds.T)
        return capped, np.abs(capped - uncapped) > 0

    def distributions(self, comparison: np.ndarray) -> Distributions:
        """The simulated scores whose amounts of writing are nearest to those of one record."""
        return self._of_cell(*self._cells(comparison.reshape(1))[0].tolist())

    def records_like(self, comparison: np.ndarray) -> np.ndarray:
        """The records behind its `distributions`."""
        return self._in_cell(*self._cells(comparison.reshape(1))[0].tolist())

    def excerpt_like(self, amount: float) -> int:
        """The length of the simulated questioned texts that are nearest to this amount."""
        return int(self._nearest("questioned", np.array([amount]))[0])

    def _cells(self, comparisons: np.ndarray) -> np.ndarray:
        """[n, 2]: the simulated excerpt lengths that each record is most like."""
        return np.column_stack(
            [self._nearest(side, comparisons[f"{side}_amount"]) for side in ("questioned", "known")]
        )

    def _nearest(self, side: str, amounts: np.ndarray) -> np.ndarray:
        lengths, typical = self._lengths[side]
        return lengths[np.abs(np.log(amounts[:, None] / typical)).argmin(axis=1)]

    @cached_property
    def _lengths(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each side, the excerpt lengths that most writers reach, and their usual amounts."""
        same = self.comparisons[is_same(self.comparisons)]
        found = {}
        for side in ("questioned", "known"):
            excerpts, amounts = same[f"{side}_excerpt"], same[f"{side}_amount"]
            lengths = np.unique(excerpts)
            counts = np.array([_writer_pairs(same[excerpts == n]) for n in lengths])
            lengths = lengths[counts > counts.max() / 2]
            found[side] = lengths, np.array([np.median(amounts[excerpts == n]) for n in lengths])
        return found

    def _in_cell(self, questioned: int, known: int) -> np.ndarray:
        pairs = self.comparisons
        return pairs[
            (pairs["questioned_excerpt"] == questioned) & (pairs["known_excerpt"] == known)
        ]

    def _of_cell(self, questioned: int, known: int) -> Distributions:
        if (questioned, known) not in self._distributions:
            pairs = self._in_cell(questioned, known)
            same, ratios = is_same(pairs), self.uncapped(pairs)
            bounds = (0.0, 0.0)
            if same.any() and not same.all():
                counts = _writer_pairs(pairs[same]), _writer_pairs(pairs[~same])
                bounds = empirical_bounds(ratios[same], ratios[~same], counts)
            scores = pairs["score"]
            self._distributions[questioned, known] = Distributions(
                scores[same], scores[~same], bounds
            )
        return self._distributions[questioned, known]


def _writer_pairs(comparisons: np.ndarray) -> int:
    """Comparisons between the same two writers are not independent, so they count once."""
    sides = comparisons["questioned_writer"].astype(int), comparisons["known_writer"].astype(int)
    return len(np.unique(np.minimum(*sides) << 32 | np.maximum(*sides)))


def _sizes(comparisons: np.ndarray) -> np.ndarray:
    """[n, 3]: the logarithms of the two amounts and of the number of specimens."""
    names = "questioned_amount", "known_amount", "specimens"
    return np.log(np.column_stack([comparisons[name] for name in names]).astype(float))


def _terms(sizes: np.ndarray, size_range: np.ndarray) -> np.ndarray:
    """[n, 5]: a constant, and how far each size falls short of the largest simulated.

    The product is there because more writing on one side helps little while the other is short.
    """
    questioned, known, specimens = (size_range[1] - sizes.clip(*size_range)).T / 2
    return np.column_stack([np.ones(len(sizes)), questioned, known, specimens, questioned * known])


def _logistic(design: np.ndarray, same: np.ndarray, shrinkage: float) -> np.ndarray:
    """Newton's method. Both kinds weigh the same, which makes the odds likelihood ratios.

    It takes far less time than importing scikit-learn would.
    """
    weights = np.where(same, 0.5 / same.sum(), 0.5 / (~same).sum())
    coefficients = np.zeros(design.shape[1])
    for _ in range(50):
        chance = 0.5 + 0.5 * np.tanh(0.5 * (design @ coefficients))
        gradient = (weights * (chance - same)) @ design + shrinkage * coefficients
        curvature = (design.T * (weights * chance * (1 - chance))) @ design
        step = np.linalg.solve(curvature + shrinkage * np.eye(len(gradient)), gradient)
        coefficients -= step
        if np.abs(step).max() < 1e-6:
            break
    return coefficients
