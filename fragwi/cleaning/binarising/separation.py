"""From a picture of a page to its ink and paper, before any mark is judged."""

from collections.abc import Collection
from dataclasses import dataclass, field

import cv2
import numpy as np

from fragwi.cleaning.binarising import tones
from fragwi.cleaning.binarising.sheet import find_sheet
from fragwi.cleaning.binarising.threshold import Darkness, measure_darkness, paper_tone
from fragwi.geometry.ink import Step

_THIN_PEN = 3.0  # pixels: thinner strokes lose their shape in a mask
_SMALL = 1_500_000  # pixels
_MOST_ENLARGED = 20_000_000
_HUGE = 12_000_000


@dataclass(eq=False)
class Separation:
    """A page on its way to a mask.

    Attributes
    ----------
    to_page
        [3, 3] map from `pixels`, and in the end from `mask`, to the page that was given.
    inside
        Like `pixels`: 255 on the part that counts, or None for all of it.
    darkness, level
        Of a grey page: each pixel's darkness, and that of the usual stroke.
    zoom
        How many times `mask` was enlarged.
    """

    pixels: np.ndarray
    inside: np.ndarray | None
    to_page: np.ndarray = field(default_factory=lambda: np.eye(3))
    steps: list[Step] = field(default_factory=list)
    mask: np.ndarray = field(init=False)
    darkness: Darkness | None = None
    level: float = 0.0
    zoom: int = 1

    def note(self, name: str, detail: str) -> None:
        self.steps.append(Step(name, detail))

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


def separate(pixels: np.ndarray, text_mask: np.ndarray | None, skip: Collection[str]) -> Separation:
    """Threshold a page, with all that has to be done to its greys first."""
    page = Separation(np.ascontiguousarray(pixels), None)
    if text_mask is not None and "layout" not in skip:
        page.inside = cv2.threshold(text_mask, 0, 255, cv2.THRESH_BINARY)[1]
        page.note("layout", "kept the text regions of the layout file")
    if "noise" not in skip and (share := tones.impulse_share(page.pixels)) > 0.002:
        page.pixels = tones.without_impulses(page.pixels, share)
        page.note("noise", "filtered out salt-and-pepper noise")
    cut = tones.two_level_cut(page.pixels)
    if cut is not None and pixels.size < _HUGE and tones.is_plainly_white(page.pixels, cut):
        return page.cut_at(cut)

    glance = tones.Glance.at(page.pixels)
    if "negative" not in skip and glance.is_negative():
        page.pixels, glance = ~page.pixels, glance.inverted()
        cut = None if cut is None else 254 - cut
        page.note("negative", "inverted light writing on a dark ground")
    if page.inside is None and _keep_sheet(page, glance, skip):
        glance = tones.Glance.at(page.pixels)
    pen = min(glance.rough_pen(page.pixels), min(page.pixels.shape) / 6)
    if "resolution" not in skip and page.pixels.size >= _HUGE and pen >= 9:
        pen /= _shrink(page, int(pen / 4.5))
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
    page.pixels = cv2.warpPerspective(
        page.pixels, page.to_page, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    page.note("perspective", "rectified the sheet from its four corners")
    return True


def _shrink(page: Separation, times: int) -> int:
    times = min(times, *page.pixels.shape)
    height, width = (side // times for side in page.pixels.shape)
    whole = np.s_[: height * times, : width * times]
    page.pixels = cv2.resize(page.pixels[whole], (width, height), interpolation=cv2.INTER_AREA)
    if page.inside is not None:
        page.inside = np.ascontiguousarray(page.inside[whole][::times, ::times])
    page.to_page = page.to_page @ tones.scaling(times, times)
    page.note("resolution", f"reduced a very fine scan {times} times")
    return times


def _zoom(pen: float, pixels: int) -> int:
    thin = _THIN_PEN * (1.4 if pixels < _SMALL else 1)  # enlarging a small page costs little
    wanted = 1 if pen >= thin else 2 if pen >= _THIN_PEN / 2 else 3
    return max(min(wanted, int((_MOST_ENLARGED / pixels) ** 0.5)), 1)


def _threshold_locally(page: Separation, pen: float, zoom: int) -> None:
    paper = paper_tone(page.pixels, pen)
    page.darkness = measure_darkness(page.pixels, paper, pen, inside=page.inside, zoom=zoom)
    page.level, page.zoom = page.darkness.ink_level(), zoom
    page.mask = page.darkness.above_half_peak(page.level)
    page.to_page = page.to_page @ tones.scaling(1 / zoom, 1 / zoom)
    if page.level and zoom > 1:
        page.note("resolution", f"enlarged {zoom} times, as strokes are {pen:.1f} px wide")
    if page.level:
        page.note("light", "evened out the paper, and set each outline at half its stroke's tone")
