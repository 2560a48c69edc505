"""The preset `robust`: edge fragments of cleaned writing, soft VLAD and ridge scoring."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from fragwi.backends.built_in import built_in_file
from fragwi.backends.checks import check_settings, names, share, whole
from fragwi.backends.presets import added_setting, changed_default
from fragwi.backends.prior import Prior, Reading
from fragwi.backends.protocol import Encoding, Encodings, Explanation, State
from fragwi.backends.robust_writing import RobustWriting, UsualPose
from fragwi.backends.vectors import VectorModel, VectorScorer, one_block
from fragwi.cleaning import REVISION, clean
from fragwi.encoding.reduction import REDUCED_LENGTH, fit_reduction
from fragwi.encoding.soft_vlad import DIMENSIONS, SoftCodebook
from fragwi.encoding.vlad import balance, even_out, gains_of, unit
from fragwi.errors import GalleryError, SettingsError
from fragwi.features import edges
from fragwi.features.detectors import HESSIAN_THRESHOLD
from fragwi.features.edge_fragments import SHAPE_VIEW, STROKE_VIEW, View, cut_fragments
from fragwi.features.uprightness import LEAN_LENGTH
from fragwi.geometry.ink import Step
from fragwi.matching.ridge import RIDGE, Metric
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading.page import Page

STEPS = (*clean.STEPS, *edges.STEPS, "hands")

_CODEBOOK_PAGES = 64
_CODEBOOK_SAMPLE = 24_000
_EXCERPT_LETTERS = 60
_CODEBOOK_ARRAYS = ("mean", "basis", "centres", "whitening")
# The built-in population suits any value of these settings.
_FREE = ("max_fragments", "hessian_threshold", "neighbours", "skip", "seed")
_RUNS, _STRIPES = 8, 8
# After a population's metric, less is left for a background to discount.
_RIDGE_AFTER_PRIOR = 3 * RIDGE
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
        About how many fragments are cut from a page. A dense one may get twice as many.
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
    built_in
        Whether to start from the built-in population. Other detectors, fragments, codebooks or
        classifiers than its own need a model that is fitted on the pages at hand.
    cluster_power, sharpness
        The exponent of each cluster's length, and how few centres share a fragment.
    adaptive_sizes
        Whether a long text is read at one size only, and a broad pen is allowed for.
    """

    detectors: tuple[str, ...] = ()
    fragment_size: int = 32
    max_fragments: int = changed_default(8_000, was=10_000)
    hessian_threshold: float = HESSIAN_THRESHOLD
    clusters: int = 128
    power: float = changed_default(1.0, was=0.5)
    classifier: str = "ridge"
    neighbours: int = 1
    skip: tuple[str, ...] = ()
    seed: int = 0
    built_in: bool = added_setting(True, formerly=False)
    cluster_power: float = added_setting(0.2, formerly=1.0)
    sharpness: int = added_setting(32, formerly=24)
    adaptive_sizes: bool = added_setting(True, formerly=False)

    name: ClassVar[str] = "robust"
    fit_pages: ClassVar[int] = 1500
    revision: ClassVar[int] = REVISION

    def __post_init__(self) -> None:
        check_settings(self)
        if self.fragment_size < 12:
            raise SettingsError(f"fragment_size must be 12 or more, not {self.fragment_size}.")
        object.__setattr__(self, "skip", names("skip", self.skip, STEPS))
        object.__setattr__(self, "cluster_power", share("cluster_power", self.cluster_power))
        object.__setattr__(self, "sharpness", whole("sharpness", self.sharpness, 1, 60))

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

    def ready_model(self) -> "RobustModel | None":
        defaults = RobustBackend()
        if replace(defaults, **{name: getattr(self, name) for name in _FREE}) != self:
            return None
        return self.restore(built_in_file().part("model"))

    def fit(
        self,
        writings: Sequence[RobustWriting],
        writers: Sequence[str | None],
        workers: Workers = ALL_CORES,
    ) -> "RobustModel":
        """The built-in model or a new one, with a reduction if there are `fit_pages` pages.

        The writers play no part.
        """
        if (model := self.ready_model()) is None:
            with serial_blas():
                turning = "orientation" not in self.skip
                usual = UsualPose.fit(writings, turning=turning, adaptive=self.adaptive_sizes)
            chosen = np.random.default_rng(self.seed).permutation(len(writings))[:_CODEBOOK_PAGES]
            model = self.fit_codebooks([writings[at] for at in chosen], usual, workers)
        if len(writings) < self.fit_pages or self.length <= REDUCED_LENGTH:
            return model

        # Parts of pages show directions that the sample lacks and later pages will have.
        def page_and_parts(writing: RobustWriting) -> list[np.ndarray]:
            parts = (writing.excerpt(_EXCERPT_LETTERS, seed) for seed in range(2))
            return [model.encode(piece).blocks[0] for piece in (writing, *parts)]

        encoded = workers.map(page_and_parts, writings, "Fitting", pure=True)
        vectors = np.fromiter(chain.from_iterable(encoded), (np.float32, self.length))
        with serial_blas():
            return replace(model, reduction=fit_reduction(vectors))

    def fit_codebooks(
        self,
        writings: Sequence[RobustWriting],
        usual: UsualPose,
        workers: Workers,
        *,
        fragments: int = _CODEBOOK_SAMPLE,
        rounds: int = 6,
    ) -> "RobustModel":
        each = max(fragments, 20 * self.clusters) / len(writings)

        def fit_codebook(part: _Part) -> SoftCodebook:
            sample = np.concatenate([page.fragments(usual, part.view, each) for page in writings])
            shape = self.clusters, self.sharpness
            return SoftCodebook.fit(sample, *shape, rounds=rounds, seed=self.seed)

        return RobustModel(self, usual, tuple(workers.map(fit_codebook, self.parts, "Fitting")))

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
                self.sharpness,
            )
            for part in self.parts
        )
        reduction = state.get("reduction")
        if reduction is not None and reduction.shape[1:] != (self.length,):
            raise GalleryError(_MISMATCH)
        prior = Prior.restore(state, self.length)
        up, in_script = stored("up", LEAN_LENGTH), prior.upright if prior else None
        if "orientation" in self.skip:  # no evidence, so every page is taken as it lies
            up, in_script = np.zeros_like(up), None
        usual = UsualPose(up, stored("log_size", 1), self.adaptive_sizes, in_script)
        return RobustModel(self, usual, codebooks, reduction, prior)


@dataclass(frozen=True, eq=False)
class RobustModel(VectorModel):
    """The pages' `usual` pose, a codebook for each part, and a large gallery's `reduction`.

    With a population's `prior`, vectors come under its metric, and pages get `Traits`.
    """

    backend: RobustBackend
    usual: UsualPose
    codebooks: tuple[SoftCodebook, ...]
    reduction: np.ndarray | None = None
    prior: Prior | None = None

    @property
    def state(self) -> State:
        state = {"up": self.usual.up, "log_size": self.usual.log_size} | {
            f"{part.name}.{name}": getattr(codebook, name)
            for part, codebook in self._parts
            for name in _CODEBOOK_ARRAYS
        }
        state |= self.prior.state if self.prior else {}
        return state if self.reduction is None else state | {"reduction": self.reduction}

    @property
    def ridge(self) -> float:
        return _RIDGE_AFTER_PRIOR if self.prior else RIDGE

    def own_metric(self, specimens: Encodings) -> Metric:
        if self.prior is None:
            return super().own_metric(specimens)
        return Metric.of_shared_style(specimens.vectors, specimens.writers, self.ridge)

    def encode(self, writing: RobustWriting, runs: np.ndarray | None = None) -> Encoding:
        """`runs` is as for `read`."""
        encoding = self.finish(self.read(writing, runs))
        return replace(encoding, steps=_TURNS[writing.ways_up(self.usual)])

    def tally(
        self, writing: RobustWriting, groups: np.ndarray, count: int, closeness: float = 1.0
    ) -> np.ndarray:
        """[count, parts, k, d + 1] for the group, from 0, of each of the writing's `centres`.

        Tallies add up, and `vectors` makes one vector of any total. `closeness` multiplies the
        number of fragments.
        """
        shape = len(_PARTS), count, self.backend.clusters, DIMENSIONS + 1
        tallies = np.zeros(shape, np.float32)
        for (part, codebook), own in zip(self._parts, tallies, strict=True):
            for edges_, centres, rows in writing.poses(self.usual, closeness * self._most(part)):
                fragments = cut_fragments(edges_, centres, part.view)
                codebook.tally(fragments, groups[rows].astype(np.intp), own)
        return tallies.swapaxes(0, 1)

    def tally_runs(self, writing: RobustWriting, least: float = 1) -> np.ndarray:
        """[runs, 2, ...] tallies of `least` or a few more equal runs of the outlines, in halves.

        The halves are alternate upright stripes. Level ones could hold only the tops of the lines.
        """
        count, points = _RUNS * math.ceil(least / _RUNS), len(writing.centres)
        runs = np.repeat(np.arange(count), np.diff(np.arange(count + 1) * points // count))
        across = writing.centres[:, 0] - writing.centres[:, 0].min()
        halves = (across * (_STRIPES / (across.max() + 1))).astype(np.intp) & 1
        tallies = self.tally(writing, 2 * runs + halves, 2 * count)
        return tallies.reshape(count, 2, *tallies.shape[1:])

    def vectors(self, tallies: np.ndarray) -> np.ndarray:
        """Unit vectors [n, length] of `tallies` [n, parts, k, d + 1], before `embed`."""
        return self._joined(self._residuals(tallies))

    def products(self, tallies: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The dot products of `vectors`, with each other [n, n] and with one `other` [n].

        It is twice as fast as forming them, and takes `power` to be 1.
        """
        among, with_other = np.zeros((len(tallies),) * 2), np.zeros(len(tallies))
        pieces = np.split(other, len(_PARTS))
        for at, (part, codebook) in enumerate(self._parts):
            sums = codebook.residuals(tallies[:, at])
            even_out(sums, self.backend.cluster_power)
            rows = sums.reshape(len(sums), -1)
            own = rows @ rows.T
            scales = np.sqrt(part.weight / np.maximum(own.diagonal(), 1e-18))
            among += own * np.outer(scales, scales)
            with_other += rows @ pieces[at] * scales
        return among, with_other

    def embed(self, vectors: np.ndarray) -> np.ndarray:
        """Unit vectors as the model encodes pages: under the prior's metric, and reduced."""
        return unit(self._mapped(vectors))

    def read(self, writing: RobustWriting, runs: np.ndarray | None = None) -> Reading:
        """`runs` is from `tally_runs`, if at hand."""
        halves = (self.tally_runs(writing) if runs is None else runs).sum(axis=0)
        tallies = np.concatenate([halves.sum(axis=0, keepdims=True), halves])
        residuals, counts = self._residuals(tallies), tallies[0, 0, :, -1]
        oddity = (np.square(residuals[0][0]).sum(axis=1) / (counts + 1)).sum() / counts.sum()
        script = self.prior.script_shift(writing) if self.prior else 0.0
        return Reading(self._joined(residuals), writing.amount, float(oddity), script)

    def finish(self, reading: Reading) -> Encoding:
        if self.prior is None:
            return one_block(self.embed(reading.vectors[0]), reading.amount)
        shrunk, traits = self.prior.applied(reading)
        vector = self._reduced(shrunk)
        if self.reduction is not None:
            # It drops mostly noise, so cosines grow. Agreements must not, or strangers would match.
            kept = float(vector @ vector / (shrunk @ shrunk))
            traits = traits._replace(noise=max(1 - (1 - traits.noise) / kept, 0.0))
        return replace(one_block(unit(vector), reading.amount), traits=traits)

    def explain(self, writing: RobustWriting, scorer: VectorScorer, writer: str) -> Explanation:
        """Each fragment's share of the score, labelled with its kind and its nearest centre."""
        residuals = self._residuals(self.tally(writing, np.zeros(len(writing.centres), int), 1))
        vector = self._joined(residuals)[0]
        mapped = self._mapped(vector)
        weights, constant = scorer.weights(unit(mapped), writer)
        weights = weights / np.linalg.norm(mapped)
        if self.reduction is not None:
            weights = weights @ self._axes
        if self.prior:
            weights = self.prior.metric.shrink(weights)
        labels, boxes, values = [], [], []
        products = np.split(weights * vector, len(_PARTS))
        for (part, codebook), sums, own in zip(self._parts, residuals, products, strict=True):
            fragments = writing.fragments(self.usual, part.view, self._most(part))
            shares, nearest = codebook.shares(fragments, gains_of(sums[0], own))
            poses = list(writing.poses(self.usual, self._most(part)))
            labels += [f"{part.name} {cluster}" for cluster in nearest]
            boxes += [seen.boxes(centres, part.view.side) for seen, centres, _ in poses]
            values.append(shares)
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

    def _most(self, part: _Part) -> float:
        return part.fragments * self.backend.max_fragments

    def _residuals(self, tallies: np.ndarray) -> list[np.ndarray]:
        return [codebook.residuals(tallies[:, at]) for at, codebook in enumerate(self.codebooks)]

    def _joined(self, residuals: Sequence[np.ndarray]) -> np.ndarray:
        powers = self.backend.power, self.backend.cluster_power
        pairs = zip(_PARTS, residuals, strict=True)
        return np.hstack([part.weight**0.5 * balance(sums, *powers) for part, sums in pairs])

    def _mapped(self, vectors: np.ndarray) -> np.ndarray:
        return self._reduced(self.prior.metric.shrink(vectors) if self.prior else vectors)

    def _reduced(self, vectors: np.ndarray) -> np.ndarray:
        return vectors if self.reduction is None else vectors @ self._axes.T
