"""Marks too small for any pen to have made."""

import numpy as np

from fragwi.geometry.marks import Marks

_LEAST_DOT = 0.3  # square pens: the lightest touch of a pen leaves more
_LEAST_PIXELS = 3  # fewer are noise at any resolution


def find_specks(marks: Marks) -> np.ndarray:
    return marks.area < max(_LEAST_DOT * marks.pen**2, _LEAST_PIXELS)
