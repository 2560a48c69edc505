"""The paper's binarisation, as a choice in place of our own."""

from dataclasses import replace

import numpy as np

from fragwi.reading.page import Page

BINARIZATIONS = ("own", "sauvola")

# The paper gives no settings. The window is several strokes wide at 300 dpi, k is scikit-image's
# default and r is Sauvola's.
_WINDOW, _K, _R = 51, 0.2, 128


def sauvola(page: Page) -> Page:
    """The page in black and white, which cleaning does not threshold again."""
    from skimage.filters import threshold_sauvola

    paper = page.pixels > threshold_sauvola(page.pixels, _WINDOW, _K, _R)
    return replace(page, pixels=paper * np.uint8(255), colour=None)
