"""SURF's descriptor of 64 values, after Bay, Ess, Tuytelaars and Van Gool (2008).

Gradients are responses of Haar wavelets. All lengths are multiples of the keypoint's scale.
2,000 keypoints take 17 ms, and 96 in mahotas, which would more than double a command's time.
"""

import cv2
import numpy as np

from fragwi.features.surf_detector import SCALE_PER_SIZE
from fragwi.parallel.compiled import compiled

_DIRECTIONS = 72
_KEYPOINTS_AT_ONCE = 128


def _grid(steps: np.ndarray) -> np.ndarray:
    """[2, samples] of x and y, row by row."""
    return np.array(np.meshgrid(steps, steps), np.float32).reshape(2, -1)


def _gaussian(grid: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-(grid**2).sum(axis=0) / (2 * sigma**2))


_SQUARE = _grid(np.arange(-6, 7))
_DISC = _SQUARE[:, np.hypot(*_SQUARE) < 6].copy()
_DISC_WEIGHTS = _gaussian(_DISC, 2)
_APART = (np.arange(_DIRECTIONS)[:, None] - np.arange(_DIRECTIONS)) % _DIRECTIONS
# [72, 72]: whether a direction lies in the 60 degrees that begin at another.
_SECTORS = (_APART < _DIRECTIONS // 6).astype(np.float32)
_WINDOW = _grid(np.arange(20) - 9.5)
_BANDS = np.repeat(np.eye(4, dtype=np.float32), 5, axis=0)
# [400, 16]: each sample's weight in each of the 4 x 4 cells.
_CELLS = np.kron(_BANDS, _BANDS) * _gaussian(_WINDOW, 3.3)[:, None]


def surf_descriptors(pixels: np.ndarray, keypoints: np.ndarray) -> np.ndarray:
    """float32 [n, 64] of unit length, for `keypoints` [n, 4] on a page of up to 8 megapixels.

    Each of 4 x 4 cells gives the sums of dx, dy, |dx| and |dy|, in the keypoint's own frame.
    A keypoint without an angle is turned to its dominant gradient.
    """
    integral = cv2.integral(pixels)
    sums = np.empty((len(keypoints), 16, 4), np.float32)
    for start in range(0, len(keypoints), _KEYPOINTS_AT_ONCE):
        rows = slice(start, start + _KEYPOINTS_AT_ONCE)
        some, degrees = keypoints[rows], keypoints[rows, 3]
        dominant = _dominant_angles(_gradients(integral, some, 0 * degrees, _DISC, side=4))
        angles = np.where(degrees < 0, dominant, np.radians(degrees))
        gradients = _gradients(integral, some, angles, _WINDOW, side=2)
        sums[rows, :, :2] = (gradients @ _CELLS).transpose(1, 2, 0)
        sums[rows, :, 2:] = (np.abs(gradients, out=gradients) @ _CELLS).transpose(1, 2, 0)
    described = sums.reshape(-1, 64)
    return described / np.maximum(np.linalg.norm(described, axis=1, keepdims=True), 1e-12)


def _dominant_angles(gradients: np.ndarray) -> np.ndarray:
    """[n]: the direction of the longest sum of `gradients` [2, n, samples] within 60 degrees."""
    dx, dy = gradients * _DISC_WEIGHTS
    rows = np.arange(len(dx))
    turns = np.rint(np.arctan2(dy, dx) * (_DIRECTIONS / 2 / np.pi)).astype(np.intp)
    bins = (turns + _DIRECTIONS * ((turns < 0) + rows[:, None])).ravel()
    binned = [np.bincount(bins, part.ravel(), len(rows) * _DIRECTIONS) for part in (dx, dy)]
    x, y = np.array(binned, np.float32).reshape(2, len(rows), _DIRECTIONS) @ _SECTORS
    longest = (x * x + y * y).argmax(axis=1)
    return np.arctan2(y[rows, longest], x[rows, longest])


def _gradients(
    integral: np.ndarray, keypoints: np.ndarray, angles: np.ndarray, grid: np.ndarray, *, side: int
) -> np.ndarray:
    """[2, n, samples]: dx and dy on a grid round each keypoint, all turned by its angle."""
    x, y, size, _ = keypoints.T
    scales = size * SCALE_PER_SIZE
    halves = np.maximum(np.rint(side * scales / 2), 1)
    frames = np.stack([x, y, scales, np.cos(angles), np.sin(angles), halves], 1, dtype=np.float32)
    gradients = np.zeros((2, len(frames), grid.shape[1]), np.float32)
    _haar(integral, frames, grid, gradients)
    return gradients


@compiled
def _haar(integral: np.ndarray, frames: np.ndarray, grid: np.ndarray, out: np.ndarray) -> None:
    """Wavelets that leave the page give nothing."""
    height, width = integral.shape
    flat = integral.ravel()
    corners = np.empty(grid.shape[1], np.int32)
    for point in range(len(frames)):
        scale, cos, sin = frames[point, 2], frames[point, 3], frames[point, 4]
        half = int(frames[point, 5])
        for at in range(len(corners)):
            # The wavelet's centre is the pixel corner nearest to the sample.
            across, down = scale * grid[0, at], scale * grid[1, at]
            x = np.int32(frames[point, 0] + cos * across - sin * down) + 1
            y = np.int32(frames[point, 1] + sin * across + cos * down) + 1
            inside = (x > half) & (x < width - half) & (y > half) & (y < height - half)
            corners[at] = (y - half) * width + x - half if inside else -1
        # Unsigned indices spare the test for negative ones.
        middle, right, row = np.uintp(half), np.uintp(2 * half), np.uintp(half * width)
        for at in range(len(corners)):
            if corners[at] < 0:
                continue
            top = np.uintp(corners[at])
            level, bottom = top + row, top + row + row
            rising, falling = flat[bottom] - flat[top + right], flat[bottom + right] - flat[top]
            dx = np.float32(falling + rising - 2 * (flat[bottom + middle] - flat[top + middle]))
            dy = np.float32(falling - rising - 2 * (flat[level + right] - flat[level]))
            out[0, point, at], out[1, point, at] = cos * dx + sin * dy, cos * dy - sin * dx
