"""The preset `robust`: edge fragments of cleaned writing, soft VLAD and ridge scoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from fragwi.backends.checks import check_settings, names
from fragwi.backends.protocol import Encoding, Explanation, State
from fragwi.backends.robust_writing import RobustWriting, UsualPose
from fragwi.backends.vectors import VectorModel, VectorScorer, one_block
from fragwi.cleaning import REVISION, clean
from fragwi.encoding.reduction import REDUCED_LENGTH, fit_reduction
from fragwi.encoding.soft_vlad import DIMENSIONS, SoftCodebook
from fragwi.encoding.vlad import unit
from fragwi.errors import GalleryError, SettingsError
from fragwi.features import edges
from fragwi.features.detectors import HESSIAN_THRESHOLD
from fragwi.features.edge_fragments import SHAPE_VIEW, STROKE_VIEW, View
from fragwi.features.uprightness import LEAN_LENGTH
from fragwi.geometry.ink import Step
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading.page import Page

STEPS = (*clean.STEPS, *edges.STEPS)

_CODEBOOK_PAGES = 64
_CODEBOOK_SAMPLE = 24_000
_EXCERPT_LETTERS = 60
_MISMATCH = "The stored model does not match the stored settings."
_TURNS: dict[tuple[int, ...], tuple[Step, ...]] = {
    (1,): (),
    (-1,): (Step("orientation", "turned by 180 degrees"),),
    (1, -1): (Step("orientation", "read both ways up, since it is unclear which is right"),),
}


@dataclass(frozen=True)
class _Part:
    """One kind of fragment, with its share of the page's vector and of `max_fragments`."""

    name: str
    view: View
    weight: float
    fragments: float


_PARTS = (
    _Part("stroke", STROKE_VIEW, 0.6, 0.7),
    _Part("shape", SHAPE_VIEW, 0.4, 0.3),
)


@dataclass(frozen=True)
class RobustBackend:
    """Recognises the hand, whatever the pen, the paper or the scan.

    Parameters
    ----------
    detectors
        Where fragments are cut. With none, evenly along the outlines of the strokes.
    fragment_size
        The side of the larger fragments, in pixels of writing of the usual size at 300 dpi.
    max_fragments
        About how many fragments are cut from a page.
    hessian_threshold
        The least strength of a SURF keypoint.
    clusters, power
        The size of each of the two codebooks, and the exponent that normalises VLAD.
    classifier, neighbours
        ridge scores a writer by a regression; knn by their `neighbours` nearest specimens.
    skip
        Names in `STEPS` to leave out.
    seed
        Of all sampling.
    """

    detectors: tuple[str, ...] = ()
    fragment_size: int = 32
    max_fragments: int = 10_000
    hessian_threshold: float = HESSIAN_THRESHOLD
    clusters: int = 128
    power: float = 0.5
    classifier: str = "ridge"
    neighbours: int = 1
    skip: tuple[str, ...] = ()
    seed: int = 0

    name: ClassVar[str] = "robust"
    fit_pages: ClassVar[int] = 1500
    revision: ClassVar[int] = REVISION

    def __post_init__(self) -> None:
        check_settings(self)
        if self.fragment_size < 12:
            raise SettingsError(f"fragment_size must be 12 or more, not {self.fragment_size}.")
        object.__setattr__(self, "skip", names("skip", self.skip, STEPS))

    @staticmethod
    def check_stored(settings: Mapping[str, Any]) -> None:
        """None of them names a file."""

    @property
    def parts(self) -> tuple[_Part, ...]:
        factor = self.fragment_size / _PARTS[-1].view.side
        return tuple(replace(p, view=replace(p.view, cell=p.view.cell * factor)) for p in _PARTS)

    @property
    def length(self) -> int:
        """Of a page's vector, before any reduction."""
        return len(_PARTS) * self.clusters * DIMENSIONS

    def extract(self, page: Page) -> RobustWriting:
        return RobustWriting.of(
            clean.find_ink(page, skip=self.skip),
            detectors=self.detectors,
            hessian_threshold=self.hessian_threshold,
            skip=self.skip,
            seed=self.seed,
        )

    def fit(
        self,
        writings: Sequence[RobustWriting],
        writers: Sequence[str | None],
        workers: Workers = ALL_CORES,
    ) -> "RobustModel":
        """Learn the usual pose, the codebooks and, from `fit_pages` pages, a reduction.

        The writers play no part.
        """
        with serial_blas():
            usual = UsualPose.fit(writings, turning="orientation" not in self.skip)
        chosen = np.random.default_rng(self.seed).permutation(len(writings))[:_CODEBOOK_PAGES]
        share = max(_CODEBOOK_SAMPLE, 20 * self.clusters) / len(chosen)

        def fit_codebook(part: _Part) -> SoftCodebook:
            sample = np.concatenate(
                [writings[at].fragments(usual, part.view, share) for at in chosen]
            )
            return SoftCodebook.fit(sample, self.clusters, seed=self.seed)

        model = RobustModel(self, usual, tuple(workers.map(fit_codebook, self.parts, "Fitting")))
        if len(writings) < self.fit_pages or self.length <= REDUCED_LENGTH:
            return model

        # Parts of pages show directions that the sample lacks and later pages will have.
        def page_and_parts(writing: RobustWriting) -> list[np.ndarray]:
            parts = (writing.excerpt(_EXCERPT_LETTERS, seed) for seed in range(2))
            return [model.whole_vector(piece) for piece in (writing, *parts)]

        encoded = workers.map(page_and_parts, writings, "Fitting", pure=True)
        vectors = np.fromiter(chain.from_iterable(encoded), (np.float32, self.length))
        with serial_blas():
            return replace(model, reduction=fit_reduction(vectors))

    def restore(self, state: State) -> "RobustModel":
        def stored(name: str, *shape: int) -> np.ndarray:
            if name not in state or state[name].shape != shape:
                raise GalleryError(_MISMATCH)
            return np.array(state[name], np.float32)

        codebooks = tuple(
            SoftCodebook(
                stored(f"{part.name}.mean", part.view.length),
                stored(f"{part.name}.basis", part.view.length, DIMENSIONS),
                stored(f"{part.name}.centres", self.clusters, DIMENSIONS),
                stored(f"{part.name}.whitening", self.clusters, DIMENSIONS, DIMENSIONS),
            )
            for part in self.parts
        )
        reduction = state.get("reduction")
        if reduction is not None and reduction.shape[1:] != (self.length,):
            raise GalleryError(_MISMATCH)
        usual = UsualPose(stored("up", LEAN_LENGTH), stored("log_size", 1))
        return RobustModel(self, usual, codebooks, reduction)


@dataclass(frozen=True, eq=False)
class RobustModel(VectorModel):
    """The pages' `usual` pose, a codebook for each part, and a large gallery's `reduction`."""

    backend: RobustBackend
    usual: UsualPose
    codebooks: tuple[SoftCodebook, ...]
    reduction: np.ndarray | None = None

    @property
    def state(self) -> State:
        state = {"up": self.usual.up, "log_size": self.usual.log_size} | {
            f"{part.name}.{array.name}": getattr(codebook, array.name)
            for part, codebook in self._parts
            for array in fields(codebook)
        }
        return state if self.reduction is None else state | {"reduction": self.reduction}

    def encode(self, writing: RobustWriting) -> Encoding:
        vector = self.whole_vector(writing)
        if self.reduction is not None:
            vector = unit(self._axes @ vector)
        return replace(one_block(vector, writing.amount), steps=_TURNS[writing.ways_up(self.usual)])

    def whole_vector(self, writing: RobustWriting) -> np.ndarray:
        power = self.backend.power
        return np.concatenate(
            [
                part.weight**0.5 * codebook.encode(self._fragments(writing, part), power)
                for part, codebook in self._parts
            ]
        )

    def explain(self, writing: RobustWriting, scorer: VectorScorer, writer: str) -> Explanation:
        """Each fragment's share of the score, labelled with its kind and its nearest centre."""
        whole = self.whole_vector(writing)
        if self.reduction is None:
            weights, constant = scorer.weights(whole, writer)
        else:
            reduced = self._axes @ whole
            weights, constant = scorer.weights(unit(reduced), writer)
            weights = weights @ self._axes / np.linalg.norm(reduced)
        labels, boxes, values = [], [], []
        for (part, codebook), own in zip(self._parts, np.split(weights, len(_PARTS)), strict=True):
            fragments = self._fragments(writing, part)
            shares, nearest = codebook.shares(fragments, self.backend.power, own)
            poses = list(writing.poses(self.usual, part.fragments * self.backend.max_fragments))
            labels += [f"{part.name} {cluster}" for cluster in nearest]
            boxes += [seen.boxes(centres, part.view.side) for seen, centres in poses]
            values.append(part.weight**0.5 * shares)
        return Explanation(
            tuple(labels),
            np.concatenate(boxes),
            np.concatenate(values),
            constant,
            turns=poses[0][0].quarter_turns,
        )

    @cached_property
    def _parts(self) -> list[tuple[_Part, SoftCodebook]]:
        return list(zip(self.backend.parts, self.codebooks, strict=True))

    @cached_property
    def _axes(self) -> np.ndarray:
        return np.asarray(self.reduction, np.float32)

    def _fragments(self, writing: RobustWriting, part: _Part) -> np.ndarray:
        return writing.fragments(self.usual, part.view, part.fragments * self.backend.max_fragments)
