import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import fragwi
from fragwi.backends.presets import make_backend, model_hash
from fragwi.errors import CaseError
from fragwi.evaluation.benchmark import run_benchmark
from fragwi.evaluation.catalogue import GENERAL_PROTOCOLS, Protocol
from fragwi.evaluation.postprocessing import PostProcessing
from fragwi.evaluation.protocols import make_split
from fragwi.reading import list_pages
from fragwi.reading.page import Box

QUICK = ("--preset", "paper", "--fragment-size", 13, "--clusters", 8)


def quick(**settings):
    return make_backend("paper", fragment_size=13, clusters=8, **settings)


def test_the_saved_matrix_is_the_one_scored_in_manifest_order(run_fragwi, labelled, tmp_path):
    pages = np.random.default_rng(0).permutation(sorted(labelled.glob("*/*.png")))
    writers = np.array([page.parent.name for page in pages])
    writers[:2] = writers[1::-1].copy()  # so that the figure is not a perfect one
    manifest, saved = tmp_path / "pages.csv", tmp_path / "distances.npy"
    manifest.write_text("path,writer\n" + "\n".join(map("{},{}".format, pages, writers)))
    done = run_fragwi("benchmark", manifest, *QUICK, "--distances", saved, "--format", "json")
    report, distances = json.loads(done.stdout), np.load(saved)
    precisions = [
        average_precision_score(np.delete(writers == writer, row), -np.delete(distances[row], row))
        for row, writer in enumerate(writers)
    ]
    assert report["metrics"]["map"] == pytest.approx(np.mean(precisions))
    assert report["metrics"]["map"] < 1
    nearest = (distances + 9 * np.eye(12)).argmin(axis=1)
    wrong = [str(page) for page in pages[writers[nearest] != writers]]
    assert [error["path"] for error in report["errors"]] == wrong
    assert report["metrics"]["top1"] == pytest.approx(1 - len(wrong) / 12)
    assert report["metrics"]["hard"]["3"] is None
    assert "12 test pages themselves, without their labels" in report["fitted"][0]
    assert not report["transductive"]


@pytest.mark.parametrize(
    ("preset", "trained", "protocol", "steps"),
    [
        ("robust", False, None, {}),
        ("robust", True, None, {"rerank": True}),
        ("paper", True, None, {"whiten": "train"}),
        ("paper", False, None, {"whiten": "test", "components": 6, "krnn": 2}),
        ("paper", False, "known-questioned", {"rerank": True}),
    ],
)
def test_test_labels_never_change_the_distances(
    labelled, training, preset, trained, protocol, steps
):
    split = make_split(labelled, train=training if trained else None, protocol=protocol)
    labels = np.roll([page.writer for page in split.questioned], 1)
    pages = (replace(page, writer=w) for page, w in zip(split.questioned, labels, strict=True))
    backend = quick(classifier="ridge") if preset == "paper" else make_backend(preset)
    true, false = (
        run_benchmark(each, backend, post=PostProcessing(**steps))
        for each in (split, replace(split, questioned=tuple(pages)))
    )
    assert np.array_equal(true.distances, false.distances)
    assert true.summary.map.value > false.summary.map.value


@pytest.mark.parametrize("steps", [{}, {"whiten": "train"}, {"whiten": "test"}, {"krnn": 2}])
def test_only_transductive_results_depend_on_other_test_pages(labelled, training, steps):
    split, post = make_split(labelled, train=training), PostProcessing(**steps)
    whole, part = (
        run_benchmark(each, quick(classifier="ridge"), post=post)
        for each in (split, replace(split, questioned=split.questioned[:8]))
    )
    assert model_hash(whole.model) == model_hash(part.model)
    changed = not np.allclose(whole.distances[:8, :8], part.distances, atol=1e-4)
    assert changed == post.transductive == ("transductive" in whole.fitted[-1])


@pytest.mark.parametrize(
    ("words", "built_in"), [((), True), (("--no-built-in",), False), (("--clusters", 8), False)]
)
def test_a_run_on_the_built_in_population_says_so_and_is_not_comparable(
    run_fragwi, labelled, monkeypatch, words, built_in
):
    counts, published = {"questioned": {"pages": 12, "writers": 4}}, [{"method": "old", "map": 50}]
    whole_set = Protocol("leave-one-out", counts=counts, published=published)
    monkeypatch.setitem(GENERAL_PROTOCOLS, "leave-one-out", whole_set)
    report = json.loads(run_fragwi("benchmark", labelled, *words, "--format", "json").stdout)
    assert report["built_in_population"] == built_in
    assert report["comparable_with_published"] == (not built_in)
    assert (report["model_hash"] == model_hash(make_backend().ready_model())) == built_in
    assert ("CSAFE" in report["fitted"][0]) == built_in
    assert ("was fitted on the 12 test pages" in " ".join(report["fitted"])) == (not built_in)
    table = run_fragwi("benchmark", labelled, *words).stdout
    assert ("without the built-in population, and so not comparable" in table) == built_in


def test_whitening_a_small_collection_does_not_make_all_pages_equally_far(labelled):
    result = run_benchmark(make_split(labelled), quick(), post=PostProcessing(whiten="test"))
    assert np.linalg.matrix_rank(1 - result.distances, tol=1e-3) == 6
    assert result.distances[np.triu_indices(12, 1)].std() > 0.1


def test_too_many_pages_are_refused_before_any_is_read(labelled):
    split = make_split(labelled)
    with pytest.raises(CaseError, match="pairs of pages"):
        run_benchmark(replace(split, questioned=split.questioned * 2000))
    with pytest.raises(CaseError, match="10,000 test pages, not 12,000"):
        run_benchmark(
            replace(split, questioned=split.questioned * 1000), post=PostProcessing(krnn=3)
        )


def test_writers_are_scored_as_identify_scores_them(case):
    import fragwi

    truth = {writer: path for path, writer in case.truth.items()}
    swapped = dict(
        zip(truth, [*list(truth.values())[1::-1], *list(truth.values())[2:]], strict=True)
    )
    result = run_benchmark(make_split(case.known, questioned=swapped), quick(classifier="ridge"))
    gallery = fragwi.Gallery.from_pages(case.known, model=result.model)
    firsts = [each.candidates[0].writer for each in gallery.identify(list(swapped.values()))]
    assert result.distances.shape == (4, 8)
    assert result.writer_top[1].value == np.mean(np.array(firsts) == list(swapped)) <= 0.5


def test_unusable_queries_are_misses_and_are_listed(run_fragwi, labelled, tmp_path):
    folder = shutil.copytree(labelled, tmp_path / "pages")
    blank, cut = folder / "writer-000/page-1.png", folder / "writer-001/page-1.png"
    cv2.imwrite(str(blank), np.full((300, 900), 255, np.uint8))
    words = ("benchmark", folder, *QUICK, "--format", "json", "--distances", tmp_path / "d.npy")
    done = run_fragwi(*words)
    report, distances = json.loads(done.stdout), np.load(tmp_path / "d.npy")
    assert done.exit_code == 0
    assert (report["queries"], report["metrics"]["soft"]["10"]) == (12, pytest.approx(11 / 12))
    assert [page["path"] for page in report["left_out"]] == [str(blank)]
    assert f"Counted as a miss: {blank}" in done.stderr
    assert np.isfinite(distances).all()
    assert distances[:, 0].min() > distances[1:, 1:].max()

    cut.write_bytes(cut.read_bytes()[:2000])
    done = run_fragwi(*words)
    assert done.exit_code == 1
    assert json.loads(done.stdout)["metrics"]["soft"]["10"] == pytest.approx(10 / 12)


def test_one_image_on_both_sides_is_refused(labelled, tmp_path):
    pages = list_pages(labelled).sources
    copy = {pages[0].writer: shutil.copy(pages[0].image, tmp_path / "copy.png")}
    a_part = replace(pages[0], region=Box(0, 0, 800, 250))
    for split in (
        make_split([pages, copy]),
        make_split(pages, questioned=copy),
        make_split(pages, train=copy),
        make_split(pages, questioned=a_part),
    ):
        with pytest.raises(CaseError, match=r"both sides.*page-1\.png"):
            run_benchmark(split, quick())


def test_table_errors_and_curves(run_fragwi, labelled, tmp_path):
    plot = tmp_path / "curves.svg"
    words = ("benchmark", labelled, *QUICK, "--protocol", "two-pages", "--errors", "--plot", plot)
    done = run_fragwi(*words, "--rerank")
    assert "4 queries against 4 pages" in done.stdout
    assert all(word in done.stdout for word in ("undefined", "transductive", "Errors: "))
    assert all(word in plot.read_text() for word in ("CMC", "DET", "transductive"))
    assert run_fragwi(*words, "--format", "csv").stdout.startswith("metric,value,low,high")
    assert "transductive" not in plot.read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--plot", "writer-000/page-1.png"], "not replaced"),
        (["--distances", "d.png"], "ends in .npy"),
        (["--distances", "nowhere/d.npy"], "does not exist"),
        (["--whiten", "train"], "give --train"),
        (["--rerank", "--krnn", "3"], "whole chain"),
        (["--krnn", "0"], "at least 1"),
        (["--protocol", "leave-one-out", "--questioned", "."], "its own questioned"),
    ],
)
def test_wrong_usage(run_fragwi, labelled, monkeypatch, words, message):
    monkeypatch.chdir(labelled)
    done = run_fragwi("benchmark", ".", *words)
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_distances_replace_their_own_kind_alone(run_fragwi, labelled, tmp_path):
    words = "benchmark", labelled, *QUICK, "--distances", (path := tmp_path / "d.npy")
    assert [run_fragwi(*words).exit_code for _ in range(2)] == [0, 0]
    np.save(path, mine := 2 * np.load(path))
    done = run_fragwi(*words)
    assert (done.exit_code, done.stdout) == (2, "") and "not replaced" in done.stderr
    assert np.array_equal(np.load(path), mine)


def test_pages_that_cannot_be_scored_are_refused_before_any_work(labelled):
    with pytest.raises(CaseError, match="at least two writers"):
        make_split(labelled / "writer-000")
    with pytest.raises(CaseError, match="no page has another"):
        make_split({str(page): page for page in labelled.glob("*/page-1.png")})


def test_leave_one_out_scores_as_a_search_of_the_collection_does(labelled):
    gallery = fragwi.Gallery.from_pages(labelled)
    distances = run_benchmark(make_split(labelled)).distances
    assert 1 - distances == pytest.approx(gallery.similarities(gallery.encodings), abs=2e-3)
