"""Decide what a search has found.

A capped ratio is too small to decide a search of many writers, and somebody always comes first.
So a writer is named only for a lead over the rivals that simulated searches hardly ever gave to
anyone when the true writer was absent.
"""

from typing import NamedTuple, Self

import numpy as np

from fragwi.evidence.findings import Outcome

FALSE_ACCUSATIONS = 0.02
"""The most that searches for an absent writer should name somebody, as a share."""

_FALSE_EXCLUSIONS = 0.05
_TAIL = 0.3
_TAIL_OF_PAIRS = 0.02
_FALSE_EXCLUSIONS_REHEARSED = 0.02
_FEWEST_SUSPECTS = 3
# In spreads. Two sets of specimens by one writer can differ by the second.
_LEAST_LEAD, _LEAD_OVER_A_MATCH = 1.0, 2.5
# A few suspects are often more alike than a population is, so they get no easier test than this.
_FEWEST_SEARCHED = 30
_LEAST_RATIO = np.log10(2)


class Tail(NamedTuple):
    """The highest standard scores of strangers: they fall off exponentially beyond `start`."""

    start: float
    scale: float

    @classmethod
    def of(cls, scores: np.ndarray) -> Self:
        start = np.quantile(scores, 1 - _TAIL_OF_PAIRS)
        return cls(float(start), float((scores[scores >= start] - start).mean()))

    def needed(self, searched: int, share: float = FALSE_ACCUSATIONS) -> float:
        """The score that this `share` of searches among so many strangers would reach."""
        rate = share / max(searched, _FEWEST_SUSPECTS)
        return self.start + self.scale * float(np.log(_TAIL_OF_PAIRS / rate))


def lead_needed(searches: np.ndarray, excerpt: int, searched: int, foils: int = 0) -> float:
    """The lead that names a writer among `searched`, for a text like the excerpts of this length.

    Parameters
    ----------
    searches
        `SEARCH` records.
    foils
        How many writers of the population stand beside those searched.
    """
    searched = max(searched, _FEWEST_SEARCHED)
    # A look-alike among the foils accuses nobody. Without foils every one does, and real short
    # texts overshoot the simulated rate, so it is halved.
    rate = FALSE_ACCUSATIONS * ((searched + foils) / searched if foils else 0.5)
    # Beyond the size of the simulated searches, each further writer is another chance of a
    # look-alike, but also another rival to get ahead of.
    rate /= max(searched / np.median(searches["searched"]), 1) ** 0.5
    alike = searches[searches["questioned_excerpt"] == excerpt]
    return max(_rare_lead(records, rate) for records in (searches, alike) if len(records))


def _rare_lead(searches: np.ndarray, rate: float) -> float:
    """The lead that is passed at this rate, by an exponential tail fitted to the highest."""
    leads = searches["lead"].astype(float)
    start = np.quantile(leads, 1 - _TAIL)
    scale = (leads[leads >= start] - start).mean()
    # One standard error more, so that a small population is a cautious one.
    scale *= 1 + (_TAIL * len(np.unique(searches["questioned_writer"]))) ** -0.5
    return float(start + scale * np.log(_TAIL / rate))


def decide(
    *,
    leads: tuple[float, float],
    needed: float,
    first_ratio: float,
    best_ratio: float,
    true_writers_below: float,
) -> tuple[Outcome, str]:
    """The outcome of a search, and the reason for it.

    Parameters
    ----------
    leads
        Of the first writer, over the best rival and over the best few.
    first_ratio, best_ratio
        The first writer's log10 ratio, and the highest that any writer has: NaN if one has none.
    true_writers_below
        The share of simulated true writers who scored lower than the best writer did here.
    """
    over_next, over_rivals = leads
    named = over_rivals >= needed and first_ratio >= _LEAST_RATIO
    cleared = best_ratio <= -_LEAST_RATIO and true_writers_below <= _FALSE_EXCLUSIONS
    return _in_words(named, over_next >= needed / 3, first_ratio, cleared)


def decide_by_score(
    *,
    first: float,
    next_best: float,
    needed: float,
    first_ratio: float,
    best_ratio: float,
    true_writers_below: float,
) -> tuple[Outcome, str]:
    """As `decide`, from the standard scores of the `first` writer and of the best other."""
    lead = _LEAD_OVER_A_MATCH if next_best >= needed else _LEAST_LEAD
    cleared = best_ratio <= -1 and true_writers_below <= _FALSE_EXCLUSIONS_REHEARSED
    named = first >= needed and first_ratio >= 1
    return _in_words(named, first - next_best >= lead, first_ratio, cleared)


def _in_words(named: bool, alone: bool, first_ratio: float, cleared: bool) -> tuple[Outcome, str]:
    if named and alone:
        return "candidate", (
            "The writing is closer to these specimens than chance explains, "
            "allowing for how many writers were searched."
        )
    if named:
        return "inconclusive", (
            "The writing is close to these specimens, but nearly as close to another writer's, "
            "in the case or in the population. Check that nobody is filed under two names."
        )
    if first_ratio >= 1:
        return "inconclusive", (
            "The writing resembles these specimens, but does not stand far enough ahead of other "
            "writers' to rule out a look-alike. More writing on either side might decide."
        )
    if cleared:
        return "none", "The writing is further from all the specimens than its writer's would be."
    return "inconclusive", (
        "The writing is not close enough to any specimens to name a writer, "
        "nor far enough from all to exclude them."
    )
