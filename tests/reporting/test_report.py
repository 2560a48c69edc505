import hashlib
import io
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

import fragwi
from fragwi.backends.protocol import Explanation
from fragwi.casework.comparison import compare
from fragwi.errors import SettingsError
from fragwi.reporting.report import Particulars, write_report
from fragwi.reporting.report import case as report_case
from fragwi.synthetic import draw_page, write_case

HOSTILE = [
    '<script>alert("x")</script>',
    '"><img src=x onerror=alert(1)>',
    "{{ 7 * 7 }}</style></table>",
    "evil\u202egnp.\x1b[2J",
]


@pytest.fixture(scope="module")
def found(gallery, case):
    return gallery.identify(next(iter(case.truth)), calibrate=False)


def small(writer, page=0):
    return draw_page(writer, page, lines=3, width=1200)


def test_the_printed_heat_adds_up_to_the_score_in_the_result(found, report_of):
    text = report_of(found).sections["Q1-score"].replace("\N{MINUS SIGN}", "-")
    caption = text[text.index("Blue raises") : text.index("Colours are")]
    raising, lowering, constant, total = map(float, re.findall(r"[+-]\d+\.\d+", caption))
    assert raising > 0 >= lowering
    assert total == pytest.approx(found[0].candidates[0].score, abs=0.0015)
    assert raising + lowering + constant == pytest.approx(total, abs=0.002)


def test_a_ranking_is_not_presented_as_a_finding(found, report_of):
    text = report_of(found).text
    assert "No conclusion can be drawn about who wrote Q1." in text
    assert "gives no strength of evidence and no error rates" in text
    assert "no finding" in text
    assert "The evidence supports" not in text
    assert "times as probable with" not in text


def test_a_calibrated_report_states_the_ratio_and_shows_both_distributions(
    case, population, report_of
):
    gallery = fragwi.Gallery.from_pages(case.known, model=population.model)
    result = gallery.identify(next(iter(case.truth)), reference=population)
    report = report_of(result)
    assert result[0].candidates[0].sentence in report.text
    assert f"Same writer ({len(result[0].distributions.same):,})" in report.text
    assert f"Different writers ({len(result[0].distributions.different):,})" in report.text
    assert "%" not in "".join(text for name, text in report.sections.items() if name)


def test_a_comparison_explains_each_page_of_side_a(population, report_of):
    blank = np.full((400, 600), 255, np.uint8)
    first = [small(0, 5), draw_page(0, 6), blank]
    result = compare(first, [small(0, 1), small(0, 2), small(0, 1)], reference=population)
    report = report_of(result)
    assert result.sentence in report.text
    assert all(
        proposition in report.sections["method"] for proposition in result.propositions.values()
    )
    totals = re.findall(r"this page's score, (\S+)\.", report.text.replace("\N{MINUS SIGN}", "-"))
    amounts = [page.amount for page in result.first[:2]]
    mean = np.average(list(map(float, totals)), weights=amounts)
    assert mean == pytest.approx(result.score, abs=0.002)
    assert "Questioned, Q3" in report.sections["excluded"]
    assert "It is a copy of S1." in report.sections["excluded"]


@pytest.mark.parametrize("blank_side", [0, 1])
def test_an_unsuitable_comparison_still_gets_a_report(population, report_of, blank_side):
    sides = [small(0), small(1)]
    sides[blank_side] = np.full((400, 600), 255, np.uint8)
    report = report_of(compare(*sides, reference=population))
    assert "No comparison of Q1 could be made" in report.sections["summary"]
    assert "Every page that was found" not in report.text


def test_characters_are_shown_through_the_protocol_alone(found, report_of):
    first, model = found[0].candidates[0], found.scoring.model
    boxes = np.array([(100, 100, 40, 40), (200, 100, 40, 40), (300, 100, 40, 40)])
    line = np.array([(90, 90), (350, 90), (350, 150), (90, 150)])
    parts = Explanation(
        ("e", "<", "e"), boxes, np.array([0.2, -0.1, 0.1]), first.score - 0.2, (line,)
    )
    by_character = SimpleNamespace(
        backend=model.backend,
        encode=model.encode,
        similarities=model.similarities,
        explain=lambda *_: parts,
    )
    scorer = SimpleNamespace(
        writers=found.scoring.scorer.writers,
        score=found.scoring.scorer.score,
        block_labels=("<", "e", "z"),
        block_distances=lambda _: np.array([[(0.9, 0.1, np.nan), *[(0.5, 0.5, 0.5)] * 3]]),
    )
    scoring = replace(found.scoring, model=by_character, scorer=scorer)
    report = report_of(replace(found, scoring=scoring))
    text = report.sections["Q1-score"]
    assert "the 2 characters in use average 0.500" in text
    assert re.findall(r"(\S) ([\d.]+) closer than (\d) of 3", text) == [
        ("e", "0.100", "3"),
        ("<", "0.900", "0"),
    ]
    assert report.tags.count("polygon") == 1
    assert "e < e The lines" in text


def test_labels_stay_text_and_nothing_is_fetched(gallery, report_of):
    known = {label: small(writer) for writer, label in enumerate(HOSTILE)}
    result = fragwi.Gallery.from_pages(known, model=gallery.model).identify(small(1, 1))
    about = Particulars(*HOSTILE[::-1], exhibits={result[0].questioned: HOSTILE[1]})
    about = replace(about, case=f'"; }} {HOSTILE[2]}{HOSTILE[0]}')
    report = report_of(result, note=HOSTILE[0], particulars=about)
    assert "script" not in report.tags
    assert not any(name.startswith("on") for name, _ in report.attributes)
    for name, value in report.attributes:
        assert name not in ("src", "href") or value.startswith(("data:image/jpeg;", "#"))
    assert all(label in report.sections["Q1-score"] for label in HOSTILE[:3])
    assert r"evil\u202egnp.\x1b[2J" in report.text
    assert not {"\u202e", "\x1b"} & set(report.source)


def test_under_codes_no_name_is_anywhere_in_the_file(gallery, report_of, tmp_path):
    folder = tmp_path / "secret-case"
    tag = PngImagePlugin.PngInfo()
    tag.add_text("Author", "secret-author")
    blank = np.full((400, 600), 255, np.uint8)
    pages = {
        "known/secret-a/secret-1.png": small(0),
        "known/secret-a/secret-copy.png": small(0),
        "known/secret-b/secret-2.png": small(1),
        "known/secret-b/secret-misfiled.png": small(0, 7),
        "known/secret-c/secret-blank.png": blank,
        "questioned/secret-note.png": small(1, 1),
        "questioned/secret-self.png": small(1),
        "questioned/secret-void.png": blank,
    }
    for name, pixels in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name, pnginfo=tag)
    (folder / "known/secret-empty").mkdir()
    (folder / "questioned/secret-broken.png").write_bytes(b"not an image")
    for name, size in ("note", 'WIDTH="1200" HEIGHT="510"'), ("self", 'WIDTH="90" HEIGHT="900"'):
        (folder / f"questioned/secret-{name}.xml").write_text(
            f'<alto><Layout><Page {size}><TextBlock><TextLine HPOS="0" VPOS="0" {size}/>'
            "</TextBlock></Page></Layout></alto>"
        )
    known = fragwi.Gallery.from_pages(folder / "known", model=gallery.model)
    result = known.identify(folder / "questioned")

    named = report_of(result)
    for name in "copy.png", "broken.png", "blank.png", "note.xml", "self.xml", "empty":
        assert f"secret-{name}" in named.text
    coded = report_of(result, codes=True)
    assert "secret" not in re.sub(r'base64,[^"]*', "", coded.source)
    assert tmp_path.name not in coded.source
    assert known.digest not in coded.source
    assert coded.pictures
    assert not any(b"secret" in picture for picture in coded.pictures)
    assert sorted(coded.key.values()) == ["secret-a", "secret-b"]
    first = re.search(r"K\d", coded.sections["Q1-score"])[0]
    assert coded.key[first] == result[0].candidates[0].writer
    assert "also the specimen" in coded.sections["Q2"]


def test_codes_do_not_follow_the_order_of_the_names(gallery, report_of):
    def key(labels):
        known = {label: small(writer) for writer, label in enumerate(labels)}
        result = fragwi.Gallery.from_pages(known, model=gallery.model).identify(small(0, 1))
        return {c: labels.index(w) for c, w in report_of(result, codes=True).key.items()}

    assert key("abc") == key("cba")


def test_a_changed_or_missing_page_is_named_and_not_shown(gallery, report_of, tmp_path):
    case = write_case(tmp_path, writers=2, lines=3)
    result = fragwi.Gallery.from_pages(case.known, model=gallery.model).identify(case.questioned)
    whole = report_of(result)
    shutil.copy(case.questioned / "note-2.png", case.questioned / "note-1.png")
    (case.known / "writer-001/page-1.png").unlink()
    report = report_of(result)
    assert "has changed since it was examined" in report.sections["Q1"]
    assert "Blue raises" not in report.sections["Q1-score"]
    assert "S3 is not shown. Its file is missing" in report.sections["specimens"]
    assert "Blue raises" in report.sections["Q2-score"]
    assert "is missing" not in whole.text


def test_a_gallery_file_whose_images_are_gone_still_gets_a_heat_map(gallery, report_of, tmp_path):
    known = {"a": small(0), "b": small(1)}
    fragwi.Gallery.from_pages(known, model=gallery.model).save(tmp_path / "known.fragwi")
    result = fragwi.Gallery.open(tmp_path / "known.fragwi").identify(small(0, 1))
    text = report_of(result).sections["Q1-score"]
    assert "Blue raises" in text
    assert "The specimen S1 is not shown" in text


def test_writers_who_could_not_be_compared_are_named(found, report_of):
    result = replace(found, results=(replace(found[0], not_compared=("writer-003",)),))
    assert "says nothing about them: writer-003." in report_of(result).text
    assert "writer-003" not in report_of(result, codes=True).text


def test_a_sideways_page_is_pictured_upright(gallery, report_of):
    def heat_map(turns):
        report = report_of(gallery.identify(np.rot90(draw_page(0, 9), turns)))
        return np.ravel(Image.open(io.BytesIO(report.pictures[0])).convert("L").resize((120, 60)))

    assert np.corrcoef(heat_map(0), heat_map(1))[0, 1] > 0.7


def test_an_explanation_that_does_not_add_up_is_not_shown(found, report_of):
    other = replace(found[0].candidates[0], score=found[0].candidates[0].score + 0.01)
    result = replace(found, results=(replace(found[0], candidates=(other,)),))
    text = report_of(result).sections["Q1-score"]
    assert "do not add up" in text
    assert "Blue raises" not in text


def test_a_misfiled_specimen_is_pointed_out(gallery, found, report_of):
    pages = {"a": [small(0), small(0, 1), small(1, 5)], "b": [small(1)], "c": [small(2)]}
    known = fragwi.Gallery.from_pages(pages, model=gallery.model)
    for calibrate, words in ((True, "agree with none"), (False, "are closer to another")):
        text = report_of(known.identify(small(0, 2), calibrate=calibrate)).sections["agreement"]
        assert re.findall(r"(S\d) image \d (\w) (\w)", text) == [("S3", "a", "b")]
        assert words in text
    assert "Each is closest to a page of its own" in report_of(found).sections["agreement"]


def test_a_lone_suspects_specimens_are_checked_though_the_note_is_like_none(report_of):
    found = compare(small(2), [small(0), small(0, 1), small(1, 5)])
    assert not found.cautions
    text = report_of(found).sections["agreement"]
    assert "all were held against the others" in text
    assert re.findall(r"(S\d) image", text) == ["S3"]


def test_the_provenance_has_the_hashes_of_the_model_and_the_files(found, gallery, case, report_of):
    report = report_of(found)
    hashes = [hashlib.sha256(path.read_bytes()).hexdigest() for path in case.known.rglob("*.png")]
    assert all(each in report.sections["pages"] for each in hashes)
    assert gallery.digest in report.sections["provenance"]
    assert gallery.model_hash in report.sections["provenance"]


def test_many_pages_are_counted_and_those_with_a_candidate_are_explained(
    found, report_of, monkeypatch
):
    monkeypatch.setattr(report_case, "MOST_EXPLAINED", 2)
    many = [replace(found[0], examined=replace(found[0].examined)) for _ in range(3000)]
    many[-1] = replace(many[-1], outcome="candidate")
    report = report_of(replace(found, results=tuple(many)))
    assert [name for name in report.sections if re.fullmatch(r"Q\d+", str(name))] == ["Q1", "Q3000"]
    assert "2,999 with no conclusion, 1 with a writer named" in report.sections["summary"]
    assert "2,799 more pages" in report.sections["summary"]
    assert len(report.source) < 2_000_000


def test_of_many_writers_the_ranked_ones_are_listed(found, report_of, monkeypatch):
    monkeypatch.setattr(report_case, "_MOST_SPECIMENS", 2)
    last = found[0].candidates[-1]
    result = replace(found, results=(replace(found[0], candidates=(last,)),))
    text = report_of(result).sections["pages"]
    assert set(re.findall(r"writer-\d+", text)) == {last.writer}
    assert "6 more specimens" in text


def test_nothing_but_a_report_is_replaced(found, case, tmp_path):
    mine = tmp_path / "notes.html"
    mine.write_text("<!doctype html>\n<p>mine")
    for path in mine, tmp_path, tmp_path / "absent" / "report.html":
        with pytest.raises(SettingsError, match=re.escape(tmp_path.name)):
            write_report(found, path)
    assert mine.read_text() == "<!doctype html>\n<p>mine"
    assert list(tmp_path.iterdir()) == [mine]


def test_html_is_not_written_under_the_name_of_a_pdf(found, tmp_path):
    with pytest.raises(SettingsError, match=r"ends in \.html"):
        write_report(found, tmp_path / "report.pdf")
    assert not list(tmp_path.iterdir())


def test_the_results_are_printed_although_the_report_fails(case, run_fragwi, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("fragwi.storage.outputs.replace_file", full)
    report = tmp_path / "report.html"
    ran = run_fragwi("identify", next(iter(case.truth)), "--known", case.known, "--report", report)
    assert ran.exit_code == 1
    assert "writer-000" in ran.stdout
    assert f"{report} cannot be written: No space left" in ran.stderr
