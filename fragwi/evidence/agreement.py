"""One scale for any amount of writing and any collection, for pages that have `Traits`.

A cosine is low for a short text and high for a striking hand, whoever wrote the other side. The
*agreement* divides it by what each side would score against more of its own writing::

    agreement = cosine / sqrt((1 - noise_a) (1 - noise_b))

One hand then gets about 0.85, and strangers spread by `SPREAD` wherever they come from. Only their
mean differs: it is shifted up by a script, a school or a condition that they share. The standard
score is the agreement less that shift, in spreads.
"""

from typing import cast

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.backends.vectors import VectorScorer, signal_left
from fragwi.matching.ridge import LEAST_TO_SHARE_A_STYLE, RidgeScorer
from fragwi.matching.writers import writer_sums

SPREAD = 0.11
ORDINARY_SHIFT = 0.32
# Beyond these, a shift is no longer foreseen well enough to be discounted.
_FOREIGN_SCRIPT, _FOREIGN_CONDITION = 0.42, 0.48
_PLAINLY_FOREIGN = 0.52  # for one side alone: an odd Latin hand can come close

_LEAST_SHIFT = 0.05
# The highest scores of strangers rise by this much of the shift of their mean.
_TAIL_SHARE = 0.75
_LEAST_SPREAD = 0.065
_WRITERS_TO_SHOW_A_SPREAD = 20


def agreements(first: Encodings, second: Encodings) -> np.ndarray:
    """[n, m] page against page, under the model's own metric."""
    return first.vectors @ second.vectors.T / np.sqrt(np.outer(1 - first.noise, 1 - second.noise))


class AgreementScale:
    """Standard scores against the writers of some `specimens`, in the order of their `scorer`.

    `background` holds the pages that the scorer's metric was fitted on, if any. What those share
    has been discounted already. If the calibration was `rehearsed` under that metric, it also
    allows for the narrower spread that the metric gives.
    """

    def __init__(
        self,
        scorer: VectorScorer,
        specimens: Encodings,
        background: Encodings | None = None,
        *,
        rehearsed: bool = False,
    ) -> None:
        self._least_spread = SPREAD if rehearsed else _LEAST_SPREAD
        self.scorer, self._ridge = scorer, cast(RidgeScorer, scorer.classifier)
        self._shared = None
        if background is not None:
            self._shared = (1 - background.noise) ** -0.5 @ background.vectors / len(background)
        self._signal = np.asarray(scorer.signal)
        _, totals, counts = writer_sums(self.shifts(specimens), specimens.writers)
        self.known_shifts = totals / counts[:, None]
        self._among = self._likeness_to_the_others()

    def shifts(self, pages: Encodings) -> np.ndarray:
        """[n, 2] by script and by condition, less what the background has discounted."""
        shifts = np.asarray(pages.traits)[:, 1:]
        if self._shared is not None:
            discounted = pages.vectors @ self._shared / np.sqrt(1 - pages.noise)
            shifts = shifts - np.maximum(discounted, 0)[:, None]
        return np.maximum(shifts, _LEAST_SHIFT)

    def is_other_script(self, pages: Encodings) -> np.ndarray:
        """[n, writers] where both sides seem to be in another script, or one plainly is."""
        own, known = self.shifts(pages)[:, 0], self.known_shifts[:, 0]
        both = np.outer(own, known) > _FOREIGN_SCRIPT**2
        return both | (np.maximum.outer(own, known) > _PLAINLY_FOREIGN)

    def is_outside(self, pages: Encodings) -> np.ndarray:
        """[n, writers] for another script, or where both sides share an unknown condition."""
        return self.is_other_script(pages) | (self.shared_shift(pages) > _FOREIGN_CONDITION)

    def shared_shift(self, pages: Encodings) -> np.ndarray:
        """[n, writers] as foreseen from the two sides alone."""
        return np.sqrt(np.outer(self.shifts(pages).max(axis=1), self.known_shifts.max(axis=1)))

    def score(self, questioned: Encodings, *, alone: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The raw and the standard scores [n, writers]; if `alone`, as if each had no rivals."""
        scores = self.scorer.score(questioned)
        signal = signal_left(questioned.noise, self._ridge.metric.lengths(questioned.vectors) ** 2)
        agreement = scores / np.sqrt(signal)[:, None]
        shift, writers = self.shared_shift(questioned), len(self._signal)
        if alone:
            return scores, (agreement - _TAIL_SHARE * shift) / SPREAD
        if writers > 1:
            # The other suspects can show a shift that no single page does. They never lower it,
            # since they may be the ones who are unlike the rest.
            others = (agreement.sum(axis=1, keepdims=True) - agreement) / (writers - 1)
            shift = np.maximum(shift, (others + self._among) / 2)
        return scores, (agreement - _TAIL_SHARE * shift) / _spreads(agreement, self._least_spread)

    def among(self, pages: Encodings) -> np.ndarray:
        """[n, n] the standard scores of any pages against each other, with no rivals."""
        metric, shifts = self._ridge.metric, self.shifts(pages).max(axis=1)
        signal = signal_left(pages.noise, metric.lengths(pages.vectors) ** 2)
        vectors = metric.embed(pages.vectors) / np.sqrt(signal)[:, None]
        return (vectors @ vectors.T - _TAIL_SHARE * np.sqrt(np.outer(shifts, shifts))) / SPREAD

    def _likeness_to_the_others(self) -> np.ndarray:
        """Each writer's mean agreement with the other known writers."""
        ridge, roots = self._ridge, np.sqrt(self._signal)
        weights = 1 / (ridge.lengths * roots).astype(np.float32)  # or the sums would be widened
        everyone = ridge.metric.shrink(ridge.metric.shrink(weights @ ridge.sums))
        totals = ridge.score_probes(everyone) / roots
        return (totals - 1 / self._signal) / max(len(roots) - 1, 1)


def _spreads(agreement: np.ndarray, least: float) -> np.ndarray:
    """[n, 1]: the usual one, unless many known writers show another."""
    writers = agreement.shape[1]
    if writers < LEAST_TO_SHARE_A_STYLE:
        return np.full((len(agreement), 1), SPREAD)
    seen = np.partition(agreement, -1, axis=1)[:, :-1].std(axis=1, keepdims=True)
    weight = writers / (writers + _WRITERS_TO_SHOW_A_SPREAD)
    return np.maximum(SPREAD + weight * (seen - SPREAD), least)
