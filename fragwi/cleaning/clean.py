"""From a page to its handwriting, step by step."""

from collections.abc import Collection

import cv2
import numpy as np

from fragwi.cleaning.binarising.separation import Separation, separate
from fragwi.cleaning.binarising.tones import square
from fragwi.cleaning.ruling.crossings import erase_rules
from fragwi.cleaning.ruling.dots import find_dots
from fragwi.cleaning.ruling.rules import find_rules
from fragwi.cleaning.sieve import Sieve
from fragwi.cleaning.sifting import clutter, faint
from fragwi.cleaning.sifting.printed import find_print
from fragwi.cleaning.sifting.suitability import why_unsuitable
from fragwi.geometry.ink import Ink
from fragwi.geometry.marks import weighted_quantile
from fragwi.reading.page import Page

_SMALLEST = 16
STEPS = (
    "layout",
    "noise",
    "negative",
    "border",
    "perspective",
    "resolution",
    "light",
    "ruling",
    "dots",
    "print",
    "show-through",
    "blots",
    "specks",
)
"""The steps that `find_ink` may record, in their order. Each can be skipped."""


def find_ink(page: Page, *, skip: Collection[str] = (), trace: bool = False) -> Ink:
    """Find the handwriting on a page, at any rotation and resolution.

    Parameters
    ----------
    skip
        Names in `STEPS` to leave out. Other names are ignored.
    trace
        Fill `Ink.removed` with what each step took away.

    Returns
    -------
    Ink
        Its mask may be enlarged, reduced or rectified; `to_original` leads back to the page.
    """
    if min(page.pixels.shape) < _SMALLEST:
        reason = f"The page is less than {_SMALLEST} pixels high or wide."
        return Ink(np.zeros_like(page.pixels), page.to_original, unsuitable=reason)
    separated = separate(page.pixels, page.text_mask, skip)
    sieve = Sieve(separated.mask, trace)
    dark = sieve.marks.runs
    sieve = _look_again(separated, _sift(sieve, separated, skip), dark, skip)
    unsuitable = why_unsuitable(sieve.marks, sieve.taken)
    if unsuitable and separated.pixels[::8, ::8].max() < 32:
        unsuitable = "The page is black."
    return Ink(
        sieve.mask,
        page.to_original @ separated.to_page,
        (*separated.steps, *sieve.steps),
        unsuitable,
        separated.left_out() | sieve.removed if trace else {},
        sieve.marks.runs,
    )


def _sift(sieve: Sieve, page: Separation, skip: Collection[str]) -> Sieve:
    removals = (_remove_ruling, _remove_print, _remove_show_through, _remove_blots, _remove_specks)
    for remove in removals:
        if len(sieve.marks):
            remove(sieve, page, skip)
    return sieve


def _look_again(page: Separation, first: Sieve, dark: np.ndarray, skip: Collection[str]) -> Sieve:
    """Black print or ruling may have set a threshold that pencil between them does not reach.

    `dark` holds the runs of all that the first threshold let through.
    """
    taken = sum(first.taken.get(name, 0) for name in ("ruling", "dots", "print", "blots"))
    if not page.darkness or taken < 0.25 * first.marks.area.sum():
        return first
    if len(first.marks):
        own = weighted_quantile(page.darkness.of_marks(first.marks), first.marks.area)
        if own > 0.7 * page.level and not why_unsuitable(first.marks, first.taken):
            return first
    level = faint.paler_level(page.darkness, page.level, dark)
    if not level:
        return first
    page.level = level
    second = Sieve(page.darkness.above_half_peak(level, most=0.55), first.trace)
    if "print" in first.removed:  # at this threshold its letters run together
        halo = cv2.dilate(first.removed["print"], square(page.darkness.reach * 1.5))
        second.replace("print", cv2.subtract(second.mask, halo), first.details["print"])
    return _sift(second, page, skip)


def _remove_ruling(sieve: Sieve, page: Separation, skip: Collection[str]) -> None:
    dots = find_dots(sieve.marks)
    if "ruling" not in skip and (
        rules := find_rules(sieve.mask, sieve.marks, dots.on_lines(), page.zoom)
    ):
        mask = erase_rules(sieve.mask, rules, page.darkness.values if page.darkness else None)
        sieve.replace("ruling", mask, f"removed {_count(len(rules), 'line')}")
    if "dots" not in skip:
        found = dots.among(sieve.marks)
        sieve.drop("dots", found, f"removed {_count(found.sum(), 'evenly spaced dot')}")


def _remove_print(sieve: Sieve, page: Separation, skip: Collection[str]) -> None:
    if "print" not in skip:
        printed = find_print(sieve.marks)
        sieve.drop("print", printed, f"removed {_count(printed.sum(), 'printed mark')}")


def _remove_show_through(sieve: Sieve, page: Separation, skip: Collection[str]) -> None:
    if "show-through" in skip or not page.darkness:
        return
    pale, reach = faint.find_show_through(sieve.marks, page.darkness, page.level)
    detail = f"removed {_count(pale.sum(), 'mark')} far paler than the ink"
    sieve.drop("show-through", pale, detail)
    if reach:
        darker = cv2.threshold(page.darkness.values, reach, 255, cv2.THRESH_BINARY)[1]
        sieve.replace("show-through", sieve.mask & darker, detail)


def _remove_blots(sieve: Sieve, page: Separation, skip: Collection[str]) -> None:
    if "blots" in skip:
        return
    detail = "removed blots, pictures or edges"
    if (solids := clutter.find_solids(sieve.mask, sieve.marks.pen)) is not None:
        sieve.replace("blots", cv2.subtract(sieve.mask, solids), detail)
    if page.darkness and len(sieve.marks):
        painted = clutter.find_paintings(sieve.marks, page.darkness.paper, sieve.mask.shape)
        # If it holds most of the ink, the island is a dark slip of paper.
        if sieve.marks.area[painted].sum() < sieve.marks.area[~painted].sum() + sieve.taken.get(
            "print", 0
        ):
            sieve.drop("blots", painted, detail)
    sieve.drop("blots", clutter.find_shapes(sieve.marks), detail)


def _remove_specks(sieve: Sieve, page: Separation, skip: Collection[str]) -> None:
    if "specks" not in skip:
        specks = clutter.find_specks(sieve.marks, sieve.mask.size)
        sieve.drop("specks", specks, f"removed {_count(specks.sum(), 'speck')}")


def _count(number: int | np.integer, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"
