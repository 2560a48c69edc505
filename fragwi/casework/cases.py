"""Run a whole case from its paths, and record how, so that it can be run again."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fragwi.casework.comparison import compare_sides, list_side
from fragwi.casework.identification import identify, list_questioned
from fragwi.casework.results import Comparison, Identification
from fragwi.gallery.known import Known, as_gallery
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading import Pages
from fragwi.reading.listing import Region

Answer = TypeVar("Answer", Identification, Comparison)


def identify_case(
    questioned: Pages,
    known: Known,
    *,
    reference: "Known | None" = None,
    top: int = 5,
    calibrate: bool = True,
    region: Region | None = None,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Identification:
    """All that ``fragwi identify`` does: `Gallery.from_pages` and then `Gallery.identify`.

    With a `reference`, the known pages are encoded only once, by the population's model.
    A result made from paths alone can be run again by `reproduce`.
    """
    # A mistyped path should not have to wait for the specimens to be read.
    list_questioned(questioned, region=region, use_layout=use_layout)
    reading: dict[str, Any] = {"writer_pattern": writer_pattern, "use_layout": use_layout}
    population = None
    if reference is not None:
        population = as_gallery(reference, workers=workers, **reading, **method)
    model = None if population is None else population.model
    gallery = as_gallery(known, model=model, workers=workers, **reading, **method)
    options: dict[str, Any] = {"top": top, "calibrate": calibrate, "region": region}
    found = identify(
        gallery, questioned, reference=population, use_layout=use_layout, workers=workers, **options
    )
    paths = {"questioned": questioned, "known": known, "reference": reference}
    return _with_request(found, "identify", paths, options | reading)


def compare(
    first: Pages,
    second: Pages,
    *,
    reference: Known,
    region: Region | None = None,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Comparison:
    """Weigh whether two sides, each of one or more pages, are in the same hand.

    Parameters
    ----------
    first, second
        The questioned writing, and the specimens.
    reference
        The population that another writer would come from: labelled pages, or a gallery.
    region
        The part of each page of `first` to use: left, top, width and height.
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
    sides = (
        list_side(first, "A", region=region, use_layout=use_layout),
        list_side(second, "B", region=None, use_layout=use_layout),
    )
    reading: dict[str, Any] = {"writer_pattern": writer_pattern, "use_layout": use_layout}
    population = as_gallery(reference, workers=workers, **reading, **method)
    paths = {"first": first, "second": second, "reference": reference}
    found = compare_sides(*sides, population, workers)
    return _with_request(found, "compare", paths, {"region": region} | reading)


def _with_request(
    found: Answer, command: str, pages: dict[str, Any], options: dict[str, Any]
) -> Answer:
    try:
        paths = {name: _as_text(given) for name, given in pages.items() if given is not None}
    except TypeError:
        return found
    if not isinstance(region := options["region"], str | None):
        options = options | {"region": ",".join(map(str, region))}
    request = {"command": command, "folder": str(Path.cwd()), "paths": paths, "options": options}
    return replace(found, provenance=replace(found.provenance, request=request))


def _as_text(pages: Any) -> str | list[str]:
    """Raises TypeError unless `pages` is a path or a sequence of them."""
    if isinstance(pages, Sequence) and not isinstance(pages, str):
        return [os.fspath(path) for path in pages]
    return os.fspath(pages)
