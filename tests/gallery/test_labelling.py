import shutil

import numpy as np
import pytest
from PIL import Image

import fragwi
from fragwi import Gallery
from fragwi.errors import CaseError, FragwiError
from fragwi.gallery.labelling import label, rename
from fragwi.gallery.upkeep import list_gallery, remove
from fragwi.storage.store import PAGE_INDEX, Bundle, Store
from fragwi.synthetic import draw_page


def labels(path):
    return [record.writer for record in list_gallery(path)]


@pytest.fixture
def bound(enrolled, folder):
    """A PDF of three pages, enrolled after the twelve others."""
    first, *rest = (Image.fromarray(draw_page(n, lines=2, width=700)) for n in (20, 21, 22))
    first.save(pdf := folder / "bound.pdf", save_all=True, append_images=rest)
    fragwi.enroll(enrolled, {"clerk": pdf})
    return pdf


def test_a_manifest_sets_changes_and_clears_down_to_one_page(enrolled, folder, bound, run_fragwi):
    before, manifest = Gallery.open(enrolled), folder / "labels.csv"
    manifest.write_text(
        "path,page,writer\nbound.pdf,2,Ann\nbound.pdf,3,\n"
        "writer-000/page-2.png,f. 7r,Ann\nwriter-001,,writer-001\n"
    )
    result = run_fragwi("gallery", "label", enrolled, manifest)
    assert result.stderr == "Labels set: 0. Changed: 2. Cleared: 1. As they were: 2.\n"
    after = Gallery.open(enrolled)
    assert after.encodings.writers[:3] == ("writer-000", "Ann", "writer-001")
    assert after.encodings.writers[12:] == ("clerk", "Ann", None)
    assert np.array_equal(after.encodings.blocks, before.encodings.blocks)
    run_fragwi("gallery", "label", enrolled, "--file", bound, "--page", "2-3", "--writer", "Bo")
    run_fragwi("gallery", "label", enrolled, "--file", bound, "--page", 1, "--clear")
    assert labels(enrolled)[12:] == [None, "Bo", "Bo"]


def test_one_page_of_a_pdf_is_renamed_and_removed(enrolled, bound, run_fragwi):
    run_fragwi("gallery", "rename", enrolled, "clerk", "Ann", "--file", bound, "--page", 3)
    run_fragwi("gallery", "remove", enrolled, "--file", bound, "--page", 2, "--no-refit")
    assert [(r.number, r.writer) for r in list_gallery(enrolled)[12:]] == [(1, "clerk"), (3, "Ann")]
    remove(enrolled, files=[(bound, 3)], refit=False)
    with pytest.raises(CaseError, match=r"no page 3 of .*bound\.pdf"):
        remove(enrolled, files=[(bound, 3)])
    (manifest := bound.with_suffix(".csv")).write_text("path,page\nbound.pdf,3\n")
    with pytest.raises(CaseError, match="line 2"):  # it must not fall back on the one page left
        remove(enrolled, manifest=manifest)


def test_the_listing_of_a_gallery_restores_its_labels_when_the_files_are_gone(
    enrolled, folder, tmp_path, run_fragwi
):
    page = folder / "writer-000" / "page-1.png"
    (parts := folder / "parts.csv").write_text(
        f'path,region,omit\n{page},"0,0,500,200"\n{page},,"0,0,99,99"'
    )
    fragwi.enroll(enrolled, [parts, draw_page(9, lines=2, width=700)])
    label(enrolled, {"image 1": "=1+1"})
    before, listing = labels(enrolled), tmp_path / "listing.csv"
    assert before[12:] == [None, None, "=1+1"]
    listing.write_bytes(run_fragwi("gallery", "list", enrolled, "--format", "csv").stdout_bytes)
    label(enrolled, dict.fromkeys(list_gallery(enrolled), "nobody"))
    shutil.rmtree(folder)
    assert len(label(enrolled, listing).changes) == 15
    assert labels(enrolled) == before
    with pytest.raises(CaseError, match="same image is filed under two writers"):
        label(enrolled, {list_gallery(enrolled)[12]: "Ann"})


def test_renaming_merges_and_can_be_undone(enrolled):
    before = labels(enrolled)
    assert not rename(enrolled, "writer-000", "Zo\xeb O'Neil").merged
    done = rename(enrolled, "writer-002", "Zoe\u0308  O\u2019Neil")
    assert done.merged
    assert labels(enrolled)[:6] == ["Zo\xeb O'Neil"] * 2 + before[2:4] + ["Zo\xeb O'Neil"] * 2
    label(enrolled, done.former)
    assert labels(enrolled)[2:] == before[2:]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,writer\nwriter-000,Ann\nnone.png,Bo", "no page for .*line 3"),
        ("path,writer\nwriter-000,Ann\nwriter-000/page-2.png,Bo", "two labels, 'Ann' and 'Bo'"),
        ("path,author\nwriter-000,Ann", "needs a column 'writer'"),
        ("path,writer\n,Ann", "line 2: The path is empty"),
    ],
)
def test_a_faulty_manifest_changes_nothing(enrolled, folder, text, message):
    before = enrolled.read_bytes()
    (folder / "labels.csv").write_text(text)
    with pytest.raises(FragwiError, match=message):
        label(enrolled, folder / "labels.csv")
    assert enrolled.read_bytes() == before


def test_a_copy_names_its_original_and_absent_pages_can_be_skipped(enrolled, folder, tmp_path):
    copy = shutil.copy(folder / "writer-000" / "page-2.png", tmp_path)
    done = label(enrolled, {copy: "Ann", "none.png": "Bo", "": "Cy"}, skip_absent=True)
    assert (len(done.changes), len(done.absent), labels(enrolled)[1]) == (1, 2, "Ann")


def test_relabelling_reads_no_other_vector_and_keeps_what_needs_no_labels(enrolled, monkeypatch):
    opened = Gallery.open(enrolled)
    for name in (PAGE_INDEX, "calibration"):
        opened.attach(name, Bundle())
    with monkeypatch.context() as patch:
        patch.delattr(Store, "batches")
        updated = rename(enrolled, "writer-001", "Ann").applied_to(opened)
        updated = label(enrolled, {updated.records[0]: None}).applied_to(updated)
    again = Gallery.open(enrolled)
    assert again.writers[0] == "Ann"
    assert (updated.digest, list(updated.records)) == (again.digest, list(again.records))
    assert list(updated.attachments) == list(again.attachments) == [PAGE_INDEX]
