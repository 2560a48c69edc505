import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

from fragwi import Gallery
from fragwi.gallery import searching
from fragwi.matching.reranking import rerank
from fragwi.synthetic import draw_page


@pytest.fixture(scope="module")
def pages(small_pages, small):
    return Gallery.from_pages(small_pages, **small)


@pytest.fixture(scope="module")
def note():
    return draw_page(3, 7, lines=2, width=700)


def vector_of(note, gallery):
    return Gallery.from_pages(note, model=gallery.model).encodings.vectors[0]


def test_matches_are_the_nearest_by_brute_force(pages, note):
    cosines = pages.encodings.vectors @ vector_of(note, pages)
    matches = pages.search(note, top=50)[0].matches
    assert [match.record for match in matches] == [pages.records[r] for r in np.argsort(-cosines)]
    assert [match.score for match in matches] == pytest.approx(np.sort(cosines)[::-1], abs=1e-3)
    assert pages.search(note, top=3)[0].matches == matches[:3]


@pytest.mark.parametrize("shortlist", [8, 100])
def test_reranking_takes_the_questioned_page_and_its_shortlist(pages, note, shortlist, monkeypatch):
    monkeypatch.setattr(searching, "SHORTLIST", shortlist)
    vector = vector_of(note, pages)
    rows = np.argsort(-pages.encodings.vectors @ vector)[:shortlist]
    reranked = rerank(np.vstack([vector, pages.encodings.vectors[rows]]))
    expected = dict(zip((pages.records[r] for r in rows), reranked[1:] @ reranked[0], strict=True))
    matches = pages.search(note, top=8, rerank=True)[0].matches
    assert [m.score for m in matches] == pytest.approx(
        [expected[m.record] for m in matches], abs=0.02
    )
    assert matches[0].score == pytest.approx(max(expected.values()), abs=0.02)


@pytest.mark.parametrize("reranked", [False, True])
def test_an_enrolled_page_finds_itself_first_and_once(pages, reranked):
    matches = pages.search(pages.sources[5], top=12, rerank=reranked)[0].matches
    assert [match.identical for match in matches] == [True] + [False] * 11
    assert len({match.record for match in matches}) == 12


def test_pages_that_cannot_be_compared_are_left_out_and_ties_keep_their_order():
    scores = np.array([0.5, np.nan, 0.9, 0.5, 0.5])
    assert searching.best_places(scores, 3).tolist() == [2, 0, 3]
    assert searching.best_places(scores, 9).tolist() == [2, 0, 3, 4]


def test_the_command_goes_on_past_bad_pages(enrolled, folder, note, tmp_path, run_fragwi):
    asked, sheet = tmp_path / "asked", tmp_path / "sheet.png"
    asked.mkdir()
    Image.fromarray(note).save(asked / "a $手$.png")
    Image.new("L", (700, 300), 255).save(asked / "blank.png")
    (asked / "broken.png").write_bytes(b"no picture")
    (folder / "writer-003" / "page-1.png").unlink()
    result = run_fragwi("search", asked, "--in", enrolled, "--format", "json", "--plot", sheet)
    found, blank = json.loads(result.stdout)["results"]
    assert (result.exit_code, "broken.png" in result.stderr) == (1, True)
    assert (len(found["matches"]), blank["matches"], bool(blank["unsuitable"])) == (5, [], True)
    with Image.open(sheet) as picture:
        inked = np.asarray(picture.convert("L")) < 128
    first_row, second_row = (np.array_split(row, 6, axis=1) for row in np.array_split(inked, 2))
    assert all(tile.any() for tile in first_row)
    assert [tile.any() for tile in second_row] == [True] + [False] * 5
    as_csv = run_fragwi("search", asked, "--in", enrolled, "--format", "csv").stdout
    paths = [row["path"] for row in csv.DictReader(io.StringIO(as_csv))]
    assert paths == [*(match["path"] for match in found["matches"]), ""]


def test_a_sheet_never_replaces_a_scan(enrolled, folder, run_fragwi):
    scan = folder / "writer-000" / "page-1.png"
    before = scan.read_bytes()
    assert run_fragwi("search", scan, "--in", enrolled, "--plot", scan).exit_code == 2
    assert scan.read_bytes() == before
