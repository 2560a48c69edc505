"""From synthetic pages to results, with the ready recogniser."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

import fragwi
from fragwi.backends.presets import make_backend, settings_of, stored_backend
from fragwi.reading.page import Page
from fragwi.synthetic import draw_line, draw_page, write_case
from fragwi.vlac.binarization import sauvola

TEXT = "the hand that holds a pen"


@pytest.fixture(scope="module")
def backend(ready):
    return make_backend("vlac", recognizer=ready)


@pytest.fixture(scope="module")
def small_case(tmp_path_factory):
    return write_case(tmp_path_factory.mktemp("vlac"), writers=3, questioned=2, lines=2)


def test_characters_are_read_and_boxed_where_they_are(backend):
    words = [draw_line(0, text=word)[0] for word in ("hand", "note")]
    height = min(map(len, words))
    writing = backend.extract(Page(np.hstack([word[:height] for word in words])))
    assert "".join(writing.labels) == "handnote"
    left, _, width, tall = writing.boxes.T
    assert (left + width / 2 > words[0].shape[1]).tolist() == [False] * 4 + [True] * 4
    assert min(tall[0], tall[3]) > 1.3 * tall[4]
    owned = writing.owners >= 0
    boxes, points = writing.boxes[writing.owners[owned]], writing.points[owned]
    assert owned.mean() > 0.9
    assert (np.abs(points - boxes[:, :2] - boxes[:, 2:] / 2) < boxes[:, 2:] / 2 + 10).all()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_page_gives_the_same_characters_at_the_turned_places(backend, turns):
    pixels = draw_page(1, lines=2, width=900)
    upright, turned = (backend.extract(Page(np.rot90(pixels, k).copy())) for k in (0, turns))
    assert turned.labels[:3] == upright.labels[:3] and abs(turned.amount - upright.amount) <= 2
    marked = np.zeros(pixels.shape, bool)
    left, top, width, height = upright.boxes[0].astype(int)
    marked[top : top + height, left : left + width] = True
    x, y = (turned.boxes[0, :2] + turned.boxes[0, 2:] / 2).astype(int)
    assert np.rot90(marked, turns)[y, x]
    assert turned.turns == -turns % 4


@pytest.mark.parametrize("turns", [0, 1])
def test_parts_are_words_of_one_line_and_can_be_chosen(backend, turns):
    writing = backend.extract(Page(np.rot90(draw_page(1, lines=2, width=900), turns).copy()))
    assert sum(part.amount for part in writing.parts) == writing.amount < 12 * len(writing.parts)
    first, second = (writing.of_parts([p for p in writing.parts if p.line == n]) for n in (0, 1))
    assert first.labels + second.labels == writing.labels
    assert first.points[:, 1 - turns].mean() + 50 < second.points[:, 1 - turns].mean()


def test_a_layout_files_lines_are_used(backend):
    first, second = (draw_line(0, number, text="hand note")[0] for number in (0, 1))
    height, width = len(first), min(first.shape[1], second.shape[1])
    polygon = np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
    page = Page(np.vstack([first[:, :width], second[:, :width]]))
    assert len(backend.extract(page).lines) == 2
    (line,) = backend.extract(replace(page, lines=(polygon + np.array([0, height]),))).lines
    assert line[:, 1].min() >= height


def test_sauvola_follows_its_formula():
    pixels = np.random.default_rng(0).integers(256, size=(51, 200), dtype=np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(pixels, (51, 51))[0]
    thresholds = windows.mean((1, 2)) * (1 + 0.2 * (windows.std((1, 2)) / 128 - 1))
    expected = np.where(pixels[25, 25:-25] > thresholds, 255, 0)
    np.testing.assert_array_equal(sauvola(Page(pixels)).pixels[25, 25:-25], expected)


def test_a_shaded_page_is_read_after_sauvola_which_older_galleries_did_not_use(backend):
    line = draw_line(0, text="hand note")[0]
    shaded = (line * np.linspace(0.4, 1, line.shape[1])).astype(np.uint8)
    writing = replace(backend, binarization="sauvola").extract(Page(shaded))
    assert "".join(writing.labels) == "handnote"
    assert {"binarization", "light"} & {step.name for step in writing.steps} == {"binarization"}
    older = {name: value for name, value in settings_of(backend).items() if name != "binarization"}
    assert stored_backend("vlac", older).binarization == "own"


def test_pages_that_cannot_be_read_are_unsuitable(backend):
    assert backend.extract(Page(np.full((300, 900), 255, np.uint8))).unsuitable
    assert "Fewer than 4" in backend.extract(Page(draw_line(0, text="noon on no")[0])).unsuitable
    steps = np.cumsum(np.random.default_rng(0).normal(1, 0.5, 900)) / 3
    scrawl = np.column_stack([40 + 5 * steps + 9 * np.sin(2.3 * steps), 90 + 9 * np.sin(steps)])
    page = cv2.polylines(np.full((180, 1700), 255, np.uint8), [scrawl.astype(np.int32)], 0, 0, 3)
    assert backend.extract(Page(page)).unsuitable


def test_identify_gives_distances_by_character_and_a_report(
    ready, small_case, run_fragwi, tmp_path
):
    report = tmp_path / "report.html"
    options = ("--preset", "vlac", "--format", "json", "--report", report)
    done = run_fragwi("identify", small_case.questioned, "--known", small_case.known, *options)
    results = json.loads(done.stdout)["results"]
    assert [r["candidates"][0]["writer"] for r in results] == list(small_case.truth.values())
    for candidate in results[0]["candidates"]:
        distances = list(candidate["characters"].values())
        assert len(distances) >= 4
        assert np.mean(distances) == pytest.approx(1 - candidate["score"], abs=1e-4)
    assert "selected by frequency" in done.stderr
    assert "data:image" in report.read_text()


def test_enroll_search_and_benchmark(ready, small_case, run_fragwi, tmp_path):
    gallery, (note, writer) = tmp_path / "g.fragwi", next(iter(small_case.truth.items()))
    assert run_fragwi("enroll", gallery, small_case.known, "--preset", "vlac").exit_code == 0
    rows = run_fragwi("search", note, "--in", gallery, "--format", "csv").stdout.splitlines()
    assert [writer in row for row in rows[1:4]] == [True, True, False]
    done = run_fragwi("benchmark", small_case.known, "--preset", "vlac", "--format", "json")
    assert json.loads(done.stdout)["metrics"]["top1"] == 1


def test_tokens_of_two_networks_with_one_grid_are_paired_one_to_one(write_network, tmp_path):
    from fragwi.vlac.layout import page_lines
    from fragwi.vlac.networks import open_network

    recognizer = write_network(tmp_path / "r.onnx", width=512)
    features = write_network(tmp_path / "f.onnx", values=5, characters="", width=512, seed=1)
    page = Page(draw_line(0, text=TEXT)[0])
    backend = make_backend("vlac", recognizer=recognizer, features=features, skip="orientation")
    writing, (line,) = backend.extract(page), page_lines(page)[1]
    network = open_network(recognizer)
    spoken = [network.alphabet[best].strip() for best in network.run(line)[0].argmax(axis=1)]
    assert [(*writing.labels, "")[owner] for owner in writing.owners] == spoken
    np.testing.assert_allclose(
        writing.local.vectors(), open_network(features).run(line)[0], 1e-3, 1e-3
    )
    assert fragwi.Gallery.from_pages(
        page.pixels, model=backend.fit([writing], [None])
    ).encodings.blocks.shape == (1, 5, 5)
