"""Divide writing into parts: a word or two of one line each."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from fragwi.geometry.lines import find_lines

_LETTERS = 8
_WIDE_GAP = 3  # in sizes of the writing: no part reaches across it


@dataclass(frozen=True, eq=False)
class Part:
    """A word or two.

    Attributes
    ----------
    polygon
        [n, 2] convex, of (x, y) on the page as a viewer shows it.
    line
        Counted from 0. On a page that is upside down, that may be from the last line.
    amount
        Roughly in letters.
    rows
        Which of its writing's points or characters it holds.
    """

    polygon: np.ndarray = field(repr=False)
    line: int
    amount: float
    rows: np.ndarray = field(repr=False)


def lines_of(points: np.ndarray, spacing: float) -> np.ndarray:
    """The line of each of the level `points` [n, 2], or -1 on a stray mark.

    Along a stroke, the points must be no more than `spacing` apart.
    """
    x, y = ((points - points.min(axis=0)) / (spacing / 2)).astype(np.intp).T + 1
    mask = np.zeros((y.max() + 2, x.max() + 2), np.uint8)
    mask[y, x] = 255
    numbers = np.full(mask.shape, -1, np.int32)
    lines = find_lines(cv2.dilate(mask, np.ones((3, 3), np.uint8)))
    for number, line in enumerate(lines):
        rows, columns = np.nonzero(line.mask)
        numbers[rows + line.top, columns + line.left] = number
    return numbers[y, x] if lines else np.zeros(len(points), np.int32)


def find_parts(
    lines: np.ndarray, along: np.ndarray, outlines: np.ndarray, amount: float
) -> tuple[Part, ...]:
    """Cut each line at gaps, into parts of about eight letters.

    Parameters
    ----------
    lines, along
        [n] each point's line or -1, and its place along the line in sizes of the writing.
    outlines
        [n, ..., 2] each point, or its corners, on the page as a viewer shows it.
    amount
        That of all the points together.
    """
    parts, letters = [], amount / len(lines)
    for line in np.unique(lines[lines >= 0]).tolist():
        own = np.flatnonzero(lines == line)
        own = own[np.argsort(along[own], kind="stable")]
        for run in np.split(own, np.flatnonzero(np.diff(along[own]) > _WIDE_GAP) + 1):
            count = min(round(len(run) * letters / _LETTERS), len(run) // 2)
            for rows in np.split(run, _cuts(np.diff(along[run]), count)):
                hull = cv2.convexHull(outlines[rows].reshape(-1, 2).astype(np.float32))
                parts.append(Part(hull.reshape(-1, 2), line, len(rows) * letters, np.sort(rows)))
    return tuple(parts)


def _cuts(gaps: np.ndarray, count: int) -> list[int]:
    """After the widest gap near each of the places that would make `count` equal pieces."""
    step = len(gaps) / max(count, 1)
    windows = [(int((n - 0.3) * step), int((n + 0.3) * step) + 1) for n in range(1, count)]
    return sorted({start + int(gaps[start:stop].argmax()) + 1 for start, stop in windows})


def rows_of(parts: Iterable[Part]) -> np.ndarray:
    """Sorted, each once."""
    return np.unique(np.concatenate([np.empty(0, np.intp), *(part.rows for part in parts)]))
