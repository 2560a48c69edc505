"""Check a case for what makes a high score mean less than it seems to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fragwi.backends.protocol import Encoding, Encodings
from fragwi.casework.copying import Likeness, Tracings, explain_likeness
from fragwi.casework.misfiling import misfiled
from fragwi.casework.results import Caution, ExaminedPage, Result
from fragwi.evidence.agreement import AgreementScale
from fragwi.evidence.crossfit import sample_writers
from fragwi.evidence.weighing import Weigher
from fragwi.features.edges import Edges
from fragwi.gallery.enrolled import EnrolledPages

_MOST_OVERLAID, _MOST_HELD_TOGETHER, _STRANGERS = 5, 200, 150
_RUNNER_UP = (
    "One of the second writer's specimens is like the questioned writing, but unlike the others "
    "filed with it. Check that it is not misfiled."
)


@dataclass(frozen=True)
class Findings:
    """The `cautions`, gravest first, and the `discount` on standard scores that they call for."""

    cautions: tuple[Caution, ...]
    discount: float

    def applied(
        self, ranked: Result, weigh: Callable[[np.ndarray], Result], standard: np.ndarray
    ) -> Result:
        """`ranked` has no ratios, and `weigh` gives it those of some standard scores.

        A check can withhold a name or a ratio. It never names or clears anyone.
        """
        plain = weigh(standard)
        cautions = self.cautions
        if plain.outcome == "none":
            cautions = tuple(c for c in cautions if c.kind in ("misfiled", "copy", "pasted"))
        if decisive := next((caution for caution in cautions if caution.decisive), None):
            cautions = tuple(replace(each, decisive=each is decisive) for each in cautions)
            ranked = replace(ranked, reason=decisive.sentence, cautions=cautions)
            if decisive.kind == "copy":
                return replace(ranked, also_specimen=decisive.pages)
            return replace(ranked, outcome="inconclusive")
        if plain.outcome == "none" or not self.discount:
            return replace(plain, cautions=cautions)
        # Only likeness is taken away: what is left says nothing against anyone.
        lowered = weigh(np.clip(standard - self.discount, np.minimum(standard, 0), None))
        if lowered.outcome == plain.outcome:
            return replace(lowered, cautions=cautions)
        cause = next(
            each for each in cautions if each.kind in ("pasted", "same_words", "unchecked")
        )
        cautions = tuple(replace(each, decisive=each is cause) for each in cautions)
        reason = f"{cause.sentence} What likeness remains does not decide."
        return replace(lowered, outcome="inconclusive", reason=reason, cautions=cautions)


class Checks:
    """For the `known` pages, whose `rows` are listed by writer."""

    def __init__(
        self,
        known: EnrolledPages,
        rows: Mapping[str, Sequence[int]],
        weigher: Weigher,
        background: Encodings | None,
    ) -> None:
        self._known, self._rows, self._weigher, self._background = known, rows, weigher, background
        self._tracings = Tracings(known)

    def of(
        self, pages: Sequence[tuple[ExaminedPage, Encoding, Edges | None]], writers: Sequence[str]
    ) -> Findings:
        """For questioned pages in one hand, and the two `writers` that they are most like."""
        first, *second = writers
        found: list[Likeness] = []
        for examined, encoding, tracing in pages:
            rows = self._nearest(encoding, first)
            own = self._tracings.of_questioned(examined, tracing)
            specimens = {row: self._tracings.of_specimen(row) for row in rows[:_MOST_OVERLAID]}
            found.append(explain_likeness(encoding, own, self._known, specimens))
        longest = max((encoding for _, encoding, _ in pages), key=lambda page: page.amount)
        cautions = [caution for each in found for caution in each.cautions]
        if len(pages) > 1:
            cautions = [replace(caution, places=()) for caution in dict.fromkeys(cautions)]
        cautions += self._misfiled(longest, first)
        for rival in (each for writer in second for each in self._misfiled(longest, writer)):
            if rival.decisive:
                cautions.append(Caution("misfiled", _RUNNER_UP, rival.pages))
        cautions.sort(key=lambda caution: not caution.decisive)
        return Findings(tuple(cautions), max(each.discount for each in found))

    def among(self, pages: Encodings, writer: str | None = None) -> np.ndarray:
        """[n, n] how far each two pages agree, in spreads above what strangers' pages do.

        Some of them may be specimens of this `writer`.
        """
        if isinstance(scale := self._weigher.lineup, AgreementScale):
            return scale.among(pages)
        # A metric flatters the pages that it was fitted on, so it must have seen none of these.
        fitted, strangers = sorted(self._halves, key=lambda half: writer in half.writers)
        strangers = strangers.take([at for at, w in enumerate(strangers.writers) if w != writer])
        similarities = partial(self._known.model.similarities, pages, background=fitted)
        usual = np.ma.masked_invalid(similarities(strangers))
        standard = (similarities(pages) - usual.mean(axis=1)) / usual.std(axis=1)
        return np.ma.filled(standard + standard.T, np.nan) / 2

    @cached_property
    def _halves(self) -> list[Encodings]:
        """Pages by two separate groups of the writers that the case is calibrated on."""
        others = self._background or self._known.specimens
        sample = list(sample_writers(others.writers, _STRANGERS, 2).values())
        return [others.take(np.concatenate(sample[half::2])) for half in (0, 1)]

    def _nearest(self, page: Encoding, writer: str) -> list[int]:
        """The rows of the writer's specimens, from the most alike."""
        if len(rows := self._rows[writer]) == 1:
            return list(rows)
        own = self._known.encodings.take(rows)
        similarities = self._known.model.similarities(Encodings.stack([page]), own)[0]
        return [rows[at] for at in np.argsort(-similarities, kind="stable")]

    def _misfiled(self, page: Encoding, writer: str) -> list[Caution]:
        if len(rows := self._nearest(page, writer)) == 1:
            return []
        rows = rows[:: len(rows) // _MOST_HELD_TOGETHER + 1]
        pages = Encodings.stack([page, *map(self._known.encodings.page, rows)])
        records = [self._known.records[row] for row in rows]
        return misfiled(self.among(pages, writer), pages.amounts[1:], records)
