"""Read a page again, and cut pictures from it."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.casework.results import ExaminedPage
from fragwi.errors import FragwiError, ReadError
from fragwi.reading import read_page
from fragwi.reading.page import Page

_CROP_SIDE = 96


class NotShown(FragwiError):
    """A page cannot be shown. The message says why, and holds no path."""


def read_again(examined: ExaminedPage) -> Page:
    """The page, provided that it is the very one that was examined."""
    if examined.source is None:
        raise NotShown("Its image was not kept.")
    try:
        page = read_page(examined.source)
    except ReadError as error:
        raise NotShown("Its file is missing or can no longer be read.") from error
    now, then = page.record, examined.record
    if (now.sha256, now.fingerprint) != (then.sha256, then.fingerprint):
        raise NotShown("Its file has changed since it was examined.")
    return page


def data_address(pixels: np.ndarray) -> str:
    """A JPEG to embed. It is made from pixels alone, so it carries none of a scan's metadata."""
    encoded = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, 82))[1]
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.tobytes()).decode()}"


@dataclass(frozen=True, eq=False)
class View:
    """A picture of a part of a page, and the [3, 3] map into it from the original page."""

    pixels: np.ndarray
    from_original: np.ndarray

    @property
    def scale(self) -> float:
        """Its pixels to one of the original page."""
        return float(np.hypot(*self.from_original[:2, 0]))

    def points(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points, float) @ self.from_original[:2, :2].T + self.from_original[:2, 2]

    def edges(self, boxes: np.ndarray) -> np.ndarray:
        """Left, top, right and bottom [n, 4] in this picture, of boxes on the original page."""
        boxes = np.asarray(boxes, float).reshape(-1, 4)
        corners = np.stack([self.points(boxes[:, :2]), self.points(boxes[:, :2] + boxes[:, 2:])])
        return np.hstack([corners.min(axis=0), corners.max(axis=0)])

    def turned(self, turns: int) -> "View":
        """Turned anticlockwise by quarter turns."""
        pixels, mapping = self.pixels, self.from_original
        for _ in range(turns % 4):
            mapping = np.array([[0, 1, 0], [-1, 0, pixels.shape[1]], [0, 0, 1]]) @ mapping
            pixels = np.rot90(pixels)
        return View(np.ascontiguousarray(pixels), mapping)

    def around(self, boxes: np.ndarray, margin: float) -> "View":
        """The part that holds the boxes, with a margin in shares of its longer side."""
        edges = self.edges(boxes)
        start, end = edges[:, :2].min(axis=0), edges[:, 2:].max(axis=0)
        spare = margin * (end - start).max()
        return self.window((start + end) / 2, end - start + 2 * spare)

    def window(self, middle: np.ndarray, extent: np.ndarray) -> "View":
        """The part of this width and height round a point of the picture, as far as it reaches."""
        size = np.array(self.pixels.shape[1::-1])
        left, top = np.clip(middle - extent / 2, 0, size - 1).astype(int)
        right, bottom = np.clip(middle + extent / 2, (left + 1, top + 1), size).astype(int)
        shift = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
        return View(self.pixels[top:bottom, left:right], shift @ self.from_original)

    def at_most(self, side: int) -> "View":
        size = np.array(self.pixels.shape[1::-1])
        width, height = np.maximum(np.rint(size * min(side / size.max(), 1)), 1).astype(int)
        smaller = cv2.resize(self.pixels, (width, height), interpolation=cv2.INTER_AREA)
        return View(smaller, np.diag([width / size[0], height / size[1], 1]) @ self.from_original)

    def crop(self, box: Sequence[float] | np.ndarray, span: float) -> np.ndarray:
        """A square round the box, faded outside it, of `span` pixels of the page or more."""
        left, top, right, bottom = self.edges(np.asarray(box))[0]
        span *= self.scale
        side = round(max(span, 1.1 * (right - left), 1.1 * (bottom - top), 2))
        centre = (left + right - 1) / 2, (top + bottom - 1) / 2
        patch = cv2.getRectSubPix(self.pixels, (side, side), centre)
        filtering = cv2.INTER_AREA if side > _CROP_SIDE else cv2.INTER_CUBIC
        patch = cv2.resize(patch, (_CROP_SIDE, _CROP_SIDE), interpolation=filtering)
        half = np.array([right - left, bottom - top]) * _CROP_SIDE / side / 2
        x, y = np.rint(_CROP_SIDE / 2 - half).astype(int).clip(0)
        faded = cv2.addWeighted(patch, 0.35, patch, 0, 0.65 * float(np.median(patch)))
        inside = np.s_[y : _CROP_SIDE - y, x : _CROP_SIDE - x]
        faded[inside] = patch[inside]
        return faded


def view_of(page: Page) -> View:
    return View(page.pixels, np.linalg.inv(page.to_original))
