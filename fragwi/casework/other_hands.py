"""Weigh each hand of a questioned page by itself."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from fragwi.casework.case import Asked, Case
from fragwi.casework.results import Comparison, Result
from fragwi.hands.pages import DividedPage
from fragwi.hands.passages import lines_text
from fragwi.reading.page import PageSource

Answer = TypeVar("Answer", Result, Comparison)


def examine_hands(case: Case, page: DividedPage, source: PageSource) -> Asked:
    """The page's main hand, which carries the others."""
    asked = []
    for place, hand in enumerate(page.hands):
        own = case.examine(hand.page, source)
        asked.append(replace(own, examined=own.examined.placed(page, place)))
    return replace(asked[0], others=tuple(asked[1:]))


def weigh_others(
    case: Case, page: Asked, top: int, specimens: Sequence[Asked] = ()
) -> tuple[Result, ...]:
    """The arguments are as for `Case.result`."""
    return tuple(case.result([hand], top, specimens) for hand in case.scored(iter(page.others)))


def with_others(answer: Answer, others: Sequence[Result]) -> Answer:
    """The main hand's `answer`, which clears nobody unless every one of the `others` does."""
    if not others:
        return answer
    outcome, reason = answer.outcome, f"{answer.reason} That holds for the main hand only"
    if all(other.examined.record == others[0].examined.record for other in others):
        reason += f", and not for {lines_text([p for o in others for p in o.examined.passages])}"
    reason += "."
    if any(other.outcome == "candidate" for other in others):
        reason += " The evidence points to a known writer for another hand."
    if outcome == "none" and any(other.outcome != "none" for other in others):
        outcome, reason = "inconclusive", f"{reason} So the page as a whole clears nobody."
    answer = replace(answer, main_outcome=answer.outcome)
    return replace(answer, outcome=outcome, reason=reason, other_hands=tuple(others))
