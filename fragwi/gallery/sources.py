"""Encode pages as a gallery keeps them, and go back to their files if those are still the same."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fragwi.backends.pipeline import (
    Processed,
    ProcessedPage,
    encode_page,
    extract_page,
    map_pages,
    tracing_of,
)
from fragwi.backends.protocol import Backend, Model, Traits, ready_model
from fragwi.errors import GalleryError
from fragwi.hands.pages import read_hands
from fragwi.parallel import Workers
from fragwi.reading.page import LeftOut, PageRecord, PageSource, page_name
from fragwi.storage.rows import NOT_KEPT, STORED_TYPE, file_sha256

_NAMED_IN_MESSAGE = 5


class SourcesError(GalleryError):
    """Enrolled pages cannot be read again. `problems` holds a sentence for each."""

    def __init__(self, problems: Sequence[str]) -> None:
        self.problems = tuple(problems)
        named = " ".join(self.problems[:_NAMED_IN_MESSAGE])
        more = len(self.problems) - _NAMED_IN_MESSAGE
        rest = f" ({more} more are not named here.)" if more > 0 else ""
        super().__init__(f"The gallery's pages must be read again, but cannot be. {named}{rest}")


def encode_for_gallery(
    model: Model, pages: Sequence[PageSource | Processed], workers: Workers, *, traced: bool = False
) -> Generator[Processed, None, None]:
    """One result for each page, in order, with its blocks rounded as a file stores them."""
    return map_pages(partial(_encode_rounded, model, traced), pages, workers, "Encoding pages")


def extractor(backend: Backend) -> Callable[[PageSource], Processed]:
    """What reads a page's writing for a gallery, before the gallery has its model."""
    if model := ready_model(backend):
        return partial(_main_writing, model)
    return partial(extract_page, backend)


def _main_writing(model: Model, source: PageSource) -> Processed:
    page = _main_hand(model, source)
    if isinstance(page, LeftOut) or page.writing is None:
        return page
    return replace(page, writing=page.writing.thinned(), encoding=None)


def _main_hand(model: Model, source: PageSource) -> Processed:
    divided = read_hands(model, source)
    return divided if isinstance(divided, LeftOut) else divided.main_alone


def _encode_rounded(model: Model, traced: bool, page: PageSource | Processed) -> Processed:
    if isinstance(page, PageSource):
        page = _main_hand(model, page)
    elif isinstance(page, ProcessedPage) and page.encoding is None:
        page = encode_page(model, page, keep_writing=traced)
    if not isinstance(page, ProcessedPage) or page.encoding is None:
        return page
    if not np.abs(page.encoding.blocks).max() <= np.finfo(STORED_TYPE).max:
        raise GalleryError(f"The encoding of {page_name(page.record)} does not fit in float16.")
    blocks = page.encoding.blocks.astype(STORED_TYPE)
    traits = page.encoding.traits
    traits = traits and Traits(*np.array(traits, STORED_TYPE).tolist())
    rounded = replace(page.encoding, blocks=blocks, traits=traits)
    tracing = tracing_of(page.writing) if traced else None
    return replace(page, writing=None, encoding=rounded, tracing=tracing)


def file_hashes(sources: Sequence[PageSource], workers: Workers) -> list[str | None]:
    """The SHA-256 of each page's file, or None. A file of many pages is hashed once."""
    paths = list(dict.fromkeys(s.image for s in sources if isinstance(s.image, Path)))
    hashes = dict(zip(paths, workers.map(file_sha256, paths, "Checking files"), strict=True))
    return [hashes[s.image] if isinstance(s.image, Path) else None for s in sources]


def check_files(
    records: Sequence[PageRecord], sources: Sequence[PageSource], workers: Workers
) -> None:
    """Raise `SourcesError` if a file is gone or changed, before time is spent on the others."""
    problems = {}
    for record, source, sha256 in zip(records, sources, file_hashes(sources, workers), strict=True):
        if source.image is NOT_KEPT:
            problems[f"{record.name} was enrolled from memory, and has no file."] = True
        elif isinstance(source.image, Path) and sha256 != record.sha256:
            fate = "has changed since it was enrolled" if sha256 else "is missing"
            problems[f"{record.name} {fate}."] = True
    if problems:
        raise SourcesError(list(problems))


def difference(record: PageRecord, page: Processed) -> str | None:
    """Why a page that was read again cannot stand for the enrolled one, if it cannot."""
    if isinstance(page, LeftOut):
        return page.reason
    if page.record.sha256 != record.sha256:
        return f"{page_name(record)} has changed since it was enrolled."
    if record.layout and not page.record.layout:
        return f"{page_name(record)} has lost its layout file, {record.layout}."
    if page.unsuitable:
        return f"{page_name(record)} is unsuitable now: {page.unsuitable}"
    return None


def extract_again(
    backend: Backend, records: Sequence[PageRecord], sources: Sequence[PageSource], workers: Workers
) -> list[ProcessedPage]:
    check_files(records, sources, workers)
    pages = map_pages(extractor(backend), sources, workers, "Reading pages")
    return _verified(records, list(pages))


def encode_again(
    model: Model, records: Sequence[PageRecord], sources: Sequence[PageSource], workers: Workers
) -> list[ProcessedPage]:
    check_files(records, sources, workers)
    return _verified(records, list(encode_for_gallery(model, sources, workers)))


def _verified(records: Sequence[PageRecord], pages: Sequence[Processed]) -> list[ProcessedPage]:
    """The pages, if each is still what its record describes."""
    if problems := list(filter(None, map(difference, records, pages))):
        raise SourcesError(problems)
    return [page for page in pages if isinstance(page, ProcessedPage)]
