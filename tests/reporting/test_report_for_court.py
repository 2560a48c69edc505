"""What a lawyer reads: the conclusion, the exhibits, their condition and the error rates."""

import base64
import io
import re
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image

import fragwi
from fragwi.backends.robust import RobustBackend
from fragwi.casework.results import Caution
from fragwi.errors import SettingsError
from fragwi.evidence import wear
from fragwi.evidence.condition import condition_of
from fragwi.evidence.error_rates import error_rates
from fragwi.evidence.simulation import Staged
from fragwi.reading.page import Page
from fragwi.reporting.report import Particulars
from fragwi.reporting.report.pictures import Outline, picture_of
from fragwi.synthetic import damage, draw_page

CLEAN = draw_page(0, 3, lines=3, width=1200)


def coarse(page):
    return cv2.resize(page, None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)


def copied_thrice(page):
    random = np.random.default_rng(0)
    for _ in range(3):
        toner = cv2.GaussianBlur(random.normal(0, 90, page.shape), (0, 0), 1.2)
        page = np.uint8(255) * (cv2.GaussianBlur(page, (0, 0), 1.5) + toner > 145)
    return page


@pytest.fixture(scope="module")
def known(gallery):
    pages = {
        name: draw_page(writer, lines=4, width=1200) for writer, name in enumerate(("Ann", "Ben"))
    }
    return fragwi.Gallery.from_pages(pages, model=gallery.model)


@pytest.fixture(scope="module")
def found(known):
    return known.identify(coarse(draw_page(0, 1, lines=4)))


@pytest.fixture(scope="module")
def report(found, report_of):
    about = Particulars("R v Ünal", "Dr Doe", exhibits={found[0].questioned: "JS/1"})
    return report_of(found, particulars=about)


@pytest.mark.parametrize(
    ("change", "flaws"),
    [
        (lambda page: page, []),
        (lambda page: cv2.resize(page, None, fx=1.6, fy=1.6), []),
        (coarse, ["a coarse scan"]),
        (lambda page: cv2.GaussianBlur(page, (0, 0), 3), ["a blurred picture"]),
        (
            lambda page: cv2.erode(page, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (10, 10))),
            ["a broad pen or heavy copying"],
        ),
        (damage.dithered, ["a grainy picture"]),
        (lambda page: wear.blocky(page, np.random.default_rng(2)), ["ragged strokes"]),
        (copied_thrice, ["ragged strokes"]),
        (lambda page: page // 6 + 190, ["faint ink"]),
    ],
)
def test_the_condition_is_measured_on_the_page(change, flaws):
    writing = RobustBackend().extract(page := Page(change(CLEAN)))
    assert [flaw.name for flaw in condition_of(page, writing.edges, writing.steps).flaws] == flaws


def test_the_conclusion_comes_first_with_the_rates_for_its_condition(found, report):
    assert list(report.sections)[:3] == [None, "summary", "exhibits"]
    summary = report.sections["summary"]
    assert summary.startswith("1. Conclusion The evidence supports the view that Ann wrote Q1.")
    assert "Poor condition. Q1: a coarse scan." in summary
    rates = error_rates(found.scoring.weigher, 0, found[0].examined.amount, Staged.COARSE)
    wrong, right = rates.strangers.named, rates.true_writers.named
    assert re.search(rf"wrongly named {wrong.count} times? in {wrong.total:,}\.", summary)
    table = report.sections["Q1-rates"]
    assert f"Rightly named {right.count:,} of {right.total:,}" in table
    assert "a computer gave their questioned texts the look of a coarse" in table
    assert f"Fit to the population: {found[0].fit.grade}." in table
    assert found[0].candidates[0].standard_score >= rates.named_from


def test_the_population_is_named_with_its_origin_script_and_size(found, report):
    basis, text = found.basis, report.sections["population"]
    assert f"{basis.pages} pages by {basis.writers} writers" in text
    assert all(words in text for words in ("Latin", *basis.credits))


def test_a_caution_names_its_page_and_no_support_is_claimed(found, known, report_of):
    words = np.array([(10, 10), (90, 10), (90, 40)])
    caution = Caution("pasted", "Words were pasted.", (known.records[1],), True, (words,))
    result = replace(found[0], outcome="inconclusive", reason=caution.sentence, cautions=(caution,))
    report = report_of(replace(found, results=(result,)))
    assert report.text.count("Words were pasted.") == 1
    assert re.search(r"pasted\. This concerns S2 .*, filed under Ben\.", report.sections["summary"])
    assert ("class", "marked") in report.attributes
    assert not re.search("supports the view|support for", report.text)


def test_each_hand_of_a_page_gets_its_own_conclusion(known, report_of):
    found = known.identify(np.vstack([draw_page(7, lines=5), draw_page(1, 2, lines=3)]))
    assert found[0].outcome == "inconclusive"
    assert found[0].main_outcome in ("none", "inconclusive")
    report = report_of(replace(found, results=(replace(found[0], main_outcome="none"),)))
    summary = report.sections["summary"]
    assert "against the view that any of the known writers wrote the main part of Q1." in summary
    assert "supports the view that Ben wrote the part marked 2 on Q1 (lines 6-8)." in summary
    assert {("class", "main"), ("class", "other")} <= set(report.attributes)
    assert "Wrongly named" in report.sections["Q1-2-rates"]
    assert "Blue raises" in report.sections["Q1-2-score"]


def test_a_picture_keeps_its_colours_and_its_outlines_through_a_turn():
    colour = np.full((400, 900, 3), 255, np.uint8)
    colour[100:140, 300:500], colour[300:310, 600:700] = (200, 0, 0), 0
    page = Page(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), colour=colour)
    picture = picture_of(page, turns=1, outlines=[Outline(1, np.array([(400, 120)]))])
    shown = Image.open(io.BytesIO(base64.b64decode(picture.address.partition(",")[2])))
    assert shown.size == picture.size
    assert shown.height / shown.width == pytest.approx(420 / 230, rel=0.03)
    assert shown.getpixel(tuple(picture.outlines[0].points[0])) == pytest.approx((200, 0, 0), abs=9)


def test_writing_too_small_to_read_in_print_gets_a_detail():
    edges = RobustBackend().extract(Page(CLEAN)).edges
    assert picture_of(Page(CLEAN), edges).detail is None
    poster = np.pad(CLEAN, ((0, 0), (0, 9000)), constant_values=255)
    poster[:, -20:] = 0
    assert picture_of(Page(poster), edges).detail.millimetres > 50


def test_the_most_exact_exhibit_label_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    about = Particulars(exhibits={"known/": "A", "./known/ann": "B", "2.png": "C"})
    pages = ["known/ben/1.png", str(tmp_path / "known/ann/1.png"), "known/ann/2.png", "note.png"]
    assert list(map(about.exhibit, pages)) == ["A", "B", "C", ""]
    with pytest.raises(SettingsError, match=r"exhibit 2\.png is no page"):
        about.check(pages[:2])


def test_the_command_fills_in_the_fields(case, run_fragwi, tmp_path):
    note, path = next(iter(case.truth)), tmp_path / "report.html"
    command = "compare", note, case.known / "writer-000"
    fields = {
        "case": "CR-7",
        "examiner": "Dr Doe",
        "organisation": "A Lab",
        "requested-by": "A Firm",
    }
    options = [f"--{name}={text}" for name, text in fields.items()]
    assert (
        run_fragwi(*command, *options, "--exhibit", f"{note}=JS/1", "--report", path).exit_code == 0
    )
    assert all(
        f"<bdi>{text}</bdi>" in path.read_text("utf-8") for text in (*fields.values(), "JS/1")
    )
    assert "--case needs --report" in run_fragwi(*command, *options).stderr
    assert "not PATH=LABEL" in run_fragwi(*command, "--exhibit", "JS/1", "--report", path).stderr


def test_it_prints_on_a4_and_letter(report, browser):
    tab = browser.new_page()
    tab.set_content(report.source)
    for paper in "A4", "Letter":
        with closing(pypdfium2.PdfDocument(tab.pdf(format=paper))) as document:
            texts = [" ".join(page.get_textpage().get_text_range().split()) for page in document]
            room = document[0].get_width() - 40
            boxes = [each.get_bounds() for page in document for each in page.get_objects()]
        assert "Ann wrote Q1" in texts[0]
        assert "JS/1" in texts[0]
        for number, text in enumerate(texts, 1):
            assert f"R v Ünal Page {number} of {len(texts)}" in text
        assert [text for text in texts if "7. The examiner" in text and "Signature" in text]
        assert max(right for _, _, right, _ in boxes) < room


def test_questioned_pages_in_two_hands_get_two_conclusions(report_of):
    notes = [draw_page(writer, page, lines=4, width=1200) for page, writer in enumerate((0, 7, 0))]
    report = report_of(fragwi.compare(notes, draw_page(0, 9, lines=4, width=1200)))
    supported = r"supports the view that the writer of the specimens wrote ([^.]*)\."
    assert re.findall(supported, report.sections["summary"]) == ["Q1 and Q3"]
    assert "wrote Q2." in report.sections["Q2"]
    assert re.search("Each page by itself Q1 .* Q3 ", report.sections["Q1"])
