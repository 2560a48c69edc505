"""Writing as points on the edges of its strokes, level, at one size and from one pen."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fragwi.geometry.ink import Ink, Step
from fragwi.geometry.outlines import Outlines
from fragwi.geometry.pose import USUAL_SIZE, measure_pose

STEPS = ("orientation", "skew", "size", "pen")
POINTS_TO_A_LETTER = 100

_SPACING = 2.0
_USUAL_PEN = 4.0
_MOST_PEN_CHANGE = 14.0
_LEAST_SIZE = 4.0
_PATCH = 10 * USUAL_SIZE
_PATCH_MARGIN = 20  # as far as a fragment reaches from its centre
# Steps of 1 / p and 1 / p^2, for the plastic number p, fill a square most evenly.
_EVEN_STEPS = (0.7548777, 0.5698403)


@dataclass(frozen=True, eq=False)
class Edges:
    """Evenly spaced `points` [n, 2], and the way that each `faces`, in turns away from the ink.

    `to_original` [3, 3] leads from a point to the page as a viewer shows it. `pen` is the width
    that the strokes had, as a share of the size of the writing.
    """

    points: np.ndarray
    faces: np.ndarray
    to_original: np.ndarray
    pen: float = 0.0

    def __len__(self) -> int:
        return len(self.points)

    @property
    def quarter_turns(self) -> int:
        """How often to turn the original page anticlockwise for it to lie as the edges do."""
        x, y = _step_across(self.points[0], self.to_original)
        return round(np.arctan2(y, x) / (np.pi / 2)) % 4

    @property
    def log_size(self) -> float:
        """0 for writing that had the usual size on the original page, and more for larger."""
        return float(np.log(np.hypot(*_step_across(self.points[0], self.to_original))))

    def take(self, rows: np.ndarray) -> "Edges":
        return replace(self, points=self.points.take(rows, axis=0), faces=self.faces[rows])

    def boxes(self, centres: np.ndarray, side: float) -> np.ndarray:
        """[n, 4] left, top, width and height, on the original page, of squares round `centres`."""
        offsets = side / 2 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
        corners = np.stack([project(centres + offset, self.to_original) for offset in offsets])
        return np.hstack([corners.min(axis=0), np.ptp(corners, axis=0)])

    def scaled(self, factor: float) -> "Edges":
        """A negative factor also turns the writing upside down."""
        if factor == 1:
            return self
        back = self.to_original @ np.diag([1 / factor, 1 / factor, 1])
        faces = self.faces + np.float32(0.5) if factor < 0 else self.faces
        return Edges(self.points * np.float32(factor), faces, back, self.pen)

    def transformed(self, matrix: np.ndarray) -> "Edges":
        """Mirrored, turned or stretched by `matrix` [2, 2]."""
        back = np.eye(3)
        back[:2, :2] = np.linalg.inv(matrix)
        x, y = (self.normals @ back[:2, :2]).T
        faces = (np.arctan2(y, x) / (2 * np.pi)).astype(np.float32)
        points = self.points @ matrix.T.astype(np.float32)
        return Edges(points, faces, self.to_original @ back, self.pen)

    @property
    def normals(self) -> np.ndarray:
        """[n, 2] unit vectors that point away from the ink."""
        angles = self.faces * np.float32(2 * np.pi)
        return np.column_stack([np.cos(angles), np.sin(angles)])


def project(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Map `points` [n, 2] by a [3, 3] homography."""
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def _step_across(point: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    start, end = project(point + np.array([(0, 0), (1, 0)]), matrix)
    return end - start


def find_edges(ink: Ink, *, skip: Collection[str] = ()) -> tuple[Edges, tuple[Step, ...]]:
    """The edges of the ink, and what was done to bring them to the usual pose."""
    outlines = Outlines.along(*ink.contours)
    if not len(outlines.points):
        return Edges(outlines.points, np.empty(0, np.float32), ink.to_original), ()
    pose = measure_pose(outlines, skip=skip)
    steps, scale, widening = list(pose.steps), 1.0, 0.0
    # Cleaning may have resized the page; the steps speak of the original's pixels.
    pixel = np.hypot(*_step_across(outlines.points[0], ink.to_original))
    if "size" not in skip:
        scale = USUAL_SIZE / max(pose.size, _LEAST_SIZE)
        steps.append(Step("size", f"scaled by {scale / pixel:.2f} to the usual size"))
    if "pen" not in skip:
        widening = max(_USUAL_PEN - pose.pen * scale, -_MOST_PEN_CHANGE)
        width = pose.pen * pixel
        steps.append(Step("pen", f"strokes of {width:.1f} pixels brought to the usual width"))
    # A finer scan shows grain that a coarser one does not: smooth both alike.
    outlines = outlines.smoothed(np.clip((scale**-2 - 1) / 4, 0, 20))
    outlines = outlines.grown(0.5 + widening / scale / 2)
    outlines = outlines.transformed(scale * pose.levelling).resampled(_SPACING)
    x, y = outlines.normals().T
    back = np.eye(3)
    back[:2, :2] = pose.levelling.T / scale
    faces = np.arctan2(y, x) / np.float32(2 * np.pi)
    pen = pose.pen / max(pose.size, _LEAST_SIZE)
    return Edges(outlines.points, faces, ink.to_original @ back, pen), tuple(steps)


def spread_sample(edges: Edges, most: int) -> tuple[Edges, np.ndarray]:
    """About `most` points [n, 2], in patches spread evenly over the page, and the edges near them.

    Fragments at those points are the same as on the whole page.
    """
    if len(edges) <= most:
        return edges, edges.points
    places = edges.points - edges.points.min(axis=0) + np.float32(_PATCH)
    x, y = (places / np.float32(_PATCH_MARGIN)).astype(np.int32).T
    cells = np.indices((y.max() + 2, x.max() + 2)) // round(_PATCH / _PATCH_MARGIN)
    turns = (cells[0] * _EVEN_STEPS[0] + cells[1] * _EVEN_STEPS[1]) % 1
    chosen = turns <= np.quantile(turns[y[::16], x[::16]], most / len(edges))
    near = cv2.dilate(chosen.view(np.uint8), np.ones((3, 3), np.uint8))
    return edges.take(np.flatnonzero(near[y, x])), edges.points[chosen[y, x]]
