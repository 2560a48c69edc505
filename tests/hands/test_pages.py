"""Synthetic pages, on which it is known who wrote each line."""

import csv
import io
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import fragwi
from fragwi.backends.robust import RobustBackend
from fragwi.casework.other_hands import with_others
from fragwi.hands import pages as dividing
from fragwi.reading.page import Page
from fragwi.synthetic import draw_page

ANN, BEN, CLERK = 0, 1, 2
LINE, TOP = 130, 60


def written(*turns, page=5):
    """A page of (writer, lines) in turn."""
    drawn = (draw_page(w, page + at, lines=n)[TOP:-TOP] for at, (w, n) in enumerate(turns))
    sheet = np.vstack(list(drawn))
    return np.pad(sheet, ((TOP, TOP), (0, 0)), constant_values=np.median(sheet))


def lines_within(polygon, count):
    middles = ((800, TOP + LINE * (line + 0.5)) for line in range(count))
    inside = (cv2.pointPolygonTest(np.float32(polygon), at, False) > 0 for at in middles)
    return [line for line, is_inside in enumerate(inside, 1) if is_inside]


def saved(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, compress_level=1)
    return path


@pytest.fixture(scope="module")
def will():
    return written((ANN, 3), (BEN, 1), (ANN, 2))


@pytest.fixture(scope="module")
def known():
    return fragwi.Gallery.from_pages({"ann": draw_page(ANN), "ben": draw_page(BEN)})


def test_an_inserted_line_is_found_outlined_and_listed(will):
    found = fragwi.find_hands(will)
    parts = [(part.hand, lines_within(part.polygon, 6)) for part in found.pages[0].parts]
    assert parts == [(1, [1, 2, 3]), (2, [4]), (1, [5, 6])]
    assert [(c.line, c.before, c.after) for c in found.changes] == [(4, 1, 2), (5, 2, 1)]


def test_lines_are_counted_from_the_first_on_a_page_that_lies_on_its_side(will):
    parts = fragwi.find_hands(np.rot90(will).copy()).pages[0].parts
    assert [part.lines for part in parts] == [(1, 3), (4, 4), (5, 6)]


def test_one_hand_is_one_hand_though_a_line_is_underlined_and_a_blank_page_has_none():
    page = draw_page(ANN, 3)
    cv2.line(page, (70, TOP + 2 * LINE + 80), (1500, TOP + 2 * LINE + 84), 40, 4)
    found = fragwi.find_hands([page, np.full((400, 400), 255, np.uint8)]).to_dict()
    assert (found["hands"], [len(page["parts"]) for page in found["pages"]]) == (1, [1, 0])


def test_a_heading_in_capitals_is_no_second_hand():
    page = draw_page(ANN, 3, lines=8)
    page[: TOP + LINE] = np.median(page)
    random, x = np.random.default_rng(0), 80
    for letter in "MY LAST WILL AND TESTAMENT":
        place, scale = (x, 160 + int(random.integers(-4, 5))), random.uniform(2.3, 2.6)
        cv2.putText(page, letter, place, cv2.FONT_HERSHEY_SIMPLEX, scale, 40, 4, cv2.LINE_AA)
        x += int(random.integers(48, 58))
    model = RobustBackend(skip=("print",)).ready_model()
    divided = dividing.outline_page(model, Page(page))
    assert [(each.share, each.lines) for each in divided.passages] == [(None, (1, 1)), (0, (2, 8))]


def test_a_uniform_page_is_not_cut_into_parts_and_keeps_its_vector(monkeypatch):
    monkeypatch.setattr(dividing, "Survey", None)
    model, page = RobustBackend().ready_model(), Page(draw_page(BEN, 3))
    found, whole = dividing.divide_page(model, page).main, model.encode(model.backend.extract(page))
    assert found.encoding.blocks == pytest.approx(whole.blocks, abs=1e-5)
    assert found.encoding.traits == pytest.approx(whole.traits, abs=1e-4)


def test_each_hand_of_a_questioned_page_is_weighed_by_itself(will, known):
    result = known.identify(will).to_dict()["results"][0]
    (other,) = result["other_hands"]
    assert [each["candidates"][0]["writer"] for each in (result, other)] == ["ann", "ben"]
    assert (result["outcome"], other["outcome"], other["lines"]) == ("candidate", "candidate", [4])
    assert lines_within(other["polygons"][0], 6) == [4]


def test_a_page_is_none_only_if_all_its_hands_are(will, known):
    found = known.identify(will)[0]
    main, outcomes = replace(found, outcome="none"), ("none", "inconclusive", "candidate")
    pages = [with_others(main, [replace(found.other_hands[0], outcome=o)]) for o in outcomes]
    assert [page.outcome for page in pages] == ["none", "inconclusive", "inconclusive"]
    assert "not for line 4" in found.reason


def test_one_clerk_on_both_sides_adds_no_likeness():
    first, second = written((ANN, 3), (CLERK, 2)), written((BEN, 3), (CLERK, 2), page=9)
    found, whole = (fragwi.compare(first, second, skip=skip) for skip in ((), ("hands",)))
    without = fragwi.compare(written((ANN, 3)), written((BEN, 3), page=9))
    assert found.score == pytest.approx(without.score, abs=0.03)
    assert whole.score > found.score + 0.1
    assert [len(found.other_hands), len(whole.other_hands)] == [1, 0]
    assert [passage.lines for passage in found.second[0].left_out] == [(4, 5)]


def test_a_second_hand_on_a_specimen_is_left_out_and_listed(tmp_path):
    saved(written((ANN, 4), (CLERK, 2)), tmp_path / "known/ann/letter.png")
    done = fragwi.enroll(tmp_path / "known.fragwi", tmp_path / "known")
    assert done.notes[0].endswith("letter.png: writing in another hand was left out, in lines 5-6.")
    stored = fragwi.Gallery.open(tmp_path / "known.fragwi")
    alone = fragwi.Gallery.from_pages({"ann": written((ANN, 4))})
    assert stored.encodings.vectors[0] @ alone.encodings.vectors[0] > 0.88  # 0.72 with the clerk
    assert stored.records[0].note == done.notes[0]


def test_a_book_gets_its_scribes_named_by_one_of_its_own_folios(tmp_path, run_fragwi):
    folios = [[(ANN, 4)], [(ANN, 4)], [(ANN, 2), (BEN, 3)], [(BEN, 4)], [(ANN, 4)]]
    for number, turns in enumerate(folios, 8):
        saved(written(*turns, page=2 * number), tmp_path / f"book/f{number}.png")
    (tmp_path / "known.csv").write_text("path,writer\nbook/f8.png,ann\n")
    arguments = "hands", tmp_path / "book", "--known", tmp_path / "known.csv", "--format"
    found = json.loads(run_fragwi(*arguments, "json", "--plot", tmp_path / "hands.png").stdout)
    hands = [[part["hand"] for part in page["parts"]] for page in found["pages"]]
    assert hands == [[1], [1], [1, 2], [2], [1]]
    assert [(hand["writer"], hand["pages"]) for hand in found["summary"]] == [("ann", 4), (None, 2)]
    pixels = np.asarray(Image.open(tmp_path / "hands.png").convert("RGB")).reshape(-1, 3)
    assert {(0, 0x72, 0xB2), (0xD5, 0x5E, 0)} <= set(map(tuple, pixels[::7].tolist()))
    rows = list(csv.DictReader(io.StringIO(run_fragwi(*arguments, "csv").stdout)))
    assert [(row["first_line"], row["writer"]) for row in rows[2:4]] == [("1", "ann"), ("3", "")]


def test_known_writers_under_another_model_name_the_same_hands(will):
    specimens = {"ann": draw_page(ANN), "ben": draw_page(BEN)}
    found = fragwi.find_hands(will, fragwi.Gallery.from_pages(specimens, clusters=16))
    assert [hand.result.candidates[0].writer for hand in found.hands] == ["ann", "ben"]
