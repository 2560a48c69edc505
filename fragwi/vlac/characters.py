"""Which characters a page holds, and where."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import cv2
import numpy as np

from fragwi.geometry.lines import Line
from fragwi.vlac.networks import Network

_CELL = 4


@dataclass(frozen=True, eq=False)
class Characters:
    """Each character that was read, in reading order, without blanks and spaces.

    Attributes
    ----------
    labels, confidences, lines
        [n] text, the recogniser's probability, and the index of the line.
    marks
        [n, 2]: the x where the recogniser's tokens for it begin and end.
    spans
        [n, 2]: the x where its ink begins and ends.
    """

    labels: np.ndarray
    confidences: np.ndarray
    lines: np.ndarray
    marks: np.ndarray
    spans: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def confidence(self) -> float:
        return float(self.confidences.sum()) / max(len(self), 1)

    @classmethod
    def join(cls, parts: Sequence["Characters"]) -> "Characters":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def decode(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Greedy CTC: each run of one class but the blank, its [start, stop) and best probability."""
    best = probabilities.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    runs = np.column_stack([starts, np.append(starts[1:], len(best))])
    peaks = np.maximum.reduceat(probabilities[np.arange(len(best)), best], starts)
    spoken = best[starts] != 0
    return best[starts][spoken], runs[spoken], peaks[spoken]


def transcribe(recognizer: Network, line: Line) -> str:
    classes = decode(recognizer.run(line)[0])[0]
    return "".join(recognizer.alphabet[index] for index in classes).strip()


def read_characters(recognizer: Network, lines: Sequence[Line]) -> Characters:
    """The characters of at least one line."""
    return Characters.join([_read_line(recognizer, line, row) for row, line in enumerate(lines)])


def _read_line(recognizer: Network, line: Line, row: int) -> Characters:
    probabilities, edges = recognizer.run(line)
    classes, runs, confidences = decode(probabilities)
    labels = np.array([recognizer.alphabet[index].strip() for index in classes], str)
    kept = labels != ""
    marks = edges[runs[kept]]
    centres = marks.mean(axis=1)
    # A character reaches halfway to the next, but not over words that were left unread.
    reach = min(np.median(np.diff(centres)) if len(centres) > 1 else np.inf, len(line.mask))
    halfway = np.concatenate([[-np.inf], (centres[1:] + centres[:-1]) / 2, [np.inf]])
    spans = np.column_stack(
        [np.maximum(halfway[:-1], centres - reach), np.minimum(halfway[1:], centres + reach)]
    )
    return Characters(labels[kept], confidences[kept], np.full(len(marks), row), marks, spans)


def ink_of(characters: Characters, lines: Sequence[Line]) -> tuple[np.ndarray, np.ndarray]:
    """Each character's corners [n, 4, 2], and a coarse map for `characters_at`."""
    bottom = max(line.top + line.mask.shape[0] for line in lines)
    right = max(line.left + line.mask.shape[1] for line in lines)
    owners = np.zeros((bottom // _CELL + 3, right // _CELL + 3), np.float32)
    corners = np.empty((len(characters), 4, 2))
    for index, (row, span) in enumerate(zip(characters.lines, characters.spans, strict=True)):
        line = lines[row]
        start, stop = np.clip(np.rint(span - line.left).astype(int), 0, line.mask.shape[1])
        ys, xs = np.nonzero(line.mask[:, start:stop])
        ys, xs = ys + line.top, xs + line.left + start
        owners[ys // _CELL, xs // _CELL] = index + 1
        low, high = (ys.min(), ys.max() + 1) if len(ys) else (line.top, line.top + len(line.mask))
        first, last = (xs.min(), xs.max() + 1) if len(xs) else span
        corners[index] = (first, low), (last, low), (last, high), (first, high)
    # Points on an outline may lie just off the ink.
    grown = cv2.dilate(owners, np.ones((3, 3), np.uint8))
    return corners, np.where(owners > 0, owners, grown).astype(np.int32) - 1


def characters_at(owners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For `points` [n, 2] of (x, y), the index of the character that each lies on, or -1."""
    columns, rows = np.clip(points // _CELL, 0, np.array(owners.shape[::-1]) - 1).astype(int).T
    return owners[rows, columns]
