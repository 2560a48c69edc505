import csv
import io
import json
import shutil
from threading import Event

import pytest

from fragwi import Gallery
from fragwi.parallel import Workers
from fragwi.workbench import jobs, strip


@pytest.fixture(scope="module")
def enrolled(open_bench, scans, tmp_path_factory):
    bench = open_bench(tmp_path_factory.mktemp("archive"))
    bench.post("archive/add", path=str(scans / "codex"))
    return bench


@pytest.fixture
def archive(enrolled, open_bench):
    """A copy, beside the original so that the pages' relative paths hold."""
    folder = enrolled.folder.with_name("archive-copy")
    yield open_bench(shutil.copytree(enrolled.folder, folder))
    shutil.rmtree(folder)


def rows(bench, path="archive/hands.csv", **query):
    return list(csv.DictReader(io.StringIO(bench.get(path, **query).data.decode("utf-8-sig"))))


def hands(bench):
    return [row["hand"].removeprefix("Hand ") for row in rows(bench)]


def keys(bench):
    return bench.desk.archive.required().gallery.fingerprints


def test_the_groups_are_the_commands(enrolled, run_fragwi):
    printed = run_fragwi("cluster", enrolled.folder / "archive.fragwi", "--format", "json").stdout
    groups = {page["path"]: str(page["group"]) for page in json.loads(printed)["pages"]}
    assert hands(enrolled) == [groups[row["path"]] for row in rows(enrolled)] == list("111223")
    assert "Hand 1 f1.png to f3.png 3 pages" in enrolled.screen("archive")


def test_corrections_are_labels_that_survive_a_restart_and_can_be_undone(archive, open_bench):
    pages, before = keys(archive), []
    for path, form, after in [
        ("rename", {"hand": "Hand 2", "name": "B"}, "111BB3"),
        ("move", {"page": pages[2], "name": "B"}, "11BBB3"),
        ("move", {"page": pages[0], "split": ""}, "21BBB3"),
        ("merge", {"hand": ["Hand 3", "B"]}, "21BBBB"),
        ("group", {"strictness": "1.5"}, "21BBBB"),
    ]:
        before.append(hands(archive))
        archive.post(f"archive/{path}", **form)
        assert hands(archive) == hands(open_bench(archive.folder)) == list(after)
    file = archive.folder / "archive.fragwi"
    assert Gallery.open(file).encodings.writers == ("Hand 2", "Hand 1", *"BBBB")
    while before:
        archive.post("archive/undo")
        assert hands(archive) == before.pop()
    assert Gallery.open(file).writers == ()


def test_the_export_is_a_manifest_and_the_commands_labels_show(archive, run_fragwi, tmp_path):
    text = archive.get("archive/hands.csv").data.decode("utf-8-sig")
    (tmp_path / "hands.csv").write_text(text.replace("Hand 3,", "Hand 3,C"))
    run_fragwi("gallery", "label", archive.folder / "archive.fragwi", tmp_path / "hands.csv")
    assert hands(archive) == list("11122C")


def test_a_box_finds_what_the_command_finds(enrolled, run_fragwi, scans):
    box, gallery = "0,0,1600,330", enrolled.folder / "archive.fragwi"
    found = rows(enrolled, f"archive/page/{keys(enrolled)[3]}/like", box=box, csv=1)
    words = "search", scans / "codex/f4.png", "--in", gallery, "--region", box, "--top", 6
    matches = json.loads(run_fragwi(*words, "--format", "json").stdout)["results"][0]["matches"]
    others = [(each["path"], each["score"]) for each in matches if "f4.png" not in each["path"]]
    assert [(row["path"], float(row["score"])) for row in found] == others
    assert found[0]["path"].endswith("f5.png")
    margin = enrolled.screen(f"archive/page/{keys(enrolled)[3]}/like", box="0,0,30,30")
    assert "Draw a larger box." in margin


def test_the_changes_of_hand_go_by_the_users_names(archive):
    archive.post("archive/changes")
    archive.post("archive/rename", hand="Hand 2", name="B")
    changes = [(r["path"][-6:], r["from"], r["to"]) for r in rows(archive, "archive/changes.csv")]
    assert changes == [("f4.png", "Hand 1", "B"), ("f6.png", "B", "Hand 3")]
    assert "Bf4.png, line 1f5.png, line 5" in archive.screen("archive/changes")


def test_a_bad_file_is_named_and_a_wrong_folder_can_be_taken_out(archive, scans, tmp_path):
    wrong = shutil.copytree(scans / "questioned", tmp_path / "wrong")
    (wrong / "torn.png").write_bytes((wrong / "note.png").read_bytes()[:900])
    archive.post("archive/add", path=f'"{wrong}"')
    screen = archive.screen("archive")
    assert "codex/f1.png" in screen and "wrong/note.png" in screen
    assert "7 pages in" in screen and "1 file left out" in screen and "torn.png is a" in screen
    archive.post("archive/remove", path=str(wrong))
    archive.post("archive/remove", page=keys(archive)[0])
    assert hands(archive) == list("11223")
    assert "left out" not in archive.screen("archive")
    assert (wrong / "note.png").exists() and (scans / "codex/f1.png").exists()
    assert "does not exist" in archive.post("archive/add", path=str(wrong / "typo"))["error"]


def test_a_cancelled_enrolment_keeps_its_pages_and_goes_on(bench, scans, open_bench):
    reached, cancelled = Event(), Event()

    def pausing(workers):
        def progress(stage, done, total):
            if done == 2:
                reached.set()
                cancelled.wait()
            workers.progress(stage, done, total)

        bench.desk.archive.add(scans / "known", Workers(1, progress))

    job = bench.desk.start("archive", "Adding", pausing)
    assert reached.wait(60)
    assert "1 of 2" in bench.screen("archive")
    job.cancel()
    cancelled.set()
    job.wait()
    again = open_bench(bench.folder)
    assert hands(again) == [""]
    assert "did not finish. The pages that were added are kept." in again.screen("archive")
    assert "Remove its pages" in again.screen("archive")
    again.post("archive/add", path=str(scans / "known"))
    assert hands(again) == ["1", "2"]
    assert "did not finish" not in again.screen("archive")


def test_the_time_left_follows_the_pace_of_the_stage(monkeypatch):
    def work(workers):
        for now[0], done in [(1000, 1), (1060, 20)]:
            workers.progress("Reading", done, 100)

    now = [0]
    monkeypatch.setattr(jobs, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    job = jobs.Job("Adding", work, 1)
    job.wait()
    assert job.minutes_left == 4


def test_the_chart_of_a_large_archive_stays_small():
    bars = {f"h{hand}": strip.stretches(range(hand, 20_000, 100)) for hand in range(100)}
    lanes = strip.lanes(bars, 20_000, {})
    assert [lane.name for lane in lanes] == [*(f"h{hand}" for hand in range(8)), "92 more"]
    assert (lanes[0].bars[:2], lanes[-1].bars) == ([(0, 1), (100, 101)], [(8, 20_000)])
