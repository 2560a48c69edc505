import cv2
import numpy as np
import pytest

from fragwi.geometry.marks import find_marks, nearest, weighted_quantile
from fragwi.geometry.runs import column_runs, find_pixels, find_runs, run_pixels


def random_mask(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 70, 2)
    return 255 * (random.random(shape) < random.random() ** 2).astype(np.uint8)


@pytest.mark.parametrize("seed", range(25))
def test_runs_hold_every_pixel_once(seed):
    mask = random_mask(seed)
    runs = find_runs(mask)
    np.testing.assert_array_equal(run_pixels(*runs), np.nonzero(mask))
    assert runs.shape[1] == np.sum(np.diff(mask.astype(int), prepend=0) > 0)
    np.testing.assert_array_equal(column_runs(mask, runs), find_runs(mask.T))
    np.testing.assert_array_equal(find_pixels(mask)[::-1], np.nonzero(mask))


@pytest.mark.parametrize("width", [63, 64, 65, 128])
def test_a_run_ends_with_its_row(width):
    assert find_runs(np.ones((2, width), bool)).T.tolist() == [[0, 0, width], [1, 0, width]]


@pytest.mark.parametrize("seed", range(25))
def test_marks_agree_with_opencv(seed):
    mask = random_mask(seed)
    marks = find_marks(mask)
    _, _, stats, centres = cv2.connectedComponentsWithStats(mask)
    sizes = (marks.right - marks.left, marks.bottom - marks.top)
    ours = np.c_[marks.left, marks.top, *sizes, marks.area, marks.x, marks.y]
    theirs = np.c_[stats, centres][1:]
    assert sorted(ours.round(6).tolist()) == sorted(theirs.round(6).tolist())


def test_pen_is_the_width_of_the_strokes():
    mask = np.zeros((200, 200), np.uint8)
    radii = np.hypot(*(np.indices(mask.shape) - 100))
    mask[(radii >= 60) & (radii < 66)] = 255
    mask[5:8, 5:8] = 255
    assert find_marks(mask).pen == pytest.approx(6, rel=0.03)


def test_dropping_marks_equals_erasing_them():
    mask = random_mask(3)
    marks = find_marks(mask)
    dropped = np.arange(len(marks)) % 2 == 0
    mask[marks.pixels(dropped)] = 0
    np.testing.assert_array_equal(marks.without(dropped).owners, find_marks(mask).owners)
    np.testing.assert_array_equal(marks.without(dropped).outline, find_marks(mask).outline)


def test_nearest_and_quantile_agree_with_numpy():
    random = np.random.default_rng(0)
    points, queries = random.random((300, 2)), random.random((40, 2))
    distances = np.linalg.norm(queries[:, None] - points, axis=2)
    np.testing.assert_array_equal(nearest(points, queries, 5), distances.argsort(axis=1)[:, :5])
    values, weights = points.T
    expected = np.quantile(values, 0.3, weights=weights, method="inverted_cdf")
    assert weighted_quantile(values, weights, 0.3) == expected
