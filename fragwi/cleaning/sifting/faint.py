"""Tell writing that shows through from the back from pale writing on the front."""

import cv2
import numpy as np

from fragwi.cleaning.binarising.threshold import Darkness
from fragwi.cleaning.binarising.tones import square
from fragwi.cleaning.sifting.clutter import near
from fragwi.cleaning.sifting.suitability import why_unsuitable
from fragwi.geometry.marks import Marks, find_marks, weighted_quantile

_AS_SHARP = 0.75  # paper blurs what shows through it by more than this


def find_show_through(marks: Marks, darkness: Darkness, level: float) -> tuple[np.ndarray, float]:
    """The marks that are far paler than the ink, and the darkness that show-through reaches.

    That darkness is 0 if there is too little of it to cling to the strokes.
    """
    peaks = darkness.of_marks(marks)
    pale = peaks < 0.55 * level
    if pale.all() or not pale.any():
        return np.zeros_like(pale), 0.0
    own = pale[marks.owners]
    faint, dark = (darkness.sharpness(marks.runs.compress(part, axis=1)) for part in (own, ~own))
    sharp = faint > _AS_SHARP * dark
    among_ink = near(marks, ~pale, marks.letter)[0]
    mingled = marks.area[pale & among_ink].sum() > 0.15 * marks.area[pale].sum()
    amount = marks.area[pale].sum()
    if amount < 0.04 * marks.area.sum():
        # Crisp bits beside a stroke are its hairlines.
        return pale & ~among_ink if sharp else pale, 0.0
    if sharp and not mingled:  # a passage in pencil
        return np.zeros_like(pale), 0.0
    # Ink that fades passes through every tone. Show-through is a tone apart.
    if marks.area[~pale & (peaks < 0.75 * level)].sum() > 0.6 * amount:
        return peaks < 0.35 * level, 0.0
    reach = weighted_quantile(peaks[pale], marks.area[pale], 0.9)
    # Crisp marks may be rubrics, for which the hairlines of the text must not pay.
    return pale, 0.0 if sharp and reach > 0.42 * level else reach


def paler_level(darkness: Darkness, level: float, runs: np.ndarray) -> float:
    """The level of crisp, paler writing between the dark print or rules of `runs`, or 0."""
    dark = cv2.threshold(darkness.peaks, 0.7 * level, 255, cv2.THRESH_BINARY)[1]
    elsewhere = ~cv2.dilate(dark, square(5))
    paler = darkness.ink_level(elsewhere)
    if not 0.1 * level < paler < 0.65 * level:
        return 0.0
    elsewhere = cv2.resize(elsewhere, darkness.values.shape[::-1], interpolation=cv2.INTER_NEAREST)
    marks = find_marks(darkness.above_half_peak(paler) & elsewhere)
    if why_unsuitable(marks, {}):
        return 0.0
    crisp = darkness.sharpness(marks.runs) > _AS_SHARP * darkness.sharpness(runs)
    return paler if crisp else 0.0
