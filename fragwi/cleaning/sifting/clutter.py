"""Marks that no pen made: specks, blots, pictures and the edges of leaves."""

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import square
from fragwi.geometry.marks import Marks


def near(marks: Marks, chosen: np.ndarray, reach: float) -> tuple[np.ndarray, float]:
    """Which marks have their centre within about `reach` of a chosen one, and that area in px."""
    cell = max(int(reach / 3), 1)
    shape = (int(marks.bottom.max()) // cell + 1, int(marks.right.max()) // cell + 1)
    grid = np.zeros(shape, np.uint8)
    own = chosen[marks.owners]
    grid[marks.runs[0][own] // cell, marks.runs[1][own] // cell] = 1
    grid = cv2.dilate(grid, square(7))
    close = grid[marks.y.astype(int) // cell, marks.x.astype(int) // cell] > 0
    return close, float(np.count_nonzero(grid) * cell**2)


def find_specks(marks: Marks, page_area: float) -> np.ndarray:
    """Marks smaller than a pen's dot, and dots that belong to no writing."""
    specks = marks.area < max(0.3 * marks.pen**2, 2.5)
    small = ~marks.is_stroke & (marks.extent < 0.6 * marks.letter)
    if small.all() or not (small & ~specks).any():
        return specks
    close, written = near(marks, ~small, 1.2 * marks.letter)
    stray, dots = small & ~close & ~specks, small & close & ~specks
    # Where dust is as thick as this, most dots among the writing are dust too.
    expected = stray.sum() * written / max(page_area - written, 1)
    if stray.sum() >= 20 and expected > 0.4 * dots.sum():
        specks |= dots & (marks.area <= np.quantile(marks.area[stray], 0.98))
    return specks | stray


def find_solids(mask: np.ndarray, pen: float) -> np.ndarray | None:
    """A mask of the inked areas that are many strokes wide, with their fringes."""
    side = 6 * pen + 4
    step = int(side / 7)
    cores = cv2.erode(np.ascontiguousarray(mask[::step, ::step]), square(side / step))
    if not cores.any():
        return None
    solids = cv2.dilate(cores, square((side + 4 * pen) / step))
    solids = cv2.resize(solids, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)
    return solids[: mask.shape[0], : mask.shape[1]]


def find_paintings(marks: Marks, paper: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Marks on an island of dark ground in the `paper`'s tone. A shadow comes in from an edge."""
    step = max(paper.shape) // 160 + 1
    ground = np.ascontiguousarray(paper[::step, ::step])
    around = cv2.morphologyEx(ground, cv2.MORPH_CLOSE, square(min(ground.shape) / 2))
    dark = (ground < 0.6 * around).view(np.uint8)
    if not dark.any():
        return np.zeros(len(marks), bool)
    count, parts = cv2.connectedComponents(dark)
    island = np.ones(count, np.uint8)
    island[np.r_[0, parts[0], parts[-1], parts[:, 0], parts[:, -1]]] = 0
    painted = cv2.dilate(cv2.morphologyEx(island[parts], cv2.MORPH_CLOSE, square(9)), square(5))
    rows, columns = (marks.runs[:2].T * np.divide(ground.shape, shape)).astype(int).T
    return np.bincount(marks.owners, painted[rows, columns]) > 0.1 * np.bincount(marks.owners)


def find_shapes(marks: Marks) -> np.ndarray:
    """Marks whose size or weight fits no letter: holes, blots, ornaments, creases and edges."""
    pen, letter = marks.pen, marks.letter
    width, height = marks.right - marks.left, marks.bottom - marks.top
    heavy = marks.thickness > 2.5 * pen + 1
    # A written line winds, so its outline is many times its length.
    streak = (marks.extent > 12 * letter) & (marks.outline < 4 * marks.extent)
    large = np.minimum(width, height) > 4 * letter
    dense = (marks.thickness > 1.5 * pen) | (marks.area > 0.45 * width * height)
    # Lines of writing that touch form a giant mark too, but of the pen's width and well filled.
    giant = np.minimum(width, height) > 7 * letter
    unwritten = (marks.thickness > 1.25 * pen) | (marks.outline * letter < 0.8 * width * height)
    return heavy | streak | (large & dense) | (giant & unwritten)
