"""Let pink ruling and stains fade from a page in blue ink, as a scanner's drop-out colour does.

In red light such things are nearly as pale as the paper, and blue, violet or green ink is not.
"""

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import Glance

_DEEPEST = 0.998  # the quantile of thin darkness that lies in strokes, even with few of them
_COOL = 0.1  # how much more of the blue or green light than of the red such ink gives back
_DROPPED = 0.35  # of the ink's depth: ruling and stains are paler, and a red pen is darker


def without_warm_tints(pixels: np.ndarray, colour: np.ndarray, glance: Glance) -> np.ndarray | None:
    """The page's grey, lighter where it is lighter in red. None unless its ink has a cool hue.

    That ink keeps its grey, which is sharper than its colour in most files. Red writing pales.
    """
    darkness = glance.thin_darkness()
    inked = darkness > np.quantile(darkness[::2, ::2], _DEEPEST) / 2
    if not inked.any():
        return None
    sample = colour[:: glance.step, :: glance.step]
    paper = np.median(sample[::5, ::5] / (glance.sample[::5, ::5, None] + 1.0), axis=(0, 1))
    if not paper.all():
        return None
    red, green, blue = np.median(sample[inked] / (glance.usual[inked, None] + 1.0), axis=0) / paper
    if max(green, blue) - red < _COOL:
        return None
    depth = np.median(darkness[inked] / (glance.usual[inked] + 1.0))
    lit = cv2.extractChannel(colour, 0)
    cv2.convertScaleAbs(lit, lit, 1 / paper[0])
    cv2.max(lit, pixels, dst=lit)
    return cv2.min(lit, cv2.convertScaleAbs(pixels, alpha=1 / (1 - _DROPPED * depth)), dst=lit)
