"""A page before and after it is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image


class Box(NamedTuple):
    """A rectangle in the pixels of a page as a viewer shows it."""

    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class PageSource:
    """Where one page is. Nothing is decoded until `read_page` is called on it.

    Attributes
    ----------
    columns
        The page's row in a manifest, by lower-case column name.
    omit
        Boxes that are left out, within the region if there is one.
    """

    image: "Path | np.ndarray | Image"
    name: str
    number: int = 1
    writer: str | None = None
    region: Box | None = None
    use_layout: bool = True
    columns: Mapping[str, str] = field(default_factory=dict)
    omit: tuple[Box, ...] = ()


@dataclass(frozen=True)
class PageRecord:
    """What is known of a page without its pixels.

    Attributes
    ----------
    name, number
        The file's path alone, and the page in that file, counted from 1.
    sha256
        Of the file's bytes, or of the pixels of an image in memory.
    fingerprint
        Of the pixels in use: equal for one picture in two lossless files.
    layout
        The PAGE or ALTO file that limited the page to its text.
    note
        What the user should be told about the reading, in sentences that name the file: that a
        layout file did not fit, say.
    omit
        The boxes that were left out.
    """

    name: str
    number: int = 1
    writer: str | None = None
    sha256: str = ""
    fingerprint: str = ""
    region: Box | None = None
    layout: str | None = None
    note: str | None = None
    omit: tuple[Box, ...] = ()


def page_name(page: "PageRecord | PageSource | LeftOut") -> str:
    return page.name if page.number == 1 else f"{page.name}, page {page.number}"


@dataclass(frozen=True, eq=False)
class Page:
    """A decoded page.

    Attributes
    ----------
    pixels
        uint8 grey [height, width], as a viewer shows it, cut to the region if there is one,
        and reduced if it would exceed `limits.WORKING_PIXELS`.
    to_original
        [3, 3] map from (x, y, 1) in `pixels` to the whole page as a viewer shows it.
    text_mask
        uint8 of the same shape, non-zero where a layout file says that there is text.
    lines
        The layout file's lines in reading order, each a polygon [n, 2] of (x, y) in `pixels`.
    colour
        uint8 RGB [height, width, 3] of the same pixels, or None if they are all grey.
    """

    pixels: np.ndarray
    record: PageRecord = PageRecord("page")
    to_original: np.ndarray = field(default_factory=lambda: np.eye(3))
    text_mask: np.ndarray | None = None
    lines: tuple[np.ndarray, ...] = ()
    colour: np.ndarray | None = None


@dataclass(frozen=True)
class LeftOut:
    """A file or page that was given but not used. `reason` is a sentence.

    One that could not be read has no `record`, and its `reason` names it. One that was read is
    blank, say, or a copy of another.
    """

    name: str
    reason: str
    number: int = 1
    writer: str | None = None
    region: Box | None = None
    record: PageRecord | None = None

    @classmethod
    def of(cls, page: PageRecord | PageSource, reason: str) -> "LeftOut":
        record = page if isinstance(page, PageRecord) else None
        return cls(page.name, reason, page.number, page.writer, page.region, record)

    def __str__(self) -> str:
        return f"Skipped {page_name(self)}: {self.reason}" if self.record else self.reason

    def to_dict(self) -> dict[str, str | int | None]:
        label = {"writer": self.writer} if self.record else {}
        return {"path": self.name, "page": self.number, **label, "reason": self.reason}


@dataclass(frozen=True, eq=False)
class Raster:
    """The grey pixels of a whole page as its file stores them, and how to show them.

    Attributes
    ----------
    size
        The (width, height) at which the pixels are shown, before they are turned. It differs
        from their shape if they are not square, or were decoded at a lower resolution.
    orientation
        The EXIF value, 1 to 8, that says how to turn them.
    colour
        The same pixels as RGB, if the file stores colour.
    """

    pixels: np.ndarray
    size: tuple[int, int]
    orientation: int = 1
    note: str | None = None
    colour: np.ndarray | None = None
