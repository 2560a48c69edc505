import cv2
import numpy as np
import pytest

from fragwi.geometry.contours import trace_contours
from fragwi.geometry.runs import find_runs


@pytest.mark.parametrize("share", [0, 0.05, 0.3, 0.6, 0.9, 1])
def test_contours_equal_opencvs(share):
    random = np.random.default_rng(0)
    for _ in range(40):
        mask = (random.random(random.integers(1, 30, 2)) < share).astype(np.uint8) * 255
        expected, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        for least in (1, 8):
            points, starts = trace_contours(find_runs(mask), least=least)
            found = [border.tolist() for border in np.split(points, starts)[1:-1]]
            assert found == [chain[:, 0].tolist() for chain in expected if len(chain) >= least]
