"""What lets a gallery of any size answer in one pass over its vectors.

A metric is fitted on a bounded sample, and pages are taken a batch at a time, so this also works
on a file whose vectors are not in memory.
"""

from collections.abc import Iterator
from typing import cast

import numpy as np

from fragwi.backends.protocol import Encodings, Scorer
from fragwi.backends.vectors import VectorModel, VectorScorer
from fragwi.errors import CaseError, GalleryError
from fragwi.evidence.crossfit import sample_writers
from fragwi.gallery.enrolled import EnrolledPages
from fragwi.matching.ridge import Metric
from fragwi.matching.writers import rows_by_writer
from fragwi.parallel import serial_blas
from fragwi.storage.store import PAGE_INDEX, Bundle

PAGES, WRITERS = PAGE_INDEX, "index of writers"
VERSION = 1

# From so many pages an index is stored. That of pages waits for the short vectors of a reduction,
# since it would be twice the size of long ones.
STORED_FROM = {WRITERS: 500, PAGES: 2000}
SAMPLE = 10_000
# A metric costs the cube of the sample or of the vectors' length, whichever is less.
_LONG_VECTORS, _SAMPLE_OF_LONG_VECTORS = 2048, 2000
_LEAST_PAGES_EACH = 20
_BATCH = 1000


def page_similarities(gallery: EnrolledPages, asked: Encodings) -> np.ndarray:
    """Scores pages against all of the gallery's, with those as an unlabelled background."""
    if not gallery.model.has_metric:
        return gallery.model.similarities(asked, gallery.encodings)
    metric, lengths = gallery.remembered(PAGES, lambda: _index(gallery, PAGES))
    return metric.probes(asked.vectors) @ gallery.encodings.vectors.T / lengths


def check_labelled(gallery: EnrolledPages) -> None:
    if not gallery.writers:
        raise CaseError(
            "None of the known pages has a writer; use a subfolder for each writer, "
            "a manifest or a writer pattern."
        )


def writer_scorer(gallery: EnrolledPages, background: Encodings | None = None) -> Scorer:
    check_labelled(gallery)
    if background is not None:
        return gallery.model.scorer(gallery.specimens, background)
    return gallery.remembered(WRITERS, lambda: _own_scorer(gallery))


def _own_scorer(gallery: EnrolledPages) -> Scorer:
    if WRITERS not in large_indexes(gallery):
        return gallery.model.scorer(gallery.specimens)
    metric, lengths = _index(gallery, WRITERS)
    return VectorScorer.under(metric, gallery.encodings, lengths)


def large_indexes(gallery: EnrolledPages) -> list[str]:
    """The names of the indexes that would take too long to work out on each run."""
    if not gallery.model.has_metric:
        return []
    writers = gallery.encodings.writers
    counts = {PAGES: len(writers), WRITERS: len(writers) - writers.count(None)}
    return [name for name, count in counts.items() if count >= STORED_FROM[name]]


def index_bundle(gallery: EnrolledPages, name: str) -> Bundle:
    """The index of that name, as an attachment."""
    stored = gallery.attachments.get(name)
    if stored is not None and stored.values.get("version") == VERSION:
        return stored
    with serial_blas():
        metric, batches = (_page_metric if name == PAGES else _writer_metric)(gallery)
        lengths = np.concatenate([metric.lengths(batch) for batch in batches])
    return Bundle({"version": VERSION}, {**vars(metric), "lengths": lengths})


def _index(gallery: EnrolledPages, name: str) -> tuple[Metric, np.ndarray]:
    """The metric, and the length that each page or each writer's sum has under it."""
    arrays = index_bundle(gallery, name).arrays
    if not {"directions", "shrinkage", "lengths"} <= arrays.keys():
        raise GalleryError(f"The {name} in {gallery.path} is damaged.")
    if arrays["lengths"].shape != (len(gallery if name == PAGES else gallery.writers),):
        raise GalleryError(f"The {name} in {gallery.path} does not match its pages.")
    return Metric(arrays["directions"], arrays["shrinkage"]), arrays["lengths"]


def _sample_size(pages: Encodings) -> int:
    return SAMPLE if pages.take([0]).vectors.size <= _LONG_VECTORS else _SAMPLE_OF_LONG_VECTORS


def _page_metric(gallery: EnrolledPages) -> tuple[Metric, Iterator[np.ndarray]]:
    pages, model = gallery.encodings, cast(VectorModel, gallery.model)
    rows = np.arange(len(pages))
    sample = pages.take(np.sort(np.random.default_rng(0).permutation(rows)[: _sample_size(pages)]))
    metric = Metric.fit(sample.vectors, [None] * len(sample), ridge=model.ridge)
    batches = (pages.take(rows[start : start + _BATCH]).vectors for start in rows[::_BATCH])
    return metric, batches


def _writer_metric(gallery: EnrolledPages) -> tuple[Metric, Iterator[np.ndarray]]:
    pages, model = gallery.encodings, cast(VectorModel, gallery.model)
    rows, size = rows_by_writer(pages.writers), _sample_size(pages)
    chosen = [row for row, writer in enumerate(pages.writers) if writer is not None]
    if len(chosen) >= size:
        some = sample_writers(pages.writers, size, max(size // len(rows), _LEAST_PAGES_EACH))
        chosen = [row for own in some.values() for row in own][:size]

    def total(own: list[int]) -> np.ndarray:
        parts = (own[start : start + _BATCH] for start in range(0, len(own), _BATCH))
        return np.sum([pages.take(part).vectors.sum(axis=0) for part in parts], axis=0)

    def sums() -> Iterator[np.ndarray]:
        names = sorted(rows)
        for start in range(0, len(names), _BATCH):
            yield np.stack([total(rows[name]) for name in names[start : start + _BATCH]])

    return model.own_metric(pages.take(chosen)), sums()
