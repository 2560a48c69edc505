"""Weigh a case on the scale of agreement, against the built-in population or a reference."""

from collections.abc import Sequence
from functools import cache
from typing import cast

import numpy as np

from fragwi.backends.built_in import built_in_file
from fragwi.backends.protocol import Encodings
from fragwi.evidence.agreement import ORDINARY_SHIFT, AgreementScale
from fragwi.evidence.calibration import Calibration
from fragwi.evidence.findings import Basis, Fit, Outcome
from fragwi.evidence.outcomes import FALSE_ACCUSATIONS, Tail, decide_by_score
from fragwi.evidence.weighing import Weigher

_ONE_SIDED = 0.08
_REMEDY = "give a reference population of such writing, by 20 writers or more"


@cache
def built_in_calibration() -> tuple[Calibration, Basis]:
    file = built_in_file()
    calibration = Calibration.unpack(file.values["calibration"], file.part("calibration"))
    size = len(calibration.simulation.writers), calibration.simulation.pages
    origin = file.values["script"], tuple(file.values["credits"])
    return calibration, Basis("built-in population", *size, *origin)


class PopulationWeigher(Weigher):
    """A `Weigher` whose `lineup` is an `AgreementScale`."""

    lineup: AgreementScale

    def fit(self, pages: Encodings, first: int, flaws: Sequence[str] = ()) -> Fit:
        own, known = self.lineup.shifts(pages).max(axis=0), self.lineup.known_shifts[first]
        script, condition = np.maximum(own, known).tolist()
        shared = float(self.lineup.shared_shift(pages)[:, first].max())
        source = self.basis.source
        named = f" (the questioned writing shows {' and '.join(flaws)})" if flaws else ""
        if self.lineup.is_other_script(pages)[:, first].any():
            cause = f"the letter shapes are unlike the {source}'s, as those of another script are"
            return Fit("outside", shared, f"{cause}; {_REMEDY}")
        if self.lineup.is_outside(pages)[:, first].any():
            cause = f"both sides share a pen, a way of copying or a style that the {source} lacks"
            return Fit("outside", shared, f"{cause}{named}; use better scans, or {_REMEDY}")
        if max(script, condition) > ORDINARY_SHIFT:
            unlike = "letter shapes are" if script > condition else "pen, scan or style is"
            cause = f"the {unlike} somewhat unlike the {source}'s{named}"
            one_sided = bool(abs(own.max() - known.max()) > _ONE_SIDED)
            return Fit("partial", shared, cause, one_sided)
        return Fit("good", shared)

    def outcome(
        self, standard: np.ndarray, ratios: np.ndarray, first: int, amount: float
    ) -> tuple[Outcome, str]:
        # A reference's few writers may miss the look-alikes that the built-in population has met.
        # That one may itself be unlike the case's strangers, and so aims at half the errors.
        built_in, basis = built_in_calibration()
        searched = len(standard) if self.basis == basis else 1
        least = cast(Tail, built_in.tail).needed(searched, FALSE_ACCUSATIONS / 2)
        same = self.distributions(first, amount).same
        return decide_by_score(
            first=standard[first],
            next_best=np.delete(standard, first).max(initial=-np.inf),
            needed=max(cast(Tail, self.calibration.tail).needed(len(standard)), least),
            first_ratio=ratios[first],
            best_ratio=ratios.max(),
            true_writers_below=float(np.mean(same < standard.max())),
        )
