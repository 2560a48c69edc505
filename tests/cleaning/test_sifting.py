import cv2
import numpy as np
import pytest

from fragwi.cleaning.sifting.lines import continue_lines
from fragwi.cleaning.sifting.network import OF_MARKS, OF_PIECES
from fragwi.cleaning.sifting.pieces import cut_into_pieces
from fragwi.cleaning.sifting.probes import probe_strokes
from fragwi.geometry.contours import trace_contours
from fragwi.geometry.marks import find_marks
from fragwi.geometry.runs import run_pixels


def blotchy(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(150, 220)), (0, 0), 1.5)
    return cv2.compare(noise, 0.03 * seed, cv2.CMP_GT)


@pytest.mark.parametrize("seed", range(5))
def test_pieces_share_out_each_marks_pixels(seed):
    marks = find_marks(blotchy(seed))
    pieces = cut_into_pieces(marks)
    y, x = run_pixels(*pieces.runs)
    piece = np.repeat(pieces.owners, pieces.runs[2] - pieces.runs[1])
    assert np.array_equal(np.c_[y, x], np.argwhere(blotchy(seed)))
    mark = np.repeat(marks.owners, marks.runs[2] - marks.runs[1])
    assert np.array_equal(pieces.mark[piece], mark)
    assert np.array_equal(pieces.piece_at(mark, x, y), piece)
    assert np.array_equal(np.bincount(piece), pieces.area)
    assert np.hypot(x - pieces.x[piece], y - pieces.y[piece]).max() < 2 * pieces.cell


def test_contours_that_outlive_other_marks_equal_fresh_ones():
    marks = find_marks(blotchy(4))
    assert len(marks.contours[1]) > len(marks)
    rest = marks.without(np.arange(len(marks)) % 3 == 0)
    for kept, fresh in zip(rest.contours, trace_contours(rest.runs), strict=True):
        assert np.array_equal(kept, fresh)


@pytest.mark.parametrize("turns", [0, 1])
def test_a_line_is_continued_along_itself_and_over_no_wide_gap(turns):
    plan = np.array([list("WWWWccccc....d"), list("." * 14), list("dddddd........")])
    plan = np.rot90(plan, turns)
    ring = cv2.circle(np.zeros((24, 24), np.uint8), (12, 12), 9, 255, 2)
    pieces = cut_into_pieces(find_marks(np.kron(plan != ".", ring)))
    role = plan[(pieces.y // 24).astype(int), (pieces.x // 24).astype(int)]
    found = continue_lines(pieces, turns * np.pi / 2, role == "W", role != "W")
    assert np.array_equal(found, role == "c")


def test_probes_measure_a_ring():
    radius = np.hypot(*(np.indices((200, 200)) - 100.0))
    mask = 255 * ((radius > 60) & (radius < 68)).astype(np.uint8)
    marks = find_marks(mask)
    probes = probe_strokes(mask, marks, cut_into_pieces(marks), 0.0)
    in_hole = np.hypot(*(probes.edge - 100)) < 64
    away = (probes.edge - 100) / np.hypot(*(probes.edge - 100)) * np.where(in_hole, -1, 1)
    assert np.sum(probes.outwards * away, axis=0).min() > 0.98
    assert probes.width.mean() == pytest.approx(8, abs=1)
    assert np.array_equal(probes.shapes[:, 20] > 0, in_hole)


@pytest.mark.parametrize("network", [OF_PIECES, OF_MARKS], ids=lambda network: network.name)
def test_the_network_equals_the_one_that_was_trained(network, monkeypatch, request):
    torch = pytest.importorskip("torch")
    monkeypatch.syspath_prepend(request.config.rootpath)
    from training.sifter.fitting import Sifter

    random, traits = np.random.default_rng(0), len(network.weights["first.weight"])
    values, groups = random.random((50, traits), np.float32), random.integers(0, 9, (9, 50))
    model = Sifter(traits, network.rounds)
    model.load_state_dict({name: torch.tensor(own.T) for name, own in network.weights.items()})
    expected = model(torch.tensor(values), torch.tensor(groups)).softmax(dim=1).detach()
    np.testing.assert_allclose(network.chances(values, groups), expected, atol=1e-3)
