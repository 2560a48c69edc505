"""A sheet with readable lines from each group, to check a grouping by eye."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from fragwi.gallery.grouping import Grouping
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import page_name
from fragwi.reporting.figures import PLOT, save_figure, save_pages
from fragwi.reporting.report.sheets import NotShown
from fragwi.reporting.sample_lines import SIZE, sample_lines
from fragwi.reporting.text import shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_GROUPS, MOST_IN_A_PDF = 50, 1000

_GROUPS_TO_A_PAGE = 10
_COLUMNS = 3
# In pixels of the samples, at which the sheet is drawn.
_DPI, _GAP, _HEADINGS = 120, 12, 62


def write_group_sheet(
    grouping: Grouping, path: str | os.PathLike[str], *, workers: Workers = ALL_CORES
) -> int:
    """Draw the largest groups to a PNG, SVG or PDF file. Returns how many had no room on it.

    A group's row has its most typical page, a middling one and the least typical, in their order.
    """
    path = PLOT.check(path)
    paged = path.suffix.lower() == ".pdf"
    groups = range(1, min(len(grouping.sizes), MOST_IN_A_PDF if paged else MOST_GROUPS) + 1)
    shown = {group: _shown_pages(grouping, group) for group in groups}

    def sample(row: int) -> np.ndarray | str:
        try:
            return sample_lines(grouping.records[row], grouping.sources[row])
        except NotShown as reason:
            return str(reason)

    rows = [row for own in shown.values() for row in own]
    samples = iter(workers.map(sample, rows, "Drawing lines"))
    if paged:
        starts = range(0, len(groups), _GROUPS_TO_A_PAGE)
        parts = (groups[start : start + _GROUPS_TO_A_PAGE] for start in starts)
        save_pages((_drawn(grouping, {g: shown[g] for g in part}, samples) for part in parts), path)
    else:
        save_figure(_drawn(grouping, shown, samples), path)
    return len(grouping.sizes) - len(groups)


def _shown_pages(grouping: Grouping, group: int) -> list[int]:
    rows = grouping.rows(group)
    typical_first = rows[np.argsort(-grouping.affinities[rows], kind="stable")]
    return np.unique(typical_first[np.linspace(0, len(rows) - 1, _COLUMNS).astype(int)]).tolist()


def _drawn(
    grouping: Grouping, shown: dict[int, list[int]], samples: Iterator[np.ndarray | str]
) -> "Figure":
    from matplotlib.figure import Figure

    pitch = np.add(SIZE, (_GAP, _HEADINGS))
    whole = pitch * (max(map(len, shown.values())), len(shown)) + _GAP
    figure = Figure(tuple(whole / _DPI))

    def write(text: str, x: float, y: float, **style: object) -> None:
        figure.text(x / whole[0], y / whole[1], text, parse_math=False, **style)  # type: ignore[arg-type]

    for place, (group, rows) in enumerate(shown.items()):
        bottom, size = whole[1] - (place + 1) * pitch[1], grouping.sizes[group - 1]
        name = f", {shortened(writer, 40)}" if (writer := grouping.writers[group - 1]) else ""
        heading = f"Group {group}{name}: {size:,} page{'s' * int(size > 1)}"
        write(heading, _GAP, bottom + SIZE[1] + 28, fontsize=11, weight="bold")
        for column, (row, sample) in enumerate(zip(rows, islice(samples, len(rows)), strict=True)):
            left = _GAP + column * pitch[0]
            affinity = f"   affinity {grouping.affinities[row]:.2f}" if size > 1 else ""
            caption = shortened(page_name(grouping.records[row]), 52) + affinity
            write(caption, left, bottom + SIZE[1] + 7, fontsize=9)
            if isinstance(sample, str):
                write(sample, left, bottom + SIZE[1] / 2, fontsize=9, style="italic")
                continue
            axes = figure.add_axes((*(left, bottom) / whole, *SIZE / whole), xticks=[], yticks=[])
            axes.imshow(sample, cmap="gray", vmin=0, vmax=255, interpolation="none")
    return figure
