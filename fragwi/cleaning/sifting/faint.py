"""Find pencil that is too pale for the threshold that black print or ruling sets."""

import cv2
import numpy as np

from fragwi.cleaning.binarising.threshold import Darkness
from fragwi.cleaning.binarising.tones import square
from fragwi.cleaning.sifting.suitability import why_unsuitable
from fragwi.geometry.marks import find_marks

AS_DARK = 0.7  # of the ink's level: one pen varies this much
_FAINTEST = 0.1  # of the ink's level: anything paler is a tint of the paper
AS_SHARP = 0.75  # paper blurs what shows through it by more than this


def paler_level(darkness: Darkness, level: float, runs: np.ndarray) -> float:
    """The level of crisp, paler writing between the dark print or rules of `runs`, or 0."""
    dark = cv2.threshold(darkness.peaks, AS_DARK * level, 255, cv2.THRESH_BINARY)[1]
    elsewhere = ~cv2.dilate(dark, square(5))
    paler = darkness.ink_level(elsewhere)
    if not _FAINTEST * level < paler < AS_DARK * level:
        return 0.0
    elsewhere = cv2.resize(elsewhere, darkness.values.shape[::-1], interpolation=cv2.INTER_NEAREST)
    marks = find_marks(darkness.ink_mask(paler) & elsewhere)
    if why_unsuitable(marks, {}):
        return 0.0
    crisp = darkness.sharpness(marks.runs) > AS_SHARP * darkness.sharpness(runs)
    return paler if crisp else 0.0
