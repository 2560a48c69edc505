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
from fragwi.parallel.compiled import compiled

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
        return Metric(self.directions * self._scales[:, None], self.shrinkage)

    def with_metric(self, metric: Metric) -> Self:
        scaled = 127 * metric.directions / np.abs(metric.directions).max(axis=1, keepdims=True)
        return replace(self, directions=np.rint(scaled).astype(np.int8), shrinkage=metric.shrinkage)

    def script_shift(self, writing: RobustWriting) -> float:
        uprightness = float(writing.lean @ self.upright)
        plainly_upright = uprightness > _BY_UPRIGHTNESS[0][1]
        strangeness = self.repertoire.strangeness(word_shapes(writing.edges), plainly_upright)
        by_uprightness = np.interp(abs(uprightness), *_BY_UPRIGHTNESS)
        return float(np.interp(strangeness, *_BY_STRANGENESS) + by_uprightness)

    def applied(self, reading: Reading) -> tuple[np.ndarray, Traits]:
        """The text's vector under the `metric`, and its traits."""
        vectors, scales = np.asarray(reading.vectors, np.float32), self._scales
        along = _project(vectors, self.directions) * scales
        shrunk = _less(vectors[0], along[0] * self.shrinkage * scales, self.directions)
        lost = along * (self.shrinkage * (2 - self.shrinkage))
        products = vectors @ vectors.T - lost @ along.T
        halves = products[1, 2] / np.sqrt(max(products[1, 1] * products[2, 2], 1e-24))
        repeated = max(float(halves), _LEAST_REPEATED)
        # Spearman and Brown: the share that would repeat, with twice the writing.
        noise = 1 - 2 * repeated / (1 + repeated)
        condition = float(condition_shift(reading.cues(shrunk), self.weights))
        return shrunk, Traits(noise, reading.script, condition)

    @cached_property
    def _scales(self) -> np.ndarray:
        squares = np.einsum("ij,ij->i", self.directions, self.directions, dtype=np.int32)
        return squares.astype(np.float32) ** -0.5


# As bytes, the directions stay in the processor's cache. NumPy's products need them as floats,
# which takes 2 ms more for each page: a tenth of its time.
@compiled
def _project(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    along = np.empty((3, len(directions)), np.float32)
    for row in range(len(directions)):
        whole = first = second = np.float32(0)
        for at in range(directions.shape[1]):
            value = np.float32(directions[row, at])
            whole += value * vectors[0, at]
            first += value * vectors[1, at]
            second += value * vectors[2, at]
        along[0, row], along[1, row], along[2, row] = whole, first, second
    return along


@compiled
def _less(vector: np.ndarray, weights: np.ndarray, directions: np.ndarray) -> np.ndarray:
    left = vector.copy()
    for row in range(len(directions)):
        weight = weights[row]
        for at in range(len(left)):
            left[at] -= weight * np.float32(directions[row, at])
    return left
