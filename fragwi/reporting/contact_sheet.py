"""A picture of each questioned page beside the pages that a search found."""

import os
from pathlib import Path

import numpy as np

from fragwi.casework.results import ExaminedPage
from fragwi.gallery.searching import Search
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import PageRecord, PageSource, page_name
from fragwi.reporting.figures import PLOT, save_figure
from fragwi.reporting.report.sheets import NotShown, View, read_again
from fragwi.reporting.text import shortened

MOST_TILES = 180
_COLUMNS = 6
_TILE_INCHES = 3.4
_CAPTION_INCHES = 0.55
_THUMBNAIL_PIXELS = 480
_CAPTION_LETTERS = 44

_Tile = tuple[int, PageRecord, PageSource, str]


def write_contact_sheet(
    found: Search, path: str | os.PathLike[str], *, workers: Workers = ALL_CORES
) -> int:
    """Draw to a PNG, SVG or PDF file. Returns how many pages had no room on it."""
    from matplotlib.figure import Figure

    PLOT.check(path)
    columns = min(max(len(result.matches) for result in found) + 1, _COLUMNS)
    tiles = _lay_out(found, columns)
    shown = [tile for tile in tiles if tile[0] < MOST_TILES]
    rows = shown[-1][0] // columns + 1
    pictures = list(workers.map(_thumbnail, shown, "Drawing pages"))
    shapes = [each.shape[0] / each.shape[1] for each in pictures if not isinstance(each, str)]
    height = _TILE_INCHES * min(max([0.2, *shapes]), 1.3)
    pitch = height + _CAPTION_INCHES
    figure = Figure((columns * _TILE_INCHES, rows * pitch))
    for (place, record, _, heading), picture in zip(shown, pictures, strict=True):
        row, column = divmod(place, columns)
        left, bottom = (column + 0.03) / columns, (rows - row - 0.98) / rows
        axes = figure.add_axes(
            (left, bottom, 0.94 / columns, height / pitch / rows), xticks=[], yticks=[]
        )
        axes.set_anchor("N")
        if isinstance(picture, str):
            axes.text(0.5, 0.5, picture, ha="center", fontsize=8, transform=axes.transAxes)
        else:
            axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
        caption = "\n".join(shortened(t, _CAPTION_LETTERS) for t in (heading, page_name(record)))
        axes.set_title(caption, fontsize=9, parse_math=False)
    save_figure(figure, Path(path))
    return len(tiles) - len(shown)


def _lay_out(found: Search, columns: int) -> list[_Tile]:
    """Each questioned page begins a row."""
    tiles: list[_Tile] = []
    for result in found:
        start = (tiles[-1][0] // columns + 1) * columns if tiles else 0
        heading = "QUESTIONED, unsuitable" if result.unsuitable else "QUESTIONED"
        tiles.append((start, result.record, result.source, heading))
        for rank, match in enumerate(result.matches, 1):
            remarks = [match.record.writer, "the same image" if match.identical else None]
            heading = ", ".join([f"{rank}: score {match.score:.3f}", *filter(None, remarks)])
            tiles.append((start + rank, match.record, match.source, heading))
    return tiles


def _thumbnail(tile: _Tile) -> np.ndarray | str:
    try:
        page = read_again(ExaminedPage(tile[1], source=tile[2]))
    except NotShown as reason:
        return str(reason)
    return View(page.pixels, np.eye(3)).at_most(_THUMBNAIL_PIXELS).pixels
