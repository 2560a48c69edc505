"""Turn the rows of a gallery file into arrays and records."""

import hashlib
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fragwi.backends.protocol import Encodings, Traits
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

    def __init__(self, store: Store, fingerprints: Sequence[bytes], blocks: int, tail: int) -> None:
        self._store, self._fingerprints, self._blocks = store, fingerprints, blocks
        self._end = -tail or None

    def __len__(self) -> int:
        return len(self._fingerprints)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        data = b"".join(self._store.vector(self._fingerprints[row])[: self._end] for row in rows)
        values = np.frombuffer(data, STORED_TYPE).astype(np.float32)
        return values.reshape(len(rows), self._blocks, -1)


class LoadedPages(NamedTuple):
    records: Sequence[PageRecord]
    sources: Sequence[PageSource]
    encodings: Encodings
    fingerprints: Sequence[str]


def load_pages(store: Store, *, vectors: bool = True) -> LoadedPages:
    """Without `vectors`, they are read when they are taken, so `store` must stay open."""
    count = store.required_count()
    small: tuple[list, ...] = [], [], [], [], []
    fingerprints, writers, sources, amounts, flags = small
    values, widened, tails = None, [], []
    tail = len(Traits._fields) * STORED_TYPE.itemsize if store.required_fit().traits else 0
    # Converting half floats takes about as long as reading them, so it runs alongside.
    with ThreadPoolExecutor(1) as pool:
        for rows in store.batches():
            columns, done = list(zip(*rows, strict=True)), len(amounts)
            tails += [vector[-tail:] for vector in columns[5] if tail]
            if vectors:
                if values is None:
                    length = (len(columns[5][0]) - tail) // STORED_TYPE.itemsize
                    values = np.empty((count, length), np.float32)
                widened.append(
                    pool.submit(_widen, columns[5], values[done : done + len(rows)], tail)
                )
            for whole, part in zip(small, columns, strict=False):
                whole.extend(part)
    for batch in widened:
        batch.result()
    if len(amounts) != count:
        raise Damage(_UNEVEN)
    try:
        present = np.frombuffer(b"".join(flags), np.uint8).reshape(count, len(flags[0])) > 0
        blocks: Any = _BlocksInFile(store, fingerprints, present.shape[1], tail)
        traits = np.frombuffer(b"".join(tails), STORED_TYPE).astype(np.float32).reshape(count, -1)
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
        Encodings(
            blocks,
            present,
            np.array(amounts),
            tuple(map(labels.get, writers)),
            traits if tail else None,
        ),
        tuple(map(bytes.decode, fingerprints)),
    )


def _widen(vectors: Sequence[bytes], into: np.ndarray, tail: int) -> None:
    data = b"".join(vectors)
    if not into.size or len(data) != into.size * STORED_TYPE.itemsize + tail * len(into):
        raise Damage(_UNEVEN)
    into[:] = np.frombuffer(data, STORED_TYPE).reshape(len(into), -1)[:, : into.shape[1]]


def pages_digest(fingerprints: Sequence[str], writers: Sequence[str | None]) -> str:
    return hashlib.sha256(json.dumps([fingerprints, writers]).encode()).hexdigest()
