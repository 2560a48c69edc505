"""Find the enrolled pages that a user names. Their files are not decoded, and may be gone."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from fragwi.errors import ReadError, SettingsError
from fragwi.reading.files import open_file
from fragwi.reading.labels import Labels
from fragwi.reading.manifests import Row, read_manifest
from fragwi.reading.page import PageRecord
from fragwi.storage.rows import Entry, file_sha256, real_place
from fragwi.storage.store import Store

FilePath: TypeAlias = str | os.PathLike[str]
PageChoice: TypeAlias = PageRecord | FilePath | tuple[FilePath, int | range]
"""A gallery's own record; a file or folder; or a file with its page or range of pages, from 1."""


@dataclass(frozen=True)
class Picked:
    """The pages that one choice names. If there are none, `absence` says what is missing."""

    entries: Sequence[Entry]
    absence: str


class Picker:
    """The pages of an open gallery file. It reads no vector, and so checks no row."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def spell(self, label: str | None) -> str | None:
        """As the gallery has it, if it has one that looks the same. A blank label is None."""
        if not isinstance(label, str | None):
            raise SettingsError(f"A label is text or None, not {label!r}.")
        return self._spelling.spell(label or "")

    def by_writer(self, writer: str) -> Picked:
        spelt = self.spell(writer)
        labels = [label for label in self._labels if spelt and self.spell(label) == spelt]
        entries = [entry for label in labels for entry in self._store.labelled(label)]
        return Picked(entries, f"no writer {writer!r}")

    def by_choice(self, choice: PageChoice) -> Picked:
        if isinstance(choice, PageRecord):
            entry = self._store.entry(choice.fingerprint)
            return Picked([entry] if entry else [], f"no page {choice.number} of {choice.name}")
        if not isinstance(choice, tuple):
            return Picked(self._of_file(os.fspath(choice)), f"no page from {os.fspath(choice)}")
        file, pages = os.fspath(choice[0]), choice[1]
        numbers = pages if isinstance(pages, range) else range(pages, pages + 1)
        entries = [entry for entry in self._of_file(file) if entry.origin.page in numbers]
        span = f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else numbers.start
        return Picked(entries, f"no page {span} of {file}")

    def by_manifest(self, manifest: FilePath) -> Iterator[tuple[Row, Picked]]:
        for row in read_manifest(Path(manifest)):
            try:
                yield row, self._by_row(row, Path(manifest).parent)
            except ReadError as error:
                raise ReadError(f"{row.where}: {error}") from error

    def _by_row(self, row: Row, folder: Path) -> Picked:
        file = row.cells["path"] if self._is_image(row.cells["path"]) else str(row.path(folder))
        entries = self._of_file(file)
        if row.cells.get("page") and not _is_single(Path(file), entries):
            numbers = row.numbers() or ()
            entries = [entry for entry in entries if entry.origin.page in numbers]
        region, omit = row.selection()
        # On each sheet, just that part if it is enrolled, and otherwise all that the row allows.
        exact = {e for e in entries if (e.origin.region, e.origin.omit or ()) == (region, omit)}
        settled = set(map(_sheet, exact))
        loose = (e for e in entries if not omit and region in (None, e.origin.region))
        named = exact.union(entry for entry in loose if _sheet(entry) not in settled)
        entries = [entry for entry in entries if entry in named]
        # `gallery list` gives the hash, which tells two versions of one file apart.
        version = [entry for entry in entries if entry.origin.sha256 == row.cells.get("sha256")]
        return Picked(version or entries, f"no page for {row.where} ({row.cells['path']})")

    def _of_file(self, file: str) -> Sequence[Entry]:
        if self._is_image(file):
            return self._by_place[file]
        if not file:  # Path would take it for the current folder
            return []
        if os.path.isdir(file):  # noqa: PTH112
            inside = Path(file).resolve().as_posix().rstrip("/") + "/"
            found = (own for place, own in self._by_place.items() if place.startswith(inside))
            return list(dict.fromkeys(entry for own in found for entry in own))
        by_place = self._by_place.get(real_place(Path(file)).as_posix())
        return by_place or self._by_hash.get(file_sha256(Path(file)) or "", [])

    def _is_image(self, name: str) -> bool:
        """Whether it is the name of an image that was enrolled from memory."""
        return any(entry.origin.name for entry in self._by_place.get(name, ())[:1])

    @cached_property
    def _labels(self) -> list[str]:
        return self._store.labels()

    @cached_property
    def _spelling(self) -> Labels:
        return Labels.knowing(self._labels)

    @cached_property
    def _entries(self) -> list[Entry]:
        return self._store.unchecked_entries()

    @cached_property
    def _by_place(self) -> dict[str, list[Entry]]:
        """By where each file is now."""
        places = defaultdict(list)
        for entry in self._entries:
            origin = entry.origin
            file = origin.file(self._store.folder)
            places[file.as_posix() if file else str(origin.name)].append(entry)
        return dict(places)

    @cached_property
    def _by_hash(self) -> dict[str, list[Entry]]:
        """So that a copy of an enrolled file, or one that has moved, names its pages too."""
        hashes = defaultdict(list)
        for entry in self._entries:
            hashes[entry.origin.sha256].append(entry)
        return dict(hashes)


def _sheet(entry: Entry) -> tuple[str, int]:
    origin = entry.origin
    return origin.sha256, origin.page


def _is_single(file: Path, entries: Iterable[Entry]) -> bool:
    """Whether a file is one image. A manifest's `page` is then the user's own column: a folio."""
    if all(entry.origin.page == 1 for entry in entries):
        with suppress(ReadError):
            return len(open_file(file, str(file)).places) == 1
    return False
