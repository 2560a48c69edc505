"""Simulated wear. The pages are synthetic."""

import numpy as np
import pytest

from fragwi.evidence.texts import BLOCK, wear_scatter
from fragwi.evidence.wear import UNFORESEEN, WEAR
from fragwi.synthetic import draw_page


@pytest.mark.parametrize("kind", [*WEAR.values(), *UNFORESEEN], ids=lambda kind: kind.__name__)
def test_each_kind_changes_the_page_repeatably_and_leaves_ink_on_paper(kind):
    page = np.where(draw_page(0, lines=1, width=600) < 128, 0, 255).astype(np.uint8)
    page.flags.writeable = False
    worn, again = (kind(page, np.random.default_rng(1)) for _ in range(2))
    assert worn.dtype == np.uint8
    assert np.array_equal(worn, again)
    assert not np.array_equal(worn, page)
    assert 0.002 < np.mean(worn < np.median(worn) - 30) < 0.5


def test_the_scatter_of_wear_is_that_of_the_changes():
    clean = np.zeros(3, np.float32)
    pages = [
        {BLOCK: clean, "pencil": np.float32([3, 0, 0]), "a line": np.float32([0, 0, 9])},
        {BLOCK: clean + 1, "blocky": np.float32([1, 2, 1])},
    ]
    rows = wear_scatter(pages, 2)
    assert rows.T @ rows == pytest.approx(0.6 * np.diag([9, 1, 0]), abs=1e-5)
    assert wear_scatter([{BLOCK: clean}], 2) is None
