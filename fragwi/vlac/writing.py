"""What the preset `vlac` keeps of a page: its characters, and the local vectors of each."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from fragwi.features.edges import Edges, project
from fragwi.features.parts import Part, Parts, rows_of
from fragwi.geometry.ink import Ink, Step
from fragwi.geometry.lines import Line
from fragwi.vlac.characters import Characters, characters_at, ink_of, read_characters
from fragwi.vlac.layout import upside_down
from fragwi.vlac.local import Fragments, Tokens, find_fragments, find_tokens
from fragwi.vlac.networks import Network
from fragwi.vlac.scoring import LEAST_SHARED

# Mean probabilities of the characters read: below the first, the page is also tried upside down.
_SURELY_UPRIGHT = 0.8
_LEAST_CONFIDENCE = 0.5
# Characters to a length of line equal to its height. A script that is known gives about 2.
_LEAST_DENSITY = 0.25
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


@dataclass(frozen=True, eq=False)
class VlacWriting:
    """Characters in reading order, and local vectors. All places are on the original page.

    Attributes
    ----------
    labels, boxes
        For each character, its text and its left, top, width and height.
    points, owners
        For each of the `local` vectors, its (x, y) and the index of its character, or -1.
    lines
        Polygons [n, 2].
    turns
        Quarter turns anticlockwise that set the writing upright.
    """

    steps: tuple[Step, ...]
    unsuitable: str | None = None
    labels: tuple[str, ...] = ()
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    local: Fragments | Tokens = field(default_factory=lambda: Tokens(np.empty((0, 0))))
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    owners: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    lines: tuple[np.ndarray, ...] = ()
    turns: int = 0
    edges: None = None

    @property
    def amount(self) -> float:
        return float(len(self.labels))

    def excerpt(self, amount: float, seed: int) -> "VlacWriting":
        count = max(round(amount), 1)
        if count >= len(self.labels):
            return self
        start = int(np.random.default_rng(seed).integers(len(self.labels) - count + 1))
        return self._take(np.arange(start, start + count))

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        if not self.labels:
            return ()
        middles = self.boxes[:, :2] + self.boxes[:, 2:] / 2
        outlines = [line.astype(np.float32) for line in self.lines]
        depths = [[cv2.pointPolygonTest(o, at, True) for o in outlines] for at in middles.tolist()]
        across = self.turns % 2
        along = middles[:, across] / np.median(self.boxes[:, 3 - across])
        corners = self.boxes[:, None, :2] + self.boxes[:, None, 2:] * _CORNERS
        return Parts.of_lines(np.argmax(depths, axis=1), along, np.ones(len(along))).located(
            corners
        )

    def of_parts(self, parts: Sequence[Part]) -> "VlacWriting":
        taken = self._take(rows_of(parts))
        return replace(taken, unsuitable=_too_few(taken.labels))

    def thinned(self) -> "VlacWriting":
        return self

    def _take(self, characters: np.ndarray) -> "VlacWriting":
        """`characters` are sorted."""
        rows = np.flatnonzero(np.isin(self.owners, characters))
        return replace(
            self,
            labels=tuple(self.labels[index] for index in characters),
            boxes=self.boxes[characters],
            local=self.local.take(rows),
            points=self.points[rows],
            owners=np.searchsorted(characters, self.owners[rows]),
        )


def extract_writing(
    ink: Ink,
    lines: list[Line],
    recognizer: Network,
    features: Network | None,
    *,
    skip: Collection[str] = (),
) -> VlacWriting:
    """Without a `features` network, the local vectors are fragments."""
    if not lines:
        return VlacWriting(ink.steps, ink.unsuitable or "No line of writing was found.")
    characters = read_characters(recognizer, lines)
    if "orientation" not in skip and characters.confidence < _SURELY_UPRIGHT:
        ink, lines, characters = _better_way_up(recognizer, ink, lines, characters)
    steps = (*ink.steps, Step("lines", f"read {len(characters)} characters in {len(lines)} lines"))
    if reason := _why_unsuitable(characters, lines):
        return VlacWriting(steps, reason)

    corners, places = ink_of(characters, lines)
    local: Fragments | Tokens
    if features is None:
        local, points, normalised = find_fragments(ink, skip)
        owners, steps = characters_at(places, points), steps + normalised
    else:
        local, points, owners = find_tokens(features, lines, characters)
    corners = project(corners.reshape(-1, 2), ink.to_original).reshape(corners.shape)
    return VlacWriting(
        steps,
        # Recognisers mix up o and O, and a page in capitals would share nothing with most others.
        labels=tuple(str(label).lower() for label in characters.labels),
        boxes=np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)]),
        local=local,
        points=project(points, ink.to_original).astype(np.float32),
        owners=owners,
        lines=tuple(project(line.outline, ink.to_original) for line in lines),
        turns=Edges(points[:1], np.zeros(1), ink.to_original).quarter_turns,
    )


def _better_way_up(
    recognizer: Network, ink: Ink, lines: list[Line], characters: Characters
) -> tuple[Ink, list[Line], Characters]:
    turned_ink, turned_lines = upside_down(ink, lines)
    turned = read_characters(recognizer, turned_lines)
    if (turned.confidences**2).sum() > (characters.confidences**2).sum():
        return turned_ink, turned_lines, turned
    return ink, lines, characters


def _why_unsuitable(characters: Characters, lines: list[Line]) -> str | None:
    length = sum(line.mask.shape[1] / line.mask.shape[0] for line in lines)
    if len(characters) < _LEAST_DENSITY * length or characters.confidence < _LEAST_CONFIDENCE:
        return "The recogniser cannot read this writing; the preset 'robust' needs no reading."
    return _too_few(characters.labels)


def _too_few(labels: Iterable[str]) -> str | None:
    if len(set(labels)) < LEAST_SHARED:
        return f"Fewer than {LEAST_SHARED} different characters could be read."
    return None
