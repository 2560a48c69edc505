"""Find the sheet of paper on a desk or a scanner's lid."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import Glance, histogram, square


@dataclass(frozen=True, eq=False)
class Sheet:
    """A convex `outline` [n, 2] in the page's pixels, and four `corners` if it needs rectifying."""

    outline: np.ndarray
    corners: np.ndarray | None

    def rectification(self) -> tuple[np.ndarray, tuple[int, int]]:
        """The [3, 3] map from a frontal view to the page, and the view's width and height."""
        assert self.corners is not None
        top, right, bottom, left = _sides(self.corners)
        width, height = round((top + bottom) / 2), round((left + right) / 2)
        frame = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
        return cv2.getPerspectiveTransform(frame, self.corners), (width, height)


def find_sheet(glance: Glance) -> Sheet | None:
    """The hull of the even areas that hold writing, if what lies round it is something else.

    A shadow or a pasted slip divides a sheet into several areas, and none with writing is lost.
    """
    sample = glance.sample
    if min(sample.shape) < 40:
        return None
    # Smoothed first, or the closing would add the grain's height to the paper's tone.
    smooth = cv2.medianBlur(sample, 3)
    paper = cv2.medianBlur(
        cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, square(5 + 16 / glance.step)), 5
    )
    even = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, square(3)) < 4 + paper // 24
    ground = cv2.medianBlur(sample, 15)
    desk = _textured_surround(sample, ground)
    hull = corners = None
    if desk.any():
        hull = _written_hull(even & ~desk, _writing(sample, ground, paper) & ~desk, chance=0.03)
        # Dense writing that runs off the picture is rough too, but leaves no four straight edges.
        corners = None if hull is None else _corners(hull, sample.shape)
    if corners is None:
        hull = _written_hull(even, _writing(sample, glance.usual, paper), chance=0.004)
        if hull is None or not _stands_out(paper, _filled(hull, sample.shape) > 0):
            return None
        corners = _corners(hull, sample.shape)
    assert hull is not None
    outline = hull[:, 0].astype(np.float32)
    # The last sample of a row stands for the pixels after it too.
    outline += outline == np.array(sample.shape[::-1]) - 1
    if corners is None or not _converges(corners):
        return Sheet(outline * glance.step, None)
    return Sheet(outline * glance.step, corners * glance.step)


def _written_hull(even: np.ndarray, writing: np.ndarray, *, chance: float) -> np.ndarray | None:
    """None if it is all the picture, or if more writing lies outside than `chance` explains."""
    count, areas = cv2.connectedComponents(even.view(np.uint8), connectivity=4)
    sizes = np.bincount(areas.ravel())[1:]
    if not len(sizes):
        return None
    # The grain of a desk falls into many small areas.
    held = np.bincount(areas[writing], minlength=count)[1:] * (sizes > 0.015 * areas.size)
    chosen = np.r_[False, sizes == sizes.max() if held.sum() < 20 else held > 0.02 * held.sum()]
    rims = cv2.findContours(
        chosen[areas].view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    hull = cv2.convexHull(np.concatenate(rims[0]))
    inside = _filled(hull, even.shape)
    # The sheet's own edge is thin and dark in places, and is no writing that could be lost.
    beyond = cv2.dilate(inside, square(9)) == 0
    lost = (writing & beyond).sum()
    safe = lost <= max(0.15 * writing.sum(), chance * beyond.sum())
    return hull if safe and 0.08 < inside.mean() < 0.97 else None


def _filled(hull: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), hull, 1)


def _stands_out(paper: np.ndarray, inside: np.ndarray) -> bool:
    """Whether most of the surroundings differ in tone from the sheet."""
    tone = np.median(paper[inside][::7])
    return bool(np.mean(np.abs(paper[~inside] - tone) > 3 + tone / 30) > 0.6)


def _textured_surround(sample: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Rough ground along most of the picture's edge, such as wood or cloth as light as paper."""
    roughness = cv2.medianBlur(cv2.medianBlur(cv2.absdiff(sample, ground), 5), 5)
    smoothest = np.searchsorted(histogram(roughness).cumsum(), 0.2 * roughness.size)
    rough = (roughness > 1.5 + 1.7 * smoothest).view(np.uint8)
    frame = np.ones(rough.shape, bool)
    frame[1:-1, 1:-1] = False
    rough = cv2.morphologyEx(rough, cv2.MORPH_CLOSE, square(5))
    if rough[frame].mean() < 0.5:
        return np.zeros_like(frame)
    count, parts = cv2.connectedComponents(rough)
    return np.r_[False, np.bincount(parts[frame], minlength=count)[1:] > 0][parts]


def _writing(sample: np.ndarray, ground: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """Samples that stand out from the grain round them, as a desk's texture does not."""
    darkness = cv2.subtract(cv2.min(paper, ground), sample)
    grain = cv2.blur(cv2.subtract(sample, ground).astype(np.float32), (15, 15))
    clear = darkness > 10 + np.minimum(12 * grain, 0.45 * ground + 4 * grain)
    return clear & (darkness > 0.08 * ground)


def _sides(corners: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)


def _corners(hull: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """Clockwise from top left, if the hull is a rectangle in perspective, wholly in view."""
    rough = cv2.approxPolyDP(hull, 0.03 * cv2.arcLength(hull, True), True)[:, 0].astype(float)
    if len(rough) != 4:
        return None
    filled = _filled(hull, shape)
    rim = cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0]
    edges = []
    for start, end in zip(rough, np.roll(rough, -1, axis=0), strict=True):
        along = end - start
        place = (rim - start) @ along / (along @ along)
        away = np.abs((rim - start) @ [along[1], -along[0]]) / (along @ along)
        points = rim[(np.abs(place - 0.5) < 0.4) & (away < 0.08)].astype(np.float32)
        cut_off = (points == 0) | (points == np.array(shape[::-1]) - 1)
        if len(points) < 10 or cut_off.any(axis=1).mean() > 0.2:
            return None
        dx, dy, x, y = cv2.fitLine(points, cv2.DIST_L2, 0, 0.01, 0.01).ravel()
        if np.std((points - [x, y]) @ [dy, -dx]) > 0.4 + 0.004 * len(points):
            return None
        edges.append([dy, -dx, dx * y - dy * x])
    meetings = np.cross(edges, np.roll(edges, 1, axis=0))
    if np.abs(meetings[:, 2]).min() < 0.7:  # the sine of a corner's angle
        return None
    corners = (meetings[:, :2] / meetings[:, 2:]).astype(np.float32)
    offsets = corners - corners.mean(axis=0)
    corners = corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    return np.roll(corners, -int(np.argmin(corners.sum(axis=1))), axis=0)


def _converges(corners: np.ndarray) -> bool:
    """Resampling costs sharpness: a sheet that is merely turned or cut askew is left alone."""
    sides = _sides(corners)
    return bool(0.055 < np.abs(np.log(sides[:2] / sides[2:])).max() < 0.7)
