import cv2
import numpy as np
import pytest

from fragwi.geometry.contours import pick_contours, trace_contours
from fragwi.geometry.runs import find_runs


@pytest.mark.parametrize("share", [0, 0.05, 0.3, 0.6, 0.9, 1])
def test_contours_equal_opencvs(share):
    random = np.random.default_rng(0)
    for _ in range(40):
        mask = (random.random(random.integers(1, 30, 2)) < share).astype(np.uint8) * 255
        expected, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        points, starts = trace_contours(find_runs(mask))
        for least in (1, 8):  # OpenCV lists them from the bottom up
            picked = pick_contours(points, starts, np.flatnonzero(np.diff(starts) >= least)[::-1])
            found = [contour.tolist() for contour in np.split(*picked)[1:-1]]
            assert found == [chain[:, 0].tolist() for chain in expected if len(chain) >= least]
