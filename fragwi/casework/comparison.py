"""Weigh whether two sets of pages are in the same hand."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fragwi.backends.pipeline import ProcessedPage, encode_page
from fragwi.backends.protocol import Encodings, Model
from fragwi.casework.identification import case_notes, examined_page
from fragwi.casework.provenance import Provenance
from fragwi.casework.results import Comparison, ExaminedPage, Scoring
from fragwi.casework.weighing import IS_SPECIMEN, by_population
from fragwi.errors import CaseError, ReadError
from fragwi.gallery.gallery import Gallery
from fragwi.parallel import Workers, serial_blas
from fragwi.reading import Listing, Pages, list_pages
from fragwi.reading.checks import same_writing
from fragwi.reading.listing import Region
from fragwi.reading.page import LeftOut, PageSource

_REASONS = {
    "candidate": "The two sides are more alike than different writers are by chance.",
    "none": "The two sides are further apart than one writer's pages usually are.",
    "inconclusive": "The findings are too weak to decide between one writer and two.",
}


def list_side(pages: Pages, side: str, *, region: Region | None, use_layout: bool) -> Listing:
    """The pages of one side, all of which must be readable and stand for one writer."""
    listing = list_pages(pages, region=region, use_layout=use_layout).complete()
    if not listing.sources:
        raise CaseError(f"Side {side} has no pages.")
    writers = sorted({source.writer for source in listing.sources if source.writer is not None})
    if len(writers) > 1:
        raise CaseError(
            f"Side {side} must be in one hand, but holds pages filed under {writers[0]!r} and "
            f"{writers[1]!r}."
        )
    return listing


def compare_sides(
    side_a: Listing, side_b: Listing, population: Gallery, workers: Workers
) -> Comparison:
    """Hold the pages of side A, as questioned, against those of side B, as specimens."""
    model = population.model
    first, second = side_a.sources, [replace(source, writer="B") for source in side_b.sources]
    read = _read(model, first, workers), _read(model, second, workers)
    pages = [list(zip(*side, strict=True)) for side in ((read[0], first), (read[1], second))]
    sides = [tuple(examined_page(*page) for page in side) for side in pages]
    records = [[page.record for page in side] for side in sides]
    provenance = Provenance.of(
        model, questioned=records[0], specimens=records[1], population=population
    )
    notes = case_notes(model, [side_a, side_b, population], records[0] + records[1])
    answer = partial(
        Comparison, first=sides[0], second=sides[1], provenance=provenance, notes=notes
    )
    for name, side in zip("AB", sides, strict=True):
        if all(page.unsuitable for page in side):
            return answer("unsuitable", f"Side {name}: {side[0].unsuitable}", None, basis=None)

    known = Gallery.from_extracted(model, second, read[1], workers)
    asked = [page.encoding for page in read[0] if page.encoding]
    with serial_blas():
        weigher = by_population(known, population, workers)
        scores, standard = weigher.score(Encodings.stack(asked))
        obstacle = weigher.obstacle_of(*pages)
    if any(same_writing(a.record, b) for a in read[0] if a.encoding for b in known.records):
        obstacle = IS_SPECIMEN

    # A mean of several pages is less noisy than one of them, so it is cautious to weigh it as one.
    amounts = np.array([page.amount for page in asked])
    weights = amounts * np.isfinite(scores[:, 0])
    used = weights > 0
    if not used.any():
        return answer("unsuitable", "The two sides have too little in common.", None, basis=None)
    mean = partial(np.average, axis=0, weights=weights[used])
    found = weigher.weigh(
        mean(scores[used]),
        standard[used].T @ weights[used] / weights.sum(),
        float(mean(amounts[used])),
        top=1,
        obstacle=obstacle,
    )
    specimens = tuple(_enrolled(known, sides[1]))
    return answer(
        found.outcome,
        _REASONS.get(found.outcome, found.reason),
        weigher.with_characters(found.candidates, *asked)[0],
        basis=weigher.calibrated.basis if weigher.calibrated else None,
        scoring=Scoring(model, weigher.scorer, specimens, known.encodings, weigher.background),
        distributions=found.distributions,
    )


def _read(model: Model, sources: Sequence[PageSource], workers: Workers) -> list[ProcessedPage]:
    pages = []
    for page in list(
        workers.map(partial(encode_page, model, keep_writing=True), sources, "Reading pages")
    ):
        if isinstance(page, LeftOut):
            raise ReadError(page.reason)
        pages.append(page)
    return pages


def _enrolled(known: Gallery, pages: Sequence[ExaminedPage]) -> list[ExaminedPage]:
    by_record = {page.record: page for page in pages}
    return [by_record[record] for record in known.records]
