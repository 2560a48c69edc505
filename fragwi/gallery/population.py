"""Work out a calibration from a gallery's labelled pages, once, and keep it with the gallery."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from fragwi.backends.protocol import Writing
from fragwi.cleaning.clean import find_ink
from fragwi.errors import CaseError, GalleryError
from fragwi.evidence import crossfit
from fragwi.evidence.crossfit import LEAST_WRITERS
from fragwi.evidence.reference import VERSION, Reference
from fragwi.evidence.scripts import Repertoire
from fragwi.evidence.validation import Performance, cross_validate
from fragwi.features.edges import find_edges
from fragwi.features.word_shapes import word_shapes
from fragwi.gallery.gallery import Gallery
from fragwi.gallery.known import Known, as_gallery
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading import read_page
from fragwi.reading.page import PageSource
from fragwi.storage.contents import Bundle

AS_POPULATION, AS_KNOWN = "calibration as a population", "calibration as known writers"

# Bounds on the work: the most writers, and the most pages of each.
_POPULATION_SAMPLE = 300, 4
_KNOWN_SAMPLE = 200, 3
_KNOWN_QUESTIONED = 100


def prepare_population(
    population: Known, *, workers: Workers = ALL_CORES, **options: Any
) -> Gallery:
    """Calibrate on labelled pages now, so that later cases need neither the time nor the images.

    Parameters
    ----------
    population
        Pages, a gallery, or the path of one. A gallery's file is updated; call ``save`` on the
        result to keep any other.
    **options
        As for `Gallery.from_pages`.

    Returns
    -------
    Gallery
        Ready to be a `reference`, and to be searched with a calibration from its own writers.
    """
    gallery = as_gallery(population, workers=workers, **options)
    _require_enough(gallery)
    for role in (AS_POPULATION, AS_KNOWN):
        gallery.attach(role, Bundle(*reference_of(gallery, role, workers).pack()))
    return gallery


def validate_population(
    population: Known, *, workers: Workers = ALL_CORES, **options: Any
) -> tuple[Performance, ...]:
    """Cross-validate the ratios by writer, for a page, a line and a few words.

    The arguments are those of `prepare_population`. No file is changed.
    """
    gallery = as_gallery(population, workers=workers, **options)
    _require_enough(gallery)
    simulation = reference_of(gallery, AS_POPULATION, workers).simulation
    if not simulation.is_sufficient:
        raise CaseError("Too few of the population's pages can be compared with each other.")
    return cross_validate(simulation)


def shortfall(writers: Sequence[str | None]) -> str | None:
    """The end of a sentence on why pages with these labels cannot calibrate, if they cannot."""
    repeated = sum(count > 1 for name, count in Counter(writers).items() if name is not None)
    if repeated >= LEAST_WRITERS:
        return None
    found = {0: "are none", 1: "is only one"}.get(repeated, f"are only {repeated}")
    return f"{LEAST_WRITERS} writers with two pages or more, and there {found}"


def population_rows(gallery: Gallery) -> list[int]:
    """The pages that serve as the population, writer by writer."""
    sample = crossfit.sample_writers(gallery.encodings.writers, *_POPULATION_SAMPLE)
    return [row for rows in sample.values() for row in rows]


def reference_of(gallery: Gallery, role: str, workers: Workers) -> Reference:
    """The stored calibration for this role, or a new one, which is then kept in memory."""
    stored = gallery.attachments.get(role)
    if stored is not None and stored.values.get("version") == VERSION:
        try:
            return Reference.unpack(stored.values, stored.arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise GalleryError(f"The calibration in {gallery.path} is damaged: {error}.") from error
    with serial_blas():
        reference = (_from_population if role == AS_POPULATION else _from_known)(gallery, workers)
    gallery.attachments[role] = Bundle(*reference.pack())
    return reference


def shapes_of(writing: Writing, source: PageSource) -> np.ndarray:
    """A page's word shapes. A method that keeps no edges has the page read again for them."""
    edges = writing.edges
    if edges is None:
        edges, _ = find_edges(find_ink(read_page(source)))
    return word_shapes(edges)


def _require_enough(gallery: Gallery) -> None:
    if lack := shortfall(gallery.encodings.writers):
        raise CaseError(f"A population needs {lack}.")


def _from_population(gallery: Gallery, workers: Workers) -> Reference:
    rows = population_rows(gallery)
    pages, writings = gallery.encodings.take(rows), gallery.writings(rows, workers)
    simulation = crossfit.simulate_population(gallery.model, pages, writings, workers)
    return Reference(simulation, _repertoire(gallery, rows, writings, workers))


def _from_known(gallery: Gallery, workers: Workers) -> Reference:
    sample = crossfit.sample_writers(gallery.encodings.writers, *_KNOWN_SAMPLE)
    rows = [row for own in sample.values() for row in own]
    asked = [own[-1] for own in sample.values() if len(own) > 1][:_KNOWN_QUESTIONED]
    writings = gallery.writings(asked, workers)
    questioned = dict(zip(map(rows.index, asked), writings, strict=True))
    pages = gallery.encodings.take(rows)
    simulation = crossfit.simulate_known(gallery.model, pages, questioned, workers)
    return Reference(simulation, _repertoire(gallery, asked, writings, workers))


def _repertoire(
    gallery: Gallery, rows: Sequence[int], writings: Sequence[Writing], workers: Workers
) -> Repertoire:
    pages = list(zip(writings, [gallery.sources[row] for row in rows], strict=True))
    shapes = list(workers.map(lambda page: shapes_of(*page), pages, "Calibrating"))
    return Repertoire.fit(shapes, [gallery.encodings.writers[row] for row in rows])
