"""One page as a row of a gallery file."""

import hashlib
import json
import os
import struct
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from fragwi.backends.protocol import Encoding
from fragwi.errors import GalleryError
from fragwi.reading.page import Box, PageRecord, PageSource, page_name

STORED_TYPE = np.dtype("<f2")
_DOUBLE = struct.Struct("<d").pack
_TEXTS = ("sha256", "path", "relative", "name", "layout", "note")

NOT_KEPT = np.zeros((0, 0), np.uint8)
"""Stands for the image of a page that was enrolled from memory."""


def to_bytes(text: str) -> bytes:
    """UTF-8 that also carries the stray bytes of a file name."""
    return text.encode("utf-8", "surrogatepass")


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def real_place(file: Path) -> Path:
    """An absolute path in which a link keeps its own name, since a layout may lie beside it."""
    return file.parent.resolve() / file.name


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  # pathlib raises in a folder that is not ours


def file_sha256(path: Path) -> str | None:
    """None if `path` is not a file that can be read."""
    if not _is_file(path):
        return None
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


class Origin(NamedTuple):
    """The JSON of the column `source`. An image from memory has a `name` and no path."""

    sha256: str
    page: int
    path: str | None = None
    relative: str | None = None
    name: str | None = None
    region: Box | None = None
    layout: str | None = None
    note: str | None = None
    omit: tuple[Box, ...] | None = None

    def file(self, folder: Path) -> Path | None:
        """It is where it was, or in the same place relative to a gallery that has moved."""
        if self.path is None:
            return None
        original = Path(self.path)
        beside = Path(os.path.normpath(folder / (self.relative or original)))
        if beside == original or not _is_file(beside):
            return original
        return original if _is_file(original) and file_sha256(beside) != self.sha256 else beside


class Entry(NamedTuple):
    """A page's row without its encoding. The fields stay bytes until they are asked for."""

    fingerprint: bytes
    writer: bytes | None
    source: bytes

    @classmethod
    def of(cls, record: PageRecord, source: PageSource, folder: Path) -> Self:
        """`folder` is the gallery's."""
        region = Box(*map(int, record.region)) if record.region else None
        origin = Origin(
            record.sha256, record.number, region=region, layout=record.layout, note=record.note
        )
        origin = origin._replace(omit=record.omit or None)
        if isinstance(source.image, Path):
            path = real_place(source.image)
            relative = os.path.relpath(path, folder) if path.drive == folder.drive else path
            origin = origin._replace(path=path.as_posix(), relative=Path(relative).as_posix())
        else:
            origin = origin._replace(name=record.name)
        given = {key: value for key, value in origin._asdict().items() if value is not None}
        writer = None if record.writer is None else to_bytes(record.writer)
        text = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
        return cls(record.fingerprint.encode(), writer, to_bytes(text))

    @property
    def label(self) -> str | None:
        return None if self.writer is None else to_text(self.writer)

    @property
    def origin(self) -> Origin:
        """Keys that a later fragwi may add are passed over."""
        try:
            given = json.loads(to_text(self.source))
            texts = {key: str(given[key]) for key in _TEXTS if key in given}
            region = Box(*map(int, given["region"])) if "region" in given else None
            omit = tuple(Box(*map(int, box)) for box in given.get("omit", ()))
            return Origin(page=int(given["page"]), region=region, omit=omit or None, **texts)
        except (ValueError, KeyError, TypeError) as error:
            raise GalleryError("The gallery is damaged: a page's source is garbled.") from error

    @property
    def record(self) -> PageRecord:
        """Under the name that the page's file had when it was enrolled."""
        origin = self.origin
        page = str(origin.path or origin.name), origin.page, self.label
        hashes = origin.sha256, self.fingerprint.decode()
        omit = origin.omit or ()
        return PageRecord(*page, *hashes, origin.region, origin.layout, origin.note, omit)

    def locate(self, folder: Path) -> tuple[PageRecord, PageSource]:
        """The record and the source, under the name that the page's file has now."""
        record, path = self.record, self.origin.file(folder)
        record = replace(record, name=str(path or record.name))
        page = record.name, record.number, record.writer, record.region
        source = PageSource(path or NOT_KEPT, *page, record.layout is not None, omit=record.omit)
        return record, source


class Row(NamedTuple):
    """The columns of the table `pages`, but for its key and checksum.

    `vector` holds the blocks, and then the traits if the model gives any.
    """

    fingerprint: bytes
    writer: bytes | None
    source: bytes
    amount: float
    present: bytes
    vector: bytes

    @classmethod
    def of(cls, entry: Entry, encoding: Encoding) -> Self:
        present = encoding.present.astype(np.uint8).tobytes()
        vector = np.append(encoding.blocks, encoding.traits or ()).astype(STORED_TYPE).tobytes()
        return cls(*entry, float(encoding.amount), present, vector)


def checksum(row: tuple, model_hash: bytes) -> int:
    """Covers the model's hash too, so a vector cannot pass as another model's."""
    fingerprint, writer, source, amount, present, vector = row[:6]
    parts = (model_hash, fingerprint, writer or b"", source, _DOUBLE(amount), present, vector)
    return crc32(b"\0".join(parts))


def is_sound(row: tuple, model_hash: bytes) -> bool:
    """`row` is a `Row` followed by its checksum."""
    try:
        return checksum(row, model_hash) == row[6]
    except (TypeError, ValueError, struct.error):
        return False


def row_name(row: tuple, key: int) -> str:
    """For a damaged row, of which any column may be garbled or missing."""
    try:
        record = Entry(b"", None, row[2]).record
    except (GalleryError, IndexError, AttributeError):
        return f"row {key}, whose file's name is lost"
    label = f" ({row[1].decode(errors='replace')})" if isinstance(row[1], bytes) else ""
    return page_name(record) + label
