"""What a gallery holds beside its model, in memory and in a file alike."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from fragwi.backends.pipeline import Processed, ProcessedPage, encode_page, map_pages
from fragwi.backends.protocol import Encoding, Encodings, Model
from fragwi.errors import CaseError, GalleryError
from fragwi.parallel import Workers
from fragwi.reading.checks import check_labels
from fragwi.reading.page import PageRecord, PageSource, page_name

STORED_TYPE = np.dtype("<f2")


@dataclass(frozen=True)
class Skipped:
    """A page that was read but not enrolled: it is blank, say, or a copy of another."""

    record: PageRecord
    reason: str

    def __str__(self) -> str:
        return f"Skipped {page_name(self.record)}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Bundle:
    """Named arrays of numbers, and JSON values that describe them."""

    values: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)


def describe(record: PageRecord) -> dict[str, Any]:
    """An enrolled page in JSON or CSV."""
    return {"path": record.name, "page": record.number, "writer": record.writer}


def encode_for_gallery(
    model: Model, pages: Sequence[PageSource | Processed], workers: Workers
) -> Generator[Processed, None, None]:
    """One result for each page, in order, with its blocks rounded as a file stores them."""
    return map_pages(partial(_encode_rounded, model), pages, workers, "Encoding pages")


def _encode_rounded(model: Model, page: PageSource | Processed) -> Processed:
    page = encode_page(model, page)
    if not isinstance(page, ProcessedPage) or page.encoding is None:
        return page
    if not np.abs(page.encoding.blocks).max() <= np.finfo(STORED_TYPE).max:
        raise GalleryError(f"The encoding of {page_name(page.record)} does not fit in float16.")
    blocks = page.encoding.blocks.astype(STORED_TYPE)
    return replace(page, encoding=replace(page.encoding, blocks=blocks))


def sort_out(pages: Sequence[ProcessedPage]) -> tuple[list[int], tuple[Skipped, ...]]:
    """The places of the pages to enrol, and why the others are left out."""
    check_labels(page.record for page in pages if not page.unsuitable)
    kept: dict[str, int] = {}
    skipped = []
    # Of two copies, one with a label is kept.
    for place in sorted(range(len(pages)), key=lambda place: pages[place].record.writer is None):
        page = pages[place]
        if page.unsuitable:
            skipped.append(Skipped(page.record, page.unsuitable))
        elif (first := kept.setdefault(page.record.fingerprint, place)) != place:
            skipped.append(
                Skipped(page.record, f"It is a copy of {page_name(pages[first].record)}.")
            )
    if not kept:
        raise CaseError("None of the pages holds enough handwriting.")
    return sorted(kept.values()), tuple(skipped)


def stack_pages(pages: Sequence[ProcessedPage]) -> Encodings:
    encodings: list[Encoding] = [page.encoding for page in pages if page.encoding]
    return Encodings.stack(encodings, [page.record.writer for page in pages])
