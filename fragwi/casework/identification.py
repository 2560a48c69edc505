"""Rank the known writers for each questioned page."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from fragwi.casework.case import Asked
from fragwi.casework.opening import open_case
from fragwi.casework.other_hands import examine_hands, weigh_others, with_others
from fragwi.casework.provenance import Provenance, request_for
from fragwi.casework.results import ExaminedPage, Identification, Result
from fragwi.errors import CaseError
from fragwi.gallery.enrolled import EnrolledPages
from fragwi.gallery.gallery import Known
from fragwi.gallery.questioning import check_top, notes_on, question
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading import Pages
from fragwi.reading.listing import error_of
from fragwi.reading.options import ListingOptions
from fragwi.reading.regions import Regions
from fragwi.storage.loading import OnDemand


def identify_case(
    questioned: Pages,
    known: Known,
    *,
    reference: "Known | None" = None,
    top: int = 5,
    calibrate: bool = True,
    region: Regions | None = None,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Identification:
    """Rank the known writers for each questioned page, and say what that is worth.

    A result made from files can be run again by `reproduce`.

    Parameters
    ----------
    known
        Pages by writer, a gallery, or the path of one.
    top
        How many writers to list for each page.
    reference
        A population of other writers, whose model and calibration are then used, in place of
        the built-in population.
    calibrate
        False gives a ranking only.
    region
        The part of each questioned page to use: left, top, width and height; or a list of parts.
    writer_pattern, use_layout, **method
        As for `Gallery.from_pages`. A method that contradicts the model in use is refused.

    Raises
    ------
    ReadError
        If no questioned page can be read. Otherwise those that cannot are in ``unreadable``.
    CaseError
        If a single known writer can be neither ranked nor weighed.
    """
    check_top(top)
    options = ListingOptions(writer_pattern, use_layout, region)
    # First, since a mistyped path should not have to wait for the specimens to be read.
    if not (listing := options.questioned(questioned)).sources:
        raise error_of(listing.unreadable)
    case = open_case(known, reference, options, calibrate=calibrate, workers=workers, **method)
    gallery, population = case.known, case.population
    if len(gallery.writers) == 1 and not case.weigher:
        raise CaseError(
            f"The known pages are all by one writer, {gallery.writers[0]!r}, so there is nobody to "
            f"rank, and nothing is weighed: {case.obstacle}."
        )

    def conclude(pages: Iterator[Asked]) -> Iterator[Result]:
        for page in case.scored(pages):
            yield with_others(case.result([page], top), weigh_others(case, page, top))

    with serial_blas():
        examine = partial(examine_hands, case)
        results, unreadable = question(gallery.model, listing, examine, workers, conclude)
    asked = [result.examined.record for result in results]
    given = {"questioned": questioned, "known": known, "reference": reference}
    request = request_for("identify", given, options, top=top, calibrate=calibrate)
    return Identification(
        results,
        unreadable,
        gallery.skipped,
        case.basis,
        Provenance.of(
            gallery.model, request, questioned=asked, specimens=gallery, population=population
        ),
        case.scoring(OnDemand(partial(_specimen, gallery), len(gallery))),
        notes_on(gallery.model, [listing, gallery, population], asked),
    )


def _specimen(gallery: EnrolledPages, row: int) -> ExaminedPage:
    amount = float(gallery.encodings.amounts[row])
    return ExaminedPage(gallery.records[row], amount, source=gallery.sources[row])
