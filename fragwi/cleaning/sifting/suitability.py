"""Whether what is left of a page is handwriting at all."""

from collections.abc import Mapping

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import square
from fragwi.geometry.marks import Marks, weighted_quantile
from fragwi.geometry.runs import ink_in_cells, run_pixels

_LEAST_STROKE = 25  # pen widths of line: two or three letters
_ONLY = {
    "dots": "The page holds dotted ruling, but no handwriting.",
    "ruling": "The page holds ruling, but no handwriting.",
    "print": "The page holds printed text, but no handwriting.",
    "blots": "The page holds blots or pictures, but no handwriting.",
    "specks": "The page holds specks or noise, but no handwriting.",
}


def why_unsuitable(marks: Marks, removed: Mapping[str, float]) -> str | None:
    """`removed` holds the pixels that each step took away."""
    if _is_mottled(marks):
        return _ONLY["specks"]
    if _holds_writing(marks, removed):
        return _ONLY["blots"] if _is_patchy(marks) else None
    causes = {name: removed.get(name, 0) for name in _ONLY}
    causes["specks"] += marks.area[~marks.is_stroke].sum()
    cause = max(causes, key=causes.__getitem__)
    if marks.area[marks.is_stroke].sum() > causes[cause]:
        return "The page holds only a few strokes."
    return _ONLY[cause] if causes[cause] else "The page is blank."


def _holds_writing(marks: Marks, removed: Mapping[str, float]) -> bool:
    # Letters bend. What is left of a rule or an edge is straight, or alone.
    # A broad pen makes stubby letters, so strokes may be shorter here than elsewhere.
    strokes = (marks.outline > 10 * marks.thickness) & (marks.extent >= 6)
    bent = strokes & (marks.winding > 2.15)
    area, least = marks.area.sum(), max(_LEAST_STROKE * marks.pen, 100)
    if marks.area[bent].sum() <= 0.1 * area or marks.winding[strokes].sum() < 5:
        return False
    if sum(removed.values()) < 3 * area:
        return _has_passage(marks, strokes, least)
    bent &= marks.winding > 2.3
    # Little is left of much, so it takes more to show that it is not debris.
    least = max(2.4 * least, 0.003 * removed.get("print", 0) / marks.pen)
    bent &= (marks.thickness < 1.6 * marks.pen) & (marks.outline > 20 * marks.thickness)
    lettered = marks.area[bent].sum() > 0.4 * area and np.sum(marks.winding[bent] - 2) > 4
    return bool(lettered) and _has_passage(marks, bent, least)


def _is_patchy(marks: Marks) -> bool:
    """Whether a few marks are largely patches: a pen keeps its width, a picture does not."""
    if len(marks) > 80:
        return False
    step = max(int(marks.pen / 3), 1)
    rows, starts, ends = marks.runs.compress(marks.runs[0] % step == 0, axis=1)
    ink = np.zeros(
        (int(marks.bottom.max()) // step + 1, int(marks.right.max()) // step + 1), np.uint8
    )
    ink[run_pixels(rows // step, starts // step, ends // step)] = 1
    patches = cv2.morphologyEx(ink, cv2.MORPH_OPEN, square((1.8 * marks.pen + 2) / step))
    return bool(np.count_nonzero(patches) > 0.33 * np.count_nonzero(ink))


def _is_mottled(marks: Marks) -> bool:
    """Whether the ink is grain: very fine, or in no lines and either stubby or evenly spread."""
    if not len(marks):
        return False
    area, width, height = marks.area.sum(), marks.right.max(), marks.bottom.max()
    if 2 * area < 0.8 * marks.outline.sum():  # finer than a line of single pixels
        return True
    stubby = (
        len(marks) > 150 and weighted_quantile(marks.outline / marks.thickness, marks.area) < 15
    )
    if not stubby and (len(marks) < 60 or area < 0.1 * width * height):
        return False
    if min(width, height) < 16 * marks.pen:
        return False
    coarse = ink_in_cells(marks.runs, int(height / 5), int(width / 5))[:-1, :-1]
    if not stubby and coarse.std() > 0.25 * coarse.mean():
        return False
    fine = ink_in_cells(marks.runs, int(2 * marks.pen), int(2 * marks.pen))[:-1, :-1]
    power = np.abs(np.fft.rfft2(fine - fine.mean())) ** 2
    down, across = np.fft.fftfreq(len(fine))[:, None], np.fft.rfftfreq(fine.shape[1])
    slow = power[np.hypot(down, across) < 0.2]
    waves = power[np.hypot(down * len(fine), across * fine.shape[1]) >= 3]
    # Lines of writing make one wave far stronger than chance does.
    return bool(waves.max() < 4.5 * np.log(len(slow)) * np.median(slow))


def _has_passage(marks: Marks, letters: np.ndarray, least: float) -> bool:
    """Whether some letters that stand close together have strokes `least` pixels long in all."""
    lengths = marks.outline[letters] / 2
    if not least <= lengths.sum() < 20 * least:
        return bool(lengths.sum() >= least)
    centres = np.c_[marks.x, marks.y][letters]
    sample = centres[:: len(centres) // 100 + 1]
    reach = 8 * min(marks.letter, 30 * marks.pen)
    close = np.abs(sample[:, None] - centres).max(axis=2) < reach
    return bool((close @ lengths).max() >= least)
