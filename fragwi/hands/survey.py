"""A close look at a page: its parts, and how alike they are."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from fragwi.backends.prior import Prior
from fragwi.backends.protocol import Encoding
from fragwi.backends.robust import RobustModel
from fragwi.backends.robust_writing import RobustWriting
from fragwi.encoding.vlad import unit
from fragwi.features.edges import project
from fragwi.features.parts import Parts
from fragwi.geometry.ink import Ink
from fragwi.geometry.runs import run_pixels
from fragwi.hands.legibility import Looks

_FRAGMENTS_TO_A_LETTER = 16
_APART = 7.0  # in sizes of the writing: a wider gap sets a note off from a line
_CELL = 6  # pixels of writing of the usual size


@dataclass(frozen=True, eq=False)
class Side:
    """Some `parts` [p] of a survey, read by themselves.

    `confidence` is the probability that they are rightly set apart, and not in two hands.
    """

    parts: np.ndarray
    writing: RobustWriting
    encoding: Encoding
    confidence: float = 1.0


@dataclass(frozen=True, eq=False)
class Survey:
    """The `writing` of some `ink` and its `encoding`, with the `tallies` of its `parts`."""

    model: RobustModel
    ink: Ink
    writing: RobustWriting
    encoding: Encoding
    parts: Parts
    tallies: np.ndarray

    @classmethod
    def of(
        cls, model: RobustModel, ink: Ink, writing: RobustWriting, encoding: Encoding
    ) -> "Survey":
        whole = writing.whole or writing
        parts = Parts.of_points(whole.edges.points, writing.amount)
        closeness = max(_FRAGMENTS_TO_A_LETTER * writing.amount / model.backend.max_fragments, 1)
        tallies = model.tally(whole, parts.owners + 1, len(parts) + 1, closeness)
        return cls(model, ink, writing, encoding, parts, tallies[1:])

    @property
    def whole(self) -> Side:
        return Side(np.ones(len(self.parts), bool), self.writing, self.encoding)

    @cached_property
    def similarities(self) -> np.ndarray:
        return similarities_of(self.model, self.tallies)

    @cached_property
    def looks(self) -> Looks:
        edges = (self.writing.whole or self.writing).edges
        return Looks.of(edges, self.parts, self.tallies[..., -1])

    def cut_costs(self, rows: np.ndarray) -> np.ndarray:
        """Between each of these parts and the next. A hand seldom changes in a line or a word."""
        costs = np.interp(self.parts.gaps, (0.3, 1, 4), (3, 2, 1))
        return np.minimum.reduceat(costs[: rows[-1]], rows[:-1])

    def stretches(self, owners: np.ndarray) -> np.ndarray:
        """[p] a number for each unbroken stretch of a line whose parts have equal `owners`."""
        return np.append(0, np.cumsum((self.parts.gaps > _APART) | (owners[1:] != owners[:-1])))

    def stretch_letters(self, owners: np.ndarray) -> np.ndarray:
        """[p] the amount of the stretch that each part lies in."""
        stretches = self.stretches(owners)
        return np.bincount(stretches, self.parts.amounts)[stretches]

    def read(self, chosen: np.ndarray) -> Side | None:
        """The `chosen` parts [p] at their own size, slope and pen. None if they are unsuitable."""
        writing = RobustWriting.of(self._ink_of(chosen), skip=self.model.backend.skip)
        if writing.unsuitable:
            return None
        if writing.edges.quarter_turns == self.writing.edges.quarter_turns:
            # The page shows which way is up better than a few of its words do.
            writing = replace(writing, lean=self.writing.lean)
        return Side(chosen, writing, self.model.encode(writing))

    def _ink_of(self, chosen: np.ndarray) -> Ink:
        edges, runs = (self.writing.whole or self.writing).edges, self.ink.runs
        corner = edges.points.min(axis=0) - 2 * _CELL
        x, y = ((edges.points - corner) / _CELL).astype(np.intp).T
        height, width = y.max() + 3, x.max() + 3
        votes = np.append(2.0 * chosen - 1, -1)[self.parts.owners]
        grid = np.bincount(y * width + x, votes, height * width).reshape(height, width)
        grid = cv2.GaussianBlur(grid.astype(np.float32), (5, 5), 0.6)
        starts = project(runs[1::-1].T, np.linalg.inv(edges.to_original) @ self.ink.to_original)
        x, y = ((starts - corner) / _CELL).astype(np.intp).clip(0, (width - 1, height - 1)).T
        own = np.ascontiguousarray(runs[:, grid[y, x] > 0])
        mask = np.zeros(self.ink.mask.shape, np.uint8)
        mask[run_pixels(*own)] = 255
        return Ink(mask, self.ink.to_original, self.ink.steps)


def similarities_of(model: RobustModel, tallies: np.ndarray) -> np.ndarray:
    """[n, n] cosines, less what all writing shares.

    The population's whole metric would hide the pen, and adds nothing here.
    """
    prior = cast(Prior, model.prior)
    everyone = unit(prior.directions[prior.shrinkage.argmax()].astype(np.float32))
    products, shared = model.products(tallies, everyone)
    products -= np.outer(shared, shared)
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-9))
    return products / np.outer(lengths, lengths)
