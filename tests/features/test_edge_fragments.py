import cv2
import numpy as np
import pytest

from fragwi.features.edge_fragments import SHAPE_VIEW, View, cut_fragments
from fragwi.features.edges import Edges, find_edges, project, spread_sample
from fragwi.features.excerpts import neighbouring_points
from fragwi.features.uprightness import fit_up, lean
from fragwi.geometry.ink import Ink
from fragwi.synthetic import draw_page

VIEWS = [View(5, 3, 12, signed=True), View(8, 4, 4, signed=False)]


def edges_of(page):
    return find_edges(Ink((page < 128).astype(np.uint8), np.eye(3)))[0]


def naive_fragment(edges, centre, view):
    """Triangular weights from each point to the grid, and from the grid to each cell."""

    def triangle(offsets):
        return np.maximum(1 - np.abs(offsets), 0)

    def weights(axis):
        grid = np.arange(-50, 50)
        cells = centre[axis] / view.cell + np.arange(view.cells) - (view.cells - 1) / 2
        deposits = triangle(edges.points[:, axis, None] / view.cell - grid)
        return deposits @ triangle(grid[:, None] - cells)

    bins = edges.faces * view.directions * (1 if view.signed else 2)
    half = view.directions / 2
    facing = triangle((bins[:, None] - np.arange(view.directions) + half) % view.directions - half)
    counts = np.einsum("py,px,pd->yxd", weights(1), weights(0), facing).ravel()
    return np.sqrt(counts / counts.sum())


@pytest.mark.parametrize("view", VIEWS)
def test_fragments_equal_the_naive_formula(view):
    random = np.random.default_rng(0)
    points = random.uniform(-40, 60, (300, 2)).astype(np.float32)
    edges = Edges(points, random.uniform(-0.5, 0.5, 300).astype(np.float32), np.eye(3))
    expected = [naive_fragment(edges, centre, view) for centre in points[:20]]
    assert cut_fragments(edges, points[:20], view) == pytest.approx(np.array(expected), abs=2e-3)


@pytest.mark.parametrize("view", VIEWS)
def test_turning_a_fragment_equals_turning_the_page(view):
    edges = edges_of(draw_page(0, lines=1))
    centres = edges.points[::40]
    turned = cut_fragments(edges.scaled(-1), -centres, view)
    assert view.upside_down(cut_fragments(edges, centres, view)) == pytest.approx(turned, abs=5e-3)


def test_edges_lead_back_to_the_strokes():
    page = np.ascontiguousarray(np.rot90(cv2.resize(draw_page(1), None, fx=1.5, fy=1.5)))
    edges = edges_of(page).scaled(-1.1)
    x, y = np.rint(project(edges.points, edges.to_original)).astype(int).T
    assert cv2.distanceTransform((page >= 128).astype(np.uint8), cv2.DIST_L2, 3)[y, x].max() < 4


def test_a_very_broad_pen_is_brought_to_the_usual_width():
    page = np.full((300, 900), 255, np.uint8)
    for x in range(60, 850, 70):
        cv2.circle(page, (x, 150), 20, 0, 16)
    edges = edges_of(page)
    scale = 1 / np.hypot(*edges.to_original[0, :2])
    radii = np.linalg.norm(project(edges.points, edges.to_original) - (60, 150), axis=1)
    inner, outer = np.percentile(radii[radii < 35], [20, 80])
    assert (outer - inner) * scale == pytest.approx(4, abs=0.7)


def test_a_sample_is_spread_over_every_paragraph_and_keeps_its_fragments_whole():
    edges = edges_of(draw_page(2, lines=12))
    sample, centres = spread_sample(edges, len(edges) // 3)
    assert len(centres) == pytest.approx(len(edges) / 3, rel=0.2)
    assert len(sample) < 0.6 * len(edges)
    quarters = np.quantile(edges.points[:, 1], np.linspace(0, 1, 5))
    assert np.histogram(centres[:, 1], quarters)[0].min() > len(centres) / 8
    whole, thinned = (cut_fragments(own, centres[::50], SHAPE_VIEW) for own in (edges, sample))
    assert (whole * thinned).sum(axis=1).min() > 0.98


@pytest.mark.parametrize("share", [0.001, 0.3, 1])
def test_an_excerpt_is_the_points_nearest_to_one_along_the_line(share):
    points = np.random.default_rng(0).integers(0, 30, (400, 2)).astype(np.float32)
    centre = points[np.random.default_rng(5).integers(400)]
    distances = [max(abs(x), 16 * abs(y)) for x, y in points - centre]
    expected = sorted(range(400), key=distances.__getitem__)[: max(round(400 * share), 1)]
    assert neighbouring_points(points, share, 5).tolist() == sorted(expected)


def test_the_pages_that_lie_upside_down_are_found():
    signs = np.array([1, 1, -1, 1, 1, 1, -1, 1, 1, -1])
    leans = np.stack([lean(edges_of(draw_page(n)).scaled(sign)) for n, sign in enumerate(signs)])
    assert np.sign(leans @ fit_up(leans)).tolist() == signs.tolist()
