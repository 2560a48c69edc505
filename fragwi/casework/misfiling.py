"""Hold one writer's specimens against each other, to find any that are in another hand."""

from collections.abc import Sequence

import numpy as np

from fragwi.casework.results import Caution
from fragwi.reading.page import PageRecord

# Standard scores. Few strangers reach the first, and one writer's pages seldom fall below it.
_AGREEING, _SUPPORTING = 2.75, 3.5
# A few words may disagree with their own writer's pages by chance.
_LEAST_LETTERS = 25

_RESTS_ON_THEM = (
    "The likeness rests on specimens that do not agree with the others filed under that writer, "
    "and that may be someone else's. Establish who wrote each, and leave out any that are in doubt."
)
_BESIDE_THEM = (
    "Some of the first writer's specimens do not agree with the rest, and may be misfiled or "
    "disguised. The likeness does not rest on them."
)


def misfiled(
    scores: np.ndarray, amounts: np.ndarray, specimens: Sequence[PageRecord]
) -> list[Caution]:
    """`scores` [n + 1, n + 1] are among the questioned page, which is first, and the specimens."""
    if not (scores[0, 1:] >= _SUPPORTING).any():
        return []
    hand = _hand_of_the_first(scores)[1:]
    if amounts[~hand].sum() < _LEAST_LETTERS:
        return []
    outvoted = bool(2 * hand.sum() <= len(hand))
    named = tuple(specimens[row] for row in np.flatnonzero(hand == outvoted).tolist())
    return [Caution("misfiled", _RESTS_ON_THEM if outvoted else _BESIDE_THEM, named, outvoted)]


def unsupported(scores: np.ndarray, amounts: np.ndarray) -> dict[int, bool]:
    """For each of a writer's specimens that can be judged, whether it agrees with no other.

    `scores` [n, n] are among the specimens alone, so no questioned page need be like them.
    """
    if len(rows := np.flatnonzero(amounts >= _LEAST_LETTERS)) < 2:
        return {}
    others = np.where(np.eye(len(rows), dtype=bool), -np.inf, scores[np.ix_(rows, rows)])
    return dict(zip(rows.tolist(), (others.max(axis=1) < _AGREEING).tolist(), strict=True))


def _hand_of_the_first(scores: np.ndarray) -> np.ndarray:
    """[n] grown from page 0 by the page that agrees best, since a hand drifts over the years."""
    inside = np.arange(len(scores)) == 0
    # Pages that have nothing to compare do not disagree.
    scores = np.nan_to_num(scores, nan=_AGREEING)
    totals = scores[0].copy()
    while not inside.all():
        best = np.where(inside, -np.inf, totals).argmax()
        if totals[best] < _AGREEING * inside.sum():
            break
        inside[best] = True
        totals += scores[best]
    return inside
