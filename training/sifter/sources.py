"""Real pages, with the weak labels that their layout files give."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from fragwi.cleaning.clean import find_candidates
from fragwi.cleaning.sifting.network import KINDS
from fragwi.reading import list_pages, read_page
from fragwi.reading.page import Page, PageSource
from training.sifter.chance import disc
from training.sifter.hands import Hand

IN_LINES, OUTSIDE_LINES, UNKNOWN = range(len(KINDS), len(KINDS) + 3)
"""Labels beside the kinds. Lines hold stamps and stains too, and clerks write outside them."""

_LEAST_IN_LINES = 0.55  # of a page's ink: with less, its editors have not drawn every line


@dataclass(frozen=True, eq=False)
class RealPage:
    """`labels` is None for a page without a layout file, which is taken to be all handwriting."""

    colour: np.ndarray
    ink: np.ndarray
    labels: np.ndarray | None
    hand: Hand | None
    letter: float


def first_pages(manifest: Path, count: int) -> Iterator[PageSource]:
    """Of each writer. Rows with a `kind` other than "page", such as envelopes, are left out."""
    seen: Counter[str | None] = Counter()
    for source in list_pages(manifest).complete().sources:
        if source.columns.get("kind", "page") == "page" and seen[source.writer] < count:
            seen[source.writer] += 1
            yield source


def read_real(source: PageSource) -> RealPage:
    page = read_page(source)
    colour = page.colour if page.colour is not None else cv2.merge([page.pixels] * 3)
    separated, sieve = find_candidates(Page(page.pixels), ("perspective",))
    marks, cover, labels = sieve.marks, sieve.mask, None
    ink = sieve.mask[:: separated.zoom, :: separated.zoom].copy()
    letter = marks.letter / separated.zoom
    if page.lines:
        lines = np.zeros_like(page.pixels)
        for line in page.lines:
            cv2.fillPoly(lines, [np.rint(line).astype(np.int32)], 1)
        inside = lines[marks.runs[0] // separated.zoom, marks.runs[1] // separated.zoom]
        labels = np.full_like(lines, OUTSIDE_LINES if inside.mean() > _LEAST_IN_LINES else UNKNOWN)
        # The tips of letters reach out of the lines.
        labels[cv2.dilate(lines, np.ones((int(letter / 2) | 1,) * 2, np.uint8)) > 0] = UNKNOWN
        labels[lines > 0] = IN_LINES
        strays = np.bincount(marks.owners, inside) < 0.8 * np.bincount(marks.owners)
        cover[marks.pixels(strays | (marks.extent > 12 * marks.letter))] = 0
    if separated.darkness:
        tones = cv2.convertScaleAbs(separated.darkness.values, alpha=255 / max(separated.level, 1))
        cover = cv2.max(tones & cv2.dilate(cover, disc(3)), cover & 140)
    hand = Hand.of(cover)
    return RealPage(colour, ink, labels, hand if len(hand.marks) > 15 else None, letter)
