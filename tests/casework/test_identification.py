import dataclasses
import json

import numpy as np
import pytest
from PIL import Image

import fragwi
from fragwi.errors import CaseError, ReadError, SettingsError
from fragwi.synthetic import draw_page, writer_name


def test_each_note_gets_its_writer_and_no_claim_without_calibration(gallery, case):
    found = gallery.identify(list(case.truth), top=9, calibrate=False)
    assert [result.candidates[0].writer for result in found] == list(case.truth.values())
    for result in found:
        scores = [candidate.score for candidate in result.candidates]
        assert len(scores) == 4
        assert scores == sorted(scores, reverse=True)
        assert (result.outcome, result.candidates[0].log10_lr) == ("uncalibrated", None)
    with pytest.raises(dataclasses.FrozenInstanceError):
        found[0].outcome = "candidate"


def test_a_result_is_the_same_alone_in_company_and_from_memory(gallery):
    note, other = draw_page(1, 7, lines=2), draw_page(2, 7, lines=1, width=800)
    alone = gallery.identify(note, workers=fragwi.Workers(1))[0]
    together = gallery.identify([other, Image.fromarray(note), *[other] * 15, note])
    assert len(together) == 18
    assert alone.candidates == together[1].candidates == together[17].candidates


def test_a_blank_page_ranks_nobody(gallery):
    (result,) = gallery.identify(np.full((600, 800), 255, np.uint8))
    assert (result.outcome, result.candidates) == ("unsuitable", ())
    assert result.reason


def test_a_specimen_or_a_part_of_one_is_flagged(gallery, case):
    specimen = case.known / "writer-002" / "page-1.png"
    for region in (None, (0, 0, 1600, 400)):
        (result,) = gallery.identify(specimen, region=region)
        assert [record.name for record in result.also_specimen] == [str(specimen)]
        assert result.examined.record.region == region
    assert gallery.identify(case.questioned)[0].also_specimen == ()


def test_one_bad_file_does_not_stop_the_others(gallery, case, tmp_path):
    (bad := tmp_path / "bad.png").write_text("no image")
    found = gallery.identify([bad, case.questioned / "note-1.png"])
    assert (len(found), [page.name for page in found.unreadable]) == (1, [str(bad)])
    with pytest.raises(ReadError, match=r"bad\.png"):
        gallery.identify(bad)


def test_one_writer_is_a_case_only_where_it_can_be_weighed():
    known = {"007": draw_page(0, lines=3), "7": draw_page(1, lines=3)}
    note = draw_page(0, 1, lines=3)
    assert fragwi.identify_case(note, known)[0].candidates[0].writer == "007"
    assert fragwi.identify_case(note, {"007": known["007"]})[0].outcome == "candidate"
    with pytest.raises(CaseError, match="one writer, '007'"):
        fragwi.identify_case(note, {"007": known["007"]}, calibrate=False)


def test_a_gallerys_shortcut_is_the_same_case_and_can_be_reproduced(
    case, population_folder, tmp_path
):
    method = {"preset": "paper", "fragment_size": 11, "clusters": 8}
    note, saved = case.questioned / "note-1.png", tmp_path / "result.json"
    few = [population_folder / writer_name(n) for n in (100, 101)]
    in_memory = fragwi.Gallery.from_pages(case.known, **method)
    in_memory.save(path := tmp_path / "g.fragwi")
    direct = fragwi.identify_case(note, path, reference=few)
    assert direct.provenance.preset == "paper"
    for gallery in (in_memory, fragwi.Gallery.open(path)):
        found = gallery.identify(note, reference=few)
        assert found.results == direct.results
        saved.write_text(json.dumps(found.to_dict()))
        assert fragwi.reproduce(saved).same
    with pytest.raises(SettingsError, match="preset 'paper', not 'robust'"):
        fragwi.identify_case(note, case.known, reference=path, preset="robust")
    shared = fragwi.Gallery.from_pages(case.known, model=in_memory.model)
    assert shared.identify(note).provenance.request is None
