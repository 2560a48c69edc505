"""What cleaning leaves of a page."""

from dataclasses import dataclass, field

import numpy as np

from fragwi.geometry.contours import trace_contours
from fragwi.geometry.marks import Marks
from fragwi.geometry.runs import find_runs


@dataclass(frozen=True)
class Step:
    """One thing that was done to a page, such as ``Step("ruling", "removed 14 lines")``."""

    name: str
    detail: str


@dataclass(frozen=True, eq=False)
class Ink:
    """The handwriting on a page.

    Attributes
    ----------
    mask
        uint8 [height, width]: 255 on handwriting, 0 elsewhere.
    to_original
        [3, 3] map from (x, y, 1) in `mask` to the whole page as a viewer shows it.
    unsuitable
        Why the page holds no usable handwriting, if it does not.
    removed
        Masks like `mask` of what each step took away. Filled only on request.
    """

    mask: np.ndarray
    to_original: np.ndarray
    steps: tuple[Step, ...] = ()
    unsuitable: str | None = None
    removed: dict[str, np.ndarray] = field(default_factory=dict)
    _marks: Marks | None = None

    @property
    def runs(self) -> np.ndarray:
        """The mask in run-length form, which cleaning has at hand already."""
        return find_runs(self.mask) if self._marks is None else self._marks.runs

    @property
    def contours(self) -> tuple[np.ndarray, np.ndarray]:
        """As from `trace_contours`. Cleaning has mostly traced them already."""
        return trace_contours(self.runs) if self._marks is None else self._marks.contours
