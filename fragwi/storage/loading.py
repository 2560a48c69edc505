"""Turn the rows of a gallery file into arrays and records."""

import hashlib
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.errors import GalleryError
from fragwi.reading.page import PageRecord, PageSource
from fragwi.storage.database import Damage
from fragwi.storage.rows import STORED_TYPE, Entry, to_text
from fragwi.storage.store import Store

Item = TypeVar("Item")

_UNEVEN = "its vectors differ in length or number"


class OnDemand(Sequence[Item]):
    """Makes an item when it is asked for; a search needs few of a large gallery's records."""

    def __init__(self, make: Callable[[int], Item], length: int) -> None:
        self._make = make
        self._places = range(length)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, place: Any) -> Any:
        places = self._places[place]
        return list(map(self._make, places)) if isinstance(places, range) else self._make(places)


class _BlocksInFile:
    """Stands in for ``Encodings.blocks`` as far as `len` and ``Encodings.take`` need it."""

    def __init__(self, store: Store, fingerprints: Sequence[bytes], blocks: int) -> None:
        self._store, self._fingerprints, self._blocks = store, fingerprints, blocks

    def __len__(self) -> int:
        return len(self._fingerprints)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        data = b"".join(self._store.vector(self._fingerprints[row]) for row in rows)
        values = np.frombuffer(data, STORED_TYPE).astype(np.float32)
        return values.reshape(len(rows), self._blocks, -1)


class LoadedPages(NamedTuple):
    records: Sequence[PageRecord]
    sources: Sequence[PageSource]
    encodings: Encodings
    fingerprints: Sequence[str]


def load_pages(store: Store, *, vectors: bool = True) -> LoadedPages:
    """Without `vectors`, they are read when they are taken, so `store` must stay open."""
    if not (count := len(store)):
        raise GalleryError(f"The gallery {store.path} holds no pages yet.")
    small: tuple[list, ...] = [], [], [], [], []
    fingerprints, writers, sources, amounts, flags = small
    values, widened = None, []
    # Converting half floats takes about as long as reading them, so it runs alongside.
    with ThreadPoolExecutor(1) as pool:
        for rows in store.batches():
            columns, done = list(zip(*rows, strict=True)), len(amounts)
            if vectors:
                if values is None:
                    length = len(columns[5][0]) // STORED_TYPE.itemsize
                    values = np.empty((count, length), np.float32)
                widened.append(pool.submit(_widen, columns[5], values[done : done + len(rows)]))
            for whole, part in zip(small, columns, strict=False):
                whole.extend(part)
    for batch in widened:
        batch.result()
    if len(amounts) != count:
        raise Damage(_UNEVEN)
    try:
        present = np.frombuffer(b"".join(flags), np.uint8).reshape(count, len(flags[0])) > 0
        blocks: Any = _BlocksInFile(store, fingerprints, present.shape[1])
        if values is not None:
            blocks = values.reshape(*present.shape, -1)
    except ValueError as error:
        raise Damage(_UNEVEN) from error
    folder = store.folder

    @cache
    def locate(row: int) -> tuple[PageRecord, PageSource]:
        return Entry(fingerprints[row], writers[row], sources[row]).locate(folder)

    labels = {writer: to_text(writer) for writer in set(writers) - {None}}
    return LoadedPages(
        OnDemand(lambda row: locate(row)[0], count),
        OnDemand(lambda row: locate(row)[1], count),
        Encodings(blocks, present, np.array(amounts), tuple(map(labels.get, writers))),
        tuple(map(bytes.decode, fingerprints)),
    )


def _widen(vectors: Sequence[bytes], into: np.ndarray) -> None:
    data = b"".join(vectors)
    if not data or len(data) != into.size * STORED_TYPE.itemsize:
        raise Damage(_UNEVEN)
    into[:] = np.frombuffer(data, STORED_TYPE).reshape(into.shape)


def pages_digest(fingerprints: Sequence[str], writers: Sequence[str | None]) -> str:
    return hashlib.sha256(json.dumps([fingerprints, writers]).encode()).hexdigest()
