"""SURF's Fast-Hessian detector, after Bay, Ess, Tuytelaars and Van Gool (2008).

Box filters on an integral image stand in for the second derivatives of a Gaussian. Keypoints
are the maxima, over place and filter size, of the determinant of that Hessian.

OpenCV's wheels leave SURF out. mahotas has a variant, which takes 1,200 ms on an IAM form where
this takes 70, and would make a command with `--detector surf` about ten times as slow.
"""

from itertools import product

import cv2
import numpy as np

from fragwi.features.keypoints import find_by_tiles
from fragwi.parallel.compiled import compiled

SCALE_PER_SIZE = 1.2 / 9
"""The 9 px filter stands for a Gaussian of sigma 1.2."""

_OCTAVES = 4
_PAD = 98  # the reach of the largest filter, of 195 px
_PADDING = np.array([_PAD, _PAD, 0, 0])
_TILE, _MARGIN = 1024, 120  # multiples of every step, so that all tiles sample one grid
_NEIGHBOURS = np.array(list(product((-1, 0, 1), repeat=3)))


def fast_hessian(pixels: np.ndarray, threshold: float) -> np.ndarray:
    """Blobs, dark or light, on a grey page.

    Parameters
    ----------
    pixels
        uint8 [height, width].
    threshold
        The least determinant, in squared grey levels.

    Returns
    -------
    numpy.ndarray
        [n, 4] of x, y, the filter's size in pixels and the determinant.
    """
    padded = cv2.copyMakeBorder(pixels, _PAD, _PAD, _PAD, _PAD, cv2.BORDER_REPLICATE)
    found = find_by_tiles(padded, lambda tile: _blobs(tile, threshold), side=_TILE, margin=_MARGIN)
    return found - _PADDING


def _blobs(pixels: np.ndarray, threshold: float) -> np.ndarray:
    """The blobs at least `_PAD` from the edge."""
    if min(pixels.shape) <= 2 * _PAD:
        return np.empty((0, 4))
    integral = cv2.integral(pixels)
    layers = np.empty((4, *pixels[_PAD:-_PAD, _PAD:-_PAD].shape), np.float32)
    found = []
    for octave in range(_OCTAVES):
        step = 1 << octave
        if octave:
            # An octave's two smaller filters are the second and fourth of the one before.
            kept = layers[1::2, ::2, ::2]
            layers = np.empty((4, *kept.shape[1:]), np.float32)
            layers[:2] = kept
        for layer in range(2 if octave else 0, 4):
            _determinants(integral, 2 * step * (layer + 1) + 1, step, layers[layer])
        layer, y, x, strength = _refine(layers, _maxima(layers, threshold)).T
        found.append(np.column_stack([x * step, y * step, 6 * step * (layer + 1) + 3, strength]))
    return np.concatenate(found) + _PADDING


@compiled
def _determinants(integral: np.ndarray, lobe: int, step: int, layer: np.ndarray) -> None:
    """Dxx Dyy - (0.9 Dxy)^2 at every `step`-th pixel, for filters of three lobes."""
    width = integral.shape[1]
    half, reach = lobe // 2, 3 * lobe // 2
    # Per unit of filter area, and such that Dxx of the smallest filter is in grey levels.
    gain = np.float32((81 / 15 / (3 * lobe) ** 2) ** 2)
    xx, yy, xy = np.empty(width, np.int32), np.empty(width, np.int32), np.empty(width, np.int32)
    for row in range(len(layer)):
        # Each filter is a product of weights down and weights across. First down:
        y = _PAD + row * step
        for x in range(width):
            xx[x] = integral[y + lobe, x] - integral[y - lobe + 1, x]
        for x in range(width):
            middle = integral[y + half + 1, x] - integral[y - half, x]
            yy[x] = integral[y + reach + 1, x] - integral[y - reach, x] - 3 * middle
        for x in range(width):
            below = integral[y + lobe + 1, x] - integral[y + 1, x]
            xy[x] = below - (integral[y, x] - integral[y - lobe, x])
        # Then across. Unsigned indices spare the test for negative ones.
        for column in range(layer.shape[1]):
            x = _PAD + column * step
            middle = xx[np.uintp(x + half + 1)] - xx[np.uintp(x - half)]
            dxx = np.int32(xx[np.uintp(x + reach + 1)] - xx[np.uintp(x - reach)] - 3 * middle)
            dyy = np.int32(yy[np.uintp(x + lobe)] - yy[np.uintp(x - lobe + 1)])
            right = xy[np.uintp(x + lobe + 1)] - xy[np.uintp(x + 1)]
            dxy = np.int32(right - (xy[np.uintp(x)] - xy[np.uintp(x - lobe)]))
            mixed = np.float32(0.9) * np.float32(dxy)
            layer[row, column] = gain * (np.float32(dxx) * np.float32(dyy) - mixed * mixed)


def _maxima(layers: np.ndarray, threshold: float) -> np.ndarray:
    """Flat indices of the values above `threshold` and above their 26 neighbours."""
    values, (_, height, width) = layers.ravel(), layers.shape
    if min(height, width) < 3:
        return np.empty(0, np.intp)
    # Few pass the threshold and their two neighbours in the row, so the rest is done on a list.
    start, end = height * width + width + 1, 3 * height * width - width - 1
    middle = values[start:end]
    strong = middle > threshold
    strong &= middle > values[start - 1 : end - 1]
    strong &= middle >= values[start + 1 : end + 1]
    places = np.flatnonzero(strong) + start
    for offset in sorted(_offsets(layers), key=abs)[3:]:
        # Of equal neighbours, which are common on a two-level page, the first is kept.
        beats = np.greater if offset < 0 else np.greater_equal
        places = places[beats(values[places], values[places + offset])]
    _, y, x = np.unravel_index(places, layers.shape)
    return places[(x > 0) & (x < width - 1) & (y > 0) & (y < height - 1)]


def _offsets(layers: np.ndarray) -> np.ndarray:
    return _NEIGHBOURS @ (layers[0].size, layers.shape[2], 1)


def _refine(layers: np.ndarray, places: np.ndarray) -> np.ndarray:
    """[n, 4]: layer, row and column of the peak of a quadratic through each, and its value."""
    cube = layers.ravel()[_offsets(layers)[:, None] + places].astype(float)

    def at(step: np.ndarray) -> np.ndarray:
        return cube[13 + step @ (9, 3, 1)]

    def second(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return (at(u + v) + at(-u - v) - at(u - v) - at(v - u)) / 4

    axes = s, y, x = np.eye(3, dtype=int)
    slopes = np.array([(at(axis) - at(-axis)) / 2 for axis in axes])
    ss, yy, xx = (at(axis) + at(-axis) - 2 * cube[13] for axis in axes)
    sy, sx, yx = second(s, y), second(s, x), second(y, x)
    # One Newton step, by Cramer's rule.
    adjugate = np.array(
        [
            [yy * xx - yx * yx, sx * yx - sy * xx, sy * yx - sx * yy],
            [sx * yx - sy * xx, ss * xx - sx * sx, sy * sx - ss * yx],
            [sy * yx - sx * yy, sy * sx - ss * yx, ss * yy - sy * sy],
        ]
    )
    determinant = (adjugate[0] * (ss, sy, sx)).sum(axis=0)
    moves = -(adjugate * slopes).sum(axis=1)
    near = (np.abs(moves) <= np.abs(determinant)).all(axis=0) & (determinant != 0)
    peaks = np.unravel_index(places[near], layers.shape) + moves[:, near] / determinant[near]
    return np.column_stack([*peaks, cube[13, near]])
