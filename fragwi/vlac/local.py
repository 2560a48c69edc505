"""The local vectors that are aggregated: our own fragments, or a feature network's tokens."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.features.edge_fragments import SHAPE_VIEW, STROKE_VIEW, cut_fragments
from fragwi.features.edges import Edges, find_edges, project
from fragwi.geometry.ink import Ink, Step
from fragwi.geometry.lines import Line
from fragwi.vlac.characters import Characters
from fragwi.vlac.networks import Network

_VIEWS = (STROKE_VIEW, SHAPE_VIEW)
FRAGMENT_LENGTH = sum(view.length for view in _VIEWS)
_POINTS_TO_A_FRAGMENT = 3


@dataclass(frozen=True, eq=False)
class Fragments:
    """Kept as the edges that they are cut from, which take a twentieth of the memory."""

    edges: Edges
    centres: np.ndarray

    def take(self, rows: np.ndarray) -> "Fragments":
        return Fragments(self.edges, self.centres[rows])

    def vectors(self) -> np.ndarray:
        return np.hstack([cut_fragments(self.edges, self.centres, view) for view in _VIEWS])


@dataclass(frozen=True, eq=False)
class Tokens:
    values: np.ndarray

    def take(self, rows: np.ndarray) -> "Tokens":
        return Tokens(self.values[rows])

    def vectors(self) -> np.ndarray:
        return self.values.astype(np.float32)


def find_fragments(
    ink: Ink, skip: Collection[str]
) -> tuple[Fragments, np.ndarray, tuple[Step, ...]]:
    """Fragments along the strokes of level ink, their (x, y) in its mask, and the steps taken."""
    edges, steps = find_edges(ink, skip={*skip, "orientation", "skew"})
    centres = edges.points[::_POINTS_TO_A_FRAGMENT]
    to_mask = np.linalg.inv(ink.to_original) @ edges.to_original
    return Fragments(edges, centres), project(centres, to_mask), steps


def find_tokens(
    network: Network, lines: Sequence[Line], characters: Characters
) -> tuple[Tokens, np.ndarray, np.ndarray]:
    """Every token of every line, its (x, y), and the index of its character or -1.

    A character owns the tokens whose middles lie under its mark, or else the one nearest to it.
    For the two networks trained here, that pairs their tokens one to one.
    """
    values, points, owners = [], [], []
    for row, line in enumerate(lines):
        tokens, edges = network.run(line)
        middles = (edges[1:] + edges[:-1]) / 2
        own = np.full(len(tokens), -1)
        for index in np.flatnonzero(characters.lines == row):
            start, stop = characters.marks[index]
            own[np.abs(middles - (start + stop) / 2).argmin()] = index
            own[(start < middles) & (middles < stop)] = index
        values.append(tokens.astype(np.float16))
        points.append(np.column_stack([middles, np.full(len(own), line.top + len(line.mask) / 2)]))
        owners.append(own)
    return Tokens(np.concatenate(values)), np.concatenate(points), np.concatenate(owners)
