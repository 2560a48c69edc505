import json
import shutil

import numpy as np
import pytest
from PIL import Image

from fragwi import Gallery
from fragwi.errors import CaseError, ReadError, SettingsError
from fragwi.gallery.gallery import as_gallery
from fragwi.gallery.upkeep import export_gallery


def test_an_unreadable_specimen_stops_it(folder, small):
    model = Gallery.from_pages(folder, **small).model
    page = folder / "writer-000" / "page-1.png"
    page.write_bytes(page.read_bytes()[:300])
    for options in (small, {"model": model}):
        with pytest.raises(ReadError, match=r"writer-000.page-1\.png"):
            Gallery.from_pages(folder, **options)


def test_blank_specimens_are_skipped_and_listed(folder, small):
    for writer in ("writer-000", "nobody"):
        (folder / writer).mkdir(exist_ok=True)
        Image.new("L", (700, 300), 255).save(folder / writer / "blank.png")
    gallery = Gallery.from_pages(folder, **small)
    assert len(gallery) == 12
    assert "nobody" not in gallery.writers
    assert [page.record.writer for page in gallery.skipped] == ["nobody", "writer-000"]


def test_one_image_under_two_writers_names_both(folder, small):
    Image.open(folder / "writer-000" / "page-1.png").save(folder / "writer-004" / "copy.bmp")
    with pytest.raises(CaseError, match=r"'writer-000'.*copy\.bmp.*'writer-004'"):
        Gallery.from_pages(folder, **small)


def test_a_copy_under_one_writer_changes_nothing(folder, small):
    plain = Gallery.from_pages(folder, **small)
    shutil.copy(folder / "writer-001" / "page-1.png", folder / "writer-001" / "z.png")
    doubled = Gallery.from_pages(folder, **small)
    assert doubled.model_hash == plain.model_hash
    assert np.array_equal(doubled.encodings.blocks, plain.encodings.blocks)
    assert "z.png" in str(doubled.skipped[0])


def test_of_two_copies_the_labelled_one_is_kept(folder, small):
    page = folder / "writer-001" / "page-1.png"
    gallery = Gallery.from_pages([page, {"Ada": page}], **small)
    assert gallery.encodings.writers == ("Ada",)


def test_unlabelled_pages_are_not_scored(folder, small):
    pages = sorted(folder.glob("*/page-1.png"))
    gallery = Gallery.from_pages([pages[0], {"a": pages[1], "b": pages[2]}], **small)
    assert gallery.scorer().score(gallery.encodings)[1:].argmax(axis=1).tolist() == [0, 1]
    with pytest.raises(CaseError, match="has a writer"):
        Gallery.from_pages(pages, **small).scorer()


def test_options_that_contradict_a_gallery_are_refused(enrolled):
    assert len(as_gallery(enrolled, preset="paper", clusters=8, detectors=("fast",))) == 12
    with pytest.raises(SettingsError, match="clusters 8, not 9"):
        as_gallery(enrolled, clusters=9)
    with pytest.raises(SettingsError, match="preset 'paper', not 'robust'"):
        as_gallery(enrolled, preset="robust")


def test_under_another_model_the_pages_are_encoded_again(enrolled, folder, small):
    other = Gallery.from_pages(folder / "writer-000", **small).model
    moved = as_gallery(enrolled, model=other)
    direct = Gallery.from_pages(folder, model=other)
    assert np.array_equal(moved.encodings.blocks, direct.encodings.blocks)
    assert not np.array_equal(moved.encodings.blocks, Gallery.open(enrolled).encodings.blocks)


@pytest.mark.parametrize("built_in", [True, False])
def test_every_result_names_its_population(built_in, gallery, enrolled, folder, run_fragwi):
    if built_in:
        gallery.save(enrolled := enrolled.with_name("built-in.fragwi"))
    page = folder / "writer-000" / "page-1.png"
    for words in (
        ("search", page, "--in", enrolled),
        ("cluster", enrolled),
        ("enroll", enrolled, page),
    ):
        result = run_fragwi(*words, "--format", "json")
        population = json.loads(result.stdout)["population"]
        if built_in:
            assert (population["source"], len(population["credits"])) == ("built-in population", 3)
            assert f"built-in population: {population['pages']} pages" in result.stderr
        else:
            assert (population, "no population" in result.stderr) == (None, True)


def test_an_export_holds_the_traits_that_the_model_gives(gallery, tmp_path):
    export_gallery(gallery, tmp_path / "export.npz")
    export_gallery(gallery, tmp_path / "export.npz", overwrite=True)
    with np.load(tmp_path / "export.npz") as arrays:
        assert arrays["traits"].tolist() == gallery.encodings.traits.tolist()
