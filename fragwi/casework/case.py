"""Score questioned writing against the known writers, and weigh the scores into a `Result`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import cast

import numpy as np

from fragwi.backends.pipeline import ProcessedPage, tracing_of
from fragwi.backends.protocol import CharacterScorer, Encoding, Encodings, Scorer
from fragwi.casework.checks import Checks
from fragwi.casework.results import Candidate, ExaminedPage, Result, Scoring
from fragwi.evidence.agreement import ORDINARY_SHIFT
from fragwi.evidence.condition import stroke_flaws
from fragwi.evidence.findings import Basis
from fragwi.evidence.scripts import FOREIGN_PAGE, FOREIGN_PAIR
from fragwi.evidence.weighing import Weigher
from fragwi.features.edges import Edges
from fragwi.gallery.calibrating import shapes_of
from fragwi.gallery.enrolled import EnrolledPages
from fragwi.gallery.searching import best_places
from fragwi.matching.writers import rows_by_writer
from fragwi.reading.checks import same_writing
from fragwi.reading.page import PageRecord, PageSource

_NO_WEIGHT = "These scores cannot show whether the writer is here at all."
_NOTHING_SHARED = "The page has too little in common with any specimen."

# One product scores this many pages in about the time of one, unless the writers are many.
_BATCH = 16
_MANY_WRITERS = 5000
_WEAKLY_AGAINST = -0.95


@dataclass(frozen=True, eq=False)
class Asked:
    """A page on its way to a `Result`. An unsuitable one has no encoding, and gets no scores.

    Attributes
    ----------
    strangeness
        How unlike the calibration's writing it is.
    scores, standard
        The raw score for each known writer; the standard score for those, and then for any foils.
    others
        The page's further hands, not yet scored.
    tracing
        Its strokes, if the method found them and the case will be checked.
    flaws
        The names of what is wrong with its pen or scan.
    """

    examined: ExaminedPage
    encoding: Encoding | None
    strangeness: float = 0.0
    scores: np.ndarray | None = None
    standard: np.ndarray | None = None
    others: tuple["Asked", ...] = ()
    tracing: Edges | None = None
    flaws: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Case:
    """The known writers, ready for any number of questioned pages. `open_case` makes one.

    Attributes
    ----------
    background
        The population's pages that the `scorer` was fitted on, if any.
    weigher, obstacle
        Without the first, the second says why: the end of a sentence.
    foils
        The population's pages that the `weigher` rests on.
    """

    known: EnrolledPages
    scorer: Scorer
    background: Encodings | None = None
    weigher: Weigher | None = None
    obstacle: str = ""
    population: EnrolledPages | None = None
    foils: tuple[PageRecord, ...] = ()

    @property
    def basis(self) -> Basis | None:
        return self.weigher.basis if self.weigher else None

    @cached_property
    def checks(self) -> Checks:
        """Only a case with a `weigher` has any."""
        return Checks(self.known, self._rows, cast(Weigher, self.weigher), self.background)

    def scoring(self, specimens: Sequence[ExaminedPage]) -> Scoring:
        known = self.known
        return Scoring(
            known.model, self.scorer, specimens, known.encodings, self.background, self.weigher
        )

    def is_specimen(self, record: PageRecord) -> bool:
        """Whether this page of this file, or any part of it, is among the known writers'."""
        return (record.sha256, record.number) in self._specimen_pages

    def examine(self, page: ProcessedPage, source: PageSource) -> Asked:
        """All that needs the page's writing, which is then let go."""
        strangeness = 0.0
        if self.weigher and (repertoire := self.weigher.calibration.repertoire) and page.writing:
            strangeness = repertoire.strangeness(shapes_of(page.writing, source))
        tracing = tracing_of(page.writing) if self.weigher else None
        asked = Asked(ExaminedPage.of(page, source), page.encoding, strangeness, tracing=tracing)
        traits, edges = page.encoding and page.encoding.traits, page.writing and page.writing.edges
        if traits and edges and traits.condition > ORDINARY_SHIFT:
            return replace(asked, flaws=tuple(f.name for f in stroke_flaws(edges, page.steps)))
        return asked

    def scored(self, pages: Iterator[Asked]) -> Iterator[Asked]:
        size = _BATCH if len(self.scorer.writers) < _MANY_WRITERS else 1
        while batch := list(islice(pages, size)):
            rows = self._scores([page.encoding for page in batch if page.encoding], size)
            for page in batch:
                scores, standard = next(rows) if page.encoding else (None, None)
                yield replace(page, scores=scores, standard=standard)

    def result(self, pages: Sequence[Asked], top: int, specimens: Sequence[Asked] = ()) -> Result:
        """For one scored page, or for several in one hand, under the first one's name.

        The `specimens` of a comparison are held to the calibration's limits too.
        """
        examined = pages[0].examined
        if not (used := [p for p in pages if p.scores is not None and np.isfinite(p.scores).any()]):
            reason = examined.unsuitable or _NOTHING_SHARED
            return Result(replace(examined, unsuitable=reason), "unsuitable", reason)
        # A mean of several pages is less noisy than one, so it is cautious to weigh it as one.
        amounts = [page.examined.amount for page in used]
        scores, standard, amount = (
            np.average(np.array(values), 0, amounts) if len(used) > 1 else np.array(values[0])
            for values in ([p.scores for p in used], [p.standard for p in used], amounts)
        )
        order = best_places(scores, max(top, 2))
        order = order[np.isfinite(scores[order])]
        best = order[:top]
        encodings = [page.encoding for page in pages if page.encoding]
        candidates = self._candidates(scores, best, encodings)
        copies = self._copies(
            [p.examined.record for p in pages if p.encoding], candidates[0].writer
        )

        obstacle = self.obstacle or self._obstacle(pages, specimens, copies, standard[best[0]])
        flaws = list(dict.fromkeys(flaw for page in pages for flaw in page.flaws))
        fit = self.weigher.fit(Encodings.stack(encodings), best[0], flaws) if self.weigher else None
        if fit and fit.grade == "outside":
            obstacle = obstacle or fit.cause
        missing = tuple(self.scorer.writers[place] for place in np.flatnonzero(np.isnan(scores)))
        reason = f"{_NO_WEIGHT} {obstacle[:1].upper()}{obstacle[1:]}."
        result = Result(
            examined, "uncalibrated", reason, tuple(candidates), copies, None, missing, fit
        )
        if self.weigher and not obstacle:
            writers = [self.scorer.writers[place] for place in order[:2]]
            findings = self.checks.of(
                [(p.examined, p.encoding, p.tracing) for p in used if p.encoding], writers
            )
            weigh = partial(self._weighed, result, best, float(amount))
            result = findings.applied(result, weigh, standard)
        if missing:
            rest = f"Of the known writers, {len(missing)} could not be compared with this page."
            result = replace(result, reason=f"{result.reason} {rest}")
        return result

    def _weighed(
        self, ranked: Result, best: np.ndarray, amount: float, standard: np.ndarray
    ) -> Result:
        """With an outcome and ratios. `best` holds the places of its candidates."""
        weigher = cast(Weigher, self.weigher)
        ratios, capped = weigher.ratios(standard, amount)
        if ranked.fit and ranked.fit.one_sided:
            ratios, capped = (
                np.maximum(ratios, _WEAKLY_AGAINST),
                capped | (ratios < _WEAKLY_AGAINST),
            )
        outcome, reason = weigher.outcome(standard, ratios, best[0], amount)
        reason += ranked.fit.remark if ranked.fit else ""
        candidates = tuple(
            replace(
                each,
                standard_score=float(standard[at]),
                log10_lr=float(ratios[at]),
                capped=bool(capped[at]),
            )
            if np.isfinite(standard[at])
            else each
            for each, at in zip(ranked.candidates, best, strict=True)
        )
        distributions = weigher.distributions(best[0], amount)
        return replace(
            ranked,
            outcome=outcome,
            reason=reason,
            candidates=candidates,
            distributions=distributions,
        )

    def _scores(self, pages: list[Encoding], size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        # Always a full batch: a product of another size would round differently, and so make a
        # score depend on how many pages were questioned.
        batch = Encodings.stack(pages + pages[:1] * (size - len(pages)))
        if self.weigher:
            yield from zip(*self.weigher.lineup.score(batch), strict=True)
        else:
            yield from ((row, np.full_like(row, np.nan)) for row in self.scorer.score(batch))

    def _candidates(
        self, scores: np.ndarray, best: np.ndarray, pages: Sequence[Encoding]
    ) -> list[Candidate]:
        """With each character's distance, if the method compares them one by one."""
        scorer, found = self.scorer, []
        for place in best:
            writer = scorer.writers[place]
            found.append(Candidate(writer, float(scores[place]), len(self._rows[writer])))
        if isinstance(scorer, CharacterScorer):
            distances = scorer.block_distances(Encodings.stack(pages))
            for rank, place in enumerate(best):
                columns = zip(scorer.block_labels, distances[:, place].T, strict=True)
                own = {key: float(np.nanmean(d)) for key, d in columns if np.isfinite(d).any()}
                found[rank] = replace(found[rank], characters=own)
        return found

    def _copies(self, records: Sequence[PageRecord], first: str) -> tuple[PageRecord, ...]:
        """The specimens that show this writing. A part cut from one puts its writer `first`."""
        known = self.known
        same = {row for row in map(known.row_of, records) if row is not None}
        rows = {*self._rows[first], *(r for r in same if known.encodings.writers[r] is not None)}
        specimens = (known.records[row] for row in sorted(rows))
        return tuple(s for s in specimens if any(same_writing(record, s) for record in records))

    def _obstacle(
        self,
        pages: Sequence[Asked],
        specimens: Sequence[Asked],
        copies: Sequence[PageRecord],
        first_standard: float,
    ) -> str:
        """Why the calibration does not hold for these pages, if so."""
        if copies:
            return "the questioned page is itself a specimen, so their likeness is no evidence"
        records = [page.examined.record for page in (*pages, *specimens) if page.encoding]
        if any(same_writing(record, foil) for record in records for foil in self.foils):
            return "a page of the case is itself in the population"
        sides = [
            max((page.strangeness for page in side if page.encoding), default=0.0)
            for side in (pages, specimens)
        ]
        # A pair has no other suspects to show that both are foreign, so less doubt is allowed.
        if self.basis and (max(sides) > FOREIGN_PAGE or sum(sides) > 2 * FOREIGN_PAIR):
            return (
                f"the writing is unlike that of the {self.basis.source}, as another script would be"
            )
        if not np.isfinite(first_standard):
            return "too few other writers could be compared with this page"
        return ""

    @cached_property
    def _specimen_pages(self) -> set[tuple[str, int]]:
        return {(r.sha256, r.number) for r in self.known.records if r.writer is not None}

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        return rows_by_writer(self.known.encodings.writers)
