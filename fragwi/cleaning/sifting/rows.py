"""Chain marks into rows of like-sized neighbours, and tell how level they stand."""

from dataclasses import dataclass

import numpy as np

from fragwi.geometry.marks import Marks, nearest
from fragwi.parallel.compiled import compiled

_NEIGHBOURS = 8  # among which the next letter is sought: those above and below come first at times
_WIDEST_GAP = 2.2  # letter heights: a space between words is less
_LEAST_OVERLAP = 0.6  # of the lower letter's height: those of another row share less
_MOST_TALLER = 2  # times: as an l beside an o
_SETTLED = 0.003  # radians: a tenth of a pixel from one letter to the next
_LEVEL_WITH = 4  # letters each way
_EXACTLY, _ROUGHLY = 0.6, 0.06  # square pixels that a scan may add; share of a letter's height


@dataclass(frozen=True, eq=False)
class Rows:
    """Some marks in a frame turned by `angle`, so that their rows run across.

    Attributes
    ----------
    boxes
        [4, n] each mark's left, right, top and bottom in that frame.
    following, row
        The next mark in its row (the mark itself at the row's end), and the row's number.
    """

    angle: float
    boxes: np.ndarray
    following: np.ndarray
    row: np.ndarray

    def levelness(self) -> np.ndarray:
        """[5, n] with how many neighbours a mark is level, and how many it has in all.

        The first four are: exactly at the top, at the bottom, and roughly at each.
        """
        counts = np.zeros((5, len(self.row)))
        _count_level(self.boxes, self.following, counts)
        return counts


def find_rows(marks: Marks, chosen: np.ndarray, weights: np.ndarray) -> Rows:
    """Rows of the `chosen` marks (indices), in the direction that those with weight suggest."""
    centres = np.stack([marks.x[chosen], marks.y[chosen]], axis=1)
    others = nearest(centres, centres, min(_NEIGHBOURS + 1, len(chosen)))
    angle = _direction(centres.take(others[:, 1:5], axis=0) - centres[:, None], weights)
    rows = _chain(marks, chosen, others, angle)
    # Centres give the direction to a degree or two. The ends of long rows do better.
    along, aside = rows.boxes[::2] + rows.boxes[1::2]
    counts = np.bincount(rows.row)[rows.row]
    along, aside = (v - np.bincount(rows.row, v)[rows.row] / counts for v in (along, aside))
    slope = (weights * along) @ aside / max(weights @ along**2, 1)
    settled = abs(slope) < _SETTLED or counts.max() <= _LEVEL_WITH
    return rows if settled else _chain(marks, chosen, others, angle + np.arctan(slope))


def _direction(offsets: np.ndarray, weights: np.ndarray) -> float:
    """The commonest direction from a mark to its neighbours [n, k, 2], the nearest above all."""
    angles = np.arctan2(offsets[..., 1], offsets[..., 0]).ravel()
    votes = (weights[:, None] / np.sqrt(np.arange(1, offsets.shape[1] + 1))).ravel()
    counts = np.bincount(np.rint(np.degrees(angles)).astype(int) % 180, votes, 180)
    smooth = np.convolve(
        np.concatenate([counts[-7:], counts, counts[:7]]), np.bartlett(15), "valid"
    )
    return float(np.radians(np.argmax(smooth)))


def _chain(marks: Marks, chosen: np.ndarray, others: np.ndarray, angle: float) -> Rows:
    boxes = np.empty((4, len(marks)))
    boxes[::2], boxes[1::2] = np.inf, -np.inf
    _measure_boxes(marks.runs, marks.owners, np.cos(angle), np.sin(angle), boxes)
    boxes, own = boxes.take(chosen, axis=1), np.arange(len(chosen))
    last = following = own.copy()
    _link(boxes, others, following)
    while not np.array_equal(further := last[last], last):
        last = further
    return Rows(angle, boxes, following, (last == own).cumsum()[last] - 1)


@compiled
def _measure_boxes(
    runs: np.ndarray, owners: np.ndarray, cos: float, sin: float, boxes: np.ndarray
) -> None:
    for run in range(len(owners)):
        mark, y, start, end = owners[run], runs[0, run], runs[1, run], runs[2, run] - 1
        for side, first, last in (
            (0, start * cos + y * sin, end * cos + y * sin),
            (2, y * cos - start * sin, y * cos - end * sin),
        ):
            boxes[side, mark] = min(boxes[side, mark], min(first, last) - 0.5)
            boxes[side + 1, mark] = max(boxes[side + 1, mark], max(first, last) + 0.5)


@compiled
def _link(boxes: np.ndarray, others: np.ndarray, following: np.ndarray) -> None:
    left, right, top, bottom = boxes[0], boxes[1], boxes[2], boxes[3]
    for mark in range(len(others)):
        least = np.inf
        for other in others[mark]:
            heights = bottom[mark] - top[mark], bottom[other] - top[other]
            overlap = min(bottom[mark], bottom[other]) - max(top[mark], top[other])
            gap, lower = left[other] - right[mark], min(heights)
            if (
                left[other] + right[other] > left[mark] + right[mark] + 0.01
                and gap < min(least, _WIDEST_GAP * lower)
                and overlap > _LEAST_OVERLAP * lower
                and max(heights) < _MOST_TALLER * lower
            ):
                following[mark], least = other, gap


@compiled
def _count_level(boxes: np.ndarray, following: np.ndarray, counts: np.ndarray) -> None:
    for mark in range(len(following)):
        other, slack = mark, (0.5 + _ROUGHLY * (boxes[3, mark] - boxes[2, mark])) ** 2
        for _ in range(_LEVEL_WITH):
            if following[other] == other:
                break
            other = following[other]
            for kind in range(5):
                step = (boxes[2 + kind % 2, mark] - boxes[2 + kind % 2, other]) ** 2
                level = 1 / (1 + (step / (_EXACTLY if kind < 2 else slack)) ** 2) if kind < 4 else 1
                counts[kind, mark] += level
                counts[kind, other] += level
