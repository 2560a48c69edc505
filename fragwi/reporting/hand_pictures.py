"""Pictures of who wrote which part: a page with its parts coloured, or a strip along a book."""

import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fragwi.casework.hand_results import Hand, Hands, PageHands
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reporting.figures import PLOT, save_figure
from fragwi.reporting.report.sheets import NotShown, View, read_again
from fragwi.reporting.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_WHOLE_PAGES = 4
MOST_SAMPLES = 12
# Okabe and Ito's colours, which the colour-blind can tell apart, and more of Tol's.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#999933", "#882255", "#44aa99", "#aa4499", "#661100"),
)

_PAGE_PIXELS = 1400
_SAMPLE_LINES = 3
_PAGES_IN_A_ROW = 100
_MOST_ROWS = 10
_SURE = 0.8


def colour_of(hand: int) -> str:
    return COLOURS[(hand - 1) % len(COLOURS)]


def write_hands_plot(
    found: Hands, path: str | os.PathLike[str], *, workers: Workers = ALL_CORES
) -> None:
    """Draw to a PNG, SVG or PDF file.

    Up to four pages are shown whole. More become a strip, with a sample of each of the twelve
    hands that wrote most.
    """
    from matplotlib.figure import Figure

    PLOT.check(path)
    figure = Figure(layout="constrained")
    draw = _draw_pages if len(found.pages) <= MOST_WHOLE_PAGES else _draw_book
    draw(figure, found, workers)
    save_figure(figure, Path(path))


def _draw_pages(figure: "Figure", found: Hands, workers: Workers) -> None:
    from matplotlib.patches import Patch

    def picture(page: PageHands) -> View | str:
        return view if isinstance(view := _view(page), str) else view.at_most(_PAGE_PIXELS)

    views = list(workers.map(picture, found.pages, "Drawing pages"))
    shapes = [np.divide(*view.pixels.shape[:2]) for view in views if isinstance(view, View)]
    width = 10 if len(views) == 1 else 6.5
    figure.set_size_inches(width * len(views), width * min(max([0.3, *shapes]), 1.6) + 1)
    places = figure.subplots(1, len(views), squeeze=False)[0]
    for axes, page, view in zip(places, found.pages, views, strict=True):
        _show(axes, view, f"{_label(page)}\n{page.examined.unsuitable or ''}".strip())
        if isinstance(view, str):
            continue
        for part in page.parts:
            colour, corners = colour_of(part.hand), view.points(part.polygon)
            style = "-" if part.confidence >= _SURE else "--"
            axes.fill(*corners.T, facecolor=(colour, 0.16), edgecolor=colour, linestyle=style)
            x, y = corners[corners.sum(axis=1).argmin()]
            tag = {"facecolor": colour, "linewidth": 0, "pad": 1.5}
            text = f"{part.hand}: {min(part.confidence, 0.99):.0%}"
            axes.text(x, y, text, color="white", fontsize=8, bbox=tag, va="bottom")
        for polygon in page.unjudged:
            axes.fill(*view.points(polygon).T, fill=False, edgecolor="0.3", linestyle=":")
    keys = [Patch(color=colour_of(hand.number), label=_title(hand)) for hand in _largest(found)]
    if any(page.unjudged for page in found.pages):
        keys.append(Patch(fill=False, edgecolor="0.3", linestyle=":", label="Cannot be judged"))
    if keys:
        for key in figure.legend(handles=keys, loc="outside lower center", ncols=3).get_texts():
            key.set_parse_math(False)


def _draw_book(figure: "Figure", found: Hands, workers: Workers) -> None:
    hands, count = _largest(found), len(found.pages)
    rows = min(-(-count // _PAGES_IN_A_ROW), _MOST_ROWS)
    heights = [2.0] * rows + [1.9] * -(-len(hands) // 2)
    figure.set_size_inches(14, sum(heights) + 0.5)
    figure.suptitle(f"Pages: {count:,}. Hands: {len(found.hands):,}. Pale parts are in doubt.")
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    each = -(-count // rows)
    for row in range(rows):
        _draw_strip(figure.add_subplot(grid[row, :]), found.pages[row * each :][:each], each)
    samples = workers.map(lambda hand: _sample(found, hand), hands, "Drawing pages")
    for at, (hand, (page, view)) in enumerate(zip(hands, samples, strict=True)):
        axes = figure.add_subplot(grid[rows + at // 2, at % 2])
        pages = f"{len(hand.pages):,} page{'s' * (len(hand.pages) > 1)}"
        _show(axes, view, f"{_title(hand)}, on {pages}. From {_label(page)}")
        for spine in axes.spines.values():
            spine.set(color=colour_of(hand.number), linewidth=5)


def _draw_strip(axes: "Axes", pages: Sequence[PageHands], room: int) -> None:
    """A column for each page, divided from the top by its parts' amounts."""
    from matplotlib.collections import PolyCollection

    boxes, colours, last = [], [], None
    for x, page in enumerate(pages):
        ends = np.cumsum([0, *(part.amount for part in page.parts)])
        for part, (top, bottom) in zip(page.parts, pairwise(ends / (ends[-1] or 1)), strict=True):
            boxes.append([(x, top), (x + 0.92, top), (x + 0.92, bottom), (x, bottom)])
            colours.append((colour_of(part.hand), 1 if part.confidence >= _SURE else 0.5))
        if page.parts and room <= _PAGES_IN_A_ROW:
            if (main := max(page.parts, key=lambda part: part.amount).hand) != last:
                axes.text(x + 0.46, -0.02, str(main), ha="center", va="bottom", fontsize=8)
            last = main
    axes.add_collection(PolyCollection(boxes, facecolors=colours, linewidths=0))
    ticks = range(0, len(pages), -(-room // _PAGES_IN_A_ROW))
    labels = [_label(pages[at], short=True) for at in ticks]
    axes.set_xticks([at + 0.46 for at in ticks], labels, rotation=90, fontsize=7, parse_math=False)
    axes.set(xlim=(0, room), ylim=(1, 0), yticks=[], frame_on=False)


def _sample(found: Hands, hand: Hand) -> tuple[PageHands, View | str]:
    """A few lines from the middle of the hand's longest part."""
    pages = (found.pages[place] for place in hand.pages)
    own = [(page, part) for page in pages for part in page.parts if part.hand == hand.number]
    page, part = max(own, key=lambda pair: pair[1].amount * pair[1].confidence)
    if isinstance(view := _view(page), str):
        return page, view
    start, size = part.polygon.min(axis=0), np.ptp(part.polygon, axis=0)
    shown = size * (1, min(_SAMPLE_LINES / (part.lines[1] - part.lines[0] + 1), 1))
    box = np.concatenate([start + (size - shown) / 2, shown])
    return page, view.around(box, 0.01).at_most(_PAGE_PIXELS)


def _view(page: PageHands) -> View | str:
    try:
        read = read_again(page.examined)
    except NotShown as reason:
        return str(reason)
    pixels = read.pixels if read.colour is None else read.colour
    return View(pixels, np.linalg.inv(read.to_original))


def _show(axes: "Axes", view: View | str, title: str) -> None:
    axes.set(xticks=[], yticks=[], anchor="N")
    axes.set_title(title, fontsize=10, parse_math=False)
    if isinstance(view, str):
        axes.text(0.5, 0.5, view, ha="center", transform=axes.transAxes)
    else:
        axes.imshow(view.pixels, cmap="gray", vmin=0, vmax=255)
        axes.autoscale(False)


def _largest(found: Hands) -> list[Hand]:
    hands = sorted(found.hands, key=lambda hand: -hand.amount)[:MOST_SAMPLES]
    return sorted(hands, key=lambda hand: hand.number)


def _title(hand: Hand) -> str:
    finding = hand.writer or (hand.result and f"no name ({hand.result.outcome})")
    return printable(f"Hand {hand.number}{f': {finding}' if finding else ''}")


def _label(page: PageHands, *, short: bool = False) -> str:
    file, number = Path(page.record.name), page.record.number
    name = file.stem[-12:] if short else file.name
    return printable(name if number == 1 else f"{name}, {'' if short else 'page '}{number}")
