"""Random choices and textures. A cover is a uint8 picture of how much ink lies on each pixel."""

from functools import cache

import cv2
import numpy as np


class Chance:
    def __init__(self, *seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def __call__(self, share: float) -> bool:
        return bool(self.random.random() < share)

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def scale(self, low: float, high: float) -> float:
        """Even in the logarithm."""
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def whole(self, low: float, high: float) -> int:
        """Both ends included."""
        return int(self.random.integers(int(low), max(int(high), int(low)) + 1))

    def one_of(self, things):
        return things[self.random.integers(len(things))]

    def noise(self, shape: tuple[int, ...], grain: float = 1) -> np.ndarray:
        """float32 with a deviation of about 1, smooth over `grain` pixels."""
        height, width = (min(int(side / grain) + 2, 2900) for side in shape[:2])
        top, left = self.whole(0, 3000 - height), self.whole(0, 3000 - width)
        coarse = _white_noise()[top : top + height, left : left + width]
        method = cv2.INTER_CUBIC if grain > 1 else cv2.INTER_NEAREST
        return cv2.resize(coarse, shape[1::-1], interpolation=method)

    def path(self, knots: int, width: float, height: float) -> np.ndarray:
        """[n, 2] a smooth curve that wanders through a box."""
        return smooth(self.random.random((knots, 2)) * (width, height))


@cache
def _white_noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((3000, 3000), np.float32)


def smooth(points: np.ndarray) -> np.ndarray:
    """Chaikin's corner cutting."""
    for _ in range(4):
        cuts = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], axis=1) / 4
        points = np.concatenate([points[:1], cuts.reshape(-1, 2), points[-1:]])
    return points


def blank(width: float, height: float) -> np.ndarray:
    return np.zeros((max(int(height), 4), max(int(width), 4)), np.uint8)


def stroke(cover: np.ndarray, points, pen: float, *, closed: bool = False) -> None:
    """OpenCV's smoothed lines come out a pixel or two wider than asked."""
    path = np.rint(np.asarray(points) * 16).astype(np.int32)
    cv2.polylines(cover, [path], closed, 255, max(round(pen - 1.3), 1), cv2.LINE_AA, 4)


def disc(side: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (max(round(side), 1),) * 2)


def turning(shape, degrees: float, scale: float = 1, shear: float = 0, stretch: float = 1):
    """The [2, 3] map that transforms a picture, and the size that then holds all of it."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    linear = scale * np.array([[cos, sin], [-sin, cos]]) @ [[stretch, shear], [0, 1]]
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * shape[1::-1] @ linear.T
    size = np.ceil(np.ptp(corners, axis=0)).astype(int) + 2
    return np.c_[linear, -corners.min(axis=0)], size.tolist()


def turned(cover: np.ndarray, degrees: float, scale: float = 1, **skewing: float) -> np.ndarray:
    if scale < 0.75 and min(cover.shape) * scale > 2:
        cover, scale = cv2.resize(cover, None, None, scale, scale, cv2.INTER_AREA), 1
    return cv2.warpAffine(cover, *turning(cover.shape, degrees, scale, **skewing))


def warped(cover: np.ndarray, chance: Chance, reach: float, grain: float) -> np.ndarray:
    down, across = np.indices(cover.shape, np.float32)
    across += reach * chance.noise(cover.shape, grain)
    down += reach * chance.noise(cover.shape, grain)
    return cv2.remap(cover, across, down, cv2.INTER_LINEAR)


def worn(cover: np.ndarray, chance: Chance, wear: float, grain: float) -> np.ndarray:
    """Unevenly inked, as by a rubber stamp, an old ribbon or a pencil."""
    pressure = np.clip(1 - wear * (0.6 + chance.noise(cover.shape, grain)), 0, 1)
    return (cover * pressure).astype(np.uint8)
