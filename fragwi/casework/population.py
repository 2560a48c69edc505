"""Prepare and validate a reference population."""

from typing import Any

from fragwi.errors import CaseError
from fragwi.evidence.validation import Performance, cross_validate
from fragwi.gallery.calibrating import AS_KNOWN, AS_POPULATION, calibration_of, shortfall
from fragwi.gallery.gallery import Gallery, Known, as_gallery
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.options import ListingOptions
from fragwi.storage.store import Bundle


def prepare_population(
    population: Known,
    *,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Gallery:
    """Calibrate on labelled pages now, so that later cases need neither the time nor the images.

    Parameters
    ----------
    population
        Pages, a gallery, or the path of one. A gallery's file is updated; call ``save`` on the
        result to keep any other.
    writer_pattern, use_layout, **method
        As for `Gallery.from_pages`.

    Returns
    -------
    Gallery
        Ready to be a `reference`.
    """
    gallery = _with_enough(population, ListingOptions(writer_pattern, use_layout), workers, method)
    # Known writers whose pages have traits rest on the built-in population.
    for role in (AS_POPULATION, AS_KNOWN) if gallery.encodings.traits is None else (AS_POPULATION,):
        gallery.attach(role, Bundle(*calibration_of(gallery, role, workers).pack()))
    return gallery


def validate_population(
    population: Known,
    *,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> tuple[Performance, ...]:
    """Cross-validate the ratios by writer, for a page, a line and a few words.

    The arguments are those of `prepare_population`. No file is changed.
    """
    gallery = _with_enough(population, ListingOptions(writer_pattern, use_layout), workers, method)
    simulation = calibration_of(gallery, AS_POPULATION, workers).simulation
    if not simulation.is_sufficient:
        raise CaseError("Too few of the population's pages can be compared with each other.")
    return cross_validate(simulation)


def _with_enough(
    population: Known, options: ListingOptions, workers: Workers, method: dict[str, Any]
) -> Gallery:
    gallery = as_gallery(population, options, workers=workers, **method)
    if lack := shortfall(gallery.encodings):
        raise CaseError(f"A population needs {lack}.")
    return gallery
