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
from fragwi.cleaning.sifting import faint
from fragwi.cleaning.sifting.dyes import find_seams
from fragwi.cleaning.sifting.network import KINDS
from fragwi.cleaning.sifting.specks import find_specks
from fragwi.cleaning.sifting.suitability import why_unsuitable
from fragwi.cleaning.sifting.verdicts import DETAILS, sift
from fragwi.geometry.ink import Ink
from fragwi.geometry.marks import weighted_quantile
from fragwi.reading.page import Page

_SMALLEST = 16  # pixels: no letter can be read in fewer
_BLACK = 32  # the lightest grey of a page scanned with the lid open or the lamp off
_ENOUGH_TO_MISLEAD = 0.25  # removed ink, as a share of that kept, that can set a threshold
STEPS = (
    "layout",
    "grain",
    "noise",
    "negative",
    "border",
    "perspective",
    "drop-out",
    "resolution",
    "light",
    "ruling",
    "dots",
    "colour",
    *KINDS[1:],
)
"""The steps that `find_ink` may record, in their order. Each can be skipped."""
_PENCIL_BESIDE_BLACK = 0.55  # of the pencil's level: ink, though a black rule sets the local peak
_HALO = 1.5  # times the reach of a peak: how far a paler threshold widens black letters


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
    separated, sieve = find_candidates(page, skip, trace)
    sift(sieve, separated, skip)
    sieve = _look_again(separated, sieve, skip)
    unsuitable = why_unsuitable(sieve.marks, sieve.taken)
    if unsuitable and separated.pixels[::8, ::8].max() < _BLACK:
        unsuitable = "The page is black."
    return Ink(
        sieve.mask,
        page.to_original @ separated.to_page,
        (*separated.steps, *sorted(sieve.steps, key=lambda step: STEPS.index(step.name))),
        unsuitable,
        separated.left_out() | sieve.removed if trace else {},
        sieve.marks,
    )


def find_candidates(
    page: Page, skip: Collection[str] = (), trace: bool = False
) -> tuple[Separation, Sieve]:
    """All that may be writing: the page's ink without its ruling and its smallest specks."""
    separated = separate(page, skip)
    return separated, _without_ruling(Sieve(separated.mask, trace), separated, skip)


def _without_ruling(sieve: Sieve, page: Separation, skip: Collection[str]) -> Sieve:
    if len(sieve.marks):
        _remove_ruling(sieve, page, skip)
    if "colour" not in skip and page.colour is not None and page.darkness and len(sieve.marks):
        seams = find_seams(page.colour, page.zoom, sieve.mask, sieve.marks)
        if seams is not None:
            sieve.replace(
                "colour", cv2.subtract(sieve.mask, seams), "parted the ink from other colours"
            )
    if "specks" not in skip:
        sieve.drop("specks", find_specks(sieve.marks), DETAILS["specks"])
    return sieve


def _look_again(page: Separation, first: Sieve, skip: Collection[str]) -> Sieve:
    """Black print or ruling may have set a threshold that pencil between them does not reach."""
    kept = first.marks
    if not page.darkness or sum(first.taken.values()) < _ENOUGH_TO_MISLEAD * kept.area.sum():
        return first
    if len(kept):
        own = weighted_quantile(page.darkness.of_marks(kept), kept.area)
        if own > faint.AS_DARK * page.level and not why_unsuitable(kept, first.taken):
            return first
    level = faint.paler_level(page.darkness, page.level, first.all_runs)
    if not level:
        return first
    page.level = level
    second = Sieve(page.darkness.ink_mask(level, most=_PENCIL_BESIDE_BLACK), first.trace)
    if "print" in first.removed:  # at this threshold its letters run together
        halo = cv2.dilate(first.removed["print"], square(page.darkness.reach * _HALO))
        second.replace("print", cv2.subtract(second.mask, halo), first.details["print"])
    sift(_without_ruling(second, page, skip), page, skip)
    return second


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


def _count(number: int | np.integer, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"
