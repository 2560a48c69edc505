"""A page large enough to read, with its hands outlined."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.features.edges import Edges, project
from fragwi.geometry.pose import USUAL_SIZE
from fragwi.reading.page import Page
from fragwi.reporting.report.sheets import View, data_address

# In millimetres of print: what fits both A4 and Letter, and the size of a letter.
COLUMN, _TALLEST = 178, 200
_LETTER, _LEAST_LEGIBLE = 1.8, 0.9
_DETAIL = COLUMN, 40
_PIXELS_TO_A_MILLIMETRE = 8
_GLANCE = 600
_MARKED = 25  # grey levels from the paper


@dataclass(frozen=True)
class Outline:
    """A polygon round what one `hand` wrote, counted from 1, or round words under a caution."""

    hand: int | None
    points: np.ndarray


@dataclass(frozen=True)
class Picture:
    """It has `size` pixels, and is printed `millimetres` wide.

    A page whose writing is then too small to read has an enlarged `detail`.
    """

    address: str
    size: tuple[int, int]
    millimetres: float
    outlines: tuple[Outline, ...] = ()
    detail: "Picture | None" = None


def picture_of(
    page: Page, edges: Edges | None = None, turns: int = 0, outlines: Sequence[Outline] = ()
) -> Picture:
    """Upright and in its colours, without blank margins. `outlines` are on the original page.

    All writing is printed at one size, as far as its page fits the paper.
    """
    grey = View(page.pixels, np.linalg.inv(page.to_original))
    view = grey if page.colour is None else View(page.colour, grey.from_original)
    view = view.around(_marked_box(grey), margin=0.025).turned(turns)
    letter = USUAL_SIZE * np.exp(edges.log_size if edges else 0) * view.scale
    height, width = view.pixels.shape[:2]
    per_pixel = min(_LETTER / letter, COLUMN / width, _TALLEST / height)
    detail = None
    if edges and letter * per_pixel < _LEAST_LEGIBLE:
        points = view.points(project(edges.points, edges.to_original))
        middle = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]
        part = view.window(middle, np.array(_DETAIL) * letter / _LETTER)
        detail = _printed(part, _LETTER / letter)
    return _printed(view, per_pixel, outlines, detail)


def _printed(
    view: View, per_pixel: float, outlines: Sequence[Outline] = (), detail: Picture | None = None
) -> Picture:
    longest = max(view.pixels.shape[:2]) * per_pixel
    small = view.at_most(max(round(longest * _PIXELS_TO_A_MILLIMETRE), 1))
    pixels = small.pixels if small.pixels.ndim == 2 else small.pixels[..., ::-1]
    placed = tuple(Outline(each.hand, small.points(each.points)) for each in outlines)
    width = view.pixels.shape[1] * per_pixel
    return Picture(data_address(pixels), (pixels.shape[1], pixels.shape[0]), width, placed, detail)


def _marked_box(grey: View) -> np.ndarray:
    """On the original page, round all that differs from the paper: stamps and print too."""
    small = grey.at_most(_GLANCE)
    marked = np.abs(small.pixels - np.median(small.pixels)) > _MARKED
    corners = np.argwhere(marked if marked.any() else ~marked)[:, ::-1]
    ends = np.array([corners.min(axis=0), corners.max(axis=0) + 1])
    start, end = project(ends, np.linalg.inv(small.from_original))
    return np.concatenate([start, end - start])
