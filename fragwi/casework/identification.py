"""Rank the known writers for each questioned page."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from fragwi.backends.pipeline import ProcessedPage, encode_page
from fragwi.backends.presets import settings_of
from fragwi.backends.protocol import Encoding, Encodings, Model
from fragwi.casework.provenance import Provenance
from fragwi.casework.results import ExaminedPage, Identification, Result, Scoring
from fragwi.casework.weighing import (
    IS_SPECIMEN,
    Weigher,
    by_known_writers,
    by_population,
    ranking_only,
)
from fragwi.errors import CaseError, ReadError, SettingsError
from fragwi.gallery.gallery import Gallery
from fragwi.gallery.known import Known, as_gallery
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading import Listing, Pages, list_pages
from fragwi.reading.checks import same_writing
from fragwi.reading.listing import Region
from fragwi.reading.page import LeftOut, PageRecord, PageSource
from fragwi.storage.database import is_gallery_file
from fragwi.storage.loading import OnDemand

# One product scores this many pages in about the time of one, unless the writers are many.
_BATCH = 16
_MANY_WRITERS = 5000


@dataclass(frozen=True, eq=False)
class _Asked:
    examined: ExaminedPage
    encoding: Encoding | None
    obstacle: str


def identify(
    gallery: Gallery,
    questioned: Pages,
    *,
    top: int = 5,
    reference: "Known | None" = None,
    calibrate: bool = True,
    region: Region | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
) -> Identification:
    """See `Gallery.identify`."""
    listing = list_questioned(questioned, region=region, use_layout=use_layout)
    if top < 1:
        raise SettingsError(f"top must be at least 1, not {top}.")
    if len(gallery.writers) == 1:
        raise CaseError(
            f"The known pages are all by one writer, {gallery.writers[0]!r}, and a ranking needs "
            "two; to weigh one writer against a population, use compare."
        )
    population = None
    if reference is not None:
        if not calibrate:
            raise SettingsError("A reference population is of no use for a ranking only.")
        population = _population_for(gallery, reference, use_layout, workers)
        gallery = gallery.with_model(population.model, workers)

    with serial_blas():
        if population is not None:
            weigher = by_population(gallery, population, workers)
        elif calibrate:
            weigher = gallery.remembered("weigher", partial(by_known_writers, gallery, workers))
        else:
            weigher = ranking_only(gallery, "a ranking alone was asked for")
        answers = list(_answers(gallery, weigher, listing.sources, top, workers))
    results = tuple(answer for answer in answers if isinstance(answer, Result))
    unreadable = (*listing.unreadable, *(a for a in answers if isinstance(a, LeftOut)))
    if not results:
        raise _none_readable(unreadable)

    asked = [result.examined.record for result in results]
    specimens = OnDemand(partial(_specimen, gallery), len(gallery))
    return Identification(
        results,
        unreadable,
        tuple(ExaminedPage(page.record, unsuitable=page.reason) for page in gallery.skipped),
        weigher.calibrated.basis if weigher.calibrated else None,
        Provenance.of(gallery.model, questioned=asked, specimens=gallery, population=population),
        Scoring(gallery.model, weigher.scorer, specimens, gallery.encodings, weigher.background),
        case_notes(gallery.model, [listing, gallery, population], asked),
    )


def list_questioned(questioned: Pages, *, region: Region | None, use_layout: bool) -> Listing:
    """List the questioned pages, or say at once that there are none."""
    listing = list_pages(questioned, region=region, use_layout=use_layout)
    if not listing.sources:
        raise _none_readable(listing.unreadable)
    return listing


def examined_page(page: ProcessedPage, source: PageSource) -> ExaminedPage:
    amount = float(page.writing.amount) if page.writing else 0.0
    return ExaminedPage(page.record, amount, page.steps, page.unsuitable, source)


def case_notes(
    model: Model, inputs: Sequence[Listing | Gallery | None], records: Sequence[PageRecord]
) -> tuple[str, ...]:
    """What the user should be told about the inputs and the model, each thing once."""
    notes = [note for each in inputs if each is not None for note in each.notes]
    notes += [record.note for record in records if record.note]
    return tuple(dict.fromkeys([*notes, *getattr(model, "notes", ())]))


def _none_readable(unreadable: Sequence[LeftOut]) -> ReadError:
    return ReadError(" ".join(page.reason for page in unreadable) or "No pages were given.")


def _population_for(
    gallery: Gallery, reference: Known, use_layout: bool, workers: Workers
) -> Gallery:
    """Pages are encoded by the gallery's method; a gallery keeps its own."""
    if isinstance(reference, Gallery) or (
        isinstance(reference, str | os.PathLike) and is_gallery_file(reference)
    ):
        return as_gallery(reference)
    backend = gallery.model.backend
    method = {"preset": backend.name, **settings_of(backend)}
    return as_gallery(reference, use_layout=use_layout, workers=workers, **method)


def _specimen(gallery: Gallery, row: int) -> ExaminedPage:
    amount = float(gallery.encodings.amounts[row])
    return ExaminedPage(gallery.records[row], amount, source=gallery.sources[row])


def _answers(
    gallery: Gallery, weigher: Weigher, sources: Sequence[PageSource], top: int, workers: Workers
) -> Iterator[Result | LeftOut]:
    ask = partial(_ask, gallery.model, weigher)
    with closing(workers.map(ask, sources, "Identifying pages", pure=True)) as stream:
        while batch := list(islice(stream, _batch(weigher))):
            rows = _scores(
                weigher, [p.encoding for p in batch if isinstance(p, _Asked) and p.encoding]
            )
            for page in batch:
                if isinstance(page, LeftOut):
                    yield page
                elif page.encoding is None:
                    yield Result(page.examined, "unsuitable", page.examined.unsuitable or "")
                else:
                    yield _result(gallery, weigher, page, *next(rows), top)


def _ask(model: Model, weigher: Weigher, source: PageSource) -> _Asked | LeftOut:
    page = encode_page(model, source, keep_writing=True)
    if isinstance(page, LeftOut):
        return page
    return _Asked(examined_page(page, source), page.encoding, weigher.obstacle_of([(page, source)]))


def _scores(weigher: Weigher, pages: list[Encoding]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    # Always a full batch: a product of another size would round differently, and so make a score
    # depend on how many pages were questioned.
    padded = pages + pages[:1] * (_batch(weigher) - len(pages))
    yield from zip(*weigher.score(Encodings.stack(padded)), strict=True)


def _batch(weigher: Weigher) -> int:
    return _BATCH if len(weigher.scorer.writers) < _MANY_WRITERS else 1


def _result(
    gallery: Gallery,
    weigher: Weigher,
    page: _Asked,
    scores: np.ndarray,
    standard: np.ndarray,
    top: int,
) -> Result:
    first = weigher.scorer.writers[np.nan_to_num(scores, nan=-np.inf).argmax()]
    copies = _copies(gallery, page.examined.record, first)
    obstacle = IS_SPECIMEN if copies else page.obstacle
    found = weigher.weigh(scores, standard, page.examined.amount, top, obstacle)
    assert page.encoding is not None
    candidates = weigher.with_characters(found.candidates, page.encoding)
    if not candidates:
        return Result(replace(page.examined, unsuitable=found.reason), found.outcome, found.reason)
    missing = tuple(weigher.scorer.writers[place] for place in np.flatnonzero(np.isnan(scores)))
    reason = found.reason
    if missing:
        reason += f" Of the known writers, {len(missing)} could not be compared with this page."
    return Result(
        page.examined, found.outcome, reason, candidates, copies, found.distributions, missing
    )


def _copies(gallery: Gallery, record: PageRecord, first: str) -> tuple[PageRecord, ...]:
    """The specimens that show this writing. A part cut from one puts its writer `first`."""
    rows = {row for row, writer in enumerate(gallery.encodings.writers) if writer == first}
    if (row := gallery.row_of(record)) is not None and gallery.encodings.writers[row] is not None:
        rows.add(row)
    specimens = (gallery.records[row] for row in sorted(rows))
    return tuple(specimen for specimen in specimens if same_writing(record, specimen))
