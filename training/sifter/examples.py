"""Pages become examples: the traits of their pieces, and the labels under each piece."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.cleaning.clean import find_candidates
from fragwi.cleaning.sifting.network import OF_MARKS, OF_PIECES, Network
from fragwi.cleaning.sifting.pieces import Pieces, cut_into_pieces
from fragwi.cleaning.sifting.traits import Traits, measure_marks, measure_pieces
from fragwi.geometry.marks import Marks
from fragwi.reading.page import Page, PageSource
from training.sifter.chance import Chance
from training.sifter.hands import invented
from training.sifter.lettering import Fonts
from training.sifter.pages import Studio, scan
from training.sifter.sources import UNKNOWN, read_real

_ALTERED, _DRAWN, _CUTTINGS = 4, 9, 6  # pages to each real one
_HANDS_AT_HAND = 14
_MOST_PIECES = 9000  # a page of grain teaches no more for having more


@dataclass(frozen=True, eq=False)
class Example:
    """`values` and `groups` as in `Traits`, and each piece's `shares` of the labels, and `size`."""

    groups: np.ndarray
    values: np.ndarray
    shares: np.ndarray
    size: np.ndarray


def labelled_pages(
    sources: Sequence[PageSource], fonts: Fonts, seed: int
) -> Iterator[tuple[Page, np.ndarray]]:
    hands = deque([invented(fonts, Chance(seed))], _HANDS_AT_HAND)
    for number in np.random.default_rng(seed).permutation(len(sources)):
        chance, real = Chance(seed, number), read_real(sources[number])
        if real.hand:
            hands.append(real.hand)
            if real.labels is None:
                hands.extend([real.hand.neatened(chance)] * 2)
        if chance(0.6):
            hands.append(invented(fonts, chance))
        studio = Studio(fonts, list(hands), chance)
        for _ in range(0 if real.labels is None else _ALTERED):
            yield scan(studio.altered(real), real=True)
        for draw in [studio.drawn] * _DRAWN + [studio.cutting] * _CUTTINGS:
            yield scan(draw(), real=False)


def examples_of(page: Page, labels: np.ndarray) -> dict[Network, Example]:
    """A page teaches the network of pieces, and that of marks too if it has only two levels."""
    if min(labels.shape) < 16:
        return {}
    separated, sieve = find_candidates(page, ("perspective",))
    if not len(marks := sieve.marks) or len(pieces := cut_into_pieces(marks)) > _MOST_PIECES:
        return {}

    def example(traits: Traits, parts: Marks | Pieces) -> Example:
        (rows, starts, ends), count = parts.runs, UNKNOWN + 1
        scale = len(labels) / len(sieve.mask)
        under = labels[(rows * scale).astype(int), ((starts + ends - 1) / 2 * scale).astype(int)]
        areas = np.bincount(parts.owners * count + under, ends - starts, len(parts) * count)
        shares = areas.reshape(-1, count)[:, :UNKNOWN] / parts.area[:, None]
        size = np.minimum(parts.area / (pieces.cell * marks.pen), 1000)
        halves = (np.ascontiguousarray(a, np.float16) for a in (traits.values, shares, size))
        return Example(traits.groups.astype(np.int16), *halves)

    whole = measure_marks(marks)
    found = {
        OF_PIECES: example(measure_pieces(marks, whole, pieces, sieve.mask, separated), pieces)
    }
    return found if separated.darkness else found | {OF_MARKS: example(whole, marks)}
