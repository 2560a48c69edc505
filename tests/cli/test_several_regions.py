"""Several --region options, on a sheet in two hands."""

import csv
import json

import cv2
import numpy as np
import pytest


@pytest.fixture(scope="module")
def sheet(case, tmp_path_factory):
    """The file, its two --region options, and their writers."""
    notes = list(case.truth.items())[:2]
    pixels = np.vstack([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path, _ in notes])
    cv2.imwrite(path := str(tmp_path_factory.mktemp("regions") / "sheet.png"), pixels)
    height, width = len(pixels) // 2, pixels.shape[1]
    words = [f"--region=0,{top},{width},{height}" for top in (0, height)]
    return path, words, [writer for _, writer in notes]


def test_each_region_has_its_own_result_which_can_be_reproduced(run_fragwi, case, sheet, tmp_path):
    path, words, writers = sheet
    saved = run_fragwi("identify", path, "--known", case.known, *words, "--format", "json").stdout
    assert [each["candidates"][0]["writer"] for each in json.loads(saved)["results"]] == writers
    (tmp_path / "saved.json").write_text(saved)
    assert run_fragwi("reproduce", tmp_path / "saved.json").exit_code == 0


def test_a_search_says_which_region_found_what(run_fragwi, case, sheet):
    path, words, writers = sheet
    done = run_fragwi("search", path, "--in", case.known, *words, "--top=1", "--format=csv")
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [f"--region={row['questioned_region']}" for row in rows] == words
    assert [row["writer"] for row in rows] == writers


def test_regions_that_cannot_be_used_together_are_refused(run_fragwi, case, sheet):
    path, words, _ = sheet
    assert "one region" in run_fragwi("inspect", path, *words).stderr
    pair = path, path, "--reference", case.known
    assert "count twice" in run_fragwi("compare", *pair, words[0], "--region=0,0,99,99").stderr
