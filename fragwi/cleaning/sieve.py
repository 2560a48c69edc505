"""A mask from which steps take ink away, and the record of what they took."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from fragwi.geometry.ink import Step
from fragwi.geometry.marks import Marks, find_marks


@dataclass(eq=False)
class Sieve:
    """`mask` and its `marks`, kept in step.

    Attributes
    ----------
    taken
        How many pixels each step removed.
    removed
        Masks of those pixels: for every step if `trace` is set, and else for print alone.
    """

    mask: np.ndarray
    trace: bool
    marks: Marks = field(init=False)
    details: dict[str, str] = field(default_factory=dict)
    taken: dict[str, float] = field(default_factory=dict)
    removed: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.marks = find_marks(self.mask)

    @property
    def steps(self) -> list[Step]:
        return [Step(name, detail) for name, detail in self.details.items()]

    def drop(self, name: str, chosen: np.ndarray, detail: str) -> None:
        """Remove the marks where `chosen` is true."""
        if not chosen.any():
            return
        pixels = self.marks.pixels(chosen)
        self.mask[pixels] = 0
        self.marks = self.marks.without(chosen)
        self._record(name, detail, len(pixels[0]))
        if name in self.removed:
            self.removed[name][pixels] = 255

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
