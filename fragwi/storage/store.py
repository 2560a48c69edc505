"""Read and write the tables of a gallery file."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self, TypeAlias
from zlib import crc32

import numpy as np
import safetensors.numpy

from fragwi.backends.presets import model_hash, settings_of, stored_backend
from fragwi.backends.protocol import Model, gives_traits
from fragwi.errors import GalleryError, SettingsError
from fragwi.parallel import ALL_CORES, Workers
from fragwi.storage.database import PAGE_COLUMNS, Damage, connect, sole_writer, transaction
from fragwi.storage.rows import Entry, Row, checksum, is_sound, row_name, to_bytes, to_text
from fragwi.version import __version__

GalleryPath: TypeAlias = str | os.PathLike[str]

PAGE_INDEX = "index of pages"
FREE_OF_LABELS = (PAGE_INDEX,)
"""The attachments that still hold when only labels have changed."""

_ATTACHED = "attached/"
_UNFINISHED = "unfinished removal"
_NAMED_IN_MESSAGE = 5
_BYTES_AT_ONCE = 1 << 21
_VALUES = "(CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS TEXT), ?, ?, ?, ?)"


@dataclass(frozen=True, eq=False)
class Bundle:
    """Named arrays of numbers, and JSON values that describe them."""

    values: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Fit:
    """Where a gallery's model comes from.

    Attributes
    ----------
    model
        The model's hash.
    pages
        The fingerprints of the pages that shaped it.
    shared
        Whether it was taken from elsewhere, so that growth must leave it alone.
    removed
        How many more pages shaped it that have been removed since.
    revision
        That of the method when it last encoded all the pages.
    traits
        Whether each stored vector ends in its page's `Traits`.
    """

    model: str
    pages: tuple[str, ...] = ()
    shared: bool = False
    removed: int = 0
    revision: int = 1
    traits: bool = False

    @classmethod
    def of(cls, model: Model, pages: Iterable[str], *, shared: bool = False) -> Self:
        """For pages that are encoded now."""
        origin = model_hash(model), tuple(sorted(pages)), shared, 0
        return cls(*origin, model.backend.revision, gives_traits(model))


class Store:
    """An open gallery file. Changes are made inside `change`."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection = connection
        self.path = path
        self.folder = path.resolve().parent
        self._commits_at_start = self._commits_by_others()

    @classmethod
    @contextmanager
    def reading(cls, path: GalleryPath) -> Iterator[Self]:
        """The file as it is at one moment. Commits wait meanwhile, so be brief."""
        with connect(Path(path)) as connection, transaction(connection):
            yield cls(connection, Path(path))

    @classmethod
    @contextmanager
    def writing(
        cls, path: GalleryPath, workers: Workers = ALL_CORES, *, create: bool = False
    ) -> Iterator[Self]:
        """Be the only writer, waiting for another to finish. Readers carry on."""
        with connect(Path(path), create=create) as connection, sole_writer(Path(path), workers):
            yield cls(connection, Path(path))

    @contextmanager
    def change(self) -> Iterator[None]:
        with transaction(self._connection, write=True):
            # The lock cannot see a writer that came by a hard link, say.
            if self._commits_by_others() != self._commits_at_start:
                raise GalleryError(f"Another process changed {self.path} meanwhile; try again.")
            yield

    def _commits_by_others(self) -> int:
        return self._connection.execute("PRAGMA data_version").fetchone()[0]

    def compact(self) -> None:
        """Write the file anew, which leaves nothing of deleted rows in it."""
        self._connection.execute("VACUUM")

    @property
    def removing(self) -> bool:
        """Whether pages were deleted, but the file or the model may still bear their traces."""
        return self._bundle(_UNFINISHED) is not None

    def set_removing(self, removing: bool) -> None:
        if removing:
            self._set_bundle(_UNFINISHED, Bundle())
        else:
            self._connection.execute("DELETE FROM bundles WHERE name = ?", (_UNFINISHED,))

    # The model and the attachments

    def fit(self) -> Fit | None:
        """None until there is a model."""
        if (bundle := self._bundle("fit")) is None:
            if len(self):
                raise Damage("it has pages but no model")
            return None
        with _as_damage("its record of the model is incomplete"):
            values = bundle.values
            # 0.1.0 stored neither a revision nor traits.
            origin = values["model"], tuple(values["pages"]), values["shared"], values["removed"]
            return Fit(*origin, int(values.get("revision", 1)), bool(values.get("traits")))

    def required_fit(self) -> Fit:
        if (fit := self.fit()) is None:
            raise self._empty()
        return fit

    def required_count(self) -> int:
        """Of its pages. A gallery may have a model and none of those."""
        if not (count := len(self)):
            raise self._empty()
        return count

    def _empty(self) -> GalleryError:
        return GalleryError(f"The gallery {self.path} holds no pages yet.")

    def model(self) -> Model:
        fit, bundle = self.required_fit(), self._bundle("model")
        if bundle is None or bundle.values.get("hash") != fit.model:
            raise Damage("its model is missing")
        with _as_damage("its model is incomplete"):
            try:
                backend = stored_backend(bundle.values["preset"], bundle.values["settings"])
            except SettingsError as error:
                raise GalleryError(
                    f"The gallery {self.path}, made by fragwi {bundle.values['fragwi']}, "
                    f"uses a method that this installation lacks: {error}"
                ) from error
            model = backend.restore(bundle.arrays)
        if model_hash(model, bundle.arrays) != fit.model:
            raise Damage("its model does not match its hash")
        return model

    def set_model(self, model: Model, fit: Fit) -> None:
        described = {
            "preset": model.backend.name,
            "settings": settings_of(model.backend),
            "hash": fit.model,
            "fragwi": __version__,
        }
        self._drop_attachments()
        self._set_bundle("model", Bundle(described, model.state))
        self.set_fit(fit)

    def copy_model(self, other: "Store") -> None:
        """As it is stored, so that its method need not be installed."""
        if (model := other._bundle("model")) is None:
            raise Damage("its model is missing")
        self._set_bundle("model", model)
        self.set_fit(other.required_fit())
        self.set_removing(other.removing)

    def set_fit(self, fit: Fit) -> None:
        self._set_bundle("fit", Bundle(asdict(fit)))

    def drop_model(self) -> None:
        self._connection.execute("DELETE FROM bundles")

    def attachments(self) -> dict[str, Bundle]:
        names = self.attachment_names()
        return {name: bundle for name in names if (bundle := self.attachment(name))}

    def attachment_names(self) -> list[str]:
        names = [name.decode() for (name,) in self._connection.execute("SELECT name FROM bundles")]
        return [name.removeprefix(_ATTACHED) for name in names if name.startswith(_ATTACHED)]

    def attachment(self, name: str) -> Bundle | None:
        return self._bundle(_ATTACHED + name)

    def attach(self, name: str, bundle: Bundle) -> None:
        self._set_bundle(_ATTACHED + name, bundle)

    def _drop_attachments(self, but: Iterable[str] = ()) -> None:
        names = [(_ATTACHED + name,) for name in set(self.attachment_names()).difference(but)]
        self._connection.executemany("DELETE FROM bundles WHERE name = ?", names)

    def _bundle(self, name: str) -> Bundle | None:
        query = "SELECT rowid, checksum, json FROM bundles WHERE name = ?"
        if (row := self._connection.execute(query, (name,)).fetchone()) is None:
            return None
        with self._connection.blobopen("bundles", "arrays", row[0], readonly=True) as blob:
            arrays = blob.read()
        with _as_damage(f"its part {name!r} is garbled"):
            if crc32(arrays, crc32(row[2])) != row[1]:
                raise Damage(f"its part {name!r} does not match its checksum")
            return Bundle(dict(json.loads(row[2])), safetensors.numpy.load(arrays))

    def _set_bundle(self, name: str, bundle: Bundle) -> None:
        text = json.dumps(dict(bundle.values))
        arrays = safetensors.numpy.save(
            {key: np.asarray(array, order="C") for key, array in bundle.arrays.items()}
        )
        # Written through a handle, since SQLite would copy a bound value twice.
        row = self._connection.execute(
            "REPLACE INTO bundles VALUES (?, ?, ?, zeroblob(?))",
            (name, crc32(arrays, crc32(text.encode())), text, len(arrays)),
        ).lastrowid
        with self._connection.blobopen("bundles", "arrays", row or 0) as blob:
            blob.write(arrays)

    # The pages

    def __len__(self) -> int:
        return self._connection.execute("SELECT count(*) FROM pages").fetchone()[0]

    def batches(self) -> Iterator[list[tuple]]:
        """Checked rows in order of enrolment, a few at a time."""
        if (fit := self.fit()) is None:
            return
        cursor = self._connection.execute(f"SELECT {PAGE_COLUMNS} FROM pages ORDER BY id")
        count = 1
        while rows := cursor.fetchmany(count):
            self._check(rows, fit.model.encode())
            count = _BYTES_AT_ONCE // (len(rows[0][5]) + 1) + 1
            yield rows

    def _check(self, rows: Iterable[tuple], model: bytes) -> None:
        if all(is_sound(row, model) for row in rows):
            return
        every = self._connection.execute(f"SELECT {PAGE_COLUMNS}, id FROM pages ORDER BY id")
        names = [row_name(row, row[-1]) for row in every if not is_sound(row, model)]
        more = f"; and {len(names) - _NAMED_IN_MESSAGE:,} more" if names[_NAMED_IN_MESSAGE:] else ""
        raise Damage(f"the checksum fails for {'; '.join(names[:_NAMED_IN_MESSAGE])}{more}")

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
        """For work on unchecked rows: if one proves garbled, say which."""
        try:
            yield
        except (GalleryError, UnicodeDecodeError, AttributeError):
            self.entries()
            raise

    def vector(self, fingerprint: bytes) -> bytes:
        """Not checked again: for pages that `batches` has given."""
        query = "SELECT vector FROM pages WHERE fingerprint = CAST(? AS TEXT)"
        return self._connection.execute(query, (fingerprint,)).fetchone()[0]

    def entries(self) -> list[Entry]:
        return [Entry(*row[:3]) for rows in self.batches() for row in rows]

    # These read no vector, so they cannot check the rows.

    def unchecked_entries(self) -> list[Entry]:
        return self._entries_where("true")

    def entry(self, fingerprint: str) -> Entry | None:
        return next(iter(self._entries_where("fingerprint = ?", fingerprint)), None)

    def labelled(self, writer: str) -> list[Entry]:
        return self._entries_where("writer = CAST(? AS TEXT)", to_bytes(writer))

    def with_regions(self) -> list[Entry]:
        return self._entries_where("instr(source, ?) OR instr(source, ?)", '"region":', '"omit":')

    def labels(self) -> list[str]:
        query = "SELECT DISTINCT writer FROM pages WHERE writer NOT NULL"
        return [to_text(writer) for (writer,) in self._connection.execute(query)]

    def _entries_where(self, condition: str, *values: object) -> list[Entry]:
        query = f"SELECT fingerprint, writer, source FROM pages WHERE {condition} ORDER BY id"
        return list(map(Entry._make, self._connection.execute(query, values)))

    def add(self, rows: Iterable[Row], fit: Fit) -> None:
        """`fit` is that of the model which encoded the rows."""
        self._drop_attachments()
        self._insert("pages", rows, fit)

    def amend(self, entries: Iterable[Entry]) -> None:
        """Give the pages with these fingerprints another label or source."""
        model, relabelled = self.required_fit().model.encode(), False
        for entry in entries:
            old = self._connection.execute(
                f"SELECT {PAGE_COLUMNS} FROM pages WHERE fingerprint = CAST(? AS TEXT)", entry[:1]
            ).fetchone()
            self._check([old or ()], model)
            relabelled |= entry.writer != old[1]
            self._connection.execute(
                "UPDATE pages SET writer = CAST(? AS TEXT), source = CAST(? AS TEXT), checksum = ? "
                "WHERE fingerprint = CAST(? AS TEXT)",
                (*entry[1:], checksum(entry + old[3:], model), entry.fingerprint),
            )
        if relabelled:
            self._drop_attachments(but=FREE_OF_LABELS)

    def delete(self, entries: Iterable[Entry]) -> None:
        self._drop_attachments()
        self._connection.executemany(
            "DELETE FROM pages WHERE fingerprint = CAST(? AS TEXT)", (e[:1] for e in entries)
        )

    def replace_all(self, model: Model, fit: Fit, rows: Iterable[Row]) -> None:
        """Swap in another model and its rows, in one short commit once all have arrived."""
        self._connection.execute(f"CREATE TEMP TABLE staged ({PAGE_COLUMNS})")
        try:
            self._insert("staged", rows, fit)
            with self.change():
                self._connection.execute("DELETE FROM pages")
                self.set_model(model, fit)
                self._connection.execute(
                    f"INSERT INTO pages ({PAGE_COLUMNS}) SELECT * FROM staged ORDER BY rowid"
                )
        finally:
            self._connection.execute("DROP TABLE staged")

    def _insert(self, table: str, rows: Iterable[Row], fit: Fit) -> None:
        model = fit.model.encode()
        self._connection.executemany(
            f"INSERT INTO {table} ({PAGE_COLUMNS}) VALUES {_VALUES}",
            ((*row, checksum(row, model)) for row in rows),
        )


@contextmanager
def _as_damage(what: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise Damage(what) from error
