"""Weigh whether two sets of pages are in the same hand."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from fragwi.backends.presets import make_backend
from fragwi.backends.protocol import Model, ready_model
from fragwi.casework.opening import open_case, open_population
from fragwi.casework.other_hands import examine_hands, weigh_others, with_others
from fragwi.casework.pooling import group_pages, overall, weigh_pair
from fragwi.casework.provenance import Provenance, request_for
from fragwi.casework.results import Comparison, ExaminedPage
from fragwi.errors import CaseError, ReadError, SettingsError
from fragwi.gallery.gallery import Gallery, Known
from fragwi.gallery.questioning import notes_on, question
from fragwi.hands.pages import DividedPage
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading import Listing, Pages
from fragwi.reading.options import ListingOptions
from fragwi.reading.page import PageSource
from fragwi.reading.regions import Regions, largely_same, parse_regions


def compare(
    first: Pages,
    second: Pages,
    *,
    reference: "Known | None" = None,
    region: Regions | None = None,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Comparison:
    """Weigh whether two sides, each of one or more pages, are in the same hand.

    Each questioned page gets a result of its own, and only those in one hand are pooled.

    Parameters
    ----------
    first, second
        The questioned writing, and the specimens.
    reference
        The population that another writer would come from: labelled pages, or a gallery.
        By default, the built-in one.
    region
        The part of each page of `first` to use: left, top, width and height; or a list of parts.
    writer_pattern
        Takes the population's writers from its file names.
    **method
        A preset and settings, as for `Gallery.from_pages`.

    Raises
    ------
    ReadError
        If any page cannot be read.
    CaseError
        If a side's pages are filed under several writers.
    """
    if any(largely_same(*pair) for pair in combinations(parse_regions(region), 2)):
        raise SettingsError("Two of the regions overlap, and their writing would count twice.")
    options = ListingOptions(writer_pattern, use_layout, region)
    side_a = _list_side(first, "A", options)
    side_b = _list_side(second, "B", replace(options, region=None))
    side_b = replace(side_b, sources=tuple(replace(s, writer="B") for s in side_b.sources))
    population = None
    if reference is not None:
        population = open_population(reference, options, workers=workers, **method)
    if not (
        model := ready_model(make_backend(**method)) if population is None else population.model
    ):
        raise SettingsError("The built-in population does not suit this method; give a reference.")
    read_a, read_b = _read(model, side_a, workers), _read(model, side_b, workers)
    a = tuple(ExaminedPage.of(page.main, source).placed(page) for page, source in read_a)
    b = tuple(ExaminedPage.of(page.main_alone, source).placed(page) for page, source in read_b)
    asked, held = ([page.record for page in side] for side in (a, b))
    request = request_for(
        "compare", {"first": first, "second": second, "reference": reference}, options
    )
    answer = partial(
        Comparison,
        first=a,
        second=b,
        provenance=Provenance.of(
            model, request, questioned=asked, specimens=held, population=population
        ),
        notes=notes_on(model, [side_a, side_b, population], asked + held),
    )
    for name, side in zip("AB", (a, b), strict=True):
        if all(page.unsuitable for page in side):
            return answer("unsuitable", f"Side {name}: {side[0].unsuitable}", None, basis=None)

    mains = [page.main_alone for page, _ in read_b]
    known = Gallery.from_extracted(model, side_b.sources, mains, workers)
    case = open_case(known, population, workers=workers)
    with serial_blas():
        pages = list(case.scored(examine_hands(case, *page) for page in read_a))
        specimens = [case.examine(page.main, source) for page, source in read_b]
        mains_alone = [weigh_pair(case, [page], specimens) for page in pages]
        groups = group_pages(case, pages, mains_alone, specimens)
        others = [weigh_others(case, page, 1, specimens) for page in pages]
    if not groups:
        return answer("unsuitable", "The two sides have too little in common.", None, basis=None)
    found, by_record = overall(groups), {page.record: page for page in b}
    of_main_hands = answer(
        found.outcome,
        found.reason,
        found.candidates[0] if found.candidates else None,
        basis=case.basis,
        scoring=case.scoring([by_record[record] for record in known.records]),
        distributions=found.distributions,
        fit=found.fit,
        pages=tuple(map(with_others, mains_alone, others)),
        groups=groups,
        cautions=found.cautions,
    )
    return with_others(of_main_hands, [other for page in others for other in page])


def _list_side(pages: Pages, side: str, options: ListingOptions) -> Listing:
    """The pages of one side, all of which must be readable and stand for one writer."""
    listing = options.questioned(pages).complete()
    if not listing.sources:
        raise CaseError(f"Side {side} has no pages.")
    writers = sorted({source.writer for source in listing.sources if source.writer is not None})
    if len(writers) > 1:
        raise CaseError(
            f"Side {side} must be in one hand, but holds pages filed under {writers[0]!r} and "
            f"{writers[1]!r}."
        )
    return listing


def _read(
    model: Model, side: Listing, workers: Workers
) -> tuple[tuple[DividedPage, PageSource], ...]:
    """The pages keep their writing, since side B must be read before the case can be opened."""
    pages, unreadable = question(model, side, lambda *page: page, workers)
    if unreadable:
        raise ReadError(unreadable[0].reason)
    return pages
