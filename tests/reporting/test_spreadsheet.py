import csv
import io
import random
from pathlib import Path

import numpy as np
import pytest

from fragwi.reading.cells import guarded, unguarded
from fragwi.reporting.spreadsheet import csv_text

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", "a\t=1", "a\n=1"]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("text", [*FORMULAS, 'a;"=1"', "\uff1d1", Path("=1.png")])
def test_no_cell_is_a_formula_whatever_the_separator(text, delimiter):
    written = csv_text([str(text), "b"], [["a", text]])
    rows = csv.reader(io.StringIO(written, newline=""), delimiter=delimiter)
    starts = {cell.lstrip()[:1] for row in rows for cell in row}
    assert starts.isdisjoint("=+-@\uff1d")


def test_numbers_and_plain_text_are_unchanged():
    row = [-1.5, np.float32(-2), None, "007", 'Lee, "Ann"', "a-b=c"]
    assert csv_text(["x"], [row]) == 'x\r\n-1.5,-2.0,,007,"Lee, ""Ann""",a-b=c\r\n'


def test_a_manifest_reads_back_what_was_written():
    generator = random.Random(0)
    for _ in range(2000):
        text = "".join(generator.choices("=-'\";\t\n a", k=generator.randrange(7)))
        assert unguarded(guarded(text)) == text


def test_control_and_direction_characters_are_spelled_out_and_read_back():
    label = "\x1b[2Jann\u202e\x9b\rbo"
    written = csv_text(["x"], [[label]]).splitlines()[1]
    assert written == "<U+001B>[2Jann<U+202E><U+009B><U+000D>bo"
    assert unguarded(written) == label
    for plain in ("\u0639\u0644\u06cc\u200c\u0631\u0636\u0627", "scans\\x1b.png", "<U+0041>"):
        assert guarded(plain) == unguarded(plain) == plain
