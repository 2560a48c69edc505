"""Work out a calibration from a gallery's labelled pages, once, and keep it with the gallery."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fragwi.backends.protocol import Writing
from fragwi.cleaning.clean import find_ink
from fragwi.errors import GalleryError
from fragwi.evidence import crossfit
from fragwi.evidence.calibration import VERSION, Calibration
from fragwi.evidence.crossfit import LEAST_WRITERS
from fragwi.evidence.scripts import Repertoire
from fragwi.features.edges import find_edges
from fragwi.features.word_shapes import word_shapes
from fragwi.gallery.enrolled import EnrolledPages
from fragwi.parallel import Workers, serial_blas
from fragwi.reading import read_page
from fragwi.reading.page import PageSource
from fragwi.storage.store import Bundle

AS_POPULATION, AS_KNOWN = "calibration as a population", "calibration as known writers"

# Bounds on the work: the most writers, and the most pages of each.
_POPULATION_SAMPLE = 300, 4
_KNOWN_SAMPLE = 200, 3
_KNOWN_QUESTIONED = 100


def shortfall(writers: Sequence[str | None]) -> str | None:
    """The end of a sentence on why pages with these labels cannot calibrate, if they cannot."""
    repeated = sum(count > 1 for name, count in Counter(writers).items() if name is not None)
    if repeated >= LEAST_WRITERS:
        return None
    found = {0: "are none", 1: "is only one"}.get(repeated, f"are only {repeated}")
    return f"{LEAST_WRITERS} writers with two pages or more, and there {found}"


def population_rows(gallery: EnrolledPages) -> list[int]:
    """The pages that serve as the population, writer by writer."""
    sample = crossfit.sample_writers(gallery.encodings.writers, *_POPULATION_SAMPLE)
    return [row for rows in sample.values() for row in rows]


def calibration_of(gallery: EnrolledPages, role: str, workers: Workers) -> Calibration:
    """The stored calibration for this role, or a new one, which is then kept in memory."""
    stored = gallery.attachments.get(role)
    if stored is not None and stored.values.get("version") == VERSION:
        try:
            return Calibration.unpack(stored.values, stored.arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise GalleryError(f"The calibration in {gallery.path} is damaged: {error}.") from error
    with serial_blas():
        calibration = (_from_population if role == AS_POPULATION else _from_known)(gallery, workers)
    gallery.attachments[role] = Bundle(*calibration.pack())
    return calibration


def shapes_of(writing: Writing, source: PageSource) -> np.ndarray:
    """A page's word shapes. A method that keeps no edges has the page read again for them."""
    edges = writing.edges
    if edges is None:
        edges, _ = find_edges(find_ink(read_page(source)))
    return word_shapes(edges)


def _from_population(gallery: EnrolledPages, workers: Workers) -> Calibration:
    rows = population_rows(gallery)
    pages, writings = gallery.encodings.take(rows), gallery.writings(rows, workers)
    simulation = crossfit.simulate_population(gallery.model, pages, writings, workers)
    return Calibration(simulation, _repertoire(gallery, rows, writings, workers))


def _from_known(gallery: EnrolledPages, workers: Workers) -> Calibration:
    sample = crossfit.sample_writers(gallery.encodings.writers, *_KNOWN_SAMPLE)
    rows = [row for own in sample.values() for row in own]
    asked = [own[-1] for own in sample.values() if len(own) > 1][:_KNOWN_QUESTIONED]
    writings = gallery.writings(asked, workers)
    questioned = dict(zip(map(rows.index, asked), writings, strict=True))
    pages = gallery.encodings.take(rows)
    simulation = crossfit.simulate_known(gallery.model, pages, questioned, workers)
    return Calibration(simulation, _repertoire(gallery, asked, writings, workers))


def _repertoire(
    gallery: EnrolledPages, rows: Sequence[int], writings: Sequence[Writing], workers: Workers
) -> Repertoire:
    pages = list(zip(writings, [gallery.sources[row] for row in rows], strict=True))
    shapes = list(workers.map(lambda page: shapes_of(*page), pages, "Calibrating"))
    return Repertoire.fit(shapes, [gallery.encodings.writers[row] for row in rows])
