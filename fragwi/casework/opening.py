"""Where every case gets its model, its scorer and its calibration."""

from dataclasses import replace
from typing import Any, cast

from fragwi.backends.presets import settings_of
from fragwi.backends.protocol import Encodings
from fragwi.backends.vectors import VectorModel, VectorScorer
from fragwi.casework.case import Case
from fragwi.errors import SettingsError
from fragwi.evidence.agreement import AgreementScale
from fragwi.evidence.crossfit import sample_writers
from fragwi.evidence.findings import Basis
from fragwi.evidence.lineup import Lineup
from fragwi.evidence.population_weighing import PopulationWeigher, built_in_calibration
from fragwi.evidence.rehearsal import population_metric
from fragwi.evidence.scripts import alike_among_themselves
from fragwi.evidence.weighing import Weigher
from fragwi.gallery.calibrating import (
    AS_KNOWN,
    AS_POPULATION,
    calibration_of,
    population_rows,
    shortfall,
)
from fragwi.gallery.gallery import Gallery, Known, as_gallery, opened
from fragwi.gallery.indexing import check_labelled
from fragwi.gallery.sources import SourcesError
from fragwi.matching.ridge import LEAST_TO_SHARE_A_STYLE
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading.options import PLAIN_LISTING, ListingOptions

_TOO_FEW_SCORES = "too few pages could be compared with each other to calibrate on"
_UNREPRESENTED = (
    "the known writers resemble each other far more than the population's do, "
    "so it does not represent them"
)
_OWN_MODEL = (
    "the model is not the built-in population's, to which 'fragwi gallery refit' moves a gallery "
    "of the default method; any other takes a reference population"
)
_STRANGERS = 150
_MOST_BACKGROUND = 1_000


def open_case(
    known: Known,
    reference: "Known | None" = None,
    options: ListingOptions = PLAIN_LISTING,
    *,
    calibrate: bool = True,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Case:
    """The known writers under the population's model and calibration, or else the built-in one's.

    A model that was fitted on the known pages has only those to be calibrated on.
    """
    if reference is not None and not calibrate:
        raise SettingsError("A reference population is of no use for a ranking only.")
    known, population = opened(known), None
    if reference is not None:
        population = open_population(reference, options, known=known, workers=workers, **method)
    model = None if population is None else population.model
    gallery = as_gallery(known, options, model=model, workers=workers, **method)
    check_labelled(gallery)
    with serial_blas():
        if population is not None:
            return replace(_by_population(gallery, population, workers), population=population)
        if calibrate:
            return gallery.remembered(Case, lambda: _without_reference(gallery, workers))
        return _ranking_only(gallery, "a ranking alone was asked for")


def open_population(
    reference: Known,
    options: ListingOptions,
    *,
    known: "Known | None" = None,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Gallery:
    """The population, which owns the case's model.

    A gallery keeps its own. Pages get the `method` asked for, or else that of a `known` gallery.
    """
    reference, asked = opened(reference), any(value is not None for value in method.values())
    if isinstance(known, Gallery) and not asked and not isinstance(reference, Gallery):
        method = {"preset": known.model.backend.name, **settings_of(known.model.backend)}
    return as_gallery(reference, options, workers=workers, **method)


def _ranking_only(known: Gallery, obstacle: str, background: Encodings | None = None) -> Case:
    return Case(known, known.scorer(background), background, obstacle=obstacle)


def _without_reference(known: Gallery, workers: Workers) -> Case:
    if known.encodings.traits is None:
        return _by_known_writers(known, workers)
    scorer, specimens = cast(VectorScorer, known.scorer()), known.specimens
    refined = len(known.writers) >= LEAST_TO_SHARE_A_STYLE
    scale = AgreementScale(scorer, specimens, specimens if refined else None)
    calibration, basis = built_in_calibration()
    return Case(known, scorer, weigher=PopulationWeigher(calibration, scale, specimens, basis))


def _by_known_writers(known: Gallery, workers: Workers) -> Case:
    """Calibrated on the known writers themselves, if there are enough of them."""
    if lack := shortfall(known.encodings):
        return _ranking_only(known, f"{_OWN_MODEL}, or {lack}")
    try:
        calibration = calibration_of(known, AS_KNOWN, workers)
    except SourcesError:
        return _ranking_only(known, "the specimens' images are needed to calibrate, and are gone")
    simulation, scorer = calibration.simulation, known.scorer()
    if not simulation.is_sufficient:
        return _ranking_only(known, _TOO_FEW_SCORES)
    lineup = Lineup.of(scorer, _some_of(known.specimens))
    basis = Basis("known writers", len(simulation.writers), simulation.pages)
    return Case(known, scorer, weigher=Weigher(calibration, lineup, known.specimens, basis))


def _by_population(known: Gallery, population: Gallery, workers: Workers) -> Case:
    """Scored against a fixed `population`, whose model `known` shares, and calibrated on it."""
    labels = population.encodings.writers
    # A suspect cannot be their own stranger.
    specimens = set(known.fingerprints)
    shared = {row for row, page in enumerate(population.fingerprints) if page in specimens}
    suspects = {labels[row] for row in shared} - {None}
    rows = [row for row in population_rows(population) if labels[row] not in suspects]
    if not (lack := shortfall(population.encodings.take(rows))):
        return _calibrated(known, population, rows, suspects, workers)
    if suspects and not shortfall(known.encodings):
        return _without_reference(known, workers)
    obstacle = f"the population needs {lack}{' besides the known writers' if suspects else ''}"
    rest = [row for row, w in enumerate(labels) if row not in shared and w not in suspects]
    background = population.encodings.take(rest[:_MOST_BACKGROUND]) if len(rest) > 1 else None
    return _ranking_only(known, obstacle, background)


def _calibrated(
    known: Gallery, population: Gallery, rows: list[int], suspects: set, workers: Workers
) -> Case:
    """On these `rows` of the population, which leave out the `suspects` in it."""
    background = population.encodings.take(rows)
    calibration = calibration_of(population, AS_POPULATION, workers)
    calibration = replace(calibration, simulation=calibration.simulation.without(suspects))
    if not calibration.simulation.is_sufficient:
        return _ranking_only(known, _TOO_FEW_SCORES, background)
    basis = Basis("population", len(set(background.writers)), len(background))
    foils, specimens = tuple(population.records[row] for row in rows), known.specimens
    if calibration.tail:
        metric = population_metric(cast(VectorModel, known.model), background, calibration.wear)
        refined = VectorScorer.under(metric, specimens)
        scale = AgreementScale(refined, specimens, background, rehearsed=True)
        rehearsed = PopulationWeigher(calibration, scale, specimens, basis)
        return Case(known, refined, background, rehearsed, foils=foils)
    scorer = known.scorer(background)
    lineup = Lineup.of(scorer, background, known.model.scorer(background))
    if alike_among_themselves(lineup, _some_of(known.specimens), calibration.simulation):
        return _ranking_only(known, _UNREPRESENTED, background)
    weigher = Weigher(calibration, lineup, specimens, basis)
    return Case(known, scorer, background, weigher, foils=foils)


def _some_of(specimens: Encodings) -> Encodings:
    """Up to `_STRANGERS` pages, by as many writers as possible."""
    sample = sample_writers(specimens.writers, _STRANGERS, _STRANGERS)
    each = _STRANGERS // len(sample)
    return specimens.take([row for rows in sample.values() for row in rows[:each]])
