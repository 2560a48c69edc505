"""Find the sheet of paper on a desk or a scanner's lid."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import Glance, histogram, square

_LEAST_SAMPLES = 40  # each way: a narrower picture is a cutting, with no desk round it
_EVEN = 4  # greys between neighbouring samples of one paper
_EVEN_PART = 24  # and one such part of its tone, as light paper shades more
_GROUND = 15  # samples: wider than a letter, narrower than a margin
_ON_ROUGH_DESK = 0.03  # the share of samples that look like writing by chance
_ON_EVEN_DESK = 0.004  # likewise
_LEAST_AREA = 0.015  # of the picture: the grain of a desk falls into smaller areas
_LEAST_WRITING = 20  # samples: with fewer, the largest area is taken for the sheet
_LEAST_HELD = 0.02  # of the writing: an area with less has only specks
_RIM = 9  # samples across the sheet's own edge
_MOST_LOST = 0.15  # of what seems writing: about what a facing page or a colour chart adds
_SMALLEST = 0.08  # of the picture: a smaller area is a label on the sheet
_LARGEST = 0.97  # and a larger one leaves no border worth cutting
_OTHER_TONE = 3  # greys by which a white lid differs from white paper
_OTHER_PART = 30  # and one such part of its tone
_MOSTLY = 0.6  # of the surroundings: the rest may be a facing page
_SMOOTHEST = 0.2  # the quantile of roughness that lies on the sheet
_ROUGHER = 1.7  # times that, and a desk's texture stands out from the paper's grain
_FLAWLESS = 1.5  # greys of roughness that even a flawless sheet may show
_FAINTEST = 10  # greys: anything paler is a tint
_FAINTEST_SHARE = 0.08  # likewise, of the ground's tone
_ABOVE_GRAIN = 12  # times the mean light grain, which is five deviations
_DARK = 0.45  # of the ground's tone: so dark a sample needs less
_DARK_ABOVE_GRAIN = 4  # namely this
_CORNER = 0.03  # of the perimeter: a dog-ear is less, and makes no fifth corner
_MIDDLE = 0.4  # of a side, each way: the part that worn corners leave straight
_BESIDE = 0.08  # of a side: how far its rim may be from the rough polygon
_FEWEST_POINTS = 10  # to fit a side to
_MOST_CUT_OFF = 0.2  # of a side: with more on the picture's edge, the true side is out of view
_JAGGED = 0.4  # samples by which a straight side strays on their grid
_BOWED = 0.004  # of its length, as the paper is never quite flat
_LEAST_SINE = 0.7  # of a corner's angle: no usable photograph shows one under 45 degrees
_LEAST_TAPER = 0.055  # log of the ratio of opposite sides: leaves are cut this unevenly
_MOST_TAPER = 0.7  # twice as long: such a shape is no sheet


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
    if min(sample.shape) < _LEAST_SAMPLES:
        return None
    # Smoothed first, or the closing would add the grain's height to the paper's tone.
    smooth = cv2.medianBlur(sample, 3)
    paper = cv2.medianBlur(
        cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, square(5 + 16 / glance.step)), 5
    )
    even = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, square(3)) < _EVEN + paper // _EVEN_PART
    ground = cv2.resize(cv2.medianBlur(smooth[::2, ::2], _GROUND // 2), sample.shape[::-1])
    desk = _textured_surround(sample, ground)
    hull = corners = None
    if desk.any():
        hull = _written_hull(
            even & ~desk, _writing(sample, ground, paper) & ~desk, chance=_ON_ROUGH_DESK
        )
        # Dense writing that runs off the picture is rough too, but leaves no four straight edges.
        corners = None if hull is None else _corners(hull, sample.shape)
    if corners is None:
        hull = _written_hull(even, _writing(sample, glance.usual, paper), chance=_ON_EVEN_DESK)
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
    held = np.bincount(areas[writing], minlength=count)[1:] * (sizes > _LEAST_AREA * areas.size)
    chosen = np.r_[
        False,
        sizes == sizes.max() if held.sum() < _LEAST_WRITING else held > _LEAST_HELD * held.sum(),
    ]
    rims = cv2.findContours(
        chosen[areas].view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    hull = cv2.convexHull(np.concatenate(rims[0]))
    inside = _filled(hull, even.shape)
    # The sheet's own edge is thin and dark in places, and is no writing that could be lost.
    beyond = cv2.dilate(inside, square(_RIM)) == 0
    lost = (writing & beyond).sum()
    safe = lost <= max(_MOST_LOST * writing.sum(), chance * beyond.sum())
    return hull if safe and _SMALLEST < inside.mean() < _LARGEST else None


def _filled(hull: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), hull, 1)


def _stands_out(paper: np.ndarray, inside: np.ndarray) -> bool:
    """Whether most of the surroundings differ in tone from the sheet."""
    tone = np.median(paper[inside][::7])
    return bool(np.mean(np.abs(paper[~inside] - tone) > _OTHER_TONE + tone / _OTHER_PART) > _MOSTLY)


def _textured_surround(sample: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Rough ground along most of the picture's edge, such as wood or cloth as light as paper."""
    roughness = cv2.medianBlur(cv2.medianBlur(cv2.absdiff(sample, ground), 5), 5)
    smoothest = np.searchsorted(histogram(roughness).cumsum(), _SMOOTHEST * roughness.size)
    rough = (roughness > _FLAWLESS + _ROUGHER * smoothest).view(np.uint8)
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
    grain = cv2.blur(cv2.subtract(sample, ground).astype(np.float32), (_GROUND, _GROUND))
    clear = darkness > _FAINTEST + np.minimum(
        _ABOVE_GRAIN * grain, _DARK * ground + _DARK_ABOVE_GRAIN * grain
    )
    return clear & (darkness > _FAINTEST_SHARE * ground)


def _sides(corners: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)


def _corners(hull: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """Clockwise from top left, if the hull is a rectangle in perspective, wholly in view."""
    rough = cv2.approxPolyDP(hull, _CORNER * cv2.arcLength(hull, True), True)[:, 0].astype(float)
    if len(rough) != 4:
        return None
    filled = _filled(hull, shape)
    rim = cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0]
    edges = []
    for start, end in zip(rough, np.roll(rough, -1, axis=0), strict=True):
        along = end - start
        place = (rim - start) @ along / (along @ along)
        away = np.abs((rim - start) @ [along[1], -along[0]]) / (along @ along)
        points = rim[(np.abs(place - 0.5) < _MIDDLE) & (away < _BESIDE)].astype(np.float32)
        cut_off = (points == 0) | (points == np.array(shape[::-1]) - 1)
        if len(points) < _FEWEST_POINTS or cut_off.any(axis=1).mean() > _MOST_CUT_OFF:
            return None
        dx, dy, x, y = cv2.fitLine(points, cv2.DIST_L2, 0, 0.01, 0.01).ravel()
        if np.std((points - [x, y]) @ [dy, -dx]) > _JAGGED + _BOWED * len(points):
            return None
        edges.append([dy, -dx, dx * y - dy * x])
    meetings = np.cross(edges, np.roll(edges, 1, axis=0))
    if np.abs(meetings[:, 2]).min() < _LEAST_SINE:
        return None
    corners = (meetings[:, :2] / meetings[:, 2:]).astype(np.float32)
    offsets = corners - corners.mean(axis=0)
    corners = corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    return np.roll(corners, -int(np.argmin(corners.sum(axis=1))), axis=0)


def _converges(corners: np.ndarray) -> bool:
    """Resampling costs sharpness: a sheet that is merely turned or cut askew is left alone."""
    sides = _sides(corners)
    return bool(_LEAST_TAPER < np.abs(np.log(sides[:2] / sides[2:])).max() < _MOST_TAPER)
