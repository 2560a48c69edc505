import json
import os
import shutil
import sqlite3
import struct
import sys
import zlib
from contextlib import closing

import numpy as np
import pytest

import fragwi
from fragwi import Gallery
from fragwi.errors import GalleryError
from fragwi.gallery.sources import SourcesError
from fragwi.gallery.upkeep import refit_gallery, remove
from fragwi.storage.store import Bundle
from fragwi.synthetic import draw_page


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def test_enrolled_saved_and_in_memory_galleries_agree(enrolled, folder, small, tmp_path):
    in_memory = Gallery.from_pages(folder, **small)
    in_memory.save(tmp_path / "saved")
    for other in (Gallery.open(enrolled), Gallery.open(tmp_path / "saved")):
        assert (other.model_hash, other.digest) == (in_memory.model_hash, in_memory.digest)
        assert list(other.records) == list(in_memory.records)
        assert np.array_equal(other.encodings.blocks, in_memory.encodings.blocks)
        assert np.array_equal(other.encodings.amounts, in_memory.encodings.amounts)
        assert other.fitted_on == in_memory.fitted_on
    assert sorted(os.listdir(folder.parent)) == ["case.fragwi", "pages"]  # noqa: PTH208
    with pytest.raises(GalleryError, match="exists already"):
        in_memory.save(enrolled)


def test_the_file_can_be_read_as_the_docs_describe_it(enrolled):
    ((model,),) = execute(enrolled, "SELECT json FROM bundles WHERE name = 'model'")
    _, *texts, amount, present, vector, checksum = execute(enrolled, "SELECT * FROM pages")[0]
    parts = [text.encode() for text in (json.loads(model)["hash"], *texts)]
    assert checksum == zlib.crc32(b"\0".join([*parts, struct.pack("<d", amount), present, vector]))
    assert json.loads(texts[2])["relative"] == "pages/writer-000/page-1.png"
    assert np.array_equal(np.frombuffer(vector, "<f2"), Gallery.open(enrolled).encodings.vectors[0])


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "format version 2.*newer"),
        ("PRAGMA application_id = 7", "not a fragwi gallery"),
        ("UPDATE pages SET writer = 'writer-001' WHERE id = 1", "damaged.*checksum"),
        ("UPDATE pages SET vector = zeroblob(10) WHERE id = 3", "damaged.*checksum"),
        ("UPDATE bundles SET json = replace(json, '0.3', '0.4')", "damaged.*checksum"),
        ("DELETE FROM bundles WHERE name = 'model'", "damaged.*model"),
        ("DELETE FROM bundles", "damaged.*no model"),
        ("CREATE TRIGGER t AFTER INSERT ON pages BEGIN DELETE FROM pages; END", "damaged.*tables"),
    ],
)
def test_a_newer_or_altered_file_is_refused(enrolled, folder, statement, message):
    execute(enrolled, statement)
    before = enrolled.read_bytes()
    for use in (Gallery.open, lambda path: fragwi.enroll(path, folder)):
        with pytest.raises(GalleryError, match=message):
            use(enrolled)
    assert enrolled.read_bytes() == before


def test_random_damage_is_refused_or_harmless(enrolled):
    sound, data = Gallery.open(enrolled), enrolled.read_bytes()
    used = np.flatnonzero(np.frombuffer(data, np.uint8))
    random = np.random.default_rng(0)
    places = [*random.choice(used, 60), *used[:700:7]]
    cuts = [data[:length] for length in (0, 50, 20_000, len(data) - 9_000)]
    flips = [data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :] for at in places]
    refused = 0
    for damaged in cuts + flips:
        enrolled.write_bytes(damaged)
        try:
            opened = Gallery.open(enrolled)
        except GalleryError:
            refused += 1
        else:
            assert (opened.digest, opened.model_hash) == (sound.digest, sound.model_hash)
            assert np.array_equal(opened.encodings.blocks, sound.encodings.blocks)
    assert refused > 60


def test_a_row_from_another_model_is_refused(enrolled, folder, small, tmp_path):
    other = tmp_path / "other.fragwi"
    fragwi.enroll(other, draw_page(9, lines=2, width=700), **small)
    row = execute(other, "SELECT * FROM pages")[0]
    execute(enrolled, "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *row[1:])
    with pytest.raises(GalleryError, match="checksum"):
        Gallery.open(enrolled)


def test_another_file_is_never_written_to(folder, run_fragwi):
    first, second = (folder / "writer-000").iterdir()
    before = first.read_bytes()
    result = run_fragwi("enroll", first, second)
    assert (result.exit_code, first.read_bytes()) == (1, before)
    assert "is not a fragwi gallery" in result.stderr
    assert len(list(first.parent.iterdir())) == 2


def test_any_label_and_file_name_survive(folder, small, tmp_path):
    labels = ["007", "7", "'); DROP TABLE pages; --", "手\0x"]
    pages = sorted(folder.glob("*/page-1.png"))
    pages[0] = pages[0].rename(folder / "Müller's #1 100%.png")
    path = tmp_path / "what? #100%.fragwi"
    fragwi.enroll(path, dict(zip(labels, pages, strict=False)), **small)
    opened = Gallery.open(path)
    assert opened.encodings.writers == tuple(labels)
    assert opened.records[0].name == str(pages[0])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_survives(folder, small, tmp_path):
    page = (folder / "writer-000" / "page-1.png").rename(folder / "caf\udce9.png")
    fragwi.enroll(tmp_path / "g.fragwi", page, **small)
    assert Gallery.open(tmp_path / "g.fragwi").sources[0].image == page


def test_sources_are_found_when_the_gallery_moves_with_or_without_them(enrolled, folder, tmp_path):
    alone = shutil.copy(enrolled, tmp_path / "alone.fragwi")
    decoy = tmp_path / "pages" / "writer-000" / "page-1.png"
    decoy.parent.mkdir(parents=True)
    shutil.copy(folder / "writer-003" / "page-1.png", decoy)
    assert refit_gallery(alone) == 12
    moved = folder.parent.rename(tmp_path / "elsewhere")
    assert refit_gallery(moved / "case.fragwi") == 12
    assert Gallery.open(moved / "case.fragwi").records[0].name.startswith(str(moved))


def test_a_page_from_memory_can_be_searched_but_not_read_again(small, tmp_path):
    page, path = draw_page(1, lines=2, width=700), tmp_path / "g.fragwi"
    fragwi.enroll(path, [page, draw_page(2, lines=2, width=700)], **small)
    assert Gallery.open(path).search(page)[0].matches[0].identical
    with pytest.raises(SourcesError, match="from memory"):
        refit_gallery(path)


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (lambda path, folder: fragwi.enroll(path, folder), True),
        (lambda path, folder: fragwi.enroll(path, draw_page(9, lines=2, width=700)), False),
        (lambda path, folder: remove(path, "writer-001", refit=False), False),
        (lambda path, folder: refit_gallery(path, seed=1), False),
    ],
)
def test_an_attachment_lasts_until_the_gallery_changes(enrolled, folder, change, kept):
    opened, table = Gallery.open(enrolled), np.arange(6.0).reshape(2, 3).T
    opened.attach("notes", Bundle({"rate": 0.5}, {"table": table}))
    stored = Gallery.open(enrolled).attachments["notes"]
    assert (stored.values, stored.arrays["table"].tolist()) == ({"rate": 0.5}, table.tolist())
    change(enrolled, folder)
    assert ("notes" in Gallery.open(enrolled).attachments) == kept
    if not kept:
        with pytest.raises(GalleryError, match="changed since"):
            opened.attach("notes", stored)
