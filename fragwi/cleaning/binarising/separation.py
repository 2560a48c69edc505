"""From a picture of a page to its ink and paper, before any mark is judged."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import cv2
import numpy as np

from fragwi.cleaning.binarising import tones
from fragwi.cleaning.binarising.drop_out import without_warm_tints
from fragwi.cleaning.binarising.screens import screen_blur
from fragwi.cleaning.binarising.sheet import find_sheet
from fragwi.cleaning.binarising.threshold import Darkness, measure_darkness, paper_tone
from fragwi.geometry.ink import Step
from fragwi.reading.page import Page

_PEPPERED = 0.002  # of the pixels: clean scans have far fewer lone ones
_THIN_PEN = 3.0  # pixels: thinner strokes lose their shape in a mask
_SMALL = 1_500_000  # pixels: enlarging so small a page costs little
_MOST_ENLARGED = 20_000_000  # pixels: bounds the time and memory of a page
_HUGE = 12_000_000  # pixels: more than A4 at 300 dpi
_THIN_ON_SMALL = 1.4  # so on a small page, strokes this many times as wide are enlarged too
_AMPLE_PEN = 4.5  # pixels: wider strokes show no more of their shape
_PENS_ACROSS = 6  # the fewest strokes that fit across a cutting with a legible letter


@dataclass(eq=False)
class Separation:
    """A page on its way to a mask.

    Attributes
    ----------
    to_page
        [3, 3] map from `pixels`, and in the end from `mask`, to the page that was given.
    inside
        Like `pixels`: 255 on the part that counts, or None for all of it.
    colour
        `pixels` in RGB, if the page has colour.
    darkness, level
        Of a grey page: each pixel's darkness, and that of the usual stroke.
    zoom
        How many times `mask` was enlarged.
    """

    pixels: np.ndarray
    inside: np.ndarray | None
    colour: np.ndarray | None = None
    to_page: np.ndarray = field(default_factory=lambda: np.eye(3))
    steps: list[Step] = field(default_factory=list)
    mask: np.ndarray = field(init=False)
    darkness: Darkness | None = None
    level: float = 0.0
    zoom: int = 1

    def note(self, name: str, detail: str) -> None:
        self.steps.append(Step(name, detail))

    def resample(self, change: Callable[[np.ndarray], np.ndarray]) -> None:
        self.pixels = change(self.pixels)
        self.colour = None if self.colour is None else change(self.colour)

    def left_out(self) -> dict[str, np.ndarray]:
        """Like `mask`: the area that a border or a layout file excluded, by the step's name."""
        if self.inside is None:
            return {}
        name = "layout" if self.steps[0].name == "layout" else "border"
        size = self.mask.shape[::-1]
        return {name: cv2.resize(~self.inside, size, interpolation=cv2.INTER_NEAREST)}

    def cut_at(self, grey: float) -> "Separation":
        self.mask = cv2.threshold(self.pixels, grey, 255, cv2.THRESH_BINARY_INV)[1]
        if self.inside is not None:
            self.mask &= self.inside
        return self


def separate(source: Page, skip: Collection[str]) -> Separation:
    """Threshold a page, with all that has to be done to its greys first."""
    pixels, text_mask = source.pixels, source.text_mask
    page = Separation(np.ascontiguousarray(pixels), None, source.colour)
    if text_mask is not None and "layout" not in skip:
        page.inside = cv2.threshold(text_mask, 0, 255, cv2.THRESH_BINARY)[1]
        page.note("layout", "kept the text regions of the layout file")
    cut = tones.two_level_cut(page.pixels)
    if "grain" not in skip and (blur := screen_blur(page.pixels, cut)):
        cut = None
        page.resample(lambda picture: cv2.GaussianBlur(picture, (0, 0), blur))
        page.note("grain", f"joined dotted or grainy strokes with a blur of {blur} px")
    elif "noise" not in skip and (share := tones.impulse_share(page.pixels)) > _PEPPERED:
        page.pixels = tones.without_impulses(page.pixels, share)
        page.note("noise", "filtered out salt-and-pepper noise")
        cut = tones.two_level_cut(page.pixels)
    if cut is not None and pixels.size < _HUGE and tones.is_plainly_white(page.pixels, cut):
        return page.cut_at(cut)

    glance = tones.Glance.at(page.pixels)
    if "negative" not in skip and glance.is_negative():
        page.pixels, glance = ~page.pixels, glance.inverted()
        page.colour = None if page.colour is None else ~page.colour
        cut = None if cut is None else 254 - cut
        page.note("negative", "inverted light writing on a dark ground")
    if page.inside is None and _keep_sheet(page, glance, skip):
        glance = tones.Glance.at(page.pixels)
    if cut is None and "drop-out" not in skip and _drop_out(page, glance):
        glance = tones.Glance.at(page.pixels)
    pen = min(glance.rough_pen(page.pixels), min(page.pixels.shape) / _PENS_ACROSS)
    if "resolution" not in skip and page.pixels.size >= _HUGE and pen >= 2 * _AMPLE_PEN:
        pen /= _shrink(page, int(pen / _AMPLE_PEN))
    if cut is not None:
        return page.cut_at(cut)
    if "light" in skip:
        return page.cut_at(cv2.threshold(page.pixels, 0, 255, cv2.THRESH_OTSU)[0])
    _threshold_locally(page, pen, 1 if "resolution" in skip else _zoom(pen, page.pixels.size))
    return page


def _keep_sheet(page: Separation, glance: tones.Glance, skip: Collection[str]) -> bool:
    """Mask or cut away what lies round the sheet. True if that gave new pixels."""
    if "border" in skip or (sheet := find_sheet(glance)) is None:
        return False
    page.note("border", "left out what lies round the sheet")
    if sheet.corners is None or "perspective" in skip:
        outline = np.rint(sheet.outline).astype(np.int32)
        page.inside = cv2.fillConvexPoly(np.zeros_like(page.pixels), outline, 255)
        return False
    page.to_page, size = sheet.rectification()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    page.resample(
        lambda picture: cv2.warpPerspective(
            picture, page.to_page, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
    )
    page.note("perspective", "rectified the sheet from its four corners")
    return True


def _drop_out(page: Separation, glance: tones.Glance) -> bool:
    if page.colour is None or (lit := without_warm_tints(page.pixels, page.colour, glance)) is None:
        return False
    page.pixels = lit
    page.note("drop-out", "let pale red and brown fade from behind the ink")
    return True


def _shrink(page: Separation, times: int) -> int:
    times = min(times, *page.pixels.shape)
    height, width = (side // times for side in page.pixels.shape)
    whole = np.s_[: height * times, : width * times]
    page.resample(
        lambda part: cv2.resize(part[whole], (width, height), interpolation=cv2.INTER_AREA)
    )
    if page.inside is not None:
        page.inside = np.ascontiguousarray(page.inside[whole][::times, ::times])
    page.to_page = page.to_page @ tones.scaling(times, times)
    page.note("resolution", f"reduced a very fine scan {times} times")
    return times


def _zoom(pen: float, pixels: int) -> int:
    thin = _THIN_PEN * (_THIN_ON_SMALL if pixels < _SMALL else 1)
    wanted = 1 if pen >= thin else 2 if pen >= _THIN_PEN / 2 else 3
    return max(min(wanted, int((_MOST_ENLARGED / pixels) ** 0.5)), 1)


def _threshold_locally(page: Separation, pen: float, zoom: int) -> None:
    paper = paper_tone(page.pixels, pen)
    page.darkness = measure_darkness(page.pixels, paper, pen, inside=page.inside, zoom=zoom)
    page.level, page.zoom = page.darkness.ink_level(), zoom
    page.mask = page.darkness.ink_mask(page.level)
    page.to_page = page.to_page @ tones.scaling(1 / zoom, 1 / zoom)
    if page.level and zoom > 1:
        page.note("resolution", f"enlarged {zoom} times, as strokes are {pen:.1f} px wide")
    if page.level:
        page.note("light", "evened out the paper, and set each outline by its stroke's own tone")
