"""The preset `paper`: fragments around keypoints, VLAD, and the nearest page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from fragwi.backends.checks import check_settings
from fragwi.backends.protocol import Encoding, Explanation, State
from fragwi.backends.vectors import VectorModel, VectorScorer, one_block
from fragwi.cleaning.clean import find_ink
from fragwi.encoding.codebook import fit_codebook
from fragwi.encoding.fragment_vlad import FragmentCodebook
from fragwi.encoding.vlad import nearest_centres, normalise, residual_sums, vector_shares
from fragwi.errors import GalleryError, SettingsError
from fragwi.features.descriptors import DESCRIPTORS, Descriptors, describe_keypoints
from fragwi.features.detectors import HESSIAN_THRESHOLD, find_keypoints
from fragwi.features.excerpts import neighbouring_points
from fragwi.features.fragments import Fragments
from fragwi.features.keypoints import at_most, pixels_of
from fragwi.features.parts import Part, Parts, rows_of
from fragwi.geometry.ink import Step
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading.page import Page

_LETTER_SIDE = 64  # at 300 dpi, writing touches about one such square for each letter
_LEAST_KEYPOINTS = 10
_GLIMPSE = (320, 96)  # half the width and height of the part looked at for handwriting
_NEEDLESS_IN_A_GLIMPSE = ("grain", "noise")  # they only restore writing, which the whole page gets
_CODEBOOK_PIXELS = 1 << 24
_CODEBOOK_SAMPLE = 16_000
_LEAST_TO_A_CLUSTER = 4
_LONGEST_VECTOR = 1 << 21


@dataclass(frozen=True, eq=False)
class PaperWriting:
    """Keypoints, and what was taken at each.

    `points` [n, 2] and `sides`, a fragment's width and height, are on the original page.
    """

    points: np.ndarray
    sides: np.ndarray
    features: Fragments | Descriptors
    amount: float
    unsuitable: str | None = None
    steps: tuple[Step, ...] = ()
    edges: None = None

    def excerpt(self, amount: float, seed: int) -> "PaperWriting":
        if amount >= self.amount:
            return self
        return self._take(neighbouring_points(self.points, amount / self.amount, seed), amount)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """As everything in this preset, they take the page to be level and at about 300 dpi."""
        if self.unsuitable:
            return ()
        return Parts.of_points(self.points.astype(np.float32), self.amount).located(self.points)

    def of_parts(self, parts: Sequence[Part]) -> "PaperWriting":
        rows = rows_of(parts)
        taken = self._take(rows, self.amount * len(rows) / max(len(self.points), 1))
        return replace(taken, unsuitable=_too_few(len(rows)))

    def thinned(self) -> "PaperWriting":
        return self

    def _take(self, rows: np.ndarray, amount: float) -> "PaperWriting":
        features = self.features.take(rows)
        return replace(self, points=self.points[rows], features=features, amount=amount)


@dataclass(frozen=True)
class PaperBackend:
    """The keypoint fragment method, on the page as it was scanned.

    Parameters
    ----------
    detectors
        Any of fast, sift, surf, harris and random, or a plugin's name. Their keypoints are pooled.
    descriptor
        What is taken at a keypoint: the fragment itself, or sift, surf, brief or orb.
    fragment_size
        A fragment's side in pixels, odd or even.
    max_fragments
        Of a page with more keypoints, a random choice of this many is used.
    hessian_threshold
        The least strength of a SURF keypoint.
    clusters, power
        The size of the codebook, and the exponent that normalises VLAD.
    classifier, neighbours
        knn scores a writer by their `neighbours` nearest specimens; ridge by a regression.
    seed
        Of all sampling.
    """

    detectors: tuple[str, ...] = ("fast",)
    descriptor: str = "fragment"
    fragment_size: int = 33
    max_fragments: int = 20_000
    hessian_threshold: float = HESSIAN_THRESHOLD
    clusters: int = 64
    power: float = 0.3
    classifier: str = "knn"
    neighbours: int = 1
    seed: int = 0

    name: ClassVar[str] = "paper"
    fit_pages: ClassVar[int] = 24
    revision: ClassVar[int] = 1  # cleaning only decides whether a page is used

    def __post_init__(self) -> None:
        check_settings(self)
        if not self.detectors:
            raise SettingsError("The preset 'paper' needs at least one detector.")
        if self.descriptor not in (known := ("fragment", *DESCRIPTORS)):
            raise SettingsError(
                f"{self.descriptor!r} is not one of the descriptors: {', '.join(known)}."
            )
        if self.clusters * self.local_length > _LONGEST_VECTOR:
            raise SettingsError(
                f"{self.clusters} clusters of fragments of {self.fragment_size} pixels make "
                f"{self.clusters * self.local_length:,} values a page; "
                f"the limit is {_LONGEST_VECTOR:,}."
            )

    @staticmethod
    def check_stored(settings: Mapping[str, Any]) -> None:
        """None of them names a file."""

    @property
    def local_length(self) -> int:
        """How many values are taken at a keypoint."""
        if self.descriptor == "fragment":
            return self.fragment_size**2
        return DESCRIPTORS[self.descriptor].length

    def extract(self, page: Page) -> PaperWriting:
        return self.describe(page, self.detect(page))

    def detect(self, page: Page) -> np.ndarray:
        """All keypoints [n, 4]. They depend on `detectors`, `hessian_threshold` and `seed`."""
        keypoints = find_keypoints(
            page.pixels, self.detectors, hessian_threshold=self.hessian_threshold, seed=self.seed
        )
        if page.text_mask is None:
            return keypoints
        x, y = pixels_of(keypoints).T
        return keypoints[page.text_mask[y, x] > 0]

    def describe(self, page: Page, keypoints: np.ndarray) -> PaperWriting:
        """The writing at up to `max_fragments` of the keypoints that `detect` found."""
        if unsuitable := _why_unsuitable(page, keypoints):
            keypoints = keypoints[:0]
        keypoints = at_most(keypoints, self.max_fragments, self.seed)
        points = pixels_of(keypoints)
        features: Fragments | Descriptors
        if self.descriptor == "fragment":
            features = Fragments.around(page.pixels, points, self.fragment_size)
        else:
            features = describe_keypoints(page.pixels, keypoints, self.descriptor)
        amount = float(len(np.unique(points // _LETTER_SIDE @ (1, 1 << 20))))
        scale, shift = page.to_original.diagonal()[:2], page.to_original[:2, 2]
        sides = self.fragment_size * scale
        return PaperWriting(points * scale + shift, sides, features, amount, unsuitable)

    def fit(
        self,
        writings: Sequence[PaperWriting],
        writers: Sequence[str | None],
        workers: Workers = ALL_CORES,
    ) -> "PaperModel":
        """Find the codebook in an equal sample of each page. The writers play no part."""
        wanted = min(_CODEBOOK_SAMPLE, _CODEBOOK_PIXELS // self.local_length)
        share = max(wanted, 2 * _LEAST_TO_A_CLUSTER * self.clusters) // len(writings) + 1
        sample = np.concatenate(
            [
                page.features.take(at_most(np.arange(len(page.points)), share, self.seed)).vectors()
                for page in writings
            ]
        )
        # A fragment that is its own centre leaves no residual, so a few words get fewer centres.
        clusters = min(self.clusters, len(sample) // _LEAST_TO_A_CLUSTER or 1)
        with serial_blas():
            return PaperModel(self, fit_codebook(sample, clusters, seed=self.seed))

    def restore(self, state: State) -> "PaperModel":
        centres = state.get("centres", np.empty(0))
        if centres.shape[1:] != (self.local_length,) or not 0 < len(centres) <= self.clusters:
            raise GalleryError("The stored codebook does not match the stored settings.")
        return PaperModel(self, np.array(centres, np.float32))


@dataclass(frozen=True, eq=False)
class PaperModel(VectorModel):
    """The settings and their codebook, `centres` [clusters, d]."""

    backend: PaperBackend
    centres: np.ndarray

    @property
    def state(self) -> State:
        return {"centres": self.centres}

    def encode(self, writing: PaperWriting) -> Encoding:
        sums, _ = self._residuals(writing.features)
        return one_block(normalise(sums, self.backend.power), writing.amount)

    def explain(self, writing: PaperWriting, scorer: VectorScorer, writer: str) -> Explanation:
        """Each fragment's share of the score, labelled with its cluster."""
        power = self.backend.power
        sums, nearest = self._residuals(writing.features)
        vector = normalise(sums, power)
        weights, constant = scorer.weights(vector, writer)
        # One cluster at a time, for memory. Its part of the vector is a unit vector, shortened.
        lengths = np.linalg.norm(vector.reshape(sums.shape), axis=1, keepdims=True)
        weights = weights.reshape(sums.shape) * lengths
        values = np.empty(len(nearest))
        for cluster in np.unique(nearest):
            rows = np.flatnonzero(nearest == cluster)
            vectors = writing.features.take(rows).vectors().astype(np.float32)
            centre = self.centres[cluster, None]
            values[rows] = vector_shares(vectors, 0 * rows, centre, power, weights[cluster])
        corners = writing.points - writing.sides // 2
        boxes = np.column_stack([corners, np.broadcast_to(writing.sides, corners.shape)])
        return Explanation(tuple(f"shape {kind}" for kind in nearest), boxes, values, constant)

    @cached_property
    def _fragment_codebook(self) -> FragmentCodebook:
        return FragmentCodebook(self.centres)

    def _residuals(self, features: Fragments | Descriptors) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(features, Fragments):
            return self._fragment_codebook.residuals(features)
        vectors = features.vectors()
        nearest = nearest_centres(vectors, self.centres)
        return residual_sums(vectors, nearest, self.centres), nearest


def _too_few(keypoints: int) -> str | None:
    if keypoints >= _LEAST_KEYPOINTS:
        return None
    return f"The detector found {keypoints} keypoints, and {_LEAST_KEYPOINTS} are needed."


def _why_unsuitable(page: Page, keypoints: np.ndarray) -> str | None:
    """Noise and ruling have keypoints too, so cleaning is asked whether there is handwriting."""
    if few := _too_few(len(keypoints)):
        return find_ink(page).unsuitable or few
    # Writing around one keypoint nearly always settles it, for a fraction of the work.
    middle = pixels_of(keypoints)[len(keypoints) // 2]
    (left, top), (right, bottom) = np.maximum(middle - _GLIMPSE, 0), middle + _GLIMPSE
    glimpse = Page(page.pixels[top:bottom, left:right].copy())
    return find_ink(glimpse, skip=_NEEDLESS_IN_A_GLIMPSE).unsuitable and find_ink(page).unsuitable
