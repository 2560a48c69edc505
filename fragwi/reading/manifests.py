"""Read a CSV manifest as a spreadsheet saves it."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path, PureWindowsPath
from typing import Any

from fragwi.errors import ReadError, SettingsError
from fragwi.reading.cells import unguarded
from fragwi.reading.formats import naming_failures
from fragwi.reading.page import Box
from fragwi.reading.regions import enclose, parse_boxes, parse_region, whole_number

_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50
_BOX_COLUMNS = ("left", "top", "width", "height")
_OUR_COLUMNS = ("path", "writer", "page", "region", "use", "omit", *_BOX_COLUMNS)


@dataclass(frozen=True)
class Row:
    """A row of a manifest. `where` names its line, and `cells` are by lower-case column."""

    where: str
    cells: dict[str, str]

    def path(self, folder: Path) -> Path:
        """The file, allowing for a manifest that was typed on another system."""
        text = self.cells["path"]
        if not text:
            raise ReadError("The path is empty.")
        slashed = text.replace("\\", "/")
        spellings = (unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))
        for spelling in chain([text, slashed], spellings, [os.path.expanduser(slashed)]):  # noqa: PTH111
            if os.path.lexists(path := folder / spelling):
                return path
        return Path(text) if PureWindowsPath(text).drive else folder / slashed

    def region(self) -> Box | None:
        """A `region` of words is an extra column, as are `width` and `height` by themselves."""
        text = self.cells.get("region", "")
        sides = [self.cells.get(column, "") for column in _BOX_COLUMNS]
        try:
            boxes = {parse_region(text)} if _holds_boxes(text) else set()
            if sides[0] or sides[1]:
                boxes.add(parse_region(sides))
        except SettingsError as error:
            raise ReadError(str(error)) from error
        if len(boxes) > 1:
            raise ReadError("The region differs from the left, top, width and height beside it.")
        return boxes.pop() if boxes else None

    def boxes(self, column: str) -> tuple[Box, ...]:
        """Those of the column `use` or `omit`. Here too, words make it an extra column."""
        text = self.cells.get(column, "")
        try:
            return parse_boxes(text) if _holds_boxes(text) else ()
        except SettingsError as error:
            raise ReadError(str(error)) from error

    def selection(self) -> tuple[Box | None, tuple[Box, ...]]:
        """The region, and what is left out of it: several boxes to use are one with gaps."""
        region, use, omit = self.region(), self.boxes("use"), self.boxes("omit")
        if not use:
            return region, omit
        if region:
            raise ReadError("The row has both a region and boxes to use: give one of the two.")
        region, gaps = enclose(use)
        return region, omit + gaps

    def numbers(self) -> range | None:
        """The pages that the row picks from a file with several. None is all of them."""
        text = self.cells.get("page", "")
        return page_range(text) if text else None


def page_range(text: str) -> range:
    ends = [whole_number(end) for end in re.split("[-\N{EN DASH}]", text, maxsplit=1)]
    first, last = ends[0], ends[-1]
    if first is None or last is None or last < first:
        raise ReadError(f"The page {text!r} is not a number or a range such as 2-4.")
    return range(first, last + 1)


def _holds_boxes(text: str) -> bool:
    return len(re.findall(r"\d+", text)) > 1 and not re.search(r"[^\W\d]{2}", text)


def is_manifest(path: Path, head: bytes) -> bool:
    """Whether a file that is no image is meant as a manifest."""
    if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"SQLite format")) or not head:
        return False
    if path.suffix.lower() in _SUFFIXES:
        return True
    return b"\0" not in head and _find_header(head.decode("utf-8-sig", "replace")) is not None


def read_manifest(path: Path, required: str = "path") -> list[Row]:
    """The rows that are not empty, in order, below a header with the `required` column."""
    with naming_failures(str(path)):
        data = path.read_bytes()
    advice = "save it from the spreadsheet as 'CSV UTF-8'"
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ReadError(f"{path} is not UTF-8 text (see line {line}): {advice}.") from error
    if "\0" in text:
        raise ReadError(f"{path} is not UTF-8 text: {advice}.")
    if (found := _find_header(text, required)) is None:
        if required != "path":
            raise ReadError(f"{path} needs a header with a column {required!r}.")
        raise ReadError(
            f"{path} is not an image, nor a manifest: that needs a header with a column 'path', "
            "and 'writer' if the pages have labels."
        )
    if rows := list(_rows(path, text, *found)):
        return rows
    raise ReadError(f"{path} lists no pages below its header.")


def _find_header(text: str, required: str = "path") -> tuple[int, str] | None:
    """How many lines come before the header, and the delimiter."""
    best, most = None, 0
    for index, line in enumerate(islice(io.StringIO(text, newline=""), _TITLE_LINES)):
        for delimiter in _DELIMITERS:
            names = _column_names(next(csv.reader([line[:65536]], **_dialect(delimiter)), []))
            known = len(set(names).intersection(_OUR_COLUMNS))
            if required in names and known > most:
                best, most = (index, delimiter), known
    return best


def _dialect(delimiter: str) -> dict[str, Any]:
    return {"delimiter": delimiter, "skipinitialspace": True}


def _column_names(cells: list[str]) -> list[str]:
    return [" ".join(cell.replace("\ufeff", "").split()).lower() for cell in cells]


def _rows(path: Path, text: str, skipped: int, delimiter: str) -> Iterator[Row]:
    lines = islice(io.StringIO(text, newline=""), skipped, None)
    # Unless it is strict, the reader lets an unclosed quote swallow the rows below it.
    reader = csv.reader(lines, strict=True, **_dialect(delimiter))
    where = f"{path}, line {skipped + 1}"
    try:
        names = _column_names(next(reader))
        while not names[-1]:
            names.pop()
        if twice := [name for name in _OUR_COLUMNS if names.count(name) > 1]:
            raise ReadError(f"{where}: the column {twice[0]!r} appears more than once.")
        while True:
            where = f"{path}, line {skipped + reader.line_num + 1}"
            if (cells := next(reader, None)) is None:
                return
            cells = [unguarded(cell.strip()) for cell in cells]
            if not any(cells) or _column_names(cells[: len(names)]) == names:
                continue
            if any(cells[len(names) :]):
                raise ReadError(
                    f"{where}: the row has more cells than the header; name every column, and "
                    f"put quotes round a value that holds {delimiter!r}."
                )
            yield Row(where, dict.fromkeys(names, "") | dict(zip(names, cells, strict=False)))
    except csv.Error as error:
        raise ReadError(
            f"{where}: the row is not valid CSV ({error}); check its quotes."
        ) from error
