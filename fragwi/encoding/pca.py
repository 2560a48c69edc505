"""Principal axes, for everything in fragwi that reduces or whitens."""

import numpy as np

# Axes whose variance is below this share of the largest hold only rounding error.
_NEGLIGIBLE = 1e-5


def leading_eigenvectors(
    matrix: np.ndarray, count: int | None = None, *, least: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` eigenvalues of a symmetric matrix, largest first, with their columns.

    Only those above `least` count; by default, those above rounding error.
    """
    if matrix.dtype == np.float32:  # NumPy would work in double precision, at half the speed
        from scipy.linalg import eigh

        values, vectors = eigh(matrix, driver="evd")
    else:
        values, vectors = np.linalg.eigh(matrix)
    least = _NEGLIGIBLE * np.abs(values).max(initial=0) if least is None else least
    kept = np.flatnonzero(values > least)[::-1][:count]
    return values[kept], vectors[:, kept]


def principal_axes(
    rows: np.ndarray,
    count: int | None = None,
    *,
    least: float | None = None,
    precision: type = np.float32,
) -> tuple[np.ndarray, np.ndarray]:
    """The sums of squares [r] of `rows` [n, d] along their unit principal axes [r, d].

    The rows are not centred. `count` and `least` are as for `leading_eigenvectors`.
    """
    wide = len(rows) < rows.shape[1]
    products = (rows @ rows.T if wide else rows.T @ rows).astype(precision, copy=False)
    scatter, columns = leading_eigenvectors(products, count, least=least)
    return scatter, (columns / np.sqrt(scatter)).T.astype(rows.dtype) @ rows if wide else columns.T


def partial_whitening(
    sample: np.ndarray, dimensions: int, power: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean [d], and principal axes [d, dimensions] each divided by its variance to `power`.

    The weakest axis comes first. Those that the sample does not span are zero.
    """
    mean = sample.mean(axis=0)
    scatter, axes = principal_axes(sample - mean, dimensions, precision=float)
    basis = axes.T * (scatter / len(sample)) ** -power
    basis = np.pad(basis[:, ::-1], [(0, 0), (dimensions - len(scatter), 0)])
    return mean, np.ascontiguousarray(basis, np.float32)
