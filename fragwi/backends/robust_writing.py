"""What the preset `robust` keeps of a page."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fragwi.features.edge_fragments import View, cut_fragments
from fragwi.features.edges import POINTS_TO_A_LETTER, Edges, find_edges, project, spread_sample
from fragwi.features.excerpts import neighbouring_points
from fragwi.features.parts import Part, Parts, rows_of
from fragwi.features.uprightness import fit_up, lean, ways_up
from fragwi.geometry.ink import Ink, Step

_MOST_POINTS = 40_000
_LEAST_LETTERS = 2
_SCALES = (0.88, 1.0, 1.14)
_SCALES_OF_WORDS = (0.76, 0.87, 1.0, 1.15, 1.32)
_LETTERS_OF_WORDS = 20
_UNCLEAR_IN_SCRIPT = (-0.6, 0.3)  # other scripts fall here; most pages are stored upright
_IN_DOUBT = -0.3  # a short text is not turned on one sign alone
_LETTERS_OF_ONE_SIZE = 80
_LETTERS_OF_A_FULL_PAGE = 350  # a denser one gets up to twice the fragments
# Between these widths a pen fills more and more loops, until writing measures so much too large.
_FILLING_PENS, _FILLED_LOG_SIZE = (0.28, 0.42), 0.15
_SIZE_NOISE = 0.4  # over the root of the letters: the error of the log of a measured size


@dataclass(frozen=True, eq=False)
class UsualPose:
    """How the pages of a collection lie: weights that tell `up`, and their median `log_size`.

    If `adaptive`, the sizes and the fragments of a page also depend on its length and its pen.
    `up_in_script` holds for one script only, and is trusted over `up` where it is clear.
    """

    up: np.ndarray
    log_size: np.ndarray
    adaptive: bool = False
    up_in_script: np.ndarray | None = None

    @classmethod
    def fit(
        cls, writings: Sequence["RobustWriting"], *, turning: bool, adaptive: bool
    ) -> "UsualPose":
        leans = np.stack([writing.lean for writing in writings])
        # Zero weights give no evidence, so every page is taken as it lies.
        up = fit_up(leans) if turning else np.zeros_like(leans[0])
        sizes = [writing.edges.log_size for writing in writings]
        return cls(up, np.median(sizes, keepdims=True).astype(np.float32), adaptive)


@dataclass(frozen=True, eq=False)
class RobustWriting:
    """Edges, and the `centres` [n, 2] among them where fragments may be cut.

    Of a long text they are a sample, and `whole` then has all of it.
    """

    edges: Edges
    centres: np.ndarray
    lean: np.ndarray
    amount: float
    steps: tuple[Step, ...]
    unsuitable: str | None = None
    whole: "RobustWriting | None" = None

    @classmethod
    def of(
        cls,
        ink: Ink,
        *,
        detectors: Sequence[str] = (),
        hessian_threshold: float = 0,
        skip: Collection[str] = (),
        seed: int = 0,
    ) -> "RobustWriting":
        """Without detectors, every edge point is a centre."""
        if ink.unsuitable:
            return cls._refused(ink.steps, ink.unsuitable)
        edges, steps = find_edges(ink, skip=skip)
        keypoints = None
        if detectors and len(edges):
            keypoints = _keypoints(ink, edges, detectors, hessian_threshold, seed)
        return cls._sampled(edges, keypoints, ink.steps + steps)

    @classmethod
    def _sampled(
        cls, edges: Edges, keypoints: np.ndarray | None, steps: tuple[Step, ...]
    ) -> "RobustWriting":
        if (amount := len(edges) / POINTS_TO_A_LETTER) < _LEAST_LETTERS:
            return cls._refused(steps, f"There is less writing than {_LEAST_LETTERS} letters.")
        sample, spread = spread_sample(edges, _MOST_POINTS)
        if keypoints is not None:
            spread = _among(keypoints, spread)
        writing = cls(sample, spread, lean(sample), amount, steps)
        if len(writing.centres) < _LEAST_LETTERS:
            return cls._refused(steps, "The detector found no keypoints on the writing.")
        if sample is edges:
            return writing
        centres = edges.points if keypoints is None else _among(keypoints, edges.points)
        return replace(writing, whole=replace(writing, edges=edges, centres=centres))

    @classmethod
    def _refused(cls, steps: tuple[Step, ...], reason: str) -> "RobustWriting":
        edges = Edges(np.empty((0, 2), np.float32), np.empty(0, np.float32), np.eye(3))
        return cls(edges, edges.points, np.empty(0), 0.0, steps, reason)

    @property
    def points(self) -> np.ndarray:
        """The centres on the original page."""
        return project(self.centres, self.edges.to_original)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        if self.unsuitable:
            return ()
        edges = (self.whole or self).edges
        parts = Parts.of_points(edges.points, len(edges) / POINTS_TO_A_LETTER)
        return parts.located(project(edges.points, edges.to_original))

    def of_parts(self, parts: Sequence[Part]) -> "RobustWriting":
        whole = self.whole or self
        keypoints = None if whole.centres is whole.edges.points else whole.centres
        chosen = self._sampled(whole.edges.take(rows_of(parts)), keypoints, self.steps)
        # The page shows which way is up better than a few of its words do.
        return replace(chosen, lean=self.lean)

    def thinned(self) -> "RobustWriting":
        return replace(self, whole=None)

    def ways_up(self, usual: UsualPose) -> tuple[int, ...]:
        sideways = self.edges.quarter_turns % 2 == 1
        uprightness = float(self.lean @ usual.up)
        if usual.up_in_script is not None:
            in_script = float(self.lean @ usual.up_in_script)
            if in_script > _UNCLEAR_IN_SCRIPT[1] + 0.2 * sideways:
                uprightness = in_script
            elif in_script > _UNCLEAR_IN_SCRIPT[0] and self.amount < _LETTERS_OF_ONE_SIZE:
                uprightness = max(uprightness, _IN_DOUBT)
            uprightness += min(in_script - _UNCLEAR_IN_SCRIPT[0], 0)
        return ways_up(uprightness, self.amount, sideways=sideways)

    def poses(
        self, usual: UsualPose, most: float
    ) -> Iterator[tuple[Edges, np.ndarray, np.ndarray]]:
        """The edges in each pose that the writing may have, with about `most` centres in all.

        No measure of size is exact, so the writing is read at several. The centres come in that
        pose, and as rows of `centres`.
        """
        scales: Sequence[float] = _SCALES
        if self.amount < _LETTERS_OF_WORDS:
            # One capital makes a few words seem large, so their size is drawn towards the usual.
            # The pull fades with distance: far from it, the resolution is what differs.
            odd = self.edges.log_size - float(usual.log_size[0])
            pull = math.exp(0.45 * odd * math.exp(-2 * odd**2))
            scales = [pull * scale for scale in _SCALES_OF_WORDS]
        if usual.adaptive:
            filled = float(np.interp(self.edges.pen, _FILLING_PENS, (0, 1)))
            if self.amount > _LETTERS_OF_ONE_SIZE and filled < 0.3:
                scales = (1.0,)
            scales = [scale * math.exp(filled * _FILLED_LOG_SIZE) for scale in scales]
            most *= np.clip(self.amount / _LETTERS_OF_A_FULL_PAGE, 1, 2)
        factors = [way * scale for way in self.ways_up(usual) for scale in scales]
        count = min(max(round(most / len(factors)), 1), len(self.centres))
        for turn, factor in enumerate(factors):
            rows = (np.arange(count) + turn / len(factors)) * len(self.centres) / count
            centres = self.centres.take(rows := rows.astype(int), axis=0)
            yield self.edges.scaled(factor), centres * np.float32(factor), rows

    def fragments(self, usual: UsualPose, view: View, most: float) -> np.ndarray:
        """[n, view.length] at the centres of `poses`, in their order."""
        poses = self.poses(usual, most)
        return np.concatenate([cut_fragments(edges, centres, view) for edges, centres, _ in poses])

    def with_edges(self, edges: Edges) -> "RobustWriting":
        """Other edges in place of its own, such as some of them."""
        return self._sampled(edges, None, self.steps)

    def excerpt(self, amount: float, seed: int) -> "RobustWriting":
        share = amount * POINTS_TO_A_LETTER / len(self.edges)
        if share >= 1:
            return replace(self, amount=min(amount, self.amount))
        edges = self.edges.take(neighbouring_points(self.edges.points, share, seed))
        centres = edges.points
        if self.centres is not self.edges.points:
            near = _among(self.centres, edges.points)
            centres = near if len(near) else centres[:1]
        # On a page of its own, so little writing would not have its size measured exactly.
        error = np.random.default_rng([seed, 1]).normal(0, _SIZE_NOISE / np.sqrt(amount))
        factor = np.exp(error).astype(np.float32)
        edges = edges.scaled(factor)
        return RobustWriting(edges, centres * factor, lean(edges), amount, self.steps)


def _keypoints(
    ink: Ink, edges: Edges, detectors: Sequence[str], hessian_threshold: float, seed: int
) -> np.ndarray:
    from fragwi.features.detectors import detect

    paper = np.where(ink.mask, np.uint8(0), np.uint8(255))
    found = detect(paper, detectors, hessian_threshold=hessian_threshold, seed=seed)
    to_edges = np.linalg.inv(edges.to_original) @ ink.to_original
    return project(found, to_edges).astype(np.float32)


def _among(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Those of the points that share a small square with a point of the `edges`."""

    def squares(places: np.ndarray) -> np.ndarray:
        return (places // 8).astype(np.int64) @ (1, 1 << 24)

    return points[np.isin(squares(points), squares(edges))]
