"""Copy all that is sound out of a damaged gallery file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from fragwi.errors import GalleryError
from fragwi.storage.database import PAGE_COLUMNS, Damage, scratch_gallery, transaction
from fragwi.storage.rows import Row, is_sound, row_name
from fragwi.storage.store import Store


@dataclass(frozen=True)
class Losses:
    """What could not be copied.

    Attributes
    ----------
    pages
        The name of each damaged page, as far as it can be read.
    attachments
        The names of damaged attachments. They are worked out again when they are needed.
    broken
        Whether the database itself is damaged, so that pages may be lost beyond those named.
    """

    pages: tuple[str, ...] = ()
    attachments: tuple[str, ...] = ()
    broken: bool = False

    def __bool__(self) -> bool:
        return bool(self.pages or self.attachments or self.broken)


@contextmanager
def sound_copy(
    connection: sqlite3.Connection, path: Path
) -> Iterator[tuple[sqlite3.Connection, Losses]]:
    """A temporary gallery with the model and the sound pages of the one at `connection`."""
    with closing(scratch_gallery()) as scratch:
        with transaction(scratch, write=True):
            # Closed by hand, since SQLite refuses to commit once it has met a broken block.
            connection.execute("BEGIN")
            try:
                losses = _copy(connection, Store(connection, path), Store(scratch, path))
            finally:
                connection.rollback()
        yield scratch, losses


def _copy(connection: sqlite3.Connection, old: Store, new: Store) -> Losses:
    try:
        if (fit := old.fit()) is None:
            return Losses()
        new.copy_model(old)
    except (Damage, sqlite3.DatabaseError) as error:
        raise GalleryError(
            f"The gallery {old.path} is damaged past repair: its model cannot be read ({error}). "
            "Restore a backup, or enrol its pages again; 'fragwi gallery list --format csv' may "
            "still give them and their labels."
        ) from error
    pages, attachments, model = [], [], fit.model.encode()

    def sound_rows() -> Iterator[Row]:
        seen = set()
        for key in _keys(connection):
            row = _first(connection, f"SELECT {PAGE_COLUMNS} FROM pages WHERE id = ?", key)
            if not row or not is_sound(row, model):
                start = row or _first(
                    connection, "SELECT fingerprint, writer, source FROM pages WHERE id = ?", key
                )
                pages.append(row_name(start, key))
            elif row[0] not in seen:
                seen.add(row[0])
                yield Row(*row[:6])

    new.add(sound_rows(), fit)
    broken = _first(connection, "PRAGMA integrity_check(1)") != (b"ok",)
    for name in old.attachment_names():
        try:
            bundle = old.attachment(name)
        except (Damage, sqlite3.DatabaseError):
            bundle = None
        if bundle is None:
            attachments.append(name)
        elif not pages and not broken:
            new.attach(name, bundle)
    return Losses(tuple(pages), tuple(attachments), broken)


def _keys(connection: sqlite3.Connection) -> list[int]:
    """From the index, and from both ends of the table, each as far as it can be read."""
    keys = set()
    with suppress(sqlite3.DatabaseError):
        for (key,) in connection.execute("SELECT id FROM pages ORDER BY fingerprint"):
            keys.add(key)
    for step, key in (("id > ? ORDER BY id", 0), ("id < ? ORDER BY id DESC", 2**63 - 1)):
        seen = set()
        while found := _first(connection, f"SELECT id FROM pages WHERE {step} LIMIT 1", key):
            if (key := found[0]) in seen:
                break
            seen.add(key)
        keys |= seen
    return sorted(key for key in keys if isinstance(key, int))


def _first(connection: sqlite3.Connection, query: str, *values: object) -> tuple:
    """Empty if there is no such row, or if its block is broken. Other failures are no damage."""
    try:
        return connection.execute(query, values).fetchone() or ()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_CORRUPT:
            raise
        return ()
