"""A gallery file as an SQLite database: its schema, and safe ways to open it.

The rollback journal is used and not a write-ahead log, so that the one file holds everything that
was committed, and opens from a read-only folder.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from fragwi.errors import GalleryError
from fragwi.parallel import Workers

SUFFIX = ".fragwi"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"FRGW")

PAGE_COLUMNS = "fingerprint, writer, source, amount, present, vector, checksum"
# A file is refused unless its schema is this very text, so it can bring no trigger or view.
_SCHEMA = (
    "CREATE TABLE bundles (name TEXT PRIMARY KEY, checksum INTEGER NOT NULL, "
    "json TEXT NOT NULL, arrays BLOB NOT NULL) STRICT",
    "CREATE TABLE pages (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, writer TEXT, "
    "source TEXT NOT NULL, amount REAL NOT NULL, present BLOB NOT NULL, vector BLOB NOT NULL, "
    "checksum INTEGER NOT NULL) STRICT",
)
_SQLITE_HEADER = b"SQLite format 3\0"
# At SQLite's default of 4,096 bytes, a row with a 2 KB vector would fill a block alone.
_BLOCK_BYTES = 16_384
_WAIT_SECONDS = 120
_ADVICE = (
    "'fragwi gallery repair' drops what is damaged and keeps the rest; "
    "'fragwi gallery export --skip-damaged' leaves the file as it is."
)


class Damage(Exception):
    """Says what is wrong in a file. `connect` turns it into an error that names the file."""


def is_gallery_file(path: object) -> bool:
    """Whether `path` is meant as a gallery, sound or not, and not as pages."""
    if not isinstance(path, str | os.PathLike) or os.path.isdir(path):  # noqa: PTH112
        return False
    if Path(path).suffix.lower() == SUFFIX:
        return True
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    except OSError:  # the page reader names the cause
        return False


def check_place(path: Path, *, create: bool) -> None:
    if path.is_dir():
        raise GalleryError(
            f"{path} is a folder, not a gallery file; 'fragwi enroll NEW{SUFFIX} PAGES' makes one."
        )
    if not path.exists() and not (create and path.parent.is_dir()):
        absent = f"folder {path.parent}" if create else f"gallery {path}"
        raise GalleryError(f"The {absent} does not exist.")


def file_address(path: PurePath) -> str:
    """The URI of an absolute path. SQLite allows no host, so a share's goes in the path."""
    rooted = path.as_posix() if path.as_posix().startswith("/") else f"/{path.as_posix()}"
    return f"file://{quote(os.fsencode(rooted), safe='/:')}"


@contextmanager
def connect(
    path: Path, *, create: bool = False, cut_short: bool = False
) -> Iterator[sqlite3.Connection]:
    """Open a gallery file. Text comes back as bytes, and SQLite's errors as `GalleryError`.

    With `cut_short`, a file that has lost its end is opened too.
    """
    check_place(path, create=create)
    # Readers ask for write access too: the first after a crash rolls the journal back.
    address = f"{file_address(path.resolve())}?mode={'rwc' if create else 'rw'}"
    try:
        with closing(
            sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)
        ) as connection:
            connection.text_factory = bytes
            # Despite its name, this is the switch for SQLite's check of the file's length.
            connection.execute(f"PRAGMA writable_schema={int(cut_short)}")
            for setting in ("trusted_schema=OFF", "cell_size_check=ON", "secure_delete=ON"):
                connection.execute(f"PRAGMA {setting}")
            if create and not _pragma(connection, "page_count"):
                _create_tables(connection)
            _check_format(connection, path)
            yield connection
    except Damage as error:
        raise GalleryError(f"The gallery {path} is damaged: {error}. {_ADVICE}") from error
    except sqlite3.Error as error:
        raise _explained(error, path) from error
    except UnicodeDecodeError as error:
        raise GalleryError(
            f"The gallery {path} is damaged: its text is garbled. {_ADVICE}"
        ) from error


def scratch_gallery() -> sqlite3.Connection:
    """An empty gallery in a nameless file, which is gone when it is closed."""
    connection = sqlite3.connect("", isolation_level=None)
    connection.text_factory = bytes
    _create_tables(connection)
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection, *, write: bool = False) -> Iterator[None]:
    """All of it or none of it; a reader sees the file as it was at one moment."""
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with connection:
        yield


@contextmanager
def sole_writer(path: Path, workers: Workers) -> Iterator[None]:
    """Wait for any other writer of this gallery. The system frees a killed one's lock."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{path.resolve()}-lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        if workers.progress:
            workers.progress("Waiting for another process that writes to the gallery", 0, 1)
        held = lock.acquire()
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                Path(lock.lock_file).unlink()


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return connection.execute(f"PRAGMA {name}").fetchone()[0]


def _create_tables(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA page_size={_BLOCK_BYTES}")
    with transaction(connection, write=True):
        if not _pragma(connection, "application_id"):  # else another process was quicker
            connection.execute(f"PRAGMA application_id={APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version={FORMAT_VERSION}")
            for statement in _SCHEMA:
                connection.execute(statement)


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if not _pragma(connection, "page_count"):
        raise GalleryError(f"The gallery {path} is an empty file.")
    if _pragma(connection, "application_id") != APPLICATION_ID:
        raise GalleryError(f"{path} is a database, but not a fragwi gallery.")
    if (version := _pragma(connection, "user_version")) > FORMAT_VERSION:
        raise GalleryError(
            f"The gallery {path} has format version {version}, and this fragwi reads up to "
            f"{FORMAT_VERSION}; install a newer fragwi."
        )
    schema = connection.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY name")
    if version < 1 or [sql for (sql,) in schema] != [line.encode() for line in _SCHEMA]:
        raise GalleryError(f"The gallery {path} is damaged: its tables are not a gallery's.")


def _explained(error: sqlite3.Error, path: Path) -> GalleryError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return GalleryError(f"{path} is not a fragwi gallery.")
    if code == sqlite3.SQLITE_CORRUPT:
        return GalleryError(f"The gallery {path} is damaged: {error}. {_ADVICE}")
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return GalleryError(
            f"Work on the gallery {path} stopped ({error}); what was committed is kept, so check "
            "the disk's free space and run the command again."
        )
    return GalleryError(f"The gallery {path} cannot be used: {error}.")
