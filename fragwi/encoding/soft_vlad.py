"""VLAD in a small whitened space, with each fragment shared among the centres near it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from fragwi.encoding.codebook import fit_codebook
from fragwi.encoding.pca import partial_whitening
from fragwi.encoding.vlad import nearest_centres, unit
from fragwi.parallel.compiled import compiled

DIMENSIONS = 32
_ROWS_IN_CACHE = 512
_PRIOR_FRAGMENTS = 20


@dataclass(frozen=True, eq=False)
class SoftCodebook:
    """Fragments less `mean`, times `basis`, are unit vectors among `centres` [k, d].

    `whitening` [k, d, d] evens out the residuals within each cluster. The greater the
    `sharpness`, the fewer centres share a fragment.
    """

    mean: np.ndarray
    basis: np.ndarray
    centres: np.ndarray
    whitening: np.ndarray
    sharpness: float

    @classmethod
    def fit(
        cls, sample: np.ndarray, clusters: int, sharpness: float, *, rounds: int = 6, seed: int = 0
    ) -> "SoftCodebook":
        mean, basis = fit_local_space(sample)
        local = unit((sample - mean) @ basis)
        centres = fit_codebook(local, clusters, rounds=rounds, seed=seed)
        nearest = nearest_centres(local, centres)
        residuals = local - centres[nearest]
        counts = np.bincount(nearest, minlength=clusters)
        members = np.split(residuals[np.argsort(nearest, kind="stable")], np.cumsum(counts)[:-1])
        # A small cluster borrows the shape of all clusters together.
        prior = _PRIOR_FRAGMENTS * residuals.T @ residuals / len(sample) + 1e-4 * np.eye(DIMENSIONS)
        scatters = np.stack([rows.T @ rows + prior for rows in members])
        variances, axes = np.linalg.eigh(scatters / (counts + _PRIOR_FRAGMENTS)[:, None, None])
        variances += 0.05 * variances.mean(axis=1, keepdims=True)
        whitening = (axes / variances[:, None] ** 0.4).astype(np.float32)
        return cls(mean, basis, centres, whitening, sharpness)

    def tally(self, fragments: np.ndarray, groups: np.ndarray, totals: np.ndarray) -> None:
        """Add to `totals` [n, k, d + 1] each centre's share of the local vectors and their number.

        `groups` holds the place in `totals` for each fragment, and is sorted.
        """
        for start in range(0, len(fragments), _ROWS_IN_CACHE):
            local, closeness = self._weigh(fragments[start : start + _ROWS_IN_CACHE])
            own = groups[start : start + _ROWS_IN_CACHE]
            ends = [*(np.flatnonzero(own[1:] != own[:-1]) + 1).tolist(), len(own)]
            for first, end in pairwise([0, *ends]):
                totals[own[first]] += closeness[first:end].T @ local[first:end]

    def residuals(self, tallies: np.ndarray) -> np.ndarray:
        """The whitened residual sums [n, k, d] of `tallies` [n, k, d + 1]."""
        sums = np.empty((*tallies.shape[:2], DIMENSIONS), np.float32)
        np.matmul(tallies.swapaxes(0, 1), self._to_residuals, out=sums.swapaxes(0, 1))
        return sums

    def shares(self, fragments: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split the sum of `gains` [k, d] times the residuals among the fragments.

        Each one's nearest centre comes with it.
        """
        pulled_back = np.einsum("kij,kj->ki", self.whitening, gains)
        table = np.column_stack([pulled_back, -(pulled_back * self.centres).sum(axis=1)])
        local, closeness = self._weigh(fragments)
        return np.einsum("ij,ij->i", local, closeness @ table), closeness.argmax(axis=1)

    @cached_property
    def _exponents(self) -> np.ndarray:
        """[d + 1, k]: a unit vector and a 1 give, but for a constant, -sharpness/2 distance^2."""
        half_squares = 0.5 * (self.centres**2).sum(axis=1)
        return np.ascontiguousarray(self.sharpness * np.vstack([self.centres.T, -half_squares]))

    @cached_property
    def _to_residuals(self) -> np.ndarray:
        """[k, d + 1, d]: takes a centre off for each fragment counted, and whitens."""
        return np.hstack([self.whitening, -self.centres[:, None] @ self.whitening])

    @cached_property
    def _origin(self) -> np.ndarray:
        return self.mean @ self.basis

    def _weigh(self, fragments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Local vectors with a 1 appended, each over its total closeness; and that, [n, k]."""
        local = np.empty((len(fragments), DIMENSIONS + 1), np.float32)
        _centre_and_scale(fragments @ self.basis, self._origin, local)
        closeness = local @ self._exponents
        np.exp(closeness, out=closeness)
        _divide_by_totals(local, closeness)
        return local, closeness


@compiled
def _centre_and_scale(projected: np.ndarray, origin: np.ndarray, local: np.ndarray) -> None:
    for row in range(len(projected)):
        squares = np.float32(1e-24)
        for at in range(len(origin)):
            offset = projected[row, at] - origin[at]
            squares += offset * offset
        scale = np.float32(1) / np.sqrt(squares)
        for at in range(len(origin)):
            local[row, at] = (projected[row, at] - origin[at]) * scale
        local[row, len(origin)] = 1


@compiled
def _divide_by_totals(local: np.ndarray, closeness: np.ndarray) -> None:
    for row in range(len(local)):
        total = np.float32(0)
        for at in range(closeness.shape[1]):
            total += closeness[row, at]
        for at in range(local.shape[1]):
            local[row, at] /= total


def fit_local_space(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the principal axes [length, DIMENSIONS], half whitened."""
    return partial_whitening(sample, DIMENSIONS, 0.3)
