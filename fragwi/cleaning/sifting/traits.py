"""What the networks are told of marks and pieces: shape, row, surroundings, tone and colour.

Lengths are in pens or cells, directions are measured from the rows, and tones and colours from
the page's own ink and paper. So no trait depends on a page's resolution, turn or tint, apart from
those that tell how coarse the pixels are. The other numbers in the formulas only bound and scale
traits: the networks learn what each means, so a change to any calls for new weights.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.cleaning.binarising.separation import Separation
from fragwi.cleaning.binarising.tones import square
from fragwi.cleaning.sifting.glyphs import twin_distances
from fragwi.cleaning.sifting.network import sum_by
from fragwi.cleaning.sifting.pieces import Pieces, cell_of
from fragwi.cleaning.sifting.probes import Probes, probe_strokes
from fragwi.cleaning.sifting.rows import Rows, find_rows
from fragwi.geometry.marks import Marks, weighted_quantile

_BLOCKS = ((2, 0), (2, 1), (5, 0), (5, 2.5), (12, 0), (12, 6))  # side and shift, in cells
_LEAST_LETTER = 5  # pixels: a smaller mark has no shape to repeat
_MOST_IN_ROWS = 30_000  # marks: more are noise
_USUAL_INK = 0.8  # a quantile of darkness: high, as show-through can outnumber the writing
_SHADE = 0.15  # log grey: a ground further from the usual may just lie in shadow or in the sun
_TONES, _COLOURS = 9, 5
_LEAST_STROKE = 7  # outline over thickness: a round dot has 6.3


@dataclass(frozen=True, eq=False)
class Traits:
    """`values` [n, traits] of marks or pieces, and `groups` [groupings, n] seen together."""

    values: np.ndarray
    groups: np.ndarray


@dataclass(frozen=True, eq=False)
class MarkTraits(Traits):
    """The groupings are the row and the page. `angle` is the direction of the rows."""

    angle: float


def measure_marks(marks: Marks) -> MarkTraits:
    cell = cell_of(marks)
    of_marks, row, angle = _of_marks(marks, cell)
    sizes = np.log([[marks.pen], [marks.letter / marks.pen], [cell / marks.pen]])
    values = np.concatenate([of_marks, sizes.repeat(len(marks), axis=1)], dtype=np.float32)
    return MarkTraits(values.T, np.array([row, np.zeros_like(row)]), angle)


def measure_pieces(
    marks: Marks, whole: MarkTraits, pieces: Pieces, mask: np.ndarray, page: Separation
) -> Traits:
    """The groupings are the mark, the row, the page, and square blocks of three sizes."""
    probes = probe_strokes(mask, marks, pieces, whole.angle)
    counts = np.bincount(probes.piece, minlength=len(pieces))
    of_marks = whole.values.T.take(pieces.mark, axis=1)
    columns = [
        _of_strokes(probes, counts),
        np.log([pieces.area / pieces.cell**2, (counts + 0.5) * probes.step / pieces.cell]),
        of_marks[:-3],
        _of_surroundings(pieces, mask.shape, whole.angle),
        _of_tone(page, pieces, probes, counts, marks.pen),
        _of_colour(page, pieces, probes, counts, marks.pen),
        of_marks[-3:],
        np.full((1, len(pieces)), np.log(len(pieces))),
    ]
    groups = [pieces.mark, *whole.groups.take(pieces.mark, axis=1)]
    places = np.array([pieces.x, pieces.y]) / pieces.cell
    for side, shift in _BLOCKS:
        x, y = ((places + shift) / side).astype(np.intp)
        block = y * (x.max() + 1) + x
        groups.append((np.bincount(block) > 0).cumsum()[block] - 1)
    return Traits(np.concatenate(columns, dtype=np.float32).T, np.array(groups))


def _means(values: np.ndarray, piece: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """[k, pieces] from `values` [probes, k]."""
    return sum_by(values, piece, len(counts)).T / np.maximum(counts, 1)


def _of_strokes(probes: Probes, counts: np.ndarray) -> np.ndarray:
    means = _means(probes.shapes, probes.piece, counts)
    means[10:15:2] = np.hypot(means[9:15:2], means[10:15:2])  # a slant either way is alike
    means[16] = np.sqrt(np.abs(means[16] - means[15] ** 2))
    return means


def _of_marks(marks: Marks, cell: float) -> tuple[np.ndarray, np.ndarray, float]:
    """[k, marks] traits, each mark's row, and the direction of the rows."""
    width, height = marks.right - marks.left, marks.bottom - marks.top
    sizes = np.log(
        [
            marks.outline / cell,
            marks.extent / cell,
            np.minimum(width, height) / cell,
            marks.thickness / marks.pen,
            np.maximum(marks.winding, 0.5),
            marks.area / (width * height),
        ]
    )
    letters = np.flatnonzero(
        (marks.extent >= _LEAST_LETTER) & (marks.outline > _LEAST_STROKE * marks.thickness)
    )
    in_rows, row, angle = np.zeros((14, len(marks))), np.arange(len(marks)), 0.0
    if 2 <= len(letters) <= _MOST_IN_ROWS:
        twins = twin_distances(marks, letters)
        rows = find_rows(marks, letters, 1 / (twins + 0.05) ** 2)
        copied = np.log(1.03 / (twins + 0.03))
        in_rows[:2, letters] = copied, copied * np.clip(marks.winding[letters] - 1.8, 0, 1)
        in_rows[2:, letters] = _of_rows(rows, cell)
        row[letters], angle = letters[rows.row], rows.angle
    return np.concatenate([sizes, in_rows]), row, angle


def _of_rows(rows: Rows, cell: float) -> np.ndarray:
    """A letter's size, and how level it stands with the next few. Either edge may be the foot."""
    left, right, top, bottom = rows.boxes
    own, height, counts = np.arange(len(left)), bottom - top, rows.levelness()
    tops, bottoms, pairs = counts[:4:2], counts[1::2], counts[4]
    level = np.concatenate([np.minimum(tops, bottoms), np.maximum(tops, bottoms)]) / (pairs + 1)
    after = rows.following
    return np.array(
        [
            *level,
            np.log1p(pairs),
            np.log(np.bincount(rows.row)[rows.row]),
            np.log(height / cell),
            np.log(height),
            np.log((right - left) / height),
            np.clip((left[after] - right) / height, -0.5, 2) * (after != own),
            np.abs(np.log(height[after] / height)),
            np.ones(len(own)),
        ]
    )


def _of_surroundings(pieces: Pieces, shape: tuple[int, ...], angle: float) -> np.ndarray:
    """How much ink lies round a piece, along its row and across it, and how near the page ends."""
    half, margin = pieces.cell / 2, 8
    height, width = (int(side / half) + 1 + 2 * margin for side in shape)
    at = (pieces.y / half + margin).astype(np.intp) * width + (pieces.x / half + margin).astype(int)
    cover = np.bincount(at, pieces.area / half**2, height * width).astype(np.float32)
    blurred = [cv2.blur(cover.reshape(height, width), (n, n)).ravel() for n in (3, 7, 17)]
    around = [values[at] for values in blurred]
    for turn in (angle, angle + np.pi / 2):
        for reach in (3, 7):
            offset = round(reach * np.sin(turn)) * width + round(reach * np.cos(turn))
            sides = blurred[0][at + offset], blurred[0][at - offset]
            around += [np.minimum(*sides), np.maximum(*sides)]
    to_edge = np.min([pieces.x, pieces.y, shape[1] - pieces.x, shape[0] - pieces.y], axis=0)
    outlying = [np.log1p(np.minimum(to_edge / pieces.cell, 8))]
    return np.concatenate([np.sqrt(np.abs(around)), outlying])


def _sample(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    x, y = (places + 0.5).astype(np.intp)
    flat = picture.reshape(-1, *picture.shape[2:])
    return flat.take(y * picture.shape[1] + x, axis=0, mode="clip")


def _of_tone(
    page: Separation, pieces: Pieces, probes: Probes, counts: np.ndarray, pen: float
) -> np.ndarray:
    """The darkness of the strokes, how crisp they are, and the ground that they lie on."""
    if not page.darkness:
        return np.zeros((_TONES, len(pieces)))
    depths = (0.5 - probes.width / 2, max(pen / 4, 1) + 0.5, pen + 1)
    tones = np.empty((len(probes.piece), 4), np.float32)
    for column, depth in enumerate(depths):
        tones[:, column] = _sample(page.darkness.values, probes.edge + depth * probes.outwards)
    tones[:, 3] = tones[:, 0] ** 2
    middle, rim, beside, squares = _means(tones, probes.piece, counts)
    uneven = np.sqrt(np.abs(squares - middle**2))
    middle = np.where(counts, middle, page.level) + 1
    shrink = max(round(pieces.cell * len(page.darkness.paper) / len(page.mask) / 2), 1)
    paper = page.darkness.paper[::shrink, ::shrink]
    places = np.array([pieces.x, pieces.y]) * (len(paper) / len(page.mask)) - 0.5
    grounds = (paper, cv2.erode(paper, square(5)), cv2.dilate(paper, square(5)))
    ground = np.log([_sample(picture, places) + 8.0 for picture in grounds])
    ground = np.clip(ground - weighted_quantile(ground[0], counts), -_SHADE, _SHADE)
    usual = weighted_quantile(middle, counts, _USUAL_INK)
    own = [np.log(middle / usual), rim / middle, beside / middle, uneven / middle]
    return np.array([*own, *ground, np.log(middle), np.ones(len(pieces))])


def _of_colour(
    page: Separation, pieces: Pieces, probes: Probes, counts: np.ndarray, pen: float
) -> np.ndarray:
    """How far the ink and the ground are from the page's usual ones, whatever the hue."""
    if page.colour is None:
        return np.zeros((_COLOURS, len(pieces)))
    tints = []
    for depth in (0.5 - probes.width / 2, pen + 1):
        places = (probes.edge + depth * probes.outwards + 0.5) / page.zoom - 0.5
        colours = _sample(page.colour, places).astype(np.float32)
        red, green, blue = np.log(_means(colours, probes.piece, counts) + 16)
        tints.append(np.array([red - green, (red + green) / 2 - blue]))
    ink, ground = tints
    usual_ink, usual_ground = ([[weighted_quantile(v, counts)] for v in tint] for tint in tints)
    offsets = (ink - usual_ink, ground - usual_ground, ink - ground)
    distances = [np.sqrt(np.hypot(*offset)) * (counts > 0) for offset in offsets]
    usual = np.hypot(*np.subtract(usual_ink, usual_ground)) ** 0.5
    return np.array([*distances, np.full(len(pieces), usual), np.ones(len(pieces))])
