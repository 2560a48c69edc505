"""The built-in population as the default. The pages are synthetic, and show only the logic."""

import json

import cv2
import numpy as np
import pytest

import fragwi
from fragwi.backends.built_in import PATH, built_in_file
from fragwi.backends.robust import RobustBackend
from fragwi.errors import SettingsError
from fragwi.gallery.upkeep import gallery_info, refit_gallery
from fragwi.synthetic import draw_page


def test_the_file_is_small_credited_and_made_by_this_revision():
    file = built_in_file()
    assert PATH.stat().st_size < 10_000_000
    assert file.values["revision"] == RobustBackend.revision
    assert all("CC BY 4.0" in credit for credit in file.values["credits"])
    # Fewer directions than writers, so that none of them is one writer's own.
    assert len(file.arrays["model/prior.directions"]) < len(file.values["calibration"]["writers"])


def test_a_small_case_is_decided_with_no_reference(gallery, case):
    found = gallery.identify(list(case.truth))
    assert [(r.outcome, r.candidates[0].writer) for r in found] == [
        ("candidate", writer) for writer in case.truth.values()
    ]
    assert found.to_dict()["calibration"]["source"] == "built-in population"
    strangers = gallery.identify([draw_page(writer, lines=4) for writer in (50, 51, 52)])
    assert "candidate" not in {result.outcome for result in strangers}


def test_identify_with_one_writer_is_compare(case, run_fragwi, tmp_path):
    note = case.questioned / "note-1.png"
    for writer in ("writer-000", "writer-003"):
        (alone,) = fragwi.identify_case(note, {"B": case.known / writer})
        pair = fragwi.compare(note, case.known / writer)
        assert (alone.outcome, alone.candidates[0]) == (pair.outcome, pair.candidate)
        assert (pair.outcome == "candidate") == (writer == "writer-000")
    done = run_fragwi("compare", note, case.known / "writer-000", "--format", "json")
    assert "built-in population" in done.stderr
    (saved := tmp_path / "result.json").write_text(done.stdout)
    assert json.loads(done.stdout)["outcome"] == "candidate"
    assert fragwi.reproduce(saved).same


def rippled(page):
    """As through uneven glass. No population was prepared with it."""
    rows, columns = np.indices(page.shape, np.float32)
    return cv2.remap(
        page, columns + 2 * np.sin(rows / 1.5), rows, cv2.INTER_LINEAR, borderValue=255
    )


def embossed(page):
    broad = cv2.erode(page, np.ones((6, 6), np.uint8))
    return np.maximum(broad, 255 - np.roll(page, (2, 2), (0, 1)))


@pytest.mark.parametrize("damage", [rippled, embossed])
def test_damage_that_strangers_share_accuses_nobody(damage):
    known = {"suspect": damage(draw_page(0, lines=4))}
    notes = [damage(draw_page(writer, 1, lines=4)) for writer in (1, 2, 3)]
    assert "candidate" not in {result.outcome for result in fragwi.identify_case(notes, known)}


def test_an_unknown_condition_is_named_and_does_not_clear_the_true_writer():
    note = rippled(draw_page(3, 1, lines=4))
    (result,) = fragwi.identify_case(note, {"writer": draw_page(3, lines=4)})
    assert (result.fit.grade, result.outcome) == ("partial", "inconclusive")
    assert result.candidates[0].log10_lr > -1
    assert "(the questioned writing shows " in result.reason


def test_a_few_level_lines_are_no_noisier_than_any_text():
    """Halves that held the tops and the bottoms of the lines made strangers agree."""
    gallery = fragwi.Gallery.from_pages({str(n): draw_page(7, n, lines=n) for n in (3, 4, 5)})
    assert np.ptp(gallery.encodings.noise) < 0.15


def test_new_galleries_share_the_model_and_keep_their_traits(case, gallery, tmp_path):
    done = fragwi.enroll(path := tmp_path / "g.fragwi", case.known)
    opened = fragwi.Gallery.open(path)
    assert (done.fitted_on, opened.model_hash) == (None, gallery.model_hash)
    assert np.array_equal(opened.encodings.traits, gallery.encodings.traits)
    assert np.array_equal(opened.encodings.blocks, gallery.encodings.blocks)
    assert not gallery_info(path)["model_outgrown"]


def test_refit_moves_a_gallery_with_the_former_defaults_over(case, gallery, tmp_path):
    former = {"power": 0.5, "max_fragments": 10_000, "cluster_power": 1, "sharpness": 24}
    path, note = tmp_path / "g.fragwi", case.questioned / "note-1.png"
    fragwi.enroll(path, case.known, built_in=False, adaptive_sizes=False, **former)
    assert "gallery refit" in fragwi.identify_case(note, path)[0].reason
    refit_gallery(path)
    assert fragwi.Gallery.open(path).model_hash == gallery.model_hash
    assert fragwi.identify_case(note, path)[0].outcome == "candidate"


def test_another_method_needs_a_reference_to_compare(case):
    with pytest.raises(SettingsError, match="give a reference"):
        fragwi.compare(case.questioned / "note-1.png", case.known / "writer-000", preset="paper")
