"""Pictures of pages for the browser. The latest are kept in memory, and none on disk."""

import io
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import cv2
import numpy as np
from PIL import Image

from fragwi.errors import ReadError
from fragwi.geometry.ink import Step
from fragwi.reading import read_page
from fragwi.reading.layout_files import find_layout_files
from fragwi.reading.page import Box, Page, PageRecord, PageSource
from fragwi.workbench.notes import stamp

if TYPE_CHECKING:
    from fragwi.casework.results import Result, Scoring

_THUMBNAIL_SIDE = 420
_PAGE_SIDE = 4200
_HEAT_SIDE = 2000
_STRIPE = 7
_CLEAR, _INK = (255, 255, 255, 0), (10, 60, 140, 255)


class Place(NamedTuple):
    """A source as a key: it is equal while the same files give the same page."""

    file: Path
    number: int
    region: Box | None
    omit: tuple[Box, ...]
    use_layout: bool
    stamps: tuple[tuple[int, int] | None, ...]

    @classmethod
    def of(cls, source: PageSource) -> Self:
        if not isinstance(file := source.image, Path):
            raise ReadError(f"{source.name} was enrolled from memory, and has no file to show.")
        stamps = tuple(map(stamp, (file, *find_layout_files(file))))
        return cls(file, source.number, source.region, source.omit, source.use_layout, stamps)

    @property
    def source(self) -> PageSource:
        limits = self.region, self.use_layout
        return PageSource(self.file, self.file.name, self.number, None, *limits, omit=self.omit)

    @property
    def whole(self) -> Self:
        return self._replace(region=None, omit=(), use_layout=False)


class Picture(NamedTuple):
    """An image file, and the left, top, width and height that it covers on the original page."""

    content: bytes
    mimetype: str
    box: tuple[float, ...] = ()


class Cleaned(NamedTuple):
    """What the method takes from a page."""

    ink: Picture
    amount: float
    steps: tuple[Step, ...]
    unsuitable: str | None
    note: str | None


@lru_cache(1000)
def thumbnail(place: Place) -> Picture:
    return _photograph(place, _THUMBNAIL_SIDE)


@lru_cache(12)
def scan(place: Place) -> Picture:
    return _photograph(place, _PAGE_SIDE)


@lru_cache(24)
def cleaned(place: Place) -> Cleaned:
    """As ``fragwi inspect``. The picture is clear but for the ink that is kept."""
    from fragwi.reporting.inspection import inspect_page

    seen = inspect_page(place.source)
    page, writing = seen.page, seen.writing
    to_page = np.linalg.inv(page.to_original) @ seen.ink.to_original
    mask = _at_most(
        cv2.warpPerspective(seen.ink.mask, to_page, page.pixels.shape[::-1]), _PAGE_SIDE
    )
    image, content = Image.fromarray(mask >> 6), io.BytesIO()
    image.putpalette(np.linspace(_CLEAR, _INK, 4).astype(np.uint8).tobytes(), "RGBA")
    image.save(content, "PNG", compress_level=1)
    ink = Picture(content.getvalue(), "image/png", box_of(page))
    return Cleaned(ink, writing.amount, writing.steps, writing.unsuitable, page.record.note)


@lru_cache(1000)
def lines(place: Place, record: PageRecord) -> Picture:
    """A few lines of an enrolled page, at a size at which letters can be compared."""
    from fragwi.reporting.sample_lines import sample_lines

    return _jpeg(sample_lines(record, place.source))


def heat(result: "Result", scoring: "Scoring", writer: str) -> Picture:
    """The report's heat map, over the whole page and for any known writer.

    What lowers the score is striped, so that the two colours need not be told apart.
    """
    from fragwi.hands.pages import writing_of
    from fragwi.reporting.report.heat import heat_map, tinted
    from fragwi.reporting.report.sheets import read_again, view_of

    page = read_again(result.examined)
    writing = writing_of(scoring.model, page, result.examined.hand)
    view = view_of(page).at_most(_HEAT_SIDE)
    shares = heat_map(scoring.model.explain(writing, scoring.scorer, writer), view, writing.amount)
    diagonals = np.add.outer(*map(np.arange, shares.shape))
    shares[(shares < 0) & (diagonals // _STRIPE % 3 == 0)] = 0
    return _jpeg(tinted(view.pixels, shares), box_of(page))


def box_of(page: Page) -> tuple[float, ...]:
    scale = np.diag(page.to_original)[:2]
    start = page.to_original[:2, 2] - (scale - 1) / 2
    return tuple(np.r_[start, scale * page.pixels.shape[::-1]].round(1).tolist())


def _photograph(place: Place, side: int) -> Picture:
    page = read_page(place._replace(use_layout=False).source)
    pixels = _at_most(page.pixels if page.colour is None else page.colour, side)
    return _jpeg(
        pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), box_of(page)
    )


def _at_most(pixels: np.ndarray, side: int) -> np.ndarray:
    if (shrink := max(pixels.shape[:2]) / side) <= 1:
        return pixels
    size = [max(round(length / shrink), 1) for length in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _jpeg(pixels: np.ndarray, box: tuple[float, ...] = ()) -> Picture:
    content = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, 90))[1]
    return Picture(content.tobytes(), "image/jpeg", box)
