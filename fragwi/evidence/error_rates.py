"""Count how often a case's own rule was wrong, on the calibration's records that are like the case.

Naming and excluding each depend on the standard score alone, and only ever set in once. So the
two scores at which they do are found by asking the `Weigher`, and the records are counted
against those.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from fragwi.evidence.findings import Outcome
from fragwi.evidence.lineup import Lineup
from fragwi.evidence.outcomes import lead_needed
from fragwi.evidence.simulation import Staged, is_same
from fragwi.evidence.weighing import Weigher

AS_WRITTEN = Staged(0)
WORN = Staged.BROAD_PEN | Staged.COARSE | Staged.DAMAGED

_LEAST_WRITERS = 10
_CONFIDENCE = 0.95
_FAR_BEHIND = 100.0


@dataclass(frozen=True)
class Rate:
    """It happened `count` times in `total` trials, among so many distinct `pairs` of writers."""

    count: int
    total: int
    pairs: int

    @classmethod
    def of(cls, happened: np.ndarray, records: np.ndarray) -> "Rate":
        sides = [records[name] for name in records.dtype.names or () if name.endswith("_writer")]
        pairs = np.unique(np.sort(np.column_stack(sides), axis=1), axis=0)
        return cls(int(happened.sum()), len(records), len(pairs))

    @property
    def share(self) -> float:
        return self.count / self.total

    @property
    def at_most(self) -> float:
        """Clopper and Pearson's upper limit, at 95%. All the trials of one pair count as one.

        Examples
        --------
        >>> round(Rate(0, 900, pairs=300).at_most, 4)  # about 3 in 300
        0.0099
        """
        from scipy.special import betaincinv

        if self.count == self.total:
            return 1.0
        count = self.share * self.pairs
        return float(betaincinv(count + 1, self.pairs - count, _CONFIDENCE))


@dataclass(frozen=True)
class Verdicts:
    """How often one kind of writer was `named`, where that was recorded, and `excluded`."""

    named: Rate | None
    excluded: Rate


@dataclass(frozen=True)
class ErrorRates:
    """What the rule did in trials with a known answer.

    Attributes
    ----------
    strangers, true_writers
        Each was held against the questioned text alone, under the rule for this many suspects.
    another_day
        How often true writers were named once their scores were lowered, as if they had written
        on another day. That never takes a score below 0, so it says little about exclusions.
    searched
        If not 0, `strangers.named` counts searches among so many strangers, and not pairs.
    amounts
        The median letters of the trials' questioned texts, and of their specimens.
    excerpts
        Whether the questioned texts were cut from longer ones.
    wear
        What was simulated on the questioned texts, with `BOTH_WORN` if strangers shared it.
    untried
        The conditions of the case that too few trials with this amount of writing had.
    one_page
        How many of the trials of `true_writers` held two parts of one page against each other.
    named_from, excluded_below
        The standard scores that decide, or None if no trial's score decided that way.
    """

    strangers: Verdicts
    true_writers: Verdicts
    another_day: Rate | None
    searched: int
    amounts: tuple[float, float]
    excerpts: bool
    wear: Staged
    untried: Staged
    one_page: int
    named_from: float | None
    excluded_below: float | None


def error_rates(
    weigher: Weigher,
    writer: int,
    amount: float,
    questioned: Staged = AS_WRITTEN,
    specimens: Staged = AS_WRITTEN,
) -> ErrorRates | None:
    """For the known writer at this place, and so many letters of questioned writing.

    Parameters
    ----------
    questioned, specimens
        The condition of each side, as any of `WORN`.

    Returns
    -------
    None if the calibration has no trials of both kinds with such amounts.
    """
    records = weigher.fitted_for(writer)[0].records_like(weigher.record(writer, amount))
    named_from, excluded_below = _deciding_scores(weigher, writer, amount, records["score"])
    same, strangers = records[is_same(records)], records[~is_same(records)]
    wanted = questioned | specimens
    wear = Staged(sum(kind for kind in wanted if _are_enough(_worn(same, kind))))
    same = _worn(same, wear)
    if _are_enough(alike := _worn(strangers, wear & questioned & specimens, both=True)):
        strangers, wear = alike, wear | Staged.BOTH_WORN
    else:
        strangers = _worn(strangers, wear)
    lowered = _have(same, Staged.ANOTHER_DAY)
    same, later = same[~lowered], same[lowered]
    if not (len(same) and len(strangers)):
        return None

    # A lineup names a writer for a lead over others, which no record of a pair holds.
    by_lead = isinstance(weigher.lineup, Lineup)

    def verdicts(trials: np.ndarray) -> Verdicts:
        named = None if by_lead else Rate.of(trials["score"] >= named_from, trials)
        return Verdicts(named, Rate.of(trials["score"] < excluded_below, trials))

    absent, searched = verdicts(strangers), 0
    if isinstance(weigher.lineup, Lineup):
        named, searched = _searches(weigher, weigher.lineup, writer, amount)
        absent = Verdicts(named, absent.excluded)
    return ErrorRates(
        absent,
        verdicts(same),
        verdicts(later).named if len(later) else None,
        searched,
        (float(np.median(same["questioned_amount"])), float(np.median(same["known_amount"]))),
        bool(same["questioned_excerpt"][0]),
        wear,
        wanted & ~wear,
        int(_have(same, Staged.ONE_PAGE).sum()),
        None if by_lead or named_from == np.inf else named_from,
        None if excluded_below == -np.inf else excluded_below,
    )


def _deciding_scores(
    weigher: Weigher, writer: int, amount: float, scores: np.ndarray
) -> tuple[float, float]:
    """Within the range of `scores`: the lowest that names, and the lowest that does not exclude."""
    if not len(scores):
        return np.inf, -np.inf
    steps = np.union1d(scores, np.arange(scores.min(), scores.max(), 0.01, dtype=scores.dtype))

    def outcome(score: float) -> Outcome:
        standard = np.full(weigher.suspects, steps[0] - _FAR_BEHIND)
        standard[writer] = score
        return weigher.outcome(standard, weigher.ratios(standard, amount)[0], writer, amount)[0]

    named = bisect_left(steps, True, key=lambda score: outcome(score) == "candidate")
    kept = bisect_left(steps, True, key=lambda score: outcome(score) != "none")
    bounds = np.append(steps, np.inf)
    return float(bounds[named]), float(bounds[kept]) if kept else -np.inf


def _searches(
    weigher: Weigher, lineup: Lineup, writer: int, amount: float
) -> tuple[Rate | None, int]:
    """How often a search without the true writer gave the lead that names, and among how many."""
    fit, searches = weigher.fitted_for(writer)
    excerpt, foils = fit.excerpt_like(amount), len(lineup.cohort.writers) if lineup.cohort else 0
    if not len(alike := searches[searches["questioned_excerpt"] == excerpt]):
        return None, 0
    needed = lead_needed(searches, excerpt, weigher.suspects, foils)
    return Rate.of(alike["lead"] >= needed, alike), int(np.median(alike["searched"]))


def _have(records: np.ndarray, any_of: Staged) -> np.ndarray:
    return records["staged"] & int(any_of) > 0


def _worn(records: np.ndarray, wear: Staged, *, both: bool = False) -> np.ndarray:
    """Those with any of this `wear`, or with none at all, on one side or on `both`."""
    chosen = _have(records, wear) if wear else ~_have(records, WORN)
    return records[chosen & (_have(records, Staged.BOTH_WORN) == both)]


def _are_enough(records: np.ndarray) -> bool:
    return len(np.unique(records["questioned_writer"])) >= _LEAST_WRITERS
