"""A fitted VLAC model: an alphabet, and the prototypes of each of its characters."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fragwi.backends.protocol import Encoding, Encodings, Explanation, State
from fragwi.encoding.vlad import unit
from fragwi.vlac import scoring
from fragwi.vlac.aggregation import aggregate, origins_of
from fragwi.vlac.scoring import NearestPageScorer, WriterMeanScorer
from fragwi.vlac.selection import LEAST_WRITERS
from fragwi.vlac.writing import VlacWriting

WHOLE_PAGE = "all"
"""The label of the one block of sum pooling and VLAD."""


@dataclass(frozen=True, eq=False)
class LocalSpace:
    """The projection of fragments. A network's tokens have none, and are used as they are."""

    mean: np.ndarray | None = None
    basis: np.ndarray | None = None

    def project(self, vectors: np.ndarray) -> np.ndarray:
        if self.mean is None or self.basis is None:
            return vectors
        return unit((vectors - self.mean) @ self.basis)


def blocks_of(writing: VlacWriting, alphabet: tuple[str, ...], *, whole_page: bool) -> np.ndarray:
    """For each local vector, the place of its character in `alphabet`, or -1."""
    if whole_page:
        return np.zeros(len(writing.owners), int)
    places = {label: place for place, label in enumerate(alphabet)}
    return np.array([*(places.get(label, -1) for label in writing.labels), -1])[writing.owners]


@dataclass(frozen=True, eq=False)
class VlacModel:
    """`centres` is [characters, prototypes, d].

    `precisions` holds each character's mAP on the fitted pages, and is empty where they were not
    selected by it.
    """

    backend: Any  # the `VlacBackend` that fitted or restored it
    space: LocalSpace
    alphabet: tuple[str, ...]
    centres: np.ndarray
    precisions: np.ndarray

    has_metric = False  # it has one for each character

    @property
    def state(self) -> State:
        arrays = {
            "alphabet": np.frombuffer("\n".join(self.alphabet).encode(), np.uint8),
            "centres": self.centres,
            "precisions": self.precisions,
            "mean": self.space.mean,
            "basis": self.space.basis,
        }
        return {name: array for name, array in arrays.items() if array is not None}

    @property
    def notes(self) -> tuple[str, ...]:
        """How the characters were chosen, as a sentence for the user."""
        if self.backend.whole_page or "selection" in self.backend.ablate:
            return ()
        how = (
            "by how well each finds a writer's other pages"
            if len(self.precisions)
            else f"by frequency, since fewer than {LEAST_WRITERS} writers had two fitted pages"
        )
        return (f"The characters {' '.join(self.alphabet)} were selected {how}.",)

    def take(self, places: Iterable[int]) -> "VlacModel":
        """The model of the characters at these places of the alphabet."""
        rows = list(places)
        return replace(
            self,
            alphabet=tuple(self.alphabet[row] for row in rows),
            centres=self.centres[rows],
            precisions=self.precisions[rows] if len(self.precisions) else self.precisions,
        )

    def encode(self, writing: VlacWriting) -> Encoding:
        sums, _, _, places = self._aggregate(writing)
        present = np.zeros(len(sums), bool)
        present[places[places >= 0] // self.centres.shape[1]] = True
        powered = np.copysign(np.abs(sums) ** np.float32(self.backend.power), sums)
        if "normalization" in self.backend.ablate:
            # At this length, the mean of the blocks' products is the cosine of the whole.
            whole = unit(powered.ravel()).reshape(sums.shape) * np.float32(len(sums) ** 0.5)
            return Encoding(whole, np.full(len(sums), present.any()), writing.amount)
        return Encoding(unit(powered), present, writing.amount)

    def similarities(
        self, first: Encodings, second: Encodings, background: Encodings | None = None
    ) -> np.ndarray:
        metrics = None
        if background is not None and self.backend.classifier == "ridge":
            metrics = scoring.fit_metrics(background)
        return scoring.mean_cosines(scoring.page_cosines(first, second, metrics))

    def scorer(
        self, specimens: Encodings, background: Encodings | None = None
    ) -> NearestPageScorer | WriterMeanScorer:
        if self.backend.classifier == "knn":
            return NearestPageScorer.of(self.alphabet, specimens)
        metrics = scoring.fit_metrics(specimens if background is None else background)
        return WriterMeanScorer.of(self.alphabet, specimens, metrics)

    def explain(
        self, writing: VlacWriting, scorer: NearestPageScorer | WriterMeanScorer, writer: str
    ) -> Explanation:
        """The share of each written character of the alphabet in the score for `writer`."""
        page = Encodings.stack([self.encode(writing)])
        shared = np.isfinite(scorer.block_distances(page)[0, scorer.writers.index(writer)])
        weights, constants = scorer.weights(page, writer)
        share = shared / max(shared.sum(), 1)

        # Once a block's sum is known, the block is linear in the residuals that went into it.
        sums, vectors, owners, places = self._aggregate(writing)
        gains = np.divide(page.blocks[0], sums, out=np.zeros_like(sums), where=sums != 0)
        origins = origins_of(self.centres, residuals=self.backend.uses_residuals)
        pulled_back = (weights * gains * share[:, None]).reshape(origins.shape)
        parts = np.einsum("ij,ij->i", vectors - origins[places], pulled_back[places])
        values = np.bincount(owners + 1, parts, minlength=len(writing.labels) + 1)
        shown = [
            index
            for index, label in enumerate(writing.labels)
            if self.backend.whole_page or label in self.alphabet
        ]
        return Explanation(
            tuple(writing.labels[index] for index in shown),
            writing.boxes[shown],
            values[1:][shown],
            float(constants @ share + values[0]),
            writing.lines,
            writing.turns,
        )

    def _aggregate(self, writing: VlacWriting) -> tuple[np.ndarray, ...]:
        """The sums; and the vectors in them, with their characters and their prototypes."""
        blocks = blocks_of(writing, self.alphabet, whole_page=self.backend.whole_page)
        rows = np.flatnonzero(blocks >= 0)
        vectors = self.space.project(writing.local.take(rows).vectors())
        residuals = self.backend.uses_residuals
        sums, places = aggregate(vectors, blocks[rows], self.centres, residuals=residuals)
        return sums, vectors, writing.owners[rows], places
