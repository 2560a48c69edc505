"""Weigh the standard scores of a case against a simulation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.evidence.calibration import Calibration
from fragwi.evidence.findings import Distributions, Outcome
from fragwi.evidence.lineup import leads
from fragwi.evidence.outcomes import decide, lead_needed
from fragwi.evidence.simulation import COMPARISON, FOLDS, Simulation


@dataclass(frozen=True, eq=False)
class Assessment:
    """One questioned text against every known writer. `ratios` are log10, NaN if unscored."""

    outcome: Outcome
    reason: str
    ratios: np.ndarray
    capped: np.ndarray
    distributions: Distributions


class Assessor:
    """Gives ratios and outcomes for a fixed set of known writers.

    Parameters
    ----------
    writers, amounts, specimens
        For each known writer, the label, the amount of writing and the number of pages.
    own
        Whether the simulation was made from these writers. Each is then judged without the
        records of their own fold.
    """

    def __init__(
        self,
        simulation: Simulation,
        writers: Sequence[str],
        amounts: np.ndarray,
        specimens: np.ndarray,
        *,
        own: bool = False,
    ) -> None:
        self._known = np.zeros(len(writers), COMPARISON)
        self._known["known_amount"], self._known["specimens"] = amounts, specimens
        folds = {name: code % FOLDS for code, name in enumerate(simulation.writers if own else ())}
        self._folds = np.array([folds.get(writer, -1) for writer in writers])
        self._fitted: dict[int, tuple[Calibration, np.ndarray]] = {}
        for fold in np.unique(self._folds).tolist():
            rest = simulation.without(simulation.fold(fold) if fold >= 0 else ())
            self._fitted[fold] = Calibration.fit(rest.comparisons), rest.searches

    def assess(self, standard: np.ndarray, first: int, amount: float) -> Assessment:
        """`standard` holds a score for each known writer, and then for any foils."""
        records = self._known.copy()
        records["score"], records["questioned_amount"] = standard[: len(records)], amount
        ratios, capped = np.empty(len(records)), np.empty(len(records), bool)
        for fold, (calibration, _) in self._fitted.items():
            members = self._folds == fold
            ratios[members], capped[members] = calibration.ratios(records[members])

        calibration, searches = self._fitted[self._folds[first]]
        distributions = calibration.distributions(records[first])
        excerpt = calibration.excerpt_like(amount)
        outcome, reason = decide(
            leads=leads(standard, first),
            needed=lead_needed(searches, excerpt, len(records), len(standard) - len(records)),
            first_ratio=ratios[first],
            best_ratio=ratios.max(),
            true_writers_below=float(np.mean(distributions.same < np.nanmax(records["score"]))),
        )
        return Assessment(outcome, reason, ratios, capped, distributions)
