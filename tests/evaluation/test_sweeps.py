import csv
import json
import shutil

import cv2
import pytest

from fragwi.backends.paper import PaperBackend
from fragwi.backends.presets import make_backend
from fragwi.evaluation.benchmark import run_benchmark
from fragwi.evaluation.protocols import make_split
from fragwi.evaluation.sweeps import count_sweep, run_sweep, size_sweep
from fragwi.synthetic import draw_page

SMALL = {"clusters": 4}


@pytest.fixture
def detections(monkeypatch):
    """The name of each page on which a detector has run."""
    names, detect = [], PaperBackend.detect

    def counted(backend, page):
        names.append(page.record.name)
        return detect(backend, page)

    monkeypatch.setattr(PaperBackend, "detect", counted)
    return names


def test_an_interrupted_sweep_resumes_and_equals_separate_runs(labelled, tmp_path, detections):
    split, sweep = make_split(labelled, identification=True), size_sweep([3, 9], ["fast"])
    next(run_sweep(sweep, split, tmp_path, settings=SMALL))
    rows = list(run_sweep(sweep, split, tmp_path, settings=SMALL))
    assert [row.resumed for row in rows] == [True, False]
    list(run_sweep(count_sweep([20], ["fast"]), split, tmp_path, settings=SMALL))
    assert len(detections) == len(set(detections)) == 12
    for row in rows:
        alone = run_benchmark(split, make_backend("paper", fragment_size=row.value, **SMALL))
        assert row.figures == alone.summary.figures


def test_other_pages_or_settings_are_not_answered_from_old_runs(labelled, tmp_path, detections):
    folder = shutil.copytree(labelled, tmp_path / "pages")

    def resumed(**settings):
        split = make_split(folder, identification=True)
        sweep = size_sweep([9], ["fast"])
        return next(run_sweep(sweep, split, tmp_path / "out", settings=SMALL | settings)).resumed

    assert [resumed(), resumed(), resumed(power=0.5)] == [False, True, False]
    cv2.imwrite(str(folder / "writer-000/page-1.png"), draw_page(0, 9, lines=2, width=900))
    assert not resumed()
    assert len(detections) == 13


@pytest.mark.parametrize(
    ("words", "runs", "heading"),
    [
        (
            ["count", "--count", 50, "--count", 10],
            ["fast 10", "fast 50"],
            "| most fragments a page |",
        ),
        (["size", "--size", 7], ["fast 7"], "| fragment size | Top-1, fast |"),
        (
            ["features", "--descriptor", "orb"],
            ["fragments fast", "descriptors orb"],
            "| method | Top-1 | Hard-2 | Soft-5 |",
        ),
    ],
)
def test_each_command_writes_its_tables_and_plot(
    run_fragwi, labelled, tmp_path, words, runs, heading
):
    options = ("--detector", "fast", "--clusters", 4, "--output", tmp_path, "--format", "json")
    printed = json.loads(run_fragwi("sweep", *words, labelled, *options).stdout)["runs"]
    stem = tmp_path / f"sweep-{words[0]}"
    written = list(csv.DictReader(stem.with_suffix(".csv").read_text().splitlines()))
    assert [f"{row['series']} {row['value']}" for row in written] == runs
    assert [float(row["map"]) for row in written] == [row["map"] for row in printed]
    assert stem.with_suffix(".md").read_text().startswith(heading)
    assert cv2.imread(str(stem.with_suffix(".png"))).std() > 0


@pytest.mark.parametrize("suffix", ["csv", "md", "png"])
def test_a_users_file_in_the_folder_is_not_replaced(run_fragwi, labelled, tmp_path, suffix):
    (tmp_path / f"sweep-size.{suffix}").write_text("my notes")
    done = run_fragwi("sweep", "size", labelled, "--output", tmp_path)
    assert done.exit_code == 2 and "not replaced" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my notes"]


def test_a_bad_value_is_refused_before_the_first_run(run_fragwi, labelled, tmp_path):
    done = run_fragwi("sweep", "size", labelled, "--size", 9, "--size", 9000, "--output", tmp_path)
    assert done.exit_code == 2
    assert not list(tmp_path.iterdir())
