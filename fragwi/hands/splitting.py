"""Find the parts of a page that are most unlike the rest, from their similarities alone.

A word or two says little, but similarities add up. With a and b the mean similarity within each
side, and c that across, the two sides' hands lie ``a + b - 2 c`` apart. No part is compared with
itself, so that distance is free of the noise of short texts, and is about 0 within one hand.
"""

from dataclasses import dataclass

import numpy as np

from fragwi.parallel.compiled import compiled

LEAST_LETTERS = 9.0

# So many letters are as unsteady as one hand is anyway, from the top of a page to the bottom.
_DRIFT_LETTERS = 60.0
# A side of about so many letters half shows its own likeness; a smaller one borrows the page's.
_OWN_LETTERS = 12.0
_CUT_DISCOUNT = 0.04
_CUT = 0.6  # what a cut at the end of a line must gain
_WORTH_MOVING = 0.3
_KEPT_BY_MOVES = 0.8
_MOST_MOVES = 80


@dataclass(frozen=True, eq=False)
class Split:
    """The parts [p] that stand `apart`, which are the smaller side.

    Attributes
    ----------
    contrast
        The distance between the sides over its error. One hand seldom reaches 0.5.
    cost
        The sum of the costs of its cuts.
    """

    apart: np.ndarray
    contrast: float
    cost: float


def best_split(similarities: np.ndarray, letters: np.ndarray, costs: np.ndarray) -> Split | None:
    """None if there is too little writing for two sides.

    Parameters
    ----------
    similarities, letters
        [p, p] the cosines and [p] the amounts of parts in reading order.
    costs
        [p - 1] how unlikely a change of hand is after each: 1 at the end of a line.
    """
    if letters.sum() < 3 * LEAST_LETTERS:
        return None
    # The cosine of short texts grows with the root of each one's length.
    pairs = similarities * np.sqrt(np.outer(letters, letters))
    np.fill_diagonal(pairs, 0)
    page = pairs, letters, np.concatenate([[0.0], costs, [0.0]])
    run = np.zeros(len(letters), bool)
    _move_best_run(run, *page, True)
    splits = []
    for start in (run, _main_axis(pairs, letters)):
        apart, contrast = start.copy(), _measure(start, *page)[0]
        for _ in range(_MOST_MOVES if contrast > _WORTH_MOVING else 0):
            if not _move_best_run(apart, *page, False):
                break
        # Moves suit large sides. They can drown a few words in the page's own drift.
        if _measure(apart, *page)[0] < _KEPT_BY_MOVES * contrast:
            apart = start
        if apart.any() and not apart.all():
            smaller = apart ^ (letters @ apart > letters.sum() / 2)
            splits.append(Split(smaller, *_measure(smaller, *page)))
    return max(splits, key=lambda split: split.contrast, default=None)


def _main_axis(pairs: np.ndarray, letters: np.ndarray) -> np.ndarray:
    """The sides of the strongest contrast in any order, as of two columns or alternating lines."""
    cosines = pairs / np.sqrt(np.outer(letters, letters))
    centred = cosines - cosines.mean(axis=0) - cosines.mean(axis=1)[:, None] + cosines.mean()
    np.fill_diagonal(centred, 0)
    axis = centred[np.square(centred).sum(axis=1).argmax()]
    for _ in range(6):
        axis = centred @ axis
    return axis > 0


@compiled
def _contrast(own: np.ndarray, whole: np.ndarray) -> tuple[float, float]:
    """The distance of two sides, and the letters that it rests on.

    For one side and for the whole page: the letters, their squares by part, the sum over the
    pairs within, and that over the pairs with any part.
    """
    first, second = own[0], whole[0] - own[0]
    if min(first, second) < LEAST_LETTERS:
        return 0.0, 1.0
    across = own[3] - own[2]
    sums = own[2], whole[2] - own[2] - 2 * across
    counts = first**2 - own[1], second**2 - whole[1] + own[1]
    within = max((sums[0] + sums[1]) / (counts[0] + counts[1] + 1), 1e-4)
    between, prior = across / (first * second), _OWN_LETTERS**2
    a = (sums[0] + prior * within) / (counts[0] + prior)
    b = (sums[1] + prior * within) / (counts[1] + prior)
    return (a + b - 2 * between) / np.sqrt(within), first * second / whole[0]


@compiled
def _standing(distance: float, letters: float, cost: float) -> float:
    """`Split.contrast`. Cuts count for less the more writing they set apart."""
    discount = 1 + _CUT_DISCOUNT * cost * min(1.0, _DRIFT_LETTERS / letters)
    return distance / np.sqrt(1 / letters + 1 / _DRIFT_LETTERS) / discount


@compiled
def _totals(
    chosen: np.ndarray, pairs: np.ndarray, letters: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
    """Both arguments of `_contrast`, each part's pairs with the `chosen` and all, and the cost."""
    own, whole, cost = np.zeros(4), np.zeros(4), 0.0
    pull, rows = np.zeros(len(chosen)), np.zeros(len(chosen))
    for part in range(len(chosen)):
        for other in range(len(chosen)):
            rows[part] += pairs[part, other]
            pull[part] += pairs[part, other] * chosen[other]
        for at, value in enumerate((letters[part], letters[part] ** 2, pull[part], rows[part])):
            own[at] += value * chosen[part]
            whole[at] += value
        cost += costs[part] * (chosen[part] != chosen[part - 1])
    whole[2] = whole[3]
    return own, whole, pull, rows, cost


@compiled
def _measure(
    chosen: np.ndarray, pairs: np.ndarray, letters: np.ndarray, costs: np.ndarray
) -> tuple[float, float]:
    own, whole, _, _, cost = _totals(chosen, pairs, letters, costs)
    distance, basis = _contrast(own, whole)
    return _standing(distance, basis, cost), cost


@compiled
def _move_best_run(
    chosen: np.ndarray, pairs: np.ndarray, letters: np.ndarray, costs: np.ndarray, first: bool
) -> bool:
    """Move to the other side the run of parts that gains most, if any does.

    The `first` run is the one that stands out most. Later moves maximise Ward's criterion less
    the cost of the cuts, which puts each part on the side that it resembles.
    """
    own, whole, pull, rows, cost = _totals(chosen, pairs, letters, costs)
    distance, basis = _contrast(own, whole)
    best, best_start, best_end = 0.0 if first else distance * basis - _CUT * cost + 1e-6, 0, 0
    count = len(chosen)
    for start in range(count):
        moved, side = own.copy(), chosen[start]
        sign = -1.0 if side else 1.0
        opening = costs[start] * (1 if chosen[start - 1] == side else -1)
        for end in range(start, count):
            if chosen[end] != side:
                break
            inside = 0.0
            for part in range(start, end):
                inside += pairs[end, part]
            moved[0] += sign * letters[end]
            moved[1] += sign * letters[end] ** 2
            moved[2] += 2 * (sign * pull[end] + inside)
            moved[3] += sign * rows[end]
            closing = costs[end + 1] * (1 if chosen[(end + 1) % count] == side else -1)
            distance, basis = _contrast(moved, whole)
            cuts = cost + opening + closing
            value = _standing(distance, basis, cuts) if first else distance * basis - _CUT * cuts
            if value > best:
                best, best_start, best_end = value, start, end + 1
    for part in range(best_start, best_end):
        chosen[part] = not chosen[part]
    return best_end > 0
