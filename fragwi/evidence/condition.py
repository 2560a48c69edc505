"""Measure what is wrong with a scan or a pen, and say it in plain words.

Lengths along the edges are those of writing at the usual size, so each limit holds at any
resolution. The limits lie just beyond what clean 300 dpi scans of ordinary pens measure.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.evidence.simulation import Staged
from fragwi.features.edges import Edges, project
from fragwi.geometry.ink import Step
from fragwi.geometry.pose import USUAL_SIZE
from fragwi.reading.page import Page

_COARSE = USUAL_SIZE / 2
_BROAD = 1 / 3
_BLURRED = 4.2
_RAGGED = {1: 6.5, 3: 23.0}  # by span: a fax's steps are short, and a copier's lumps longer
_FAINT = 50
_ACROSS_AN_EDGE = np.arange(-6, 6.1, 0.5)
_MOST_PROBED = 1500
_NEIGHBOURS = 3.0  # points further apart are on different outlines


@dataclass(frozen=True)
class Flaw:
    """A short `name`, the `measure` behind it, and the simulated wear that it is most `like`."""

    name: str
    measure: str
    like: Staged


@dataclass(frozen=True)
class Condition:
    """The writing's `size` in the pixels of its scan, and its `flaws`.

    `two_level` says that the scan has black and white, and no greys.
    """

    size: float
    two_level: bool
    flaws: tuple[Flaw, ...]


def stroke_flaws(edges: Edges, steps: Sequence[Step]) -> list[Flaw]:
    """Those that show without the page's greys."""
    size, flaws = USUAL_SIZE * float(np.exp(edges.log_size)), []
    if size < _COARSE:
        measure = (
            f"the letters are about {size:.0f} pixels in size, where an ordinary hand scanned at "
            f"300 dpi has {USUAL_SIZE:.0f}"
        )
        flaws.append(Flaw("a coarse scan", measure, Staged.COARSE))
    if edges.pen > _BROAD:
        measure = f"strokes are {edges.pen * size:.0f} pixels wide, in letters of only {size:.0f}"
        flaws.append(Flaw("a broad pen or heavy copying", measure, Staged.BROAD_PEN))
    if any(step.name in ("grain", "noise") for step in steps):
        measure = "dots or speckle had to be smoothed away before the strokes could be read"
        flaws.append(Flaw("a grainy picture", measure, Staged.DAMAGED))
    elif any(_raggedness(edges, span) > most for span, most in _RAGGED.items()):
        measure = "their edges are rough, as those of a photocopy, a fax or a pencil are"
        flaws.append(Flaw("ragged strokes", measure, Staged.DAMAGED))
    return flaws


def condition_of(page: Page, edges: Edges, steps: Sequence[Step]) -> Condition:
    size, flaws = USUAL_SIZE * float(np.exp(edges.log_size)), stroke_flaws(edges, steps)
    contrast, softness = _edge_profile(page, edges)
    if size >= _COARSE and softness > _BLURRED:
        measure = f"strokes fade into the paper over {softness * size / USUAL_SIZE:.0f} pixels"
        others = [flaw for flaw in flaws if flaw.like != Staged.BROAD_PEN]  # blur widens any pen
        flaws = [Flaw("a blurred picture", measure, Staged.COARSE), *others]
    if contrast < _FAINT:
        measure = f"it differs from the paper by only {contrast:.0f} of 255 shades of grey"
        flaws.append(Flaw("faint ink", measure, Staged.DAMAGED))
    return Condition(size, len(np.unique(page.pixels[::4, ::4])) <= 2, tuple(flaws))


def _edge_profile(page: Page, edges: Edges) -> tuple[float, float]:
    """The median step in grey across an edge, and the distance over which it is made."""
    from scipy.ndimage import map_coordinates

    some = edges.take(np.arange(0, len(edges), len(edges) // _MOST_PROBED + 1))
    probes = some.points[:, None] + some.normals[:, None] * _ACROSS_AN_EDGE[:, None]
    to_page = np.linalg.inv(page.to_original) @ edges.to_original
    x, y = project(probes.reshape(-1, 2), to_page).T.reshape(2, len(some), -1)
    greys = map_coordinates(page.pixels, (y, x), float, order=1, mode="nearest")
    steps = np.ptp(greys, axis=1)
    steepest = np.abs(np.diff(greys) / np.diff(_ACROSS_AN_EDGE)).max(axis=1)
    return float(np.median(steps)), float(np.median(steps / np.maximum(steepest, 1)))


def _raggedness(edges: Edges, span: int) -> float:
    """The median change, in degrees, in how far an outline turns from one span to the next."""
    breaks = np.hypot(*np.diff(edges.points, axis=0).T) >= _NEIGHBOURS
    turns = np.convolve((np.diff(edges.faces) + 0.5) % 1 - 0.5, np.ones(span), "valid")
    unbroken = np.convolve(breaks, np.ones(2 * span), "valid") == 0
    changes = np.abs(turns[span:] - turns[:-span])[unbroken]
    return float(360 * np.median(changes)) if len(changes) else 0.0
