import shutil

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from fragwi import Gallery
from fragwi.reading import list_pages, read_page
from fragwi.reporting import group_sheet
from fragwi.reporting.sample_lines import sample_lines
from fragwi.synthetic import draw_page


def sample_of(pixels):
    (source,) = list_pages(np.ascontiguousarray(pixels)).sources
    return sample_lines(read_page(source).record, source)


def test_a_sample_shows_the_same_lines_however_the_page_was_scanned():
    page = draw_page(3, lines=2, width=700)
    plain = sample_of(page)
    assert (plain < 128).mean() > 0.02
    larger = np.pad(cv2.resize(page, None, fx=2.5, fy=2.5), ((900, 0), (0, 400)), "edge")
    middle = cv2.blur(plain, (5, 5))[30:-30, 200:-200]
    found = cv2.matchTemplate(cv2.blur(sample_of(larger), (5, 5)), middle, cv2.TM_CCOEFF_NORMED)
    assert found.max() > 0.7


def test_a_pdf_has_every_group_and_says_which_file_is_gone(case, tmp_path, monkeypatch):
    monkeypatch.setattr(group_sheet, "_GROUPS_TO_A_PAGE", 3)
    monkeypatch.setattr(group_sheet, "MOST_GROUPS", 1)
    gallery = Gallery.from_pages(shutil.copytree(case.known, tmp_path / "known"))
    gallery.sources[-1].image.unlink()
    grouping = gallery.cluster(keep_labels=True)
    assert group_sheet.write_group_sheet(grouping, tmp_path / "sheet.pdf") == 0
    with pypdfium2.PdfDocument(tmp_path / "sheet.pdf") as document:
        first, last = (page.get_textpage().get_text_range() for page in document)
    assert f"Group 3, {gallery.writers[2]}: 2 pages" in first
    assert "Its file is missing" in last
    assert group_sheet.write_group_sheet(grouping, tmp_path / "sheet.png") == 3
    with Image.open(tmp_path / "sheet.png") as image:
        assert image.width > 2 * 640
