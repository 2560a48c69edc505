"""Overlays of synthetic writing, whose copied places are known."""

import cv2
import numpy as np
import pytest

from fragwi.cleaning.clean import find_ink
from fragwi.features.bends import KINDS, bends
from fragwi.features.edges import Edges, find_edges
from fragwi.geometry.ink import Ink
from fragwi.matching.overlay import overlay, tracing
from fragwi.matching.registration import register
from fragwi.reading.page import Page
from fragwi.synthetic import draw_line, draw_page

PAGE = draw_page(0, lines=4)


def strokes(pixels):
    return tracing(find_edges(find_ink(Page(np.ascontiguousarray(pixels))))[0])


@pytest.fixture(scope="module")
def specimen():
    return strokes(PAGE)


def test_a_ring_has_one_bend_of_each_kind_where_geometry_puts_it():
    ring = np.full((300, 300), 255, np.uint8)
    cv2.circle(ring, (150, 150), 60, 0, 10)
    edges, _ = find_edges(
        Ink(255 - ring, np.eye(3), ()), skip=("orientation", "skew", "size", "pen")
    )
    outside = [(150, 85), (150, 215), (85, 150), (215, 150)]
    inside = [(150, 205), (150, 95), (205, 150), (95, 150)]
    for kind, place in zip(KINDS, outside + inside, strict=True):
        assert np.linalg.norm(bends(edges, kind) - place, axis=1).min() < 9


def test_registration_undoes_a_shear_and_a_broader_pen_but_not_other_writing(specimen):
    patch = specimen.take(
        np.flatnonzero(np.abs(specimen.points - specimen.points[900]).max(axis=1) < 70)
    )
    middle = patch.points.mean(axis=0, keepdims=True)
    sheared = (patch.points - middle) @ np.float32([[1.04, 0], [0.08, 0.95]]) + patch.normals
    moved = Edges(sheared, patch.faces, np.eye(3))
    assert register(moved, specimen, np.float32([[2, -2]]), middle) > 0.95
    assert register(moved, specimen, np.float32([[200, 0]]), middle) < 0.5


@pytest.mark.parametrize(
    "copy",
    [PAGE[:320], cv2.resize(PAGE, None, fx=0.6, fy=0.6), PAGE[190:320, 700::-1][::-1]],
    ids=["cropped", "rescaled", "words upside down"],
)
def test_a_copy_coincides_in_one_piece(specimen, copy):
    found = overlay(strokes(copy), specimen)
    assert found.in_one_piece
    assert found.copied.mean() > 0.85


def test_pasted_words_are_outlined_where_they_are(specimen):
    page = draw_page(0, 1, lines=5)
    page[450:580, 900:1400] = PAGE[190:320, 200:700]
    found = overlay(strokes(page), specimen)
    corners = np.concatenate(found.places)
    assert corners.min(axis=0) == pytest.approx((900, 480), abs=90)
    assert corners.max(axis=0) == pytest.approx((1400, 560), abs=90)


def test_rearranged_lines_are_not_one_piece(specimen):
    lines = np.split(PAGE[60:580], 4)
    found = overlay(strokes(np.vstack([lines[at] for at in (2, 0, 3, 1)])), specimen)
    assert found.copied.mean() > 0.7
    assert not found.in_one_piece


def test_the_same_head_and_foot_do_not_make_a_page_a_copy():
    form, other = draw_page(0, lines=8), draw_page(1, lines=8)
    other[:190], other[-190:] = form[:190], form[-190:]
    found = overlay(strokes(other), strokes(form))
    assert not found.in_one_piece
    assert found.copied.mean() == pytest.approx(2 / 8, abs=0.1)


def test_writing_again_copies_nothing_and_one_text_is_in_order(specimen):
    assert not overlay(strokes(draw_page(0, 1, lines=4)), specimen).copied.any()
    text = "please bring the yellow basket before friday"
    first, same = (strokes(draw_line(writer, text=text)[0]) for writer in (0, 3))
    other = strokes(draw_line(3, text="twelve frozen candles under your window")[0])
    assert overlay(first, same).in_order > 1.45 > overlay(first, other).in_order


def test_a_dot_or_a_dash_has_nothing_to_match(specimen):
    dash = Edges(np.float32([[0, 0], [4, 0], [8, 0]]), np.float32([0.75] * 3), np.eye(3))
    for pair in ((dash, specimen), (specimen, dash), (dash, dash)):
        found = overlay(*pair)
        assert (found.repeated, found.copied.any()) == (0, False)
