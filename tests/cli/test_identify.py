import csv
import hashlib
import io
import json
import shutil

import pytest
from PIL import Image

from fragwi.synthetic import draw_page, write_case


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A tiny case in the current folder."""
    write_case(tmp_path / "case", writers=2, specimens=1, lines=2, width=1000)
    monkeypatch.chdir(tmp_path / "case")
    return tmp_path / "case"


@pytest.fixture
def identify(here, run_fragwi):
    return lambda *words: run_fragwi("identify", "questioned", "--known", "known", *words)


def test_json_has_the_documented_keys_and_the_provenance(identify, here):
    document = json.loads(identify("--format", "json", "--seed", 3).stdout)
    result = document["results"][1]
    assert (result["questioned"], result["page"]) == ("questioned/note-2.png", 1)
    assert (result["outcome"], result["candidates"][0]["writer"]) == ("candidate", "writer-001")
    assert result["candidates"][0]["log10_lr"] > 1
    provenance = document["provenance"]
    digest = hashlib.sha256((here / "questioned/note-2.png").read_bytes()).hexdigest()
    assert (provenance["inputs"]["questioned"][1]["sha256"], provenance["seed"]) == (digest, 3)


def test_labels_stay_text_in_csv_and_on_the_terminal(identify, here):
    (here / "known/writer-000").rename(here / "known/=1+1")
    (here / "known/writer-001").rename(here / "known/[red]\x1b[2J")
    rows = list(csv.DictReader(io.StringIO(identify("--format", "csv", "--top", 1).stdout)))
    assert [row["writer"] for row in rows] == ["'=1+1", "[red]<U+001B>[2J"]
    assert "[red]\\x1b[2J" in identify().stdout


def test_blank_pages_are_no_failure_but_unreadable_ones_are(identify, here):
    for folder in ("questioned", "known/writer-000"):
        Image.new("L", (500, 500), 255).save(here / folder / "blank.png")
    (here / "known/no-pages").mkdir()
    done = identify()
    assert done.exit_code == 0
    assert "no-pages" in done.stderr
    assert "blank.png: unsuitable" in done.stdout
    assert "Skipped known/writer-000/blank.png" in done.stderr

    (here / "questioned/cut.png").write_bytes(b"\x89PNG")
    done = identify("--format", "json")
    assert (done.exit_code, len(json.loads(done.stdout)["results"])) == (1, 3)
    assert "cut.png" in done.stderr

    (here / "questioned/cut.png").rename(here / "known/writer-001/cut.png")
    done = identify()
    assert (done.exit_code, done.stdout) == (1, "")
    assert "cut.png" in done.stderr


@pytest.mark.parametrize(
    "words",
    [("--top", 0), ("--region", "1,2"), ("--codes",), ("--rank-only", "--reference", "known")],
)
def test_wrong_usage_exits_with_2(identify, words):
    assert identify(*words).exit_code == 2


def test_reproduce_follows_a_case_and_names_what_changed(identify, here, run_fragwi, monkeypatch):
    (here / "result.json").write_text(identify("--format", "json", "--seed", 5).stdout, "utf-16")
    moved = shutil.copytree(here, here.with_name("moved"))
    monkeypatch.chdir(here.parent)
    assert run_fragwi("reproduce", here / "result.json").exit_code == 0
    monkeypatch.chdir(moved)
    assert run_fragwi("reproduce", "result.json").exit_code == 0

    Image.fromarray(draw_page(1, 8, lines=2)).save("questioned/note-1.png")
    Image.fromarray(draw_page(0, 8, lines=2)).save("known/writer-000/more.png")
    done = run_fragwi("reproduce", "result.json")
    assert done.exit_code == 1
    assert "The questioned page questioned/note-1.png has changed." in done.stdout
    assert "The specimen known/writer-000/more.png is new." in done.stdout
    assert "The model's hash was" not in done.stdout  # no specimen shapes it
    assert "rank 1: writer was 'writer-000' and is 'writer-001'" in done.stdout


def test_reproduce_takes_only_results(identify, here, run_fragwi):
    document = json.loads(identify("--format", "json").stdout)
    document["provenance"]["request"]["options"]["recognizer"] = "somebody/else"
    for text in ("", "[]", '{"provenance": 1}', json.dumps(document)):
        (here / "result.json").write_text(text)
        done = run_fragwi("reproduce", "result.json")
        assert done.exit_code == 1
        assert "is not the JSON result" in done.stderr
