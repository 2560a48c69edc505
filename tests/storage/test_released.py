"""Galleries and results that fragwi 0.1.0 made from synthetic pages, which are gone.

Never make these files again: they stand for those that users have. A change of method that moves
the scores a little raises the backend's `revision`. One that moves them more than is allowed here
goes behind an `added_setting`.
"""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import fragwi
from fragwi.backends import presets
from fragwi.backends.paper import PaperBackend
from fragwi.errors import GalleryError
from fragwi.gallery.upkeep import gallery_info, refit_gallery
from fragwi.storage.store import Store

HERE = Path(__file__).parent / "released"
NOTE, SPECIMEN, OTHER = (
    HERE / f"{name}.png" for name in ("note-by-001", "specimen-by-001", "note-by-103")
)


@pytest.mark.parametrize(
    ("name", "note", "recorded"),
    [
        ("synthetic", HERE / "note.png", {"writer-001": 0.515, "writer-000": -0.191}),
        ("labelled", NOTE, {"writer-001": 0.431, "writer-003": -0.070}),
        ("paper", NOTE, {"writer-001": 0.495, "writer-003": 0.147}),
    ],
)
def test_a_gallery_identifies_and_searches_as_recorded(name, note, recorded):
    gallery = fragwi.Gallery.open(HERE / f"{name}.fragwi")
    assert gallery.model_hash == gallery_info(gallery.path)["model"]
    scores = {each.writer: each.score for each in gallery.identify(note, top=2)[0].candidates}
    assert scores == pytest.approx(recorded, abs=0.02)
    assert Path(gallery.search(note)[0].matches[0].record.name).parent.name == "writer-001"


def test_a_prepared_gallery_calibrates_as_known_writers_and_as_a_population():
    prepared = HERE / "prepared.fragwi"
    present, absent = fragwi.identify_case([OTHER, NOTE], prepared)
    assert (present.outcome, present.candidates[0].writer) == ("candidate", "writer-103")
    assert absent.outcome == "none"
    ratios = [fragwi.compare(page, SPECIMEN, reference=prepared).log10_lr for page in (NOTE, OTHER)]
    assert ratios == pytest.approx([1.57, -1.25], abs=0.1)


@pytest.mark.parametrize("name", ["labelled", "prepared", "paper"])
def test_a_gallery_can_be_extended(name, tmp_path):
    path = shutil.copy(HERE / f"{name}.fragwi", tmp_path)
    assert fragwi.enroll(path, {"writer-001": SPECIMEN}).added == 1
    assert fragwi.Gallery.open(path).search(SPECIMEN)[0].matches[0].identical


@pytest.mark.parametrize("command", ["identify", "compare"])
def test_a_result_is_reproduced_unless_the_revision_is_named(command, monkeypatch):
    monkeypatch.chdir(HERE)
    again = fragwi.reproduce(f"{command}.json")
    if again.result.provenance.revision == 1:
        assert again.differences == ()
    else:
        assert "revision was 1" in " ".join(again.differences[:1] + again.notes)
        assert all("score was" in text for text in again.differences[1:])


def test_another_revision_is_told_until_the_gallery_is_refitted(tmp_path, monkeypatch):
    path, saved = tmp_path / "g.fragwi", tmp_path / "result.json"
    fragwi.enroll(path, {"a": SPECIMEN, "b": OTHER}, preset="paper", fragment_size=11, clusters=8)
    result = fragwi.identify_case(NOTE, path).to_dict()
    result["results"][0]["candidates"][0]["score"] += 0.01
    saved.write_text(json.dumps(result))
    assert "revision" not in str(fragwi.reproduce(saved).differences)

    monkeypatch.setattr(PaperBackend, "revision", 2)
    assert "revision was 1 and is 2" in fragwi.reproduce(saved).differences[0]
    fragwi.Gallery.open(path).save(copy := tmp_path / "copy.fragwi")
    gallery = fragwi.Gallery.open(copy)
    for answer in (gallery.identify(NOTE), gallery.search(NOTE), fragwi.enroll(copy, OTHER)):
        assert "encoded by revision 1" in answer.notes[0]
    refit_gallery(copy)
    assert (gallery_info(copy)["revision"], fragwi.identify_case(NOTE, copy).notes) == (2, ())


def test_a_setting_that_a_gallery_lacks_never_takes_todays_default(monkeypatch):
    @dataclass(frozen=True)
    class Declared(PaperBackend):
        blur: tuple = presets.added_setting((1, 2), formerly=())

    @dataclass(frozen=True)
    class Undeclared(PaperBackend):
        blur: tuple = (1, 2)

    released = fragwi.Gallery.open(HERE / "paper.fragwi")
    monkeypatch.setattr(presets, "load_plugin", lambda *_: Declared)
    later = fragwi.Gallery.open(HERE / "paper.fragwi")
    assert (later.model.backend.blur, later.model_hash) == ((), released.model_hash)
    blurred = replace(later.model, backend=replace(later.model.backend, blur=(1, 2)))
    assert presets.model_hash(blurred) != released.model_hash
    monkeypatch.setattr(presets, "load_plugin", lambda *_: Undeclared)
    with pytest.raises(GalleryError, match="what 'blur' was"):
        fragwi.Gallery.open(HERE / "paper.fragwi")


def test_a_model_that_is_not_the_one_that_encoded_the_pages_is_refused(tmp_path):
    path = shutil.copy(HERE / "paper.fragwi", tmp_path)
    with Store.writing(path) as store, store.change():
        model = store.model()
        store.set_model(replace(model, centres=model.centres + 1), store.required_fit())
    with pytest.raises(GalleryError, match="model does not match its hash"):
        fragwi.Gallery.open(path)
