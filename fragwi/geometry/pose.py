"""How writing lies on a page: the direction of its lines, its size and its pen."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fragwi.geometry.ink import Ink, Step
from fragwi.geometry.outlines import Outlines
from fragwi.parallel.compiled import compiled

USUAL_SIZE = 28.0
"""The size of an ordinary hand scanned at 300 dpi, in pixels."""

_PROFILE_POINTS = 3000
_TILE_SIZES = 16  # lines are straight over this many sizes, even on a curled page
_SIDEWAYS_GAIN = 1.08
_LEAST_SKEW = 0.75
_SKEW_NOISE = 200  # over the outline points to a unit of size: degrees that words tilt by chance


@dataclass(frozen=True)
class Pose:
    """`sideways` and `skew` (degrees) add up to the direction of the lines; the rest is pixels."""

    sideways: bool
    skew: float
    size: float
    pen: float

    @property
    def levelling(self) -> np.ndarray:
        """[2, 2] rotation that makes the lines run across. They may then be upside down."""
        return _rotation(90 * self.sideways + self.skew)

    @property
    def steps(self) -> tuple[Step, ...]:
        turned = (Step("orientation", "turned from its side"),) * self.sideways
        return turned + (Step("skew", f"levelled by {self.skew:+.1f} degrees"),) * bool(self.skew)


def measure_pose(outlines: Outlines, *, skip: Collection[str] = ()) -> Pose:
    pen = outlines.pen_width()
    # Near the middle of the strokes, the pen adds little to the size.
    thin = outlines.grown(-0.35 * pen)
    rough = _size(thin, 0.5 * pen)
    sideways, skew = _line_direction(outlines.points, rough)
    pose = Pose(sideways and "orientation" not in skip, 0 if "skew" in skip else skew, rough, pen)
    return replace(pose, size=_size(thin.transformed(pose.levelling), 0.1 * rough))


def upright_ink(ink: Ink, *, skip: Collection[str] = ()) -> Ink:
    """The ink turned so that its lines are level. It may still be upside down."""
    outlines = Outlines.along(*ink.contours)
    if not len(outlines.points) or not (pose := measure_pose(outlines, skip=skip)).steps:
        return ink
    level = outlines.transformed(pose.levelling).points
    low, high = level.min(axis=0) - pose.size, level.max(axis=0) + pose.size
    warp = np.vstack([np.column_stack([pose.levelling, -low]), [0, 0, 1]])
    width, height = np.ceil(high - low).astype(int).tolist()
    turned = cv2.warpAffine(ink.mask, warp[:2], (width, height))
    mask = cv2.threshold(turned, 127, 255, cv2.THRESH_BINARY)[1]
    return Ink(mask, ink.to_original @ np.linalg.inv(warp), ink.steps + pose.steps, ink.unsuitable)


def _rotation(degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def _size(outlines: Outlines, least: float) -> float:
    """The typical distance that a stroke travels before it turns back.

    It needs no lines and no letters, so it serves for any script and for a single word.
    """
    across, upwards = outlines.swings(0, least), outlines.swings(1, least)
    swings = np.concatenate([across, upwards, [least]])
    order = np.argsort(swings)
    # Long swings weigh more, and both ends are trimmed: specks and ornaments count for nothing.
    reached = np.cumsum(np.concatenate([0.7 * across**0.6, upwards**0.6, [least]])[order])
    weights = np.diff(np.clip(reached / reached[-1], 0.15, 0.85), prepend=0.15)
    return float(np.exp(np.average(np.log(swings[order]), weights=weights)))


def _line_direction(points: np.ndarray, size: float) -> tuple[bool, float]:
    """The direction along which the points pile up most sharply."""
    least_skew = max(_LEAST_SKEW, _SKEW_NOISE * size / len(points))
    points = points[:: len(points) // _PROFILE_POINTS + 1].astype(float)
    angles = np.arange(-45.0, 135, 3)
    sharpness = _sharpness(points, size, angles, _TILE_SIZES)
    best = angles[np.argmax(sharpness / np.where(angles < 45, 1, _SIDEWAYS_GAIN))]
    angles = best + np.arange(-3, 3.1, 0.25)
    angle = angles[np.argmax(_sharpness(points, size, angles, 3 * _TILE_SIZES))]
    sideways = bool(best >= 45)
    skew = float(angle - 90 * sideways)
    if np.ptp(points @ _rotation(angle)[0]) < 5 * size:  # a few letters have no direction
        return False, 0.0
    return sideways, skew if abs(skew) > least_skew else 0.0


def _sharpness(points: np.ndarray, size: float, angles: np.ndarray, side: float) -> np.ndarray:
    """For each angle, the summed squares of projection profiles, one to each square tile."""
    places = (points - [points[:, 0].min(), points[:, 1].min()]) / size
    cells = np.floor(places / side).astype(np.int64)
    keys = cells[:, 0] * (cells[:, 1].max() + 1) + cells[:, 1]
    tiles = (np.bincount(keys) > 0).cumsum()[keys] - 1
    bins_to_a_size = 3
    within = (places - (cells + 0.5) * side) * bins_to_a_size
    bins = int(1.5 * side * bins_to_a_size)
    profiles = np.zeros((tiles.max() + 1, len(angles) * bins), np.float32)
    _pile_up(within, tiles, np.sin(np.radians(angles)), np.cos(np.radians(angles)), profiles)
    profiles = profiles.reshape(-1, len(angles), bins)
    return np.einsum("tab,tab->a", profiles, profiles)


@compiled
def _pile_up(
    points: np.ndarray, tiles: np.ndarray, sin: np.ndarray, cos: np.ndarray, profiles: np.ndarray
) -> None:
    bins = profiles.shape[1] // len(sin)
    places, shares = np.empty(len(sin), np.uint32), np.empty(len(sin), np.float32)
    for at in range(len(points)):
        x, y, own = points[at, 0], points[at, 1], profiles[tiles[at]]
        for angle in range(len(sin)):  # apart from the next loop, so that it runs in SIMD
            height = y * cos[angle] - x * sin[angle] + bins / 2
            below = np.int32(height)
            places[angle], shares[angle] = angle * bins + below, height - below
        for angle in range(len(sin)):
            own[places[angle]] += np.float32(1) - shares[angle]
            own[places[angle] + np.uint32(1)] += shares[angle]
