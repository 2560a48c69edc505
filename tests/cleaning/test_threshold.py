import cv2
import numpy as np
import pytest

from fragwi.cleaning.binarising.threshold import measure_darkness, paper_tone


@pytest.mark.parametrize("pen", [1.5, 4, 9.3])
def test_peaks_equal_a_dilation_of_the_whole_page(pen):
    pixels = np.random.default_rng(0).integers(60, 256, (101, 157), np.uint8)
    darkness = measure_darkness(pixels, paper_tone(pixels, pen), pen, inside=None, zoom=1)
    side = int(1.6 * pen + 2) | 1
    whole = cv2.dilate(darkness.values, np.ones((side, side), np.uint8))
    expected = cv2.resize(whole, darkness.peaks.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    np.testing.assert_array_equal(darkness.peaks, expected)
