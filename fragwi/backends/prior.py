"""What the preset `robust` knows of handwriting before it sees a case."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fragwi.backends.protocol import State, Traits
from fragwi.backends.robust_writing import RobustWriting
from fragwi.encoding.repertoire import Repertoire
from fragwi.errors import GalleryError
from fragwi.features.uprightness import LEAN_LENGTH
from fragwi.features.word_shapes import word_shapes
from fragwi.matching.ridge import Metric

MOST_SHIFT = 0.8
CUES = 4

# Strangers' agreement, as word shapes stray from the repertoire and as letters lose the
# population's way of standing up. Either sign alone also turns up in an odd hand, so it takes both
# to reach the 0.5 of a script as far from Latin as Arabic is.
_BY_STRANGENESS = (1.0, 2.4), (0.0, 0.3)
_BY_UPRIGHTNESS = (0.15, 0.7), (0.3, 0.0)
_LETTERS_OF_A_PAGE = 250
_LEAST_REPEATED = 0.08


@dataclass(frozen=True, eq=False)
class Reading:
    """A text before any population's metric.

    Attributes
    ----------
    vectors
        [3, d] of all of it, and of two interleaved halves.
    oddity
        How far its strokes lie from the codebook's, as the mean square of their residuals.
    script
        As in `Traits`.
    """

    vectors: np.ndarray
    amount: float
    oddity: float
    script: float

    def cues(self, shrunk: np.ndarray) -> np.ndarray:
        """[CUES] what tells a condition unknown to a metric, which has `shrunk` the vector."""
        shortness = max(np.log(_LETTERS_OF_A_PAGE / self.amount), 0)
        return np.array([1, np.log(self.oddity + 1e-9), shrunk @ shrunk, shortness])


def condition_shift(cues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return MOST_SHIFT / 2 * (1 + np.tanh(cues @ weights / 2))


@dataclass(frozen=True, eq=False)
class Prior:
    """A population's metric, and how to tell pages that are unlike its own.

    Attributes
    ----------
    directions, shrinkage
        Of the `metric`. Each direction is held as bytes, up to its scale.
    upright
        Weights that give about 1 for the lean of a page in the population's script.
    weights
        For `condition_shift`.
    """

    directions: np.ndarray
    shrinkage: np.ndarray
    repertoire: Repertoire
    upright: np.ndarray
    weights: np.ndarray

    @classmethod
    def restore(cls, state: State, length: int) -> Self | None:
        if "prior.directions" not in state:
            return None
        own: dict[str, Any] = {name.removeprefix("prior."): a for name, a in state.items()}
        usual, spread = own["strangeness"].tolist()
        repertoire = Repertoire(own["mean"], own["projection"], own["kinds"], usual, spread)
        prior = cls(own["directions"], own["shrinkage"], repertoire, own["upright"], own["weights"])
        shapes = prior.directions.shape, prior.upright.shape, prior.weights.shape
        if shapes != ((len(prior.shrinkage), length), (LEAN_LENGTH,), (CUES,)):
            raise GalleryError("The stored population does not match the stored settings.")
        return prior

    @property
    def state(self) -> dict[str, np.ndarray]:
        shapes = self.repertoire
        arrays = {name: getattr(shapes, name) for name in ("mean", "projection", "kinds")}
        arrays["strangeness"] = np.array([shapes.usual, shapes.spread])
        arrays |= {n: getattr(self, n) for n in ("directions", "shrinkage", "upright", "weights")}
        return {f"prior.{name}": array for name, array in arrays.items()}

    @cached_property
    def metric(self) -> Metric:
        directions = self.directions.astype(np.float32)
        directions /= np.sqrt(np.einsum("ij,ij->i", directions, directions))[:, None]
        return Metric(directions, self.shrinkage)

    def with_metric(self, metric: Metric) -> Self:
        scaled = 127 * metric.directions / np.abs(metric.directions).max(axis=1, keepdims=True)
        return replace(self, directions=np.rint(scaled).astype(np.int8), shrinkage=metric.shrinkage)

    def script_shift(self, writing: RobustWriting) -> float:
        strangeness = self.repertoire.strangeness(word_shapes(writing.edges))
        uprightness = abs(writing.lean @ self.upright)
        shifts = np.interp(strangeness, *_BY_STRANGENESS), np.interp(uprightness, *_BY_UPRIGHTNESS)
        return float(sum(shifts))

    def traits(self, reading: Reading, shrunk: np.ndarray, halves: float) -> Traits:
        """`halves` is the similarity of the text's two halves, under the metric."""
        repeated = max(halves, _LEAST_REPEATED)
        # Spearman and Brown: the share that would repeat, with twice the writing.
        noise = 1 - 2 * repeated / (1 + repeated)
        condition = float(condition_shift(reading.cues(shrunk), self.weights))
        return Traits(noise, reading.script, condition)
