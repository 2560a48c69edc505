"""How well line segmentation agrees with a data set's own lines.

    python benchmarks/text_lines.py MANIFEST

A page with a PAGE or ALTO file is segmented without it, and then compared with its lines. Any
other page needs a `text` column, whose number of lines is compared.
"""

import sys
from dataclasses import replace

import numpy as np

from fragwi.geometry.lines import Line
from fragwi.parallel import ALL_CORES
from fragwi.reading import list_pages, read_page
from fragwi.reading.page import PageSource
from fragwi.vlac.layout import layout_lines, page_lines
from fragwi.vlac.training.samples import texts_of

# Two lines match when this share of the ink in either is in both.
OVERLAP = 0.8


def pixels_of(line: Line) -> np.ndarray:
    ys, xs = np.nonzero(line.mask)
    return (ys + line.top) * 2**20 + xs + line.left


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    if first[-1] < second[0] or second[-1] < first[0]:
        return 0
    both = len(np.intersect1d(first, second, assume_unique=True))
    return both / (len(first) + len(second) - both)


def count(source: PageSource) -> tuple[int, int, int]:
    """The lines found, the lines given, and the given ones that a found one matches."""
    page = read_page(source)
    ink, found = page_lines(replace(page, lines=(), text_mask=None))
    if not page.lines:
        return len(found), len(texts_of(source)), 0
    given = layout_lines(page, ink)
    ours = [pixels_of(line) for line in found]
    matched = sum(
        any(overlap(own, our) >= OVERLAP for our in ours) for own in map(pixels_of, given)
    )
    return len(found), len(page.lines), matched


if __name__ == "__main__":
    found, given, matched = np.array([*ALL_CORES.map(count, list_pages(sys.argv[1]).sources)]).T
    print(f"{len(found)} pages; {found.sum()} lines found, {given.sum()} given")
    print(f"the same number of lines on {np.mean(found == given):.1%} of the pages")
    if matched.any():
        print(f"matched: {matched.sum() / given.sum():.1%} of the given lines")
        print(f"matched: {matched.sum() / found.sum():.1%} of the found lines")
