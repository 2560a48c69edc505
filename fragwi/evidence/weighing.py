"""Weigh the standard scores of a case against a simulation."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.evidence.calibration import Calibration
from fragwi.evidence.findings import Basis, Distributions, Fit, Outcome
from fragwi.evidence.lineup import leads
from fragwi.evidence.outcomes import decide, lead_needed
from fragwi.evidence.ratio_fit import RatioFit
from fragwi.evidence.simulation import COMPARISON, FOLDS


class Standardiser(Protocol):
    def score(self, questioned: Encodings) -> tuple[np.ndarray, np.ndarray]:
        """The raw scores [n, writers], and the standard scores of those and of any foils."""


class Weigher:
    """Gives ratios and outcomes for the writers of some `specimens`, in sorted order.

    The `lineup` makes their standard scores. If the calibration was made from these very writers,
    each is judged without the records of their own fold.
    """

    def __init__(
        self, calibration: Calibration, lineup: Standardiser, specimens: Encodings, basis: Basis
    ) -> None:
        self.calibration, self.lineup, self.basis = calibration, lineup, basis
        simulation = calibration.simulation
        codes = {name: code for code, name in enumerate(sorted(map(str, set(specimens.writers))))}
        owners = [codes[str(writer)] for writer in specimens.writers]
        self._known = np.zeros(len(codes), COMPARISON)
        self._known["known_amount"] = np.bincount(owners, specimens.amounts)
        self._known["specimens"] = np.bincount(owners)
        own = simulation.writers if basis.source == "known writers" else ()
        folds = {name: code % FOLDS for code, name in enumerate(own)}
        self._folds = np.array([folds.get(writer, -1) for writer in codes])
        self._fitted: dict[int, tuple[RatioFit, np.ndarray]] = {}
        for fold in np.unique(self._folds).tolist():
            rest = simulation.without(simulation.fold(fold) if fold >= 0 else ())
            self._fitted[fold] = RatioFit.fit(rest.comparisons), rest.searches

    def fit(self, pages: Encodings, first: int, flaws: Sequence[str] = ()) -> Fit | None:
        """How well the questioned `pages` and this writer suit the population, if it can tell.

        The names of the pages' `flaws` go into the cause.
        """
        return None

    def ratios(self, standard: np.ndarray, amount: float) -> tuple[np.ndarray, np.ndarray]:
        """Each writer's log10 ratio, NaN if unscored, and whether it was capped.

        `standard` holds a score for each known writer, and then for any foils.
        """
        records = self._known.copy()
        records["score"], records["questioned_amount"] = standard[: len(records)], amount
        ratios, capped = np.empty(len(records)), np.empty(len(records), bool)
        for fold, (fit, _) in self._fitted.items():
            members = self._folds == fold
            ratios[members], capped[members] = fit.ratios(records[members])
        return ratios, capped

    def distributions(self, writer: int, amount: float) -> Distributions:
        """What the standard score of the writer at this place is judged against."""
        return self.fitted_for(writer)[0].distributions(self.record(writer, amount))

    @property
    def suspects(self) -> int:
        return len(self._known)

    def fitted_for(self, writer: int) -> tuple[RatioFit, np.ndarray]:
        """The fit and the `SEARCH` records by which the writer at this place is judged."""
        return self._fitted[self._folds[writer]]

    def record(self, writer: int, amount: float) -> np.ndarray:
        """A `COMPARISON` record with the sizes of this writer's specimens and of the text."""
        record = self._known[writer].copy()
        record["questioned_amount"] = amount
        return record

    def outcome(
        self, standard: np.ndarray, ratios: np.ndarray, first: int, amount: float
    ) -> tuple[Outcome, str]:
        """With its reason. `first` is the place of the writer with the best raw score."""
        fit, searches = self.fitted_for(first)
        known, same = len(ratios), self.distributions(first, amount).same
        return decide(
            leads=leads(standard, first),
            needed=lead_needed(searches, fit.excerpt_like(amount), known, len(standard) - known),
            first_ratio=ratios[first],
            best_ratio=ratios.max(),
            true_writers_below=float(np.mean(same < np.nanmax(standard[:known]))),
        )
