import cv2
import numpy as np
import pytest

from fragwi.backends.presets import make_backend
from fragwi.reading.page import Page
from fragwi.synthetic import draw_page

METHODS = [{"clusters": 16}, {"clusters": 16, "detectors": "fast"}, {"preset": "paper"}]


def covered(parts, shape):
    mask = np.zeros(shape, np.uint8)
    for part in parts:
        cv2.fillConvexPoly(mask, np.rint(part.polygon).astype(np.int32), 1)
    return cv2.dilate(mask, np.ones((9, 9), np.uint8)) > 0


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_the_parts_of_one_hand_are_encoded_like_that_hand(method):
    backend = make_backend(**method)
    upper, lower = draw_page(1, lines=3), draw_page(2, lines=3)
    writing = backend.extract(Page(np.vstack([upper, lower])))
    assert {part.line for part in writing.parts} == set(range(6))
    assert sum(part.amount for part in writing.parts) == pytest.approx(writing.amount, rel=0.03)
    above = [part for part in writing.parts if part.polygon[:, 1].max() < len(upper)]
    assert {part.line for part in above} == {0, 1, 2}

    others = [backend.extract(Page(draw_page(writer, 1, lines=3))) for writer in (1, 2)]
    hands = [writing.of_parts(above), writing.of_parts(writing.parts[len(above) :])]
    assert hands[0].points[:, 1].max() < len(upper) < hands[1].points[:, 1].min()
    model = backend.fit(others, [None, None])
    asked, known = ([model.encode(w).blocks[0] for w in side] for side in (hands, others))
    assert np.inner(asked, known).argmax(axis=1).tolist() == [0, 1]
    assert writing.of_parts([]).unsuitable


def test_parts_cover_a_long_turned_page_though_only_a_sample_is_encoded():
    pixels = np.ascontiguousarray(np.rot90(draw_page(3, lines=20, width=2000)))
    writing = make_backend().extract(Page(pixels))
    assert covered(writing.parts, pixels.shape)[pixels < 128].mean() > 0.98
    assert covered(writing.thinned().parts, pixels.shape)[pixels < 128].mean() < 0.9
    assert len({part.line for part in writing.parts}) == 20
    assert 6 < np.median([part.amount for part in writing.parts]) < 10


def test_a_blank_page_has_no_parts():
    for method in METHODS:
        assert not make_backend(**method).extract(Page(np.full((300, 300), 255, np.uint8))).parts
