import sqlite3
from contextlib import closing

import numpy as np
import pytest

import fragwi
from fragwi import Gallery
from fragwi.errors import GalleryError
from fragwi.gallery.labelling import label
from fragwi.gallery.repairing import repair
from fragwi.gallery.upkeep import refit_gallery, remove
from fragwi.storage.store import Bundle


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def vectors(gallery):
    return dict(zip(gallery.fingerprints, map(bytes, gallery.encodings.vectors), strict=True))


def test_damaged_pages_are_named_exported_round_and_dropped(enrolled, folder, run_fragwi):
    sound = Gallery.open(enrolled)
    execute(enrolled, "UPDATE pages SET vector = zeroblob(10) WHERE id = 3")
    execute(enrolled, "UPDATE pages SET source = '{' WHERE id = 8")
    damaged, page = enrolled.read_bytes(), folder / "writer-001" / "page-1.png"
    for use in (Gallery.open, lambda path: label(path, {page: "Ann"})):
        with pytest.raises(GalleryError, match=r"page-1\.png \(writer-001\); row 8.*repair"):
            use(enrolled)
    assert str(page) in run_fragwi("gallery", "export", enrolled, "--skip-damaged").stderr
    with np.load(enrolled.with_suffix(".npz")) as exported:
        assert np.array_equal(exported["vectors"], np.delete(sound.encodings.vectors, [2, 7], 0))
    assert run_fragwi("gallery", "repair", enrolled, "--dry-run").exit_code == 1
    assert enrolled.read_bytes() == damaged
    assert "left: 10. Pages dropped: 2" in run_fragwi("gallery", "repair", enrolled).stderr
    assert fragwi.enroll(enrolled, folder).added == 2
    assert vectors(Gallery.open(enrolled)) == vectors(sound)


def test_a_damaged_page_can_be_removed_but_damage_hides_none_from_removal(enrolled, folder):
    execute(enrolled, "UPDATE pages SET writer = 'writer-00' WHERE id = 1")
    with pytest.raises(GalleryError, match="checksum"):
        remove(enrolled, "writer-000", refit=False)
    assert remove(enrolled, files=[folder / "writer-000" / "page-1.png"], refit=False).pages == 11


def test_a_damaged_attachment_costs_no_page_and_a_damaged_model_is_left_alone(enrolled):
    Gallery.open(enrolled).attach("notes", Bundle({"rate": 0.5}))
    execute(enrolled, "UPDATE bundles SET checksum = 1 WHERE name = 'attached/notes'")
    assert repair(enrolled).losses.attachments == ("notes",)
    assert len(Gallery.open(enrolled)) == 12
    assert not repair(enrolled).losses
    execute(enrolled, "UPDATE bundles SET checksum = 1 WHERE name = 'model'")
    before = enrolled.read_bytes()
    with pytest.raises(GalleryError, match="past repair"):
        repair(enrolled)
    assert enrolled.read_bytes() == before


def test_after_any_lost_block_or_end_the_rest_is_kept_or_the_file_is_left_alone(enrolled, folder):
    refit_gallery(enrolled, clusters=16)
    sound, data, block = vectors(Gallery.open(enrolled)), enrolled.read_bytes(), 16_384
    starts = range(block, len(data), block)
    holes = [data[:at] + bytes(block) + data[at + block :] for at in starts]
    kept = []
    for damaged in [*holes, *(data[:at] for at in starts)]:
        enrolled.write_bytes(damaged)
        try:
            done = repair(enrolled)
        except GalleryError:
            assert enrolled.read_bytes() == damaged
            continue
        assert done.original.read_bytes() == damaged
        if done.pages:
            assert vectors(Gallery.open(enrolled)).items() <= sound.items()
        kept.append(done.pages)
    assert 12 in kept  # only the index was lost
    assert sum(0 < pages < 12 for pages in kept) >= 4
