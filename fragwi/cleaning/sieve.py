"""A mask from which steps take ink away, and the record of what they took."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from fragwi.geometry.ink import Step
from fragwi.geometry.marks import Marks, find_marks
from fragwi.geometry.runs import fill_runs


@dataclass(eq=False)
class Sieve:
    """`mask` and its `marks`, kept in step.

    Attributes
    ----------
    all_runs
        The runs of the mask as it was at first.
    taken
        How many pixels each step removed.
    removed
        Masks of those pixels: for every step if `trace` is set, and else for print alone.
    """

    mask: np.ndarray
    trace: bool
    marks: Marks = field(init=False)
    all_runs: np.ndarray = field(init=False)
    details: dict[str, str] = field(default_factory=dict)
    taken: dict[str, float] = field(default_factory=dict)
    removed: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.marks = find_marks(self.mask)
        self.all_runs = self.marks.runs

    @property
    def steps(self) -> list[Step]:
        return [Step(name, detail) for name, detail in self.details.items()]

    def drop(self, name: str, chosen: np.ndarray, detail: str) -> None:
        """Remove the marks where `chosen` is true."""
        if chosen.any():
            self.erase(name, self.marks.runs.compress(chosen[self.marks.owners], axis=1), detail)
            self.marks = self.marks.without(chosen)

    def erase(self, name: str, runs: np.ndarray, detail: str) -> None:
        """Remove these runs from the mask. The caller brings `marks` up to date."""
        fill_runs(self.mask, runs, 0)
        self._record(name, detail, (runs[2] - runs[1]).sum())
        if name in self.removed:
            fill_runs(self.removed[name], runs, 255)

    def replace(self, name: str, mask: np.ndarray, detail: str) -> None:
        """Go on with `mask`, which is the present one less some pixels."""
        before, area = self.mask, self.marks.area.sum()
        self.mask, self.marks = mask, find_marks(mask)
        self._record(name, detail, area - self.marks.area.sum())
        if name in self.removed:
            self.removed[name] |= cv2.subtract(before, mask)

    def _record(self, name: str, detail: str, pixels: float) -> None:
        self.details[name] = detail
        self.taken[name] = self.taken.get(name, 0) + pixels
        if (self.trace or name == "print") and name not in self.removed:
            self.removed[name] = np.zeros(self.mask.shape, np.uint8)
