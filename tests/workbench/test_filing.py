import io

import pytest
from PIL import Image

from fragwi.reading import list_pages
from fragwi.synthetic.cases import page_file
from fragwi.workbench import filing

PAGE = page_file(0, 0, lines=1, width=600)


def listed(bench, tray):
    """As the command reads the manifest."""
    sources = list_pages(bench.folder / f"{tray}.csv").sources
    return [(source.image.name, source.number, source.writer) for source in sources]


def test_the_pages_of_a_pdf_are_sorted_one_by_one(bench):
    page, pdf = Image.open(io.BytesIO(PAGE)), io.BytesIO()
    page.save(pdf, "PDF", save_all=True, append_images=[page.rotate(180)], resolution=300)
    assert bench.upload(pdf.getvalue(), "both.pdf")["added"] == 2
    bench.post("case/move", page=bench.key("both.pdf, page 2"), tray="known", writer="=Ann")
    assert listed(bench, "questioned") == [("both.pdf", 1, None)]
    assert listed(bench, "known") == [("both.pdf", 2, "=Ann")]
    assert ",'=Ann," in (bench.folder / "known.csv").read_text("utf-8-sig")
    assert bench.upload(pdf.getvalue(), "both.pdf")["outcome"] == "repeated"


def test_a_bad_file_waits_with_its_cause_and_the_others_go_on(bench):
    assert bench.upload(b"words", "notes.docx", "known", "Ann")["outcome"] == "unreadable"
    assert bench.upload(PAGE[:900], "torn.png", "known", "Ann")["outcome"] == "unreadable"
    assert bench.upload(PAGE, "good.png", "known", "Ann")["outcome"] == "added"
    assert listed(bench, "known") == [("good.png", 1, "Ann")]
    assert "notes.docx is not an image or a PDF." in bench.screen("case")
    assert "truncated" in bench.get(f"case/page/{bench.key('torn.png')}/thumbnail").json["error"]
    refused = bench.post("case/move", page=bench.key("notes.docx"), tray="questioned")
    assert refused == {"error": "notes.docx is not an image or a PDF."}


def test_a_suspects_file_that_is_no_page_is_not_passed_over_in_silence(filed):
    (filed.folder / "known" / "bob" / "letter.docx").write_text("words")
    assert "known/bob/letter.docx is not an image or a PDF." in filed.screen("case")


def test_boxes_reach_the_command_and_survive_a_restart(filed, open_bench):
    key = filed.key("note.png")
    filed.post(f"case/page/{key}/boxes", use="10,20,900,400", omit="30,40,50,60")
    (source,) = list_pages(filed.folder / "questioned.csv").sources
    assert (source.region, source.omit) == ((10, 20, 900, 400), ((30, 40, 50, 60),))
    again = open_bench(filed.folder)
    assert "Only what lies in the box is used, but for one part" in again.screen(f"case/page/{key}")
    assert again.get(f"case/page/{key}/used").headers["X-Box"] == "10.0 20.0 900.0 400.0"
    assert "LEFT,TOP" in again.post(f"case/page/{key}/boxes", use="1,2,3")["error"]


def test_every_change_can_be_undone_and_no_file_is_touched(filed):
    def state():
        return [(s.tray, s.name, s.writer, s.boxes) for s in filed.desk.filing.sheets()]

    files = {file: file.read_bytes() for file in filed.folder.rglob("*.png")}
    note, before = filed.key("note.png"), []
    for path, form in [
        ("case/rename", {"old": "bob", "writer": "ann"}),
        (f"case/page/{note}/boxes", {"omit": "1,1,9,9"}),
        (f"case/page/{note}/repeat", {}),
        ("case/move", {"page": note, "tray": "known", "writer": "cy"}),
        ("case/remove", {"page": [note, filed.key("a.png")]}),
    ]:
        before.append(state())
        filed.post(path, **form)
        assert state() != before[-1]
    assert listed(filed, "known") == [("b.png", 1, "ann")]
    while before:
        filed.post("case/undo")
        assert state() == before.pop()
    assert filed.post("case/undo") == {"error": "There is nothing to undo."}
    assert {file: file.read_bytes() for file in files} == files


def test_a_kill_between_two_manifests_loses_no_page(filed, open_bench, monkeypatch):
    filed.desk.filing.save()
    replace_file = filing.replace_file

    def write_one(path, content):
        replace_file(path, content)
        raise KeyboardInterrupt

    monkeypatch.setattr(filing, "replace_file", write_one)
    with pytest.raises(KeyboardInterrupt):
        filed.desk.filing.move([filed.key("note.png")], "known", "cy")
    names = [sheet.name for sheet in open_bench(filed.folder).desk.filing.sheets()]
    assert sorted(names) == ["a.png", "b.png", "note.png"]


def test_a_manifest_that_is_edited_elsewhere_is_followed_and_keeps_its_columns(filed):
    filed.post("case/rename", old="bob", writer="cy")
    manifest = filed.folder / "known.csv"
    manifest.write_text("Path;Writer;Date\nknown/ann/a.png;Dee;1914\ngone.png;Dee;1915\n")
    assert "Dee2 specimens" in filed.screen("case")
    assert "gone.png does not exist" in filed.screen("case")
    assert "nothing to undo" in filed.post("case/undo")["error"]
    filed.post("case/rename", old="Dee", writer="Eve")
    (source,) = list_pages(manifest).sources
    assert (source.writer, source.columns["date"]) == ("Eve", "1914")
    assert "gone.png,,Eve" in manifest.read_text("utf-8-sig")


def test_a_specimen_needs_a_name(filed):
    answer = filed.post("case/move", page=filed.key("note.png"), tray="known", writer=" ")
    assert answer == {"error": "Give the writer a name."}
