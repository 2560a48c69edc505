"""Find the pages in whatever the user names."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from io import IOBase
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL.Image import Image

from fragwi.errors import ReadError, SettingsError
from fragwi.reading.files import PageFile, open_file
from fragwi.reading.folders import is_folder, walk
from fragwi.reading.formats import PAGE_SUFFIXES, format_of, read_head
from fragwi.reading.labels import Labels
from fragwi.reading.manifests import Row, is_manifest, read_manifest
from fragwi.reading.page import LeftOut, PageSource
from fragwi.reading.regions import Regions, parse_regions

OneInput: TypeAlias = str | os.PathLike[str] | np.ndarray | Image | PageSource
Pages: TypeAlias = OneInput | Iterable["Pages"] | Mapping[str, "Pages"]

_Found: TypeAlias = PageSource | LeftOut | Path  # a bare path is a file that is no page


@dataclass(frozen=True)
class Listing:
    """What was found, in the order given.

    Attributes
    ----------
    unreadable
        Inputs that are missing or hold no pages. A page that is listed may still fail to decode.
    ignored
        Empty subfolders, links to folders that are listed in their own place, and files in
        folders that are no pages, other than XML and clutter.
    """

    sources: tuple[PageSource, ...] = ()
    unreadable: tuple[LeftOut, ...] = ()
    ignored: tuple[str, ...] = ()

    def complete(self) -> "Listing":
        """This listing, or a `ReadError` if anything in it could not be read."""
        if self.unreadable:
            raise error_of(self.unreadable)
        return self

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence on what was ignored, if anything was.

        Things in folders without any page come first: such a folder may be a suspect's.
        """
        if not self.ignored:
            return ()
        with_pages = {Path(source.name).parent for source in self.sources}
        names = sorted(
            self.ignored,
            key=lambda name: Path(name).parent in with_pages and not is_folder(Path(name)),
        )
        more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
        return (f"Ignored, as adding no pages: {', '.join(names[:5])}{more}.",)


def a_few(reasons: Sequence[str], most: int = 5) -> list[str]:
    """The first reasons, and a sentence that counts the others."""
    rest = len(reasons) - most
    return [*reasons[:most], f"{rest:,} more cannot be read either."] if rest > 1 else [*reasons]


def error_of(unreadable: Sequence[LeftOut]) -> ReadError:
    reasons = a_few([page.reason for page in unreadable])
    return ReadError(" ".join(reasons) or "No pages were given.")


def list_pages(
    pages: Pages,
    *,
    writer_pattern: str | None = None,
    region: Regions | None = None,
    use_layout: bool = True,
) -> Listing:
    """List pages without decoding them. A bad file is reported in the listing, not raised.

    Parameters
    ----------
    pages
        A file, a folder with or without a subfolder per writer, a CSV manifest, an array, a PIL
        image or a `PageSource`; a sequence of those; or a mapping from writers to those.
    writer_pattern
        A regular expression that finds the writer in a file's name: its first group, or else
        the whole match. It replaces labels from subfolders, but not those that are stated in a
        manifest or a mapping.
    region
        Left, top, width and height of the part to use, for pages with no region of their own.
        With a list of regions, each such page is listed once for each.
    use_layout
        Whether PAGE or ALTO files beside the images limit them to their text.

    Raises
    ------
    SettingsError
        If the pattern or the region is malformed, or `pages` is of another type.
    """
    boxes = parse_regions(region)
    sources, unreadable, ignored = [], [], []
    for found in _Finder(writer_pattern).find(pages, None):
        if isinstance(found, PageSource):
            page = found if use_layout else replace(found, use_layout=False)
            parts = [] if page.region else [replace(page, region=box) for box in boxes]
            sources += parts or [page]
        elif isinstance(found, LeftOut):
            unreadable.append(found)
        else:
            ignored.append(str(found))
    return Listing(tuple(sources), tuple(unreadable), tuple(ignored))


class _Finder:
    """The methods' `writer` is a label that the user stated, which nothing else overrides."""

    def __init__(self, writer_pattern: str | None) -> None:
        self._labels = Labels(writer_pattern)
        self._images = 0

    def find(self, pages: Pages, writer: str | None) -> Iterator[_Found]:
        if isinstance(pages, PageSource):
            yield replace(pages, writer=writer) if writer else pages
        elif isinstance(pages, np.ndarray | Image):
            self._images += 1
            yield PageSource(pages, f"image {self._images}", writer=writer)
        elif isinstance(pages, str | os.PathLike):
            yield from self._in_path(os.fsdecode(pages), writer)
        elif isinstance(pages, Mapping):
            for key, own in pages.items():
                label = None if key is None else self._labels.spell(str(key))
                found = list(self.find(own, writer or label))
                yield from found or [LeftOut(str(key), f"The writer {key!r} was given no pages.")]
        elif isinstance(pages, Iterable) and not isinstance(pages, bytes | bytearray | IOBase):
            for each in pages:
                yield from self.find(each, writer)
        else:
            raise SettingsError(
                "Pages are paths, NumPy arrays or PIL images, or lists or dicts of those, "
                f"not {type(pages).__name__}."
            )

    def _in_path(self, text: str, writer: str | None) -> Iterator[_Found]:
        path = Path(text)
        try:
            if not text:  # Path would take it for the current folder
                raise ReadError("An empty path names no pages.")
            if is_folder(path):
                yield from self._in_folder(path, writer, subfolders_label=True)
                return
            head = read_head(path, str(path))
            if not format_of(path, head) and is_manifest(path, head):
                for row in read_manifest(path):
                    yield from self._in_row(row, path.parent, writer)
            else:
                yield from self._sources(open_file(path, str(path), head), writer)
        except ReadError as error:
            yield LeftOut(str(path) if text else "", str(error))

    def _in_folder(
        self, folder: Path, writer: str | None, *, subfolders_label: bool
    ) -> Iterator[_Found]:
        depth, empty = len(folder.parts), True
        for path in walk(folder, subfolders_apart=subfolders_label and writer is None):
            if isinstance(path, LeftOut):
                found: list[_Found] = [path]
            else:
                in_subfolder = subfolders_label and len(path.parts) > depth + 1
                subfolder = self._labels.spell(path.parts[depth]) if in_subfolder else None
                found = self._in_found_file(path, writer, subfolder)
            empty = empty and all(isinstance(each, Path) for each in found)
            yield from found
        if empty:
            yield LeftOut(str(folder), f"The folder {folder} holds no images or PDFs.")

    def _in_found_file(self, path: Path, writer: str | None, subfolder: str | None) -> list[_Found]:
        """A file that nobody named is a page if either its content or its suffix says so."""
        name, suffix = str(path), path.suffix.lower()
        if suffix == ".xml":
            return []
        try:
            if suffix not in PAGE_SUFFIXES and os.path.exists(path) and not path.is_file():  # noqa: PTH110
                return [path]
            head = read_head(path, name)
            if suffix not in PAGE_SUFFIXES and not format_of(path, head):
                return [path]
            return [*self._sources(open_file(path, name, head), writer, subfolder)]
        except ReadError as error:
            return [LeftOut(name, str(error))]

    def _in_row(self, row: Row, folder: Path, writer: str | None) -> Iterator[_Found]:
        name = row.where
        writer = writer or self._labels.spell(row.cells.get("writer", ""))
        try:
            path = row.path(folder)
            name = str(path)
            region, omit = row.selection()
            found: Iterable[_Found]
            if is_folder(path):
                found = self._in_folder(path, writer, subfolders_label=False)
            else:
                file = open_file(path, name)
                # With a single image, `page` is the user's own column: a folio, say.
                numbers = row.numbers() if len(file.places) > 1 else None
                found = self._sources(file, writer, numbers=numbers)
            for each in found:
                if isinstance(each, PageSource):
                    each = replace(each, region=region, omit=omit, columns=row.cells)
                yield each
        except ReadError as error:
            yield LeftOut(name, f"{row.where}: {error}")

    def _sources(
        self,
        file: PageFile,
        writer: str | None,
        subfolder: str | None = None,
        numbers: range | None = None,
    ) -> list[PageSource]:
        if writer is None:
            writer = self._labels.in_name(file.name) or subfolder
        numbers = numbers or range(1, len(file.places) + 1)
        file.check_number(numbers[0])
        file.check_number(numbers[-1])
        return [PageSource(Path(file.name), file.name, number, writer) for number in numbers]
