"""Weigh the questioned pages of a comparison, together only where they are in one hand."""

from collections.abc import Sequence
from dataclasses import replace

from fragwi.backends.protocol import Encodings
from fragwi.casework.case import Asked, Case
from fragwi.casework.results import Caution, Group, Result

# The standard score at which two pages are taken to be in one hand: that which names a writer.
_ONE_HAND = 4.0

_REASONS = {
    "candidate": "The two sides are more alike than different writers are by chance.",
    "none": "The two sides are further apart than one writer's pages usually are.",
    "inconclusive": (
        "The two sides are not alike enough to rule out another writer, nor unlike enough to rule "
        "out the same one."
    ),
}
_APART = "The questioned pages could not be shown to be in one hand, so they were weighed apart"


def weigh_pair(case: Case, pages: Sequence[Asked], specimens: Sequence[Asked]) -> Result:
    """`Case.result`, in words that suit a single known writer."""
    result = case.result(pages, 1, specimens)
    if result.outcome not in _REASONS or any(caution.decisive for caution in result.cautions):
        return result
    return replace(
        result, reason=_REASONS[result.outcome] + (result.fit.remark if result.fit else "")
    )


def group_pages(
    case: Case, pages: Sequence[Asked], alone: Sequence[Result], specimens: Sequence[Asked]
) -> tuple[Group, ...]:
    """`alone` holds each page's own result. Pages without a score are in no group."""
    scored = [place for place, result in enumerate(alone) if result.candidates]
    # With no weigher nobody is named, and there is no scale to tell hands apart on.
    hands = _hands(case, pages, alone, scored) if case.weigher and scored[1:] else [scored]
    return tuple(
        Group(
            tuple(hand),
            weigh_pair(case, [pages[at] for at in hand], specimens) if hand[1:] else alone[hand[0]],
        )
        for hand in sorted(map(sorted, filter(None, hands)))
    )


def _hands(
    case: Case, pages: Sequence[Asked], alone: Sequence[Result], scored: list[int]
) -> list[list[int]]:
    """A page joins others only if it agrees with them, and they all point the same way."""
    scores = case.checks.among(Encodings.stack([e for at in scored if (e := pages[at].encoding)]))
    ratios = [alone[at].candidates[0].log10_lr for at in scored]
    ways = [None if ratio is None else ratio > 0 for ratio in ratios]
    hands: list[list[int]] = []
    for row in sorted(range(len(scored)), key=lambda row: -pages[scored[row]].examined.amount):
        for hand in hands:
            if ways[row] == ways[hand[0]] is not None and scores[row, hand].mean() >= _ONE_HAND:
                hand.append(row)
                break
        else:
            hands.append([row])
    return [[scored[row] for row in hand] for hand in hands]


def overall(groups: Sequence[Group]) -> Result:
    """What holds for all the groups. If their outcomes agree, it has the figures of the weakest."""
    results = [group.result for group in groups]
    if len(results) == 1:
        return results[0]
    leaders = tuple(result.examined.record for result in results)
    if len({result.outcome for result in results}) > 1:
        sentence = f"{_APART}, and their outcomes differ. No one answer holds for them all."
        caution = Caution("several_hands", sentence, leaders, decisive=True)
        return Result(results[0].examined, "inconclusive", sentence, cautions=(caution,))
    weakest = min(results, key=lambda result: abs(result.candidates[0].log10_lr or 0))
    sentence = f"{_APART}. All have this outcome, and the figures are those of the weakest."
    caution = Caution("several_hands", sentence, leaders)
    return replace(weakest, cautions=(*weakest.cautions, caution))
