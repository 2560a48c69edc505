"""A page's lines: those of its PAGE or ALTO file, or else our own."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from fragwi.cleaning.clean import find_ink
from fragwi.features.edges import project
from fragwi.geometry.ink import Ink, Step
from fragwi.geometry.lines import Line, find_lines, lines_within
from fragwi.geometry.pose import upright_ink
from fragwi.reading.page import Page
from fragwi.vlac.binarization import sauvola


def page_lines(
    page: Page, *, skip: Collection[str] = (), binarization: str = "own"
) -> tuple[Ink, list[Line]]:
    """The cleaned, level ink and its lines. An unsuitable page has none."""
    if binarization == "sauvola":
        ink = find_ink(sauvola(page), skip=skip)
        ink = replace(ink, steps=(Step("binarization", "applied Sauvola's threshold"), *ink.steps))
    else:
        ink = find_ink(page, skip=skip)
    if ink.unsuitable:
        return ink, []
    ink = upright_ink(ink, skip=skip)
    if page.lines and "layout" not in skip:
        return ink, layout_lines(page, ink)
    return ink, find_lines(ink.mask)


def layout_lines(page: Page, ink: Ink) -> list[Line]:
    to_ink = np.linalg.inv(ink.to_original) @ page.to_original
    return lines_within(ink.mask, [project(polygon, to_ink) for polygon in page.lines])


def upside_down(ink: Ink, lines: Sequence[Line]) -> tuple[Ink, list[Line]]:
    height, width = ink.mask.shape
    turn = np.array([[-1, 0, width - 1], [0, -1, height - 1], [0, 0, 1]])
    steps = (*ink.steps, Step("orientation", "turned by 180 degrees"))
    return Ink(ink.mask[::-1, ::-1].copy(), ink.to_original @ turn, steps), [
        Line(
            line.mask[::-1, ::-1].copy(),
            width - line.left - line.mask.shape[1],
            height - line.top - line.mask.shape[0],
        )
        for line in reversed(lines)
    ]
