"""Run a backend over many pages, as a stream."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fragwi.backends.protocol import Backend, Encoding, Model, Writing, ready_model
from fragwi.errors import CaseError, ReadError
from fragwi.features.edges import POINTS_TO_A_LETTER, Edges
from fragwi.geometry.ink import Step
from fragwi.matching.overlay import tracing
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading import read_page
from fragwi.reading.page import LeftOut, PageRecord, PageSource


@dataclass(frozen=True, eq=False)
class ProcessedPage:
    """A page that was read. It has neither writing nor an encoding if it is `unsuitable`.

    A `tracing` of its strokes may outlast the writing, to recognise copies by.
    """

    record: PageRecord
    steps: tuple[Step, ...]
    unsuitable: str | None
    writing: Writing | None = None
    encoding: Encoding | None = None
    tracing: Edges | None = None


Processed = ProcessedPage | LeftOut


def extract_page(backend: Backend, source: PageSource, *, whole: bool = False) -> Processed:
    """The writing is `thinned`, unless it is wanted `whole` for its parts."""
    try:
        page = read_page(source)
    except ReadError as error:
        return LeftOut.of(source, str(error))
    writing = backend.extract(page)
    usable = None if writing.unsuitable else writing if whole else writing.thinned()
    return ProcessedPage(page.record, writing.steps, writing.unsuitable, usable)


def encode_page(
    model: Model, page: PageSource | Processed, *, keep_writing: bool = False
) -> Processed:
    if isinstance(page, PageSource):
        page = extract_page(model.backend, page, whole=keep_writing)
    if isinstance(page, LeftOut) or page.writing is None:
        return page
    encoding = model.encode(page.writing)
    writing, steps = page.writing if keep_writing else None, page.writing.steps + encoding.steps
    return replace(page, steps=steps, writing=writing, encoding=encoding)


def tracing_of(writing: Writing | None) -> Edges | None:
    """None unless the writing has kept the edges of all its strokes."""
    edges = writing and (getattr(writing, "whole", None) or writing).edges
    if not writing or not edges or len(edges) < int(writing.amount * POINTS_TO_A_LETTER):
        return None
    return tracing(edges)


def map_pages(
    function: Callable[[Any], Processed],
    pages: Sequence[PageSource | Processed],
    workers: Workers,
    stage: str,
) -> Generator[Processed, None, None]:
    """Work on pages here, or on a cluster, whose workers have another current folder."""
    if workers.scheduler:
        pages = [
            replace(page, image=page.image.absolute())
            if isinstance(page, PageSource) and isinstance(page.image, Path)
            else page
            for page in pages
        ]
    return workers.map(function, pages, stage, pure=True, portable=True)


def encode_pages(
    model: Model,
    pages: Sequence[PageSource | Processed],
    workers: Workers = ALL_CORES,
    *,
    keep_writing: bool = False,
) -> Iterator[Processed]:
    """One result for each page, in order. Pages already extracted are not read again."""
    encode = partial(encode_page, model, keep_writing=keep_writing)
    return map_pages(encode, pages, workers, "Encoding pages")


def sample_pages(
    backend: Backend,
    sources: Sequence[PageSource],
    workers: Workers = ALL_CORES,
    extract: Callable[[PageSource], Processed] | None = None,
) -> tuple[list[ProcessedPage], list[PageSource | Processed]]:
    """A seeded sample of distinct, usable pages to fit on, and all pages for `encode_pages`."""
    extract = extract or partial(extract_page, backend)
    pages: list[PageSource | Processed] = list(sources)
    waiting = np.random.default_rng(0).permutation(len(sources)).tolist()
    sample: dict[str, ProcessedPage] = {}
    while waiting and (wanted := backend.fit_pages - len(sample)):
        chosen, waiting = sorted(waiting[:wanted]), waiting[wanted:]
        extracted = map_pages(extract, [sources[i] for i in chosen], workers, "Reading pages")
        for index, page in zip(chosen, extracted, strict=True):
            pages[index] = page
            if isinstance(page, ProcessedPage) and page.writing is not None:
                sample.setdefault(page.record.fingerprint, page)
    return list(sample.values()), pages


def fit_sample(backend: Backend, sample: Sequence[ProcessedPage], workers: Workers) -> Model:
    writings = [page.writing for page in sample]
    return backend.fit(writings, [page.record.writer for page in sample], workers)


def fit_model(
    backend: Backend,
    sources: Sequence[PageSource],
    workers: Workers = ALL_CORES,
    extract: Callable[[PageSource], Processed] | None = None,
) -> tuple[Model, list[PageSource | Processed]]:
    """The backend's ready model, or one that is fitted on a seeded sample of the pages.

    Returns the model and the pages for `encode_pages`, those of the sample already extracted.
    """
    if len(sources) < backend.fit_pages and (model := ready_model(backend)):
        return model, list(sources)
    sample, pages = sample_pages(backend, sources, workers, extract)
    if not sample:
        if unreadable := [page for page in pages if isinstance(page, LeftOut)]:
            raise ReadError(unreadable[0].reason)
        raise CaseError("None of the pages holds enough handwriting to fit a model on.")
    return fit_sample(backend, sample, workers), pages
