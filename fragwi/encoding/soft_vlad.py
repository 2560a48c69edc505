"""VLAD in a small whitened space, with each fragment shared among the centres near it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from fragwi.encoding.codebook import fit_codebook
from fragwi.encoding.pca import partial_whitening
from fragwi.encoding.vlad import nearest_centres, unit
from fragwi.parallel.compiled import compiled

DIMENSIONS = 32
_ROWS_IN_CACHE = 512
_PRIOR_FRAGMENTS = 20
# Centres that are e^5 times less close than the nearest would get 1% of a fragment in all.
_REACH = 5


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

        `groups` holds the place in `totals` for each fragment.
        """
        for start in range(0, len(fragments), _ROWS_IN_CACHE):
            local, exponents = self._weigh(fragments[start : start + _ROWS_IN_CACHE])
            _share_out(local, exponents, groups[start : start + _ROWS_IN_CACHE], totals)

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
        local, exponents = self._weigh(fragments)
        exponents -= exponents.max(axis=1, keepdims=True)
        closeness = np.exp(exponents) * (exponents > -_REACH)
        values = np.einsum("ij,ij->i", local, closeness @ table)
        return values / closeness.sum(axis=1), closeness.argmax(axis=1)

    @cached_property
    def _exponents(self) -> np.ndarray:
        """[d + 1, k]: a unit vector and a 1 give sharpness (3 - distance^2 / 2), above 0."""
        constants = 2.5 - 0.5 * (self.centres**2).sum(axis=1)
        return np.ascontiguousarray(self.sharpness * np.vstack([self.centres.T, constants]))

    @cached_property
    def _to_residuals(self) -> np.ndarray:
        """[k, d + 1, d]: takes a centre off for each fragment counted, and whitens."""
        return np.hstack([self.whitening, -self.centres[:, None] @ self.whitening])

    @cached_property
    def _origin(self) -> np.ndarray:
        return self.mean @ self.basis

    def _weigh(self, fragments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Local vectors with a 1 appended, and the log of their closeness [n, k]."""
        local = np.empty((len(fragments), DIMENSIONS + 1), np.float32)
        _centre_and_scale(fragments @ self.basis, self._origin, local)
        return local, local @ self._exponents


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
def _share_out(
    local: np.ndarray, exponents: np.ndarray, groups: np.ndarray, totals: np.ndarray
) -> None:
    """About six centres of 128 are in reach, so this is far less work than a matrix product."""
    clusters = np.uint64(exponents.shape[1])
    near, closeness = np.empty(clusters, np.uint64), np.empty(clusters, np.float32)
    # Positive floats sort as their bits do, and only a maximum of integers is vectorised.
    ordered = exponents.view(np.int32)
    for row in range(len(local)):
        top = np.int32(0)
        for at in range(clusters):
            top = max(top, ordered[row, at])
        nearest = np.int32(top).view(np.float32)
        least, count, total = nearest - np.float32(_REACH), 0, np.float32(0)
        for first in range(np.uint64(0), clusters, np.uint64(64)):
            bits = np.uint64(0)
            for at in range(min(np.uint64(64), clusters - first)):
                bits |= np.uint64(exponents[row, first + at] > least) << at
            while bits:
                near[count] = centre = first + trailing_zeros(bits)  # type: ignore[call-arg]
                closeness[count] = np.exp(exponents[row, centre] - nearest)
                total += closeness[count]
                count += 1
                bits &= bits - np.uint64(1)
        group = np.uint64(groups[row])
        for place in range(count):
            centre, share = near[place], closeness[place] / total
            for at in range(DIMENSIONS + 1):
                totals[group, centre, at] += share * local[row, at]


def fit_local_space(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the principal axes [length, DIMENSIONS], half whitened."""
    return partial_whitening(sample, DIMENSIONS, 0.3)
