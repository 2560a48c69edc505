"""How good a population's likelihood ratios are, on writers that they were not fitted on."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from fragwi.evidence.error_rates import WORN
from fragwi.evidence.ratio_fit import RatioFit
from fragwi.evidence.simulation import FEW_WORDS, FOLDS, LINE, WHOLE, Simulation, is_same
from fragwi.metrics.ratios import cllr, minimum_cllr, misleading_rates
from fragwi.metrics.verification import equal_error_rate

_TEXTS = {"page": WHOLE, "line": LINE, "words": FEW_WORDS}

MEANINGS = {
    "amount": "The questioned writing was typically this long, roughly in letters.",
    "cllr": "The ratios cost this much: perfect ones would cost 0, and useless ones 1 or more.",
    "cllr_min": "The best calibration of the same scores would still cost this much.",
    "eer": "With a threshold that makes both errors as common, this share of pairs is misjudged.",
    "misleading_same": "This share of pairs by one writer got a ratio that points to two.",
    "misleading_different": "This share of pairs by two writers got a ratio that points to one.",
    "same_pairs": "This many pairs by one writer were tested.",
    "different_pairs": "This many pairs by two writers were tested.",
    "lowest_log10_lr": "No ratio spoke more strongly against one writer: -2 means 100 to 1.",
    "highest_log10_lr": "No ratio spoke more strongly for one writer: 2 means 100 to 1.",
}
"""A plain sentence for each figure of `Performance.to_dict`."""


@dataclass(frozen=True, eq=False)
class Performance:
    """One kind of questioned `text` against whole specimens. Rates are fractions.

    Attributes
    ----------
    amount
        The median amount of questioned writing, roughly in letters.
    misleading_same, misleading_different
        Same-writer pairs with a ratio below 1, and different-writer pairs with one above.
    same, different
        The log10 ratios themselves, capped as they would be reported.
    """

    text: str
    amount: float
    cllr: float
    cllr_min: float
    eer: float
    misleading_same: float
    misleading_different: float
    same: np.ndarray = field(repr=False)
    different: np.ndarray = field(repr=False)

    @classmethod
    def of(cls, text: str, amount: float, same: np.ndarray, different: np.ndarray) -> Self:
        both = same, different
        costs = cllr(*both), minimum_cllr(*both), equal_error_rate(*both)
        return cls(text, amount, *costs, *misleading_rates(*both), *both)

    @property
    def sentence(self) -> str:
        """How often the ratios point the wrong way, in plain words."""
        text = {"page": "a page", "line": "a line", "words": "a few words"}[self.text]
        same, different = (
            f"{round(rate * len(ratios)):,} of {len(ratios):,}"
            for rate, ratios in (
                (self.misleading_same, self.same),
                (self.misleading_different, self.different),
            )
        )
        return (
            f"With {text}, the ratio pointed away from the true writer in {same} tests, "
            f"and towards a stranger in {different}."
        )

    def to_dict(self) -> dict[str, Any]:
        ratios = np.concatenate([self.same, self.different])
        return {
            **{name: value for name, value in vars(self).items() if np.ndim(value) == 0},
            "same_pairs": len(self.same),
            "different_pairs": len(self.different),
            "lowest_log10_lr": float(ratios.min()),
            "highest_log10_lr": float(ratios.max()),
        }


def cross_validate(simulation: Simulation) -> tuple[Performance, ...]:
    """Judge each fold's comparisons by a calibration fitted to the other folds.

    A kind of text that too few pages are long enough to give is left out. So are worn copies,
    which are made of pages only, and would make those seem worse than excerpts.
    """
    pairs = simulation.comparisons
    pairs = pairs[(pairs["known_excerpt"] == WHOLE) & (pairs["staged"] & int(WORN) == 0)]
    ratios = np.empty(len(pairs))
    for fold in range(FOLDS):
        held = pairs["questioned_writer"] % FOLDS == fold
        if held.any():
            calibration = RatioFit.fit(simulation.without(simulation.fold(fold)).comparisons)
            ratios[held], _ = calibration.ratios(pairs[held])
    found = []
    for text, excerpt in _TEXTS.items():
        chosen = pairs["questioned_excerpt"] == excerpt
        same, different = ratios[chosen & is_same(pairs)], ratios[chosen & ~is_same(pairs)]
        if min(len(same), len(different)) >= 2 * FOLDS:
            amount = float(np.median(pairs["questioned_amount"][chosen]))
            found.append(Performance.of(text, amount, same, different))
    return tuple(found)
