import cv2
import numpy as np
import pytest

from fragwi.geometry.lines import find_lines, lines_within
from fragwi.synthetic import draw_line


def stack(texts, *, writer=1, pitch=130, bend=0.0):
    """A page on which each pixel of ink holds the number of its line, counted from 1."""
    page = np.zeros((pitch * len(texts) + 400, 1900), np.uint8)
    for row, text in enumerate(texts):
        ys, xs = np.nonzero(draw_line(writer, row, text=text)[0] < 128)
        page[ys + 100 + row * pitch + (bend * np.sin(xs / 250)).astype(int), xs + 50] = row + 1
    return page


def ink(page):
    return 255 * (page > 0).astype(np.uint8)


def assert_lines_are_those_of(page, purity=0.97):
    lines = find_lines(ink(page))
    assert len(lines) == page.max()
    for number, line in enumerate(lines, 1):
        ys, xs = np.nonzero(line.mask)
        own = np.count_nonzero(page[ys + line.top, xs + line.left] == number)
        assert own >= purity * max(len(xs), np.count_nonzero(page == number))


TEXTS = ["the quick brown fox jumps", "over the lazy dog again", "and goes home happily", "then"]


@pytest.mark.parametrize("writer", range(4))
def test_each_line_gets_its_own_ink_and_a_last_short_word_is_a_line(writer):
    assert_lines_are_those_of(stack(TEXTS, writer=writer))


@pytest.mark.parametrize("scale", [0.35, 2])
def test_the_resolution_does_not_matter(scale):
    page = stack(TEXTS)
    assert_lines_are_those_of(
        cv2.resize(page, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    )


def test_bent_lines_with_no_empty_row_between_them():
    page = stack(TEXTS[:3], pitch=100, bend=45)
    rows = np.flatnonzero(page.any(axis=1))
    assert len(rows) == np.ptp(rows) + 1
    assert_lines_are_those_of(page, purity=0.93)


def test_close_lines_in_paragraphs_are_not_merged():
    paragraph = stack(TEXTS[:2], pitch=72)[80:380]
    assert_lines_are_those_of(
        np.vstack([paragraph, paragraph + 2 * ink(paragraph).clip(0, 1)]), 0.85
    )


@pytest.mark.parametrize("text", ["the quick brown fox jumps", "guy"])
def test_an_image_of_one_line_gives_that_line(text):
    assert_lines_are_those_of(stack([text]), purity=1)


def test_a_stray_dash_is_no_line():
    mask = ink(stack(TEXTS[:3]))
    mask[-30:-26, 100:220] = 255
    assert len(find_lines(mask)) == 3


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (40, 40)])
def test_degenerate_masks(shape):
    assert find_lines(np.zeros(shape, np.uint8)) == []
    assert len(find_lines(np.full(shape, 255, np.uint8))) <= 1


def test_layout_polygons_take_the_ink_inside_them():
    mask = np.zeros((50, 50), np.uint8)
    mask[10:12, 5:45] = mask[30:32, 5:45] = 255
    over_the_edge = np.array([[-9, 25], [20, 25], [20, 70], [-9, 70]])
    (line,) = lines_within(mask, [over_the_edge + 100, over_the_edge, over_the_edge - 100])
    assert (line.left, line.top, line.mask.shape) == (5, 30, (2, 16))
    assert sorted(line.outline.tolist()) == [[5, 30], [5, 31], [20, 30], [20, 31]]
