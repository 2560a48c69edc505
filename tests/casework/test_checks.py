"""Mistakes and tricks that must not end in a name. The pages are synthetic."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

import fragwi
from fragwi.casework.misfiling import misfiled
from fragwi.cli.casework import say_notes
from fragwi.reading.page import PageRecord
from fragwi.synthetic import draw_line, draw_page

ONE, TWO, NOTE = (draw_page(0, page, lines=4) for page in range(3))
STRANGER, FOIL = draw_page(2, lines=4), draw_page(3, lines=4)


def saved(folder, **pages):
    folder.mkdir(parents=True, exist_ok=True)
    for name, page in pages.items():
        cv2.imwrite(str(folder / f"{name}.png"), page)
    return folder


def kinds(result):
    return [(caution.kind, caution.decisive) for caution in result.cautions]


@pytest.fixture(scope="module")
def suspects():
    return fragwi.Gallery.from_pages({"ann": [ONE, TWO], "bob": FOIL})


def test_an_ordinary_page_or_line_is_named_with_no_caution(suspects):
    for result in suspects.identify(
        [NOTE, draw_line(0, text="we shall visit him on monday at nine if it rains")[0]]
    ):
        assert (result.outcome, result.candidates[0].writer) == ("candidate", "ann")
        assert result.cautions == ()


def test_a_misfiled_page_is_named_in_every_output_and_its_folder_is_not(run_fragwi, tmp_path):
    saved(tmp_path / "known" / "bob", own=FOIL, stray=ONE)
    saved(tmp_path / "known" / "cat", own=STRANGER)
    words = "identify", saved(tmp_path, note=NOTE) / "note.png", "--known", tmp_path / "known"
    (result,) = json.loads(run_fragwi(*words, "--format", "json").stdout)["results"]
    (caution,) = result["cautions"]
    assert (result["outcome"], result["reason"]) == ("inconclusive", caution["sentence"])
    assert [page["path"] for page in caution["pages"]] == [str(tmp_path / "known/bob/stray.png")]
    assert (result["candidates"][0]["writer"], result["candidates"][0]["log10_lr"]) == ("bob", None)
    for form in ("table", "csv"):
        printed = run_fragwi(*words, "--format", form).stdout
        assert "stray.png" in printed
        assert "own.png" not in printed


@pytest.mark.parametrize(
    ("hands", "amounts", "expected"),
    [
        ("ab", (99, 99), [("0", True)]),
        ("bab", (99, 99, 99), [("1", True)]),
        ("abac", (99,) * 4, [("02", True)]),
        ("aba", (99, 99, 99), [("1", False)]),
        ("aa", (99, 99), []),
        ("bc", (99, 99), []),
        ("ab", (99, 8), []),
    ],
)
def test_which_specimens_are_in_doubt_for_a_page_in_hand_a(hands, amounts, expected):
    letters = np.array(["a", *hands])
    records = [PageRecord(str(place)) for place in range(len(hands))]
    found = misfiled(7.0 * (letters[:, None] == letters), np.array(amounts), records)
    assert [("".join(p.name for p in each.pages), each.decisive) for each in found] == expected


def test_a_misfiled_page_is_found_under_a_model_of_its_own(population_folder):
    known = {
        str(n): sorted((population_folder / f"writer-{n}").glob("*.png")) for n in range(100, 122)
    }
    known["100"][1] = ONE
    gallery = fragwi.Gallery.from_pages(known, built_in=False, clusters=16, max_fragments=2000)
    stray, ordinary = gallery.identify([NOTE, draw_page(103, 9, lines=4)])
    assert (stray.outcome, kinds(stray)) == ("inconclusive", [("misfiled", True)])
    assert ordinary.cautions == ()


def test_a_copy_is_recognised_and_a_collage_names_nobody(suspects):
    collage = np.block(
        [
            [ONE[320:450, 800:], TWO[190:320, :800]],
            [TWO[450:580, 800:], ONE[60:190, 800:]],
            [ONE[190:320, :800], TWO[60:190, :800]],
        ]
    )
    copy, pasted = suspects.identify([cv2.resize(TWO[:450], None, fx=0.7, fy=0.7), collage])
    assert (copy.outcome, kinds(copy)) == ("uncalibrated", [("copy", True)])
    assert copy.also_specimen == (suspects.records[1],)
    assert (pasted.outcome, kinds(pasted)) == ("inconclusive", [("pasted", True)])
    assert set(pasted.cautions[0].pages) == set(suspects.records[:2])
    assert copy.candidates[0].log10_lr is pasted.candidates[0].log10_lr is None


def test_one_pasted_word_is_shown_and_the_rest_still_names_its_writer(suspects):
    page = draw_page(0, 5, lines=7)
    page[-190:-60, 900:] = 255
    page[-190:-60, 1000:1350] = ONE[190:320, 200:550]
    (result,) = suspects.identify(page)
    assert (result.outcome, kinds(result)) == ("candidate", [("pasted", False)])
    assert (np.concatenate(result.cautions[0].places) > (950, len(page) - 260)).all()


def test_a_signature_is_ranked_and_nobody_is_named():
    signed = [draw_line(0, line, text="harbour village")[0] for line in range(3)]
    (result,) = fragwi.identify_case(signed[0], {"ann": signed[1:], "bob": FOIL})
    assert (result.outcome, kinds(result)) == ("inconclusive", [("imitation", True)])
    assert (result.candidates[0].writer, result.sentence) == ("ann", None)


def test_a_requested_text_is_allowed_for_and_still_names_its_writer():
    text = "please bring the yellow basket to the market before friday"
    note, specimen = (draw_line(0, line, text=text)[0] for line in range(2))
    found = fragwi.compare(note, specimen)
    assert (found.outcome, kinds(found)) == ("candidate", [("same_words", False)])


def test_a_gallery_file_is_checked_from_its_images_and_says_when_they_are_gone(tmp_path):
    folder = saved(tmp_path / "known" / "ann", one=ONE)
    saved(tmp_path / "known" / "bob", own=FOIL, stray=STRANGER)
    fragwi.enroll(path := tmp_path / "known.fragwi", tmp_path / "known")
    assert kinds(fragwi.identify_case(ONE[1:], path)[0]) == [("copy", True)]
    saved(folder, one=TWO)
    (tmp_path / "known/bob/stray.png").unlink()
    copy, note, stray = fragwi.identify_case([ONE[1:], NOTE, draw_page(2, 1, lines=4)], path)
    assert (copy.outcome, kinds(copy)) == ("inconclusive", [("unchecked", True)])
    assert (note.outcome, kinds(note)) == ("candidate", [("unchecked", False)])
    assert kinds(stray) == [("misfiled", True), ("unchecked", False)]


def test_a_strangers_note_between_two_true_ones_is_not_attributed(run_fragwi, tmp_path):
    words = (
        "compare",
        saved(tmp_path / "a", p1=NOTE, p2=STRANGER, p3=TWO),
        saved(tmp_path / "b", s=ONE),
    )
    (result := tmp_path / "result.json").write_text(run_fragwi(*words, "--format", "json").stdout)
    found = json.loads(result.read_text())
    assert (found["outcome"], found["log10_lr"]) == ("inconclusive", None)
    assert [page["outcome"] == "candidate" for page in found["pages"]] == [True, False, True]
    assert [group["pages"] for group in found["groups"]] == [[0, 2], [1]]
    rows = [line.split() for line in run_fragwi(*words).stdout.splitlines() if "together" in line]
    assert [row[:5] for row in rows] == [["2", "pages", "together", "1", "candidate"]]
    found["pages"][1]["outcome"] = "candidate"
    result.write_text(json.dumps(found))
    (difference,) = fragwi.reproduce(result).differences
    assert "p2.png, page 1: outcome was 'candidate'" in difference


def test_two_strangers_are_each_excluded():
    found = fragwi.compare([STRANGER, draw_page(4, lines=4)], ONE)
    assert (found.outcome, kinds(found)) == ("none", [("several_hands", False)])
    assert found.log10_lr == max(page.candidates[0].log10_lr for page in found.pages)


def test_the_count_of_pages_leaves_out_the_populations(suspects, capsys):
    found, laid_out = suspects.identify(NOTE), PageRecord("page.png", layout="page.xml")
    inputs = {**found.provenance.inputs, "questioned": (laid_out,), "population": (laid_out,) * 40}
    say_notes(replace(found, provenance=replace(found.provenance, inputs=inputs)))
    assert "limited 1 of 4 pages" in capsys.readouterr().err
