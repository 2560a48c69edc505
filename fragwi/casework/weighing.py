"""Score questioned writing against known writers, and weigh the scores where that is possible."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fragwi.backends.pipeline import ProcessedPage
from fragwi.backends.protocol import Encoding, Encodings, Scorer
from fragwi.casework.results import Candidate
from fragwi.evidence.assessor import Assessor
from fragwi.evidence.crossfit import sample_writers
from fragwi.evidence.findings import Basis, Distributions, Outcome
from fragwi.evidence.lineup import Lineup
from fragwi.evidence.scripts import FOREIGN_PAGE, FOREIGN_PAIR, Repertoire, alike_among_themselves
from fragwi.gallery.gallery import Gallery
from fragwi.gallery.population import (
    AS_KNOWN,
    AS_POPULATION,
    population_rows,
    reference_of,
    shapes_of,
    shortfall,
)
from fragwi.gallery.sources import SourcesError
from fragwi.parallel import Workers
from fragwi.reading.checks import same_writing
from fragwi.reading.page import PageRecord, PageSource

_NO_WEIGHT = "These scores cannot show whether the writer is here at all."
IS_SPECIMEN = "the questioned page is itself a specimen, so their likeness is no evidence"
_IN_POPULATION = "a page of the case is itself in the population"
_TOO_FEW_SCORES = "too few pages could be compared with each other to calibrate on"
_UNREPRESENTED = (
    "the known writers resemble each other far more than the population's do, "
    "so it does not represent them"
)
_STRANGERS = 150
_MOST_BACKGROUND = 1_000


@dataclass(frozen=True, eq=False)
class Finding:
    outcome: Outcome
    reason: str
    candidates: tuple[Candidate, ...] = ()
    distributions: Distributions | None = None


@dataclass(frozen=True, eq=False)
class Calibrated:
    basis: Basis
    lineup: Lineup
    assessor: Assessor
    repertoire: Repertoire
    population: tuple[PageRecord, ...] = ()


@dataclass(frozen=True, eq=False)
class Weigher:
    """The known writers of a case, ready for any number of questioned pages.

    Attributes
    ----------
    obstacle
        Why nothing is `calibrated`: the end of a sentence.
    """

    specimens: Encodings
    scorer: Scorer
    background: Encodings | None = None
    calibrated: Calibrated | None = None
    obstacle: str = ""

    def score(self, questioned: Encodings) -> tuple[np.ndarray, np.ndarray]:
        """Raw and standard scores, a row for each page. Uncalibrated, the latter are empty."""
        if self.calibrated:
            return self.calibrated.lineup.score(questioned)
        return self.scorer.score(questioned), np.empty((len(questioned), 0))

    def with_characters(
        self, candidates: tuple[Candidate, ...], *pages: Encoding
    ) -> tuple[Candidate, ...]:
        """Add each character's distance, if the method compares them one by one."""
        scorer: Any = self.scorer
        if not hasattr(scorer, "block_distances"):
            return candidates
        distances = scorer.block_distances(Encodings.stack(pages))

        def characters(writer: str) -> dict[str, float]:
            columns = zip(
                scorer.block_labels, distances[:, scorer.writers.index(writer)].T, strict=True
            )
            return {key: float(np.nanmean(own)) for key, own in columns if np.isfinite(own).any()}

        return tuple(replace(each, characters=characters(each.writer)) for each in candidates)

    def weigh(
        self, scores: np.ndarray, standard: np.ndarray, amount: float, top: int, obstacle: str = ""
    ) -> Finding:
        """The finding for one row of each. An `obstacle` withholds the calibration."""
        best = np.argsort(-scores, kind="stable")[:top]
        best = best[np.isfinite(scores[best])]
        if not len(best):
            return Finding("unsuitable", "The page has too little in common with any specimen.")
        counts = self.totals[1]
        ranked = [Candidate(self.scorer.writers[w], float(scores[w]), int(counts[w])) for w in best]
        obstacle = self.obstacle or obstacle
        if self.calibrated and not obstacle and not np.isfinite(standard[best[0]]):
            obstacle = "too few other writers could be compared with this page"
        if obstacle or not self.calibrated:
            return Finding(
                "uncalibrated", f"{_NO_WEIGHT} {obstacle[:1].upper()}{obstacle[1:]}.", tuple(ranked)
            )
        found = self.calibrated.assessor.assess(standard, int(best[0]), amount)
        candidates = tuple(
            replace(
                candidate,
                standard_score=float(standard[place]),
                log10_lr=float(found.ratios[place]),
                capped=bool(found.capped[place]),
            )
            if np.isfinite(standard[place])
            else candidate
            for candidate, place in zip(ranked, best, strict=True)
        )
        return Finding(found.outcome, found.reason, candidates, found.distributions)

    def obstacle_of(self, *sides: Sequence[tuple[ProcessedPage, PageSource]]) -> str:
        """Why the calibration does not hold for the usable pages of one side or two, if so."""
        if self.calibrated is None:
            return ""
        population, repertoire = self.calibrated.population, self.calibrated.repertoire
        strangeness = []
        for side in sides:
            pages = [(page, page.writing, source) for page, source in side if page.writing]
            if any(same_writing(page.record, other) for page, *_ in pages for other in population):
                return _IN_POPULATION
            each = [repertoire.strangeness(shapes_of(text, source)) for _, text, source in pages]
            strangeness.append(max(each, default=0.0))
        # A pair has no other suspects to show that both are foreign, so less doubt is allowed.
        if max(strangeness) > FOREIGN_PAGE or sum(strangeness) > 2 * FOREIGN_PAIR:
            others = self.calibrated.basis.source
            return f"the writing is unlike that of the {others}, as another script would be"
        return ""

    @cached_property
    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The amount of writing and the number of pages of each of the scorer's writers."""
        places = {writer: place for place, writer in enumerate(self.scorer.writers)}
        columns = [places[str(writer)] for writer in self.specimens.writers]
        return np.bincount(columns, self.specimens.amounts), np.bincount(columns)


def ranking_only(known: Gallery, obstacle: str) -> Weigher:
    return Weigher(known.specimens, known.scorer(), obstacle=obstacle)


def by_known_writers(known: Gallery, workers: Workers) -> Weigher:
    """Calibrated on the known writers themselves, if there are enough of them."""
    if lack := shortfall(known.encodings.writers):
        return ranking_only(known, f"without a reference population, that takes {lack}")
    try:
        reference = reference_of(known, AS_KNOWN, workers)
    except SourcesError:
        return ranking_only(known, "the specimens' images are needed to calibrate, and are gone")
    plain, simulation = ranking_only(known, ""), reference.simulation
    if not simulation.is_sufficient:
        return replace(plain, obstacle=_TOO_FEW_SCORES)
    lineup = Lineup.of(plain.scorer, _some_of(known.specimens))
    assessor = Assessor(simulation, plain.scorer.writers, *plain.totals, own=True)
    basis = Basis("known writers", len(simulation.writers), simulation.pages)
    return replace(plain, calibrated=Calibrated(basis, lineup, assessor, reference.repertoire))


def by_population(known: Gallery, population: Gallery, workers: Workers) -> Weigher:
    """Scored against a fixed `population`, whose model `known` shares, and calibrated on it."""
    labels = population.encodings.writers
    # A suspect cannot be their own stranger.
    specimens = set(known.fingerprints)
    shared = {row for row, page in enumerate(population.fingerprints) if page in specimens}
    suspects = {labels[row] for row in shared} - {None}
    rows = [row for row in population_rows(population) if labels[row] not in suspects]
    if lack := shortfall([labels[row] for row in rows]):
        if suspects and not shortfall(known.encodings.writers):
            return by_known_writers(known, workers)
        obstacle = f"the population needs {lack}{' besides the known writers' if suspects else ''}"
        rest = [row for row, w in enumerate(labels) if row not in shared and w not in suspects]
        if len(rest) < 2:
            return ranking_only(known, obstacle)
        background = population.encodings.take(rest[:_MOST_BACKGROUND])
        return Weigher(known.specimens, known.scorer(background), background, obstacle=obstacle)

    background = population.encodings.take(rows)
    plain = Weigher(known.specimens, known.scorer(background), background)
    reference = reference_of(population, AS_POPULATION, workers)
    simulation = reference.simulation.without(suspects)
    if not simulation.is_sufficient:
        return replace(plain, obstacle=_TOO_FEW_SCORES)
    lineup = Lineup.of(plain.scorer, background, known.model.scorer(background))
    if alike_among_themselves(lineup, _some_of(known.specimens), simulation):
        return replace(plain, obstacle=_UNREPRESENTED)
    assessor = Assessor(simulation, plain.scorer.writers, *plain.totals)
    basis = Basis("population", len(set(background.writers)), len(background))
    records = tuple(population.records[row] for row in rows)
    calibrated = Calibrated(basis, lineup, assessor, reference.repertoire, records)
    return replace(plain, calibrated=calibrated)


def _some_of(specimens: Encodings) -> Encodings:
    """Up to `_STRANGERS` pages, by as many writers as possible."""
    sample = sample_writers(specimens.writers, _STRANGERS, _STRANGERS)
    each = _STRANGERS // len(sample)
    return specimens.take([row for rows in sample.values() for row in rows[:each]])
