"""Work out a calibration from a gallery's labelled pages, once, and keep it with the gallery."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np

from fragwi.backends.protocol import Encodings, Writing
from fragwi.backends.robust import RobustModel
from fragwi.backends.robust_writing import RobustWriting
from fragwi.cleaning.clean import find_ink
from fragwi.encoding.repertoire import Repertoire
from fragwi.errors import GalleryError
from fragwi.evidence import crossfit
from fragwi.evidence.calibration import VERSION, Calibration
from fragwi.evidence.crossfit import LEAST_WRITERS
from fragwi.evidence.rehearsal import rehearse_population
from fragwi.features.edges import find_edges
from fragwi.features.word_shapes import word_shapes
from fragwi.gallery.enrolled import EnrolledPages
from fragwi.matching.writers import rows_by_writer
from fragwi.parallel import Workers, serial_blas
from fragwi.reading import read_page
from fragwi.reading.page import PageSource
from fragwi.storage.store import Bundle

AS_POPULATION, AS_KNOWN = "calibration as a population", "calibration as known writers"

# Bounds on the work: the most writers, and the most pages of each.
_POPULATION_SAMPLE = 300, 4
_KNOWN_SAMPLE = 200, 3
_KNOWN_QUESTIONED = 100


def shortfall(pages: Encodings) -> str | None:
    """The end of a sentence on why these pages cannot calibrate, if they cannot."""
    least = 2 if pages.traits is None else 1
    counts = Counter(pages.writers)
    found = sum(count >= least for name, count in counts.items() if name is not None)
    if found >= LEAST_WRITERS:
        return None
    there = {0: "are none", 1: "is only one"}.get(found, f"are only {found}")
    each = " with two pages or more" if least > 1 else ""
    return f"{LEAST_WRITERS} writers{each}, and there {there}"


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
    make = _from_population if role == AS_POPULATION else _from_known
    with serial_blas():
        calibration = (make if gallery.encodings.traits is None else _rehearsed)(gallery, workers)
    gallery.attachments[role] = Bundle(*calibration.pack())
    return calibration_of(gallery, role, workers)  # rounded, as a later run would find it


def shapes_of(writing: Writing, source: PageSource) -> np.ndarray:
    """A page's word shapes. A method that keeps no edges has the page read again for them."""
    edges = writing.edges
    if edges is None:
        edges, _ = find_edges(find_ink(read_page(source)))
    return word_shapes(edges)


def _rehearsed(gallery: EnrolledPages, workers: Workers) -> Calibration:
    rows = population_rows(gallery)
    pages = gallery.encodings.take(rows)
    firsts = [rows[own[0]] for own in rows_by_writer(pages.writers).values()]
    writings = cast(list[RobustWriting], gallery.writings(firsts, workers))
    return rehearse_population(cast(RobustModel, gallery.model), pages, writings, workers)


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
