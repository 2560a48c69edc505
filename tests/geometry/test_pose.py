import cv2
import numpy as np
import pytest

from fragwi.geometry.ink import Ink
from fragwi.geometry.outlines import Outlines
from fragwi.geometry.pose import measure_pose, upright_ink
from fragwi.geometry.runs import find_runs
from fragwi.synthetic import draw_line, draw_page


def mask_of(page):
    return np.where(page < 128, np.uint8(255), np.uint8(0))


def turned(page, degrees):
    padded = np.pad(page, 450, constant_values=255)
    turn = cv2.getRotationMatrix2D((padded.shape[1] / 2, padded.shape[0] / 2), degrees, 1)
    return cv2.warpAffine(padded, turn, padded.shape[::-1], borderValue=255)


def pose_of(page):
    return measure_pose(Outlines.trace(find_runs(mask_of(page))))


@pytest.fixture
def ring():
    y, x = np.mgrid[:200, :200]
    radius = np.hypot(x - 100, y - 100)
    return Outlines.trace(find_runs((radius > 52) & (radius < 60)))


def test_a_ring_has_its_width_and_its_diameters(ring):
    assert ring.pen_width() == pytest.approx(8, abs=0.3)
    assert ring.grown(-1.5).pen_width() == pytest.approx(5, abs=0.3)
    assert sorted(ring.swings(1, 5)) == pytest.approx([105, 105, 119, 119], abs=1.5)


def test_normals_point_away_from_the_ink(ring):
    spokes = ring.points - 100
    radii = np.linalg.norm(spokes, axis=1)
    outwards = (ring.normals() * spokes).sum(axis=1) / radii
    assert (outwards[radii > 56] > 0.9).all()
    assert (outwards[radii < 56] < -0.9).all()


def test_resampled_points_are_evenly_spaced(ring):
    spaced = ring.resampled(5)
    first = spaced.points[: spaced.starts[1]]
    assert np.linalg.norm(np.diff(first, axis=0), axis=1) == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("degrees", [-30, -8, 3, 12, 90, 97])
def test_the_direction_of_the_lines_is_found(degrees):
    page = draw_page(1)
    level, pose = pose_of(page), pose_of(turned(page, degrees))
    assert pose.sideways == (degrees > 45)
    error = (90 * pose.sideways + pose.skew + degrees + 90) % 180 - 90
    assert abs(error) < 1.3
    assert pose.size == pytest.approx(level.size, rel=0.04)


@pytest.mark.parametrize("factor", [0.6, 2.5])
def test_size_and_pen_follow_the_resolution(factor):
    page = draw_page(2)
    pose, scaled = pose_of(page), pose_of(cv2.resize(page, None, fx=factor, fy=factor))
    assert scaled.size == pytest.approx(factor * pose.size, rel=0.06)
    assert scaled.pen == pytest.approx(factor * pose.pen, rel=0.15)


@pytest.mark.parametrize("writer", range(6))
def test_a_level_word_is_left_as_it_lies(writer):
    assert pose_of(draw_line(writer, text="minimum")[0]).steps == ()


def test_upright_ink_leads_back_to_the_same_strokes():
    mask = mask_of(turned(draw_page(3), 100))
    ink = upright_ink(Ink(mask, np.eye(3)))
    assert ink.mask.shape[1] > 1.5 * ink.mask.shape[0]
    y, x = np.nonzero(ink.mask)
    x, y, _ = np.rint(ink.to_original @ [x, y, np.ones_like(x)]).astype(int)
    assert (mask[y, x] > 0).mean() > 0.95
