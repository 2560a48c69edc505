"""A page's parts, measured from the same fragments as its vector."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from fragwi.backends.prior import Prior
from fragwi.backends.protocol import Encoding
from fragwi.backends.robust import RobustModel, halves_of
from fragwi.backends.robust_writing import RobustWriting
from fragwi.features.edges import project
from fragwi.features.parts import Parts
from fragwi.geometry.ink import Ink
from fragwi.geometry.runs import run_pixels

_FRAGMENTS_TO_A_LETTER = 16
_CELL = 6  # pixels of writing of the usual size

# Rules, frames and flourishes use few kinds of stroke; what is scribbled out is dense.
_LEAST_VARIETY = 2.9
_DENSITIES = 0.25, 2.2


@dataclass(frozen=True, eq=False)
class Survey:
    """The `writing` of some `ink`, with the `tallies` of its `parts` and its own `encoding`."""

    model: RobustModel
    ink: Ink
    writing: RobustWriting
    parts: Parts
    tallies: np.ndarray
    encoding: Encoding

    @classmethod
    def of(cls, model: RobustModel, ink: Ink, writing: RobustWriting) -> "Survey":
        whole = writing.whole or writing
        parts = Parts.of_points(whole.edges.points, writing.amount)
        if writing is not whole:  # the page's vector is of a sample, which leaves parts out
            closeness = _FRAGMENTS_TO_A_LETTER * writing.amount / model.backend.max_fragments
            tallies = model.tally(whole, parts.owners + 1, len(parts) + 1, max(closeness, 1))
            return cls(model, ink, writing, parts, tallies[1:], model.encode(writing))
        tallies, halves = _tallies_and_halves(model, writing, parts)
        return cls(model, ink, writing, parts, tallies, model.encode(writing, halves))

    @cached_property
    def similarities(self) -> np.ndarray:
        """[p, p] cosines. The population's metric would hide the pen, and adds nothing here."""
        metric = cast(Prior, self.model.prior).metric
        everyone = metric.directions[metric.shrinkage.argmax()]
        products, shared = self.model.products(self.tallies, everyone)
        products -= np.outer(shared, shared)
        lengths = np.sqrt(np.maximum(products.diagonal(), 1e-9))
        return products / np.outer(lengths, lengths)

    @cached_property
    def variety(self) -> np.ndarray:
        """[p] the entropy of the kinds of fragment in each part, as if it had seven letters."""
        counts = self.tallies[..., -1] + 1e-9
        shares = counts / counts.sum(axis=2, keepdims=True)
        entropy = -(shares * np.log(shares)).sum(axis=2).mean(axis=1)
        return entropy - 0.3 * np.log(self.parts.amounts / 7)

    @cached_property
    def density(self) -> np.ndarray:
        return self.parts.amounts / (np.diff(self.parts.spans)[:, 0] + 0.5)

    @cached_property
    def is_text(self) -> np.ndarray:
        least, most = _DENSITIES
        return (self.variety > _LEAST_VARIETY) & (self.density > least) & (self.density < most)

    @property
    def cut_costs(self) -> np.ndarray:
        """[p - 1] as for `best_split`. A hand seldom changes in a line, and hardly in a word."""
        return np.interp(self.parts.gaps, (0.3, 1, 4), (3, 2, 1))

    def ink_of(self, chosen: np.ndarray) -> Ink:
        """That of the `chosen` parts [p]."""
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


def _tallies_and_halves(
    model: RobustModel, writing: RobustWriting, parts: Parts
) -> tuple[np.ndarray, np.ndarray]:
    """Those of the parts and those of the page's two halves, from one cut of fragments."""
    count, halves = len(parts) + 1, halves_of(len(parts.owners))
    owners = parts.owners + 1
    # A part is tallied with one half, and any of it that lies in the other in a spare row.
    usual = np.zeros(count, halves.dtype)
    usual[owners] = halves
    elsewhere = np.flatnonzero(halves != usual[owners])
    straddling = np.flatnonzero(np.bincount(owners[elsewhere]))
    spare = np.zeros(count, owners.dtype)
    spare[straddling] = count + np.arange(len(straddling))
    owners[elsewhere] = spare[owners[elsewhere]]
    tallies = model.tally(writing, owners, count + len(straddling))
    sides = np.eye(2, dtype=np.float32)[np.append(usual, 1 - usual[straddling])]
    both = np.tensordot(sides, tallies, (0, 0))
    for row, part in enumerate(straddling.tolist(), count):
        tallies[part] += tallies[row]
    return tallies[1:count], both
