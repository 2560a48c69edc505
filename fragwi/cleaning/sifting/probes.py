"""The shape of strokes, probed at even steps along their contours."""

from dataclasses import dataclass

import numpy as np

from fragwi.cleaning.sifting.pieces import Pieces
from fragwi.geometry.marks import Marks
from fragwi.parallel.compiled import compiled

_PROBES_TO_A_CELL = 3  # some 20 to a letter
_WIDEST = 5  # pens: beyond it, a stroke is just "solid"
_STRAIGHT = 0.97  # the cosine of 14 degrees
_SHAPES = 22


@dataclass(frozen=True, eq=False)
class Probes:
    """Places on the contours, `step` pixels apart.

    Attributes
    ----------
    piece
        [n] the piece that each lies on.
    edge, outwards, width
        [2, n] its x and y, [2, n] the unit vector away from the ink, and [n] the stroke's width.
    shapes
        [n, 22] what `_probe` measures there.
    """

    step: int
    piece: np.ndarray
    edge: np.ndarray
    outwards: np.ndarray
    width: np.ndarray
    shapes: np.ndarray


def probe_strokes(mask: np.ndarray, marks: Marks, pieces: Pieces, angle: float) -> Probes:
    """Directions are measured from `angle`, that of the rows."""
    points, starts = marks.contours
    step = round(pieces.cell / _PROBES_TO_A_CELL)
    counts = (np.diff(starts) + step - 1) // step
    places = np.empty((5, counts.sum()), np.float32)
    shapes = np.empty((counts.sum(), _SHAPES), np.float32)
    _probe(mask, points, starts, counts, marks.pen, pieces.cell, angle, places, shapes)
    piece = pieces.piece_at(np.repeat(marks.contour_owners, counts), places[0], places[1])
    return Probes(step, piece, places[:2], places[2:4], places[4], shapes)


@compiled
def _probe(
    mask: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    pen: float,
    cell: float,
    angle: float,
    places: np.ndarray,
    shapes: np.ndarray,
) -> None:
    """Bends at three scales, the direction, the stroke's width, the paper beside it, and holes."""
    spans = (max(int(pen), 2), max(int(cell / 4), 3), int(cell / 1.5))
    cos, sin, stride, done = np.cos(angle), np.sin(angle), max(pen / 6, 1.0), 0
    for contour in range(len(counts)):
        first, length, count = (
            starts[contour],
            starts[contour + 1] - starts[contour],
            counts[contour],
        )
        enclosed = 0.0
        for number in range(count):
            at, own = number * length // count, shapes[done + number]
            x, y, dx, dy = points[first + at, 0], points[first + at, 1], 1.0, 0.0
            for scale in range(3):
                span = min(spans[scale], length // 3)
                before = first + at - span + (length if at < span else 0)
                after = first + at + span - (length if at + span >= length else 0)
                ax, ay = x - points[before, 0], y - points[before, 1]
                bx, by = points[after, 0] - x, points[after, 1] - y
                squares = (ax * ax + ay * ay) * (bx * bx + by * by)
                ahead = (ax * bx + ay * by) / np.sqrt(squares + 1e-6)
                own[3 * scale], own[3 * scale + 1] = ahead, ahead > _STRAIGHT
                own[3 * scale + 2] = (1 - ahead) * (ax * by > ay * bx)  # a bay, not a cape
                if scale == 0 and (ax + bx or ay + by):
                    chord = np.sqrt((ax + bx) ** 2 + (ay + by) ** 2)
                    dx, dy = (ax + bx) / chord, (ay + by) / chord
            enclosed += (y - points[first, 1]) * dx - (x - points[first, 0]) * dy
            # The direction's harmonics: slant, and how closely strokes keep to the row's axes.
            real, imaginary = dx * cos + dy * sin, dy * cos - dx * sin
            for harmonic in range(3):
                real, imaginary = real * real - imaginary * imaginary, 2 * real * imaginary
                own[9 + 2 * harmonic], own[10 + 2 * harmonic] = real, imaginary
            width = _distance_to(mask, False, x, y, dy, -dx, stride, stride, _WIDEST * pen)
            gap = _distance_to(mask, True, x, y, -dy, dx, 2.0, max(pen / 1.5, 1.0), cell / 2)
            own[15] = np.log(width / pen)
            own[16] = own[15] ** 2
            own[17] = max(1 - 2 * gap / cell, 0)
            own[18] = own[17] ** 3
            own[19] = min(cell / length, 3)
            probe = done + number
            places[0, probe], places[1, probe], places[4, probe] = x, y, width
            places[2, probe], places[3, probe] = -dy, dx
        for probe in range(done, done + count):
            shapes[probe, 20] = enclosed < 0
            shapes[probe, 21] = shapes[probe, 20] * shapes[probe, 19]
        done += count


@compiled
def _distance_to(
    mask: np.ndarray,
    ink: bool,
    x: float,
    y: float,
    dx: float,
    dy: float,
    distance: float,
    stride: float,
    most: float,
) -> float:
    """How far a ray goes, from `distance` on, to meet ink or paper. Beyond the mask is paper."""
    while distance < most:
        column, row = np.uintp(int(x + 0.5 + distance * dx)), np.uintp(int(y + 0.5 + distance * dy))
        if (row < mask.shape[0] and column < mask.shape[1] and mask[row, column] > 0) == ink:
            break
        distance += stride
    return distance
