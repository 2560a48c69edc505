"""The hands along the pages as a chart, with a lane for each hand, so no colour need be read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

Position = TypeVar("Position", int, float)

TONES = 8
_MOST_BARS = 400


@dataclass(frozen=True)
class Lane:
    """Each of its `bars` has a start and an end, in pages from the start of the first."""

    name: str
    tone: int | str
    bars: list[tuple[float, float]]


def largest(sizes: Mapping[str, float]) -> list[str]:
    """The hands that get a lane and a colour, in the order given."""
    chosen = set(sorted(sizes, key=lambda hand: -sizes[hand])[:TONES])
    return [hand for hand in sizes if hand in chosen]


def stretches(rows: Iterable[int]) -> list[tuple[int, int]]:
    """The start and the end of each run.

    >>> stretches([0, 1, 3])
    [(0, 2), (3, 4)]
    """
    return _joined([(row, row + 1) for row in rows], 0)


def lanes(
    hands: Mapping[str, Sequence[tuple[float, float]]], pages: int, tones: Mapping[str, int]
) -> list[Lane]:
    """Gaps too narrow to see are closed, which keeps the chart of a large archive small."""
    own = largest({hand: sum(end - start for start, end in bars) for hand, bars in hands.items()})
    gap = pages / _MOST_BARS
    found = [Lane(hand, tones.get(hand, "rest"), _joined(hands[hand], gap)) for hand in own]
    if rest := sorted(bar for hand, bars in hands.items() if hand not in own for bar in bars):
        found.append(Lane(f"{len(hands) - len(own):,} more", "rest", _joined(rest, gap)))
    return found


def _joined(
    bars: Iterable[tuple[Position, Position]], gap: float
) -> list[tuple[Position, Position]]:
    joined: list[tuple[Position, Position]] = []
    for start, end in bars:
        joined.append((joined.pop()[0] if joined and start - joined[-1][1] <= gap else start, end))
    return joined
