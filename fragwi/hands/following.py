"""Follow hands from page to page."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fragwi.backends.protocol import Encoding
from fragwi.encoding.vlad import unit
from fragwi.matching.clustering import find_hands
from fragwi.matching.linkage import group_sums
from fragwi.parallel import ALL_CORES, Workers

_AT_ONCE = 500
# Half way between strangers and one hand on another day, where strangers share no style.
_UNDECIDED = 0.4
# A lead of so much agreement makes odds of e to 1.
_LEAD = 0.05
# So many pages hold about as many false hands as true ones that look no surer.
_PAGES_OF_A_DOCUMENT = 4


class Sighting(NamedTuple):
    """One hand's writing on one page, and how sure it is to be set apart from the page's rest."""

    encoding: Encoding
    confidence: float


def follow_hands(
    pages: Sequence[Sequence[Sighting]], workers: Workers = ALL_CORES
) -> list[list[tuple[int, float]]]:
    """For each sighting on each page, a number for its hand, and how sure that is.

    A page's first sighting is its main hand. The longer the book, the surer a hand must be that is
    nowhere the main one; otherwise its number is -1.
    """
    sightings = [sighting for page in pages for sighting in page]
    hands, confidence = np.arange(len(sightings)), np.array([s.confidence for s in sightings])
    if sum(map(bool, pages)) > 1:
        vectors = np.stack([sighting.encoding.blocks[0] for sighting in sightings])
        traits = np.array([sighting.encoding.traits for sighting in sightings], np.float32)
        noise, shift = traits[:, 0], traits[:, 1:].max(axis=1)
        is_main = np.array([place == 0 for page in pages for place in range(len(page))])
        hands = _grouped(vectors, noise, shift, is_main, workers)
        vectors /= np.sqrt(1 - noise)[:, None]
        scribes, surest = np.bincount(hands, is_main) > 0, np.zeros(hands.max() + 1)
        np.maximum.at(surest, hands, confidence)
        holds = scribes | (surest >= len(pages) / (len(pages) + _PAGES_OF_A_DOCUMENT))
        confidence = np.minimum(confidence, _confidence(vectors, shift, hands, scribes))
        hands = np.where(holds[hands], hands, -1)
    found = zip(hands.tolist(), confidence.tolist(), strict=True)
    return [[next(found) for _ in page] for page in pages]


def _grouped(
    vectors: np.ndarray, noise: np.ndarray, shift: np.ndarray, is_main: np.ndarray, workers: Workers
) -> np.ndarray:
    """A long book is grouped stretch by stretch, so that only hands are all compared."""
    count, batches = len(vectors), -(-len(vectors) // _AT_ONCE)
    hands = np.full(count, -1)
    for start, end in pairwise(np.linspace(0, count, batches + 1).astype(int)):
        rows, mains = slice(start, end), np.flatnonzero(is_main[start:end])
        neighbours = np.column_stack([mains[:-1], mains[1:]])
        own = vectors[rows], noise[rows], shift[rows]
        hands[rows] = hands.max() + 1 + find_hands(*own, neighbours=neighbours, workers=workers)
    if batches == 1:
        return hands
    sizes, sums = np.bincount(hands), group_sums(vectors, hands)
    # With this noise, two hands agree as their pages do on average.
    signal = np.bincount(hands, np.sqrt(1 - noise)) ** 2 / np.einsum("ij,ij->i", sums, sums)
    shifts = np.bincount(hands, shift) / sizes
    return find_hands(unit(sums), 1 - signal, shifts, workers=workers)[hands]


def _confidence(
    agreeing: np.ndarray, shift: np.ndarray, hands: np.ndarray, scribes: np.ndarray
) -> np.ndarray:
    """From each sighting's lead: its agreement with the rest of its hand, over that with a rival.

    The rivals are the `scribes` [hands], and being a hand of its own.
    """
    sizes = np.bincount(hands)
    means = group_sums(agreeing, hands) / sizes[:, None].astype(np.float32)
    own, rival = np.empty((2, len(hands)))
    for rows in np.array_split(np.arange(len(hands)), len(hands) // _AT_ONCE + 1):
        agreements, at = agreeing[rows] @ means.T, (np.arange(len(rows)), hands[rows])
        own[rows] = agreements[at]
        agreements[at] = -1
        rival[rows] = agreements[:, scribes].max(axis=1)
    others, alone = sizes[hands] - 1, _UNDECIDED + (1 - _UNDECIDED) * shift
    own = (own * sizes[hands] - np.einsum("ij,ij->i", agreeing, agreeing)) / np.maximum(others, 1)
    leads = np.where(others, own - np.maximum(rival, alone - 2 * _LEAD), alone + 2 * _LEAD - rival)
    return 0.5 + 0.5 * np.tanh(leads / _LEAD / 2)
