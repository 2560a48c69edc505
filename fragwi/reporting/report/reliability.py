"""The condition of a question's pages, and the error rates that go with it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fragwi.casework.results import ExaminedPage
from fragwi.evidence.condition import Flaw
from fragwi.evidence.error_rates import ErrorRates, error_rates
from fragwi.evidence.simulation import Staged
from fragwi.reporting.report.case import Case, Question
from fragwi.reporting.report.names import Names
from fragwi.reporting.report.studies import Studies

Flawed = dict[str, tuple[Flaw, ...]]


@dataclass(frozen=True)
class Reliability:
    """`flawed` holds the questioned pages and the first writer's specimens, by reference.

    `amounts` are the letters of questioned writing that were weighed, and of those specimens.
    """

    flawed: Flawed
    amounts: tuple[float, float] = (0, 0)
    rates: ErrorRates | None = None


def reliability_of(question: Question, case: Case, names: Names, studies: Studies) -> Reliability:
    def flawed(pages: Iterable[ExaminedPage]) -> Flawed:
        found = {name: studies.pages.get(name) for name in map(names.page, pages)}
        return {name: study.flaws for name, study in found.items() if study and study.flaws}

    questioned, first, scoring = flawed(question.pages), question.first, case.scoring
    if first is None or scoring is None:
        return Reliability(questioned)
    specimens = flawed(each.page for each in case.specimens if each.writer == first.writer)
    # Several pages are weighed as one typical page of them.
    amounts = [page.amount for page in question.pages]
    amount = float(np.average(amounts, weights=amounts))
    known = float(scoring.encodings.amounts[case.rows_by_writer[first.writer]].sum())
    rates = None
    if scoring.weigher and first.log10_lr is not None:
        place = scoring.scorer.writers.index(first.writer)
        rates = error_rates(scoring.weigher, place, amount, _wear(questioned), _wear(specimens))
    return Reliability(questioned | specimens, (amount, known), rates)


def _wear(pages: Flawed) -> Staged:
    return Staged(sum({flaw.like for flaws in pages.values() for flaw in flaws}))
