"""Calibrated cases on synthetic pages. They test the logic, and show nothing about accuracy."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

import fragwi
from fragwi.errors import CaseError, GalleryError
from fragwi.gallery.calibrating import AS_POPULATION
from fragwi.storage.store import Bundle
from fragwi.synthetic import draw_page, writer_name


@pytest.fixture(scope="module")
def population_file(population, tmp_path_factory):
    path = tmp_path_factory.mktemp("prepared") / "population.fragwi"
    fragwi.prepare_population(population).save(path)
    return path


@pytest.fixture(scope="module")
def known(case, population):
    return fragwi.Gallery.from_pages(case.known, model=population.model)


def other_script(seed):
    """Rows of square signs made of straight strokes."""
    random, page = np.random.default_rng(seed), np.full((600, 1500), 250, np.uint8)
    for top in range(60, 500, 120):
        for left in range(60, 1400, 75):
            strokes = random.integers(0, 3, (5, 2, 2)) * 25 + (left, top)
            for start, end in strokes + random.integers(-4, 5, strokes.shape):  # a hand is no font
                cv2.line(page, start.tolist(), end.tolist(), 30, 4, cv2.LINE_AA)
    return page


def test_known_writers_are_supported_and_strangers_are_not(known, population, case):
    strangers = [draw_page(writer, lines=4) for writer in (50, 51, 52)]
    found = known.identify([*case.truth, *strangers], reference=population)
    for result, writer in zip(found, case.truth.values(), strict=False):
        first, *_, last = result.candidates
        assert first.writer == writer
        assert first.log10_lr > 0.5 > -0.5 > last.log10_lr
    assert "candidate" in {result.outcome for result in found[:4]}
    assert {result.outcome for result in found[4:]} <= {"none", "inconclusive"}
    assert (found.basis.source, found.basis.writers) == ("population", 30)


def test_compare_agrees_with_identify_and_other_suspects_never_raise_a_ratio(
    known, population, case
):
    note = case.questioned / "note-1.png"
    ranked = {
        each.writer: each for each in known.identify(note, reference=population)[0].candidates
    }
    for writer in ("writer-000", "writer-003"):
        found = fragwi.compare(note, case.known / writer, reference=population)
        assert found.score == pytest.approx(ranked[writer].score, abs=1e-4)
        assert found.log10_lr >= ranked[writer].log10_lr - 1e-3
        (alone,) = fragwi.identify_case(note, {"B": case.known / writer}, reference=population)
        assert (alone.outcome, alone.candidates[0]) == (found.outcome, found.candidate)


def test_several_questioned_pages_are_weighed_as_their_mean(population):
    pages = [draw_page(1, 5, lines=4), draw_page(1, 6, lines=1), np.full((300, 300), 255, np.uint8)]
    specimen = draw_page(1, lines=3)
    both = fragwi.compare(pages, specimen, reference=population)
    alone = [fragwi.compare(page, specimen, reference=population) for page in pages]
    weights = [page.amount for page in both.first[:2]]
    assert both.score == pytest.approx(
        np.average([f.score for f in alone[:2]], weights=weights), abs=1e-5
    )
    assert (alone[2].outcome, alone[2].score) == ("unsuitable", None)


def test_a_side_by_several_writers_is_refused(population, case):
    with pytest.raises(CaseError, match="Side B must be in one hand"):
        fragwi.compare(case.questioned / "note-1.png", case.known, reference=population)


def test_a_page_that_is_already_on_the_other_side_gets_no_ratio(
    known, population, case, population_folder
):
    specimen = case.known / "writer-000" / "page-1.png"
    in_population = population_folder / writer_name(100) / "page-1.png"
    results = known.identify([specimen, in_population], reference=population)
    for result, words in zip(results, ("itself a specimen", "in the population"), strict=True):
        assert (result.outcome, result.candidates[0].log10_lr) == ("uncalibrated", None)
        assert words in result.reason
    assert fragwi.compare(specimen, specimen, reference=population).log10_lr is None


def test_a_suspect_is_taken_out_of_the_population(population, population_folder):
    specimen = population_folder / writer_name(100) / "page-1.png"
    found = fragwi.compare(draw_page(100, 9, lines=4), specimen, reference=population)
    assert writer_name(100) not in found.scoring.background.writers
    assert found.basis.writers == 29
    assert found.log10_lr > 0.5


def test_another_script_is_uncalibrated(known, population):
    found = fragwi.compare(other_script(0), other_script(1), reference=population)
    (result,) = known.identify(other_script(0), reference=population)
    assert (found.outcome, found.log10_lr, found.fit.grade) == ("uncalibrated", None, "outside")
    assert "give a reference population of such writing" in found.reason
    assert result.outcome != "candidate"
    assert result.fit.grade != "good"


def test_a_model_of_its_own_is_calibrated_on_enough_known_writers(population_folder):
    few = {writer_name(n): population_folder / writer_name(n) for n in range(100, 122)}
    gallery = fragwi.Gallery.from_pages(few, built_in=False, clusters=16, max_fragments=2000)
    notes = [draw_page(103, 9, lines=4), draw_page(50, lines=4), other_script(0)]
    found = gallery.identify(notes)
    assert found.basis.source == "known writers"
    assert found[0].candidates[0].writer == writer_name(103)
    assert found[0].candidates[0].log10_lr > 0.5
    assert found[1].outcome in ("none", "inconclusive")
    assert "another script" in found[2].reason
    assert gallery.identify(notes[0], calibrate=False)[0].outcome == "uncalibrated"


def test_one_page_a_writer_is_enough_for_a_population(case, population_folder):
    pages = {str(n): population_folder / writer_name(n) / "page-1.png" for n in range(100, 120)}
    found = fragwi.compare(
        case.questioned / "note-1.png", case.known / "writer-000", reference=pages
    )
    assert (found.basis.source, found.basis.writers, found.basis.pages) == ("population", 20, 20)
    assert found.log10_lr > 0.5


def test_too_small_a_population_gives_a_ranking_only(gallery, case, population_folder):
    few = {str(n): population_folder / writer_name(n) for n in (100, 101, 102)}
    (result,) = gallery.identify(case.questioned / "note-1.png", reference=few)
    assert result.outcome == "uncalibrated"
    assert "20 writers, and there are only 3" in result.reason
    with pytest.raises(CaseError, match="there are only 4"):
        fragwi.validate_population(gallery)


def test_a_prepared_file_answers_alike_without_reading_its_pages(
    known, population, population_file, case
):
    note = case.questioned / "note-2.png"
    opened = fragwi.Gallery.open(population_file)
    gone = [replace(source, image=case.known / "gone.png") for source in opened.sources]
    moved = replace(opened, sources=gone)
    assert known.identify(note, reference=moved)[0] == known.identify(note, reference=population)[0]


def test_a_damaged_calibration_is_refused(known, population_file, case):
    population = fragwi.Gallery.open(population_file)
    stored = population.attachments[AS_POPULATION]
    arrays = {**stored.arrays, "comparisons.score": stored.arrays["comparisons.score"] * np.nan}
    damaged = replace(population, attachments={AS_POPULATION: Bundle(stored.values, arrays)})
    with pytest.raises(GalleryError, match="damaged: score is not finite"):
        known.identify(case.questioned / "note-1.png", reference=damaged)


def test_compare_prints_a_ratio_writes_a_report_and_is_reproduced(
    run_fragwi, case, population_file, tmp_path
):
    words = "compare", case.questioned / "note-1.png", case.known / "writer-000"
    words += "--reference", population_file
    done = run_fragwi(*words, "--report", tmp_path / "report.html")
    assert "support for the same writer" in done.stdout
    assert "by another writer from the population" in done.stdout
    assert (tmp_path / "report.html").stat().st_size > 10_000
    (saved := tmp_path / "result.json").write_text(run_fragwi(*words, "--format", "json").stdout)
    assert fragwi.reproduce(saved).same
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"log10_lr": 9.0}))
    (difference,) = fragwi.reproduce(saved).differences
    assert "log10_lr was 9.0000" in difference


def test_prepare_keeps_a_file_ready_and_validate_reports_on_it(
    run_fragwi, population_file, tmp_path
):
    copy = shutil.copy(population_file, population_file.with_name("copy.fragwi"))
    assert "60 pages by 30 writers" in run_fragwi("prepare", copy).stderr
    done = run_fragwi("validate", copy, "--format", "json", "--plot", tmp_path / "tippett.svg")
    page, line, words = json.loads(done.stdout)["results"]
    assert (page["text"], line["text"], line["same_pairs"]) == ("page", "line", 30)
    assert page["same_pairs"] == 30  # none of the worn copies
    assert all(each["cllr_min"] <= each["cllr"] < 0.5 for each in (page, line, words))
    assert page["cllr"] < words["cllr"]
    assert "<svg" in (tmp_path / "tippett.svg").read_text()
    printed = run_fragwi("validate", copy).stdout
    assert all(f"\n{figure}: " in printed for figure in page.keys() - {"text"})
    wrong = round(words["misleading_same"] * words["same_pairs"])
    assert f"words, the ratio pointed away from the true writer in {wrong} of " in printed
