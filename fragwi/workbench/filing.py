"""The pages of a case, sorted into three manifests that the command reads."""

import hashlib
import secrets
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import RLock

from fragwi.errors import CaseError, ReadError, SettingsError
from fragwi.reading import list_pages
from fragwi.reading.files import open_file
from fragwi.reading.labels import Labels
from fragwi.reading.manifests import Row, read_manifest
from fragwi.reading.page import Box, PageSource
from fragwi.reading.regions import boxes_text, parse_boxes
from fragwi.reporting.spreadsheet import csv_text
from fragwi.storage.files import replace_file
from fragwi.workbench.notes import stamp

TRAYS = ("questioned", "known", "unsorted")
_COLUMNS = ("path", "page", "writer", "use", "omit", "id")
_NO_REGION = dict.fromkeys(("region", "left", "top"), "")


@dataclass(frozen=True, eq=False)
class Sheet:
    """One row of a manifest: a page, or a file with the `problem` that keeps it from being one."""

    tray: str
    cells: Mapping[str, str]
    source: PageSource | None = None
    problem: str | None = None

    @property
    def key(self) -> str:
        return self.cells["id"]

    @property
    def writer(self) -> str | None:
        return self.cells.get("writer") if self.tray == "known" else None

    @property
    def name(self) -> str:
        name, page = Path(self.cells["path"]).name, self.cells.get("page")
        return f"{name}, page {page}" if page else name

    @property
    def boxes(self) -> dict[str, tuple[Box, ...]]:
        """To use and to omit. A row's region counts as a box to use."""
        row = Row("", dict(self.cells))
        region = row.region()
        return {"use": (region,) if region else row.boxes("use"), "omit": row.boxes("omit")}

    def changed(self, tray: str | None = None, **cells: str) -> "Sheet":
        return replace(self, tray=tray or self.tray, cells={**self.cells, **cells})


class Filing:
    """Each change is in the manifests before its method returns.

    Until there is a manifest such as ``known.csv``, a folder ``known/`` stands in for it.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = RLock()
        self._sheets: list[Sheet] = []
        self._stamps: object = None
        self._history: list[tuple[str, list[Sheet]]] = []

    def manifest(self, tray: str) -> Path:
        return self.folder / f"{tray}.csv"

    def sheets(self, *, fresh: bool = False) -> list[Sheet]:
        """With `fresh`, the pages' files are looked at again even if no manifest has changed."""
        with self._lock:
            if edited := self._stamps != self._stamps_now():
                self._history.clear()  # to undo would throw away another program's edit
            if edited or fresh:
                self._load()
            return self._sheets

    def sheet(self, key: str) -> Sheet:
        for sheet in self.sheets():
            if sheet.key == key:
                return sheet
        raise CaseError("That page is no longer in the case.")

    def tray(self, tray: str) -> list[Sheet]:
        return [sheet for sheet in self.sheets() if sheet.tray == tray]

    def writers(self) -> dict[str, list[Sheet]]:
        found: dict[str, list[Sheet]] = {}
        for sheet in self.tray("known"):
            found.setdefault(sheet.writer or "", []).append(sheet)
        names = sorted(found, key=lambda name: unicodedata.normalize("NFKD", name).casefold())
        return {name: found[name] for name in names}

    def files(self) -> dict[str, Sheet]:
        """The first sheet of each file that takes part, by its path in the manifest."""
        found: dict[str, Sheet] = {}
        for sheet in self.sheets():
            if sheet.source and sheet.tray != "unsorted":
                found.setdefault(sheet.cells["path"], sheet)
        return found

    @property
    def last_change(self) -> str | None:
        return self._history[-1][0] if self._history else None

    def add(self, file: Path, tray: str, writer: str = "", *, readable: bool = True) -> int:
        """Add the pages of a file that are not in the case yet, and count them.

        A file that is not `readable` waits among the unsorted, where it stops no comparison.
        """
        with self._lock:
            sheets, path = self.sheets(), self._relative(file)
            writer = self._checked(tray, writer)
            pages = len(open_file(file, str(file)).places) if readable else 1
            tray, writer = (tray, writer) if readable else ("unsorted", "")
            held = {s.cells.get("page", "") for s in sheets if s.cells["path"] == path}
            new = [
                Sheet(tray, {"path": path, "page": page, "writer": writer, "id": _new_key()})
                for page in (map(str, range(1, pages + 1)) if pages > 1 else [""])
                if page not in held
            ]
            if new:
                self._change(f"adding {file.name}", [*sheets, *new])
            return len(new)

    def move(self, keys: Sequence[str], tray: str, writer: str = "") -> None:
        with self._lock:
            writer = self._checked(tray, writer)
            moved = [self.sheet(key).changed(tray, writer=writer) for key in keys]
            if problems := [s.problem for s in moved if s.problem and tray != "unsorted"]:
                raise ReadError(problems[0])
            rest = [sheet for sheet in self.sheets() if sheet.key not in keys]
            self._change("moving pages", rest + moved)

    def remove(self, keys: Sequence[str]) -> None:
        """From the case. Their files stay."""
        with self._lock:
            self._change("removing pages", [s for s in self.sheets() if s.key not in keys])

    def rename(self, old: str, new: str) -> None:
        with self._lock:
            new = self._checked("known", new)
            sheets = [s.changed(writer=new) if s.writer == old else s for s in self.sheets()]
            self._change("renaming a writer", sheets)

    def draw(self, key: str, use: str, omit: str) -> None:
        """Set a page's boxes, each kind as a manifest's cell holds them."""
        with self._lock:
            sheet = self.sheet(key)
            cells = {"use": boxes_text(parse_boxes(use)), "omit": boxes_text(parse_boxes(omit))}
            if Row("", dict(sheet.cells)).region():
                cells |= {column: "" for column in _NO_REGION if column in sheet.cells}
            drawn = sheet.changed(None, **cells)
            self._change("changing boxes", [drawn if s is sheet else s for s in self.sheets()])

    def repeat(self, key: str) -> str:
        """List a page once more, unsorted, for the writing of someone else on it."""
        with self._lock:
            cells = self.sheet(key).cells
            place = {"path": cells["path"], "page": cells.get("page", ""), "id": _new_key()}
            self._change("listing a page again", [*self.sheets(), Sheet("unsorted", place)])
            return place["id"]

    def undo(self) -> str:
        with self._lock:
            self.sheets()
            if not self._history:
                raise CaseError("There is nothing to undo.")
            self._write(self._history[-1][1])
            return self._history.pop()[0]

    def save(self) -> None:
        """Make the manifests hold just what is shown."""
        with self._lock:
            self._write(self.sheets(fresh=True))

    def _checked(self, tray: str, writer: str) -> str:
        """The writer as the case spells them, and nobody outside the specimens."""
        if tray not in TRAYS:
            raise SettingsError(f"There is no place called {tray!r}.")
        if tray != "known":
            return ""
        if (spelt := Labels.knowing(self.writers()).spell(writer)) is None:
            raise SettingsError("Give the writer a name.")
        return spelt

    def _change(self, description: str, sheets: list[Sheet]) -> None:
        before = self._sheets
        self._write(sheets)
        self._history.append((description, before))

    def _write(self, sheets: list[Sheet]) -> None:
        # Those that gain a page go first, so that a kill in between loses none.
        before = {(sheet.tray, sheet.key) for sheet in self._sheets}
        gaining = {sheet.tray for sheet in sheets if (sheet.tray, sheet.key) not in before}
        for tray in sorted(TRAYS, key=lambda tray: tray not in gaining):
            rows = [sheet.cells for sheet in sheets if sheet.tray == tray]
            header = list(dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)]))
            text = csv_text(header, ([row.get(name, "") for name in header] for row in rows))
            content, path = text.encode("utf-8-sig", "backslashreplace"), self.manifest(tray)
            if not path.exists() or path.read_bytes() != content:
                replace_file(path, content)
        self._load()

    def _stamps_now(self) -> list:
        return [stamp(self.manifest(tray)) or stamp(self.folder / tray) for tray in TRAYS]

    def _load(self) -> None:
        stamps = self._stamps_now()
        found: dict[str, Sheet] = {}
        for tray in TRAYS:
            for sheet in self._read(tray):
                if tray == "known" and not sheet.writer:
                    sheet = sheet.changed("unsorted")
                # A row that was typed or copied by hand has no id of its own.
                twin = found.get(sheet.cells.get("id", ""))
                if not sheet.cells.get("id") or (twin and _part(twin) != _part(sheet)):
                    key = hashlib.sha256(ascii((tray, sheet.cells)).encode()).hexdigest()
                    sheet = sheet.changed(id=key[:12])
                found.setdefault(sheet.key, sheet)
        self._sheets, self._stamps = list(found.values()), stamps

    def _read(self, tray: str) -> Iterator[Sheet]:
        """A row for a folder or for several pages becomes a sheet for each page."""
        manifest, subfolder, rows = self.manifest(tray), self.folder / tray, []
        if manifest.exists():
            if len(manifest.read_bytes().strip().splitlines()) < 2:
                return
            rows = read_manifest(manifest)
        elif not subfolder.is_dir():
            return
        listing = list_pages(manifest if rows else subfolder)
        for source in listing.sources:
            file = Path(source.name)
            cells = {**source.columns, "path": self._relative(file), "writer": source.writer or ""}
            if len(open_file(file, source.name).places) > 1:
                cells["page"] = str(source.number)
            yield Sheet(tray, cells, source)
        by_line = {f"{row.where}: ": row for row in rows}
        for bad in listing.unreadable:
            if line := next(filter(bad.reason.startswith, by_line), None):
                yield Sheet(tray, by_line[line].cells, problem=bad.reason.removeprefix(line))
            elif not Path(bad.name).is_dir():
                cells = {"path": self._relative(Path(bad.name))}
                yield Sheet("unsorted", cells, problem=bad.reason)
        for file in filter(Path.is_file, map(Path, listing.ignored)):
            cells = {"path": self._relative(file)}
            yield Sheet("unsorted", cells, problem=f"{file} is not an image or a PDF.")

    def _relative(self, file: Path) -> str:
        inside = file.is_relative_to(self.folder)
        return (file.relative_to(self.folder) if inside else file).as_posix()


def _new_key() -> str:
    return f"p{secrets.token_hex(5)}"  # with a letter first, or a spreadsheet may see a number


def _part(sheet: Sheet) -> list[str]:
    return [sheet.cells.get(column, "") for column in ("path", "page", "region", "use", "omit")]
