"""Make from one page the texts that a case might hold: its halves, excerpts and worn copies."""

from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from fragwi.backends.robust import RobustBackend
from fragwi.backends.robust_writing import RobustWriting
from fragwi.encoding.pca import principal_axes
from fragwi.evidence.simulation import FEW_WORDS, LINE
from fragwi.evidence.wear import WEAR, Wear
from fragwi.features.edges import POINTS_TO_A_LETTER, Edges
from fragwi.reading.page import Page

BLOCK, REST, LINE_OF_REST = "block", "rest", "line of the rest"
EXCERPTS = {"a word": 5, "a few words": FEW_WORDS, "a line": LINE}
"""Cut from the `BLOCK`, as the worn copies are. The numbers are letters."""

_BLOCK_LETTERS = 130
_LEAST_TO_HALVE = 30
_MARGIN = 20
# A broad pen changes each hand in a way of its own, and those faint directions must count too.
_EMPHASIS = {"marker": 2, "felt_tip": 2}
_WEAR_PER_PAGE = 0.6  # the weight of one page's worn copies, against that of a second real page


def texts_of(
    backend: RobustBackend, page: RobustWriting, seed: int, copies: int
) -> dict[str, RobustWriting]:
    """By name. Copies are named as in `WEAR`, whose kinds take turns from one seed to the next."""
    block, rest = _divided(page, seed)
    texts = {BLOCK: block}
    if rest is not None:
        texts[REST] = rest
        if rest.amount > 1.5 * LINE:
            texts[LINE_OF_REST] = rest.excerpt(LINE, seed)
    for name, letters in EXCERPTS.items():
        if block.amount > 1.3 * letters:
            texts[name] = block.excerpt(letters, seed + letters)
    names = list(WEAR)
    chosen = [
        names[(seed * copies + turn + seed // len(names)) % len(names)] for turn in range(copies)
    ]
    texts |= zip(chosen, copies_of(backend, block, [WEAR[n] for n in chosen], seed), strict=True)
    return {name: text for name, text in texts.items() if not text.unsuitable}


def copies_of(
    backend: RobustBackend, text: RobustWriting, kinds: Sequence[Wear], seed: int
) -> Iterator[RobustWriting]:
    """The text drawn again, worn in each way, and read as any page is."""
    drawn, random = redrawn(text.edges), np.random.default_rng(seed)
    return (backend.extract(Page(kind(drawn, random))).thinned() for kind in kinds)


def wear_scatter(pages: Sequence[Mapping[str, np.ndarray]], most: int) -> np.ndarray | None:
    """Up to `most` rows with the scatter that wear gave the vectors of some pages' texts."""
    changes = [
        _EMPHASIS.get(name, 1) * (vector - texts[BLOCK])
        for texts in pages
        for name, vector in texts.items()
        if name in WEAR
    ]
    if not changes:
        return None
    scatter, axes = principal_axes(np.stack(changes), most)
    return axes * np.sqrt(scatter * _WEAR_PER_PAGE * len(pages) / len(changes))[:, None]


def redrawn(edges: Edges) -> np.ndarray:
    """A page of black on white with these edges, and nothing else."""
    normals = edges.normals
    middles, along = edges.points - 1.5 * normals, normals[:, ::-1] * (0.67, -0.67)
    middles += _MARGIN - middles.min(axis=0)
    x, y = np.rint(np.vstack([middles - along, middles, middles + along])).astype(int).T
    ink = np.zeros((y.max() + _MARGIN, x.max() + _MARGIN), np.uint8)
    ink[y, x] = 255
    ink = cv2.GaussianBlur(cv2.dilate(ink, np.ones((3, 3), np.uint8)), (0, 0), 0.9)
    return cv2.threshold(ink, 150, 255, cv2.THRESH_BINARY_INV)[1]


def _divided(page: RobustWriting, seed: int) -> tuple[RobustWriting, RobustWriting | None]:
    """A block of neighbouring words, at most half the page, and all the rest."""
    edges = (page.whole or page).edges
    if page.amount < _LEAST_TO_HALVE:
        return page, None
    middle = edges.points[np.random.default_rng(seed).integers(len(edges))]
    order = np.argsort(np.abs((edges.points - middle) * (1, 3)).max(axis=1), kind="stable")
    pieces = np.split(order, [min(_BLOCK_LETTERS * POINTS_TO_A_LETTER, len(edges) // 2)])
    block, rest = (page.with_edges(edges.take(np.sort(rows))).thinned() for rows in pieces)
    return block, rest
