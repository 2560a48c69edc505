"""The small networks that tell what each piece is, from its traits and those of its neighbours.

In each round a piece is shown the mean state of several groups that it belongs to: its mark, its
row, the page, and blocks of the page. So a dot takes after the letters beside it, and a letter
inside a ring after the stamp. The weights come from `python -m training.sifter`.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from fragwi.parallel.compiled import compiled

KINDS = ("writing", "print", "stamps", "drawings", "scribbles", "show-through", "blots", "specks")


@dataclass(frozen=True)
class Network:
    """`rounds` holds the groupings that each round looks at, as rows of `Traits.groups`."""

    name: str
    rounds: tuple[tuple[int, ...], ...]

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.safetensors")

    @cached_property
    def weights(self) -> dict[str, np.ndarray]:
        return load_file(self.path)

    def chances(self, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """[n, kinds] from `values` [n, traits] and `groups` [groupings, n]."""
        sizes = [np.maximum(np.bincount(group), 1).astype(np.float32)[:, None] for group in groups]
        state = self._layer("second", np.maximum(self._layer("first", values), 0))
        for number, seen in enumerate(self.rounds):
            active = np.maximum(state, 0)
            change = self._layer(f"own.{number}", active)
            for place, grouping in enumerate(seen):
                group, size = groups[grouping], sizes[grouping]
                means = sum_by(active, group, len(size)) / size
                change += self._layer(f"seen.{number}.{place}", means).take(group, axis=0)
            state += self._layer(f"change.{number}", np.maximum(change, 0, out=change))
        scores = np.ascontiguousarray(self._layer("last", np.maximum(state, 0)).T)
        chances = np.exp(scores - scores.max(axis=0))
        return (chances / chances.sum(axis=0)).T

    def _layer(self, name: str, inputs: np.ndarray) -> np.ndarray:
        outputs = inputs @ self.weights[f"{name}.weight"]
        outputs += self.weights[f"{name}.bias"]
        return outputs


OF_PIECES = Network("pieces", ((0, 1, 3), (0, 2, 4, 5), (1, 3, 6, 7), (0, 2, 4, 8)))
OF_MARKS = Network("marks", ((0, 1), (0, 1)))
"""A glance at whole marks, which spares a plain page of handwriting the closer look."""


def sum_by(values: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    """[count, k] the sums of the rows of `values` [n, k] in each `group` [n].

    Against `np.add.at`, the loop saves 9 ms on a manuscript page: 8% of `identify`.
    """
    sums = np.zeros((count, values.shape[1]), np.float32)
    _sum_by(values, group, sums)
    return sums


@compiled
def _sum_by(values: np.ndarray, group: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(group)):
        own, total = values[row], sums[group[row]]
        for column in range(len(own)):
            total[column] += own[column]
