"""Take out of a mask what the network holds not to be writing."""

from collections.abc import Collection

import cv2
import numpy as np

from fragwi.cleaning.binarising.separation import Separation
from fragwi.cleaning.sieve import Sieve
from fragwi.cleaning.sifting.faint import AS_DARK, AS_SHARP
from fragwi.cleaning.sifting.lines import continue_lines
from fragwi.cleaning.sifting.neat import find_neat_hand
from fragwi.cleaning.sifting.network import KINDS, OF_MARKS, OF_PIECES, sum_by
from fragwi.cleaning.sifting.pieces import Pieces, cut_into_pieces
from fragwi.cleaning.sifting.traits import MarkTraits, measure_marks, measure_pieces
from fragwi.geometry.marks import Marks, find_marks, weighted_quantile

DETAILS = {
    "print": "removed printed text",
    "stamps": "removed stamps or seals",
    "drawings": "removed drawings, ornaments or flourishes",
    "scribbles": "removed scribbles, and the words under them",
    "show-through": "removed writing that shows through from the back",
    "blots": "removed blots, stains or edges",
    "specks": "removed specks",
}

_BEHIND = "show-through"
_PRINT = KINDS.index("print")
_VAST = 5  # letters each way: more than two lines that touch, and too much to judge at a glance
_PLAIN = 0.8  # strokes as long as a letter is high: less ink in doubt is not worth a closer look
_LEAST_CHANCE = 0.35  # of being writing: below a half, as lost writing costs more than clutter
_PRINT_ODDS = 0.12  # true type leaves no doubt, whereas a word in a very neat hand may look printed
_ODDS = np.array([_PRINT_ODDS if kind == "print" else 1 for kind in KINDS], np.float32)
_SCARCE = 0.25  # of the ink: with less writing, much that passes for it is a chance likeness
_LEAST_IF_SCARCE = 0.7  # so then it must be this sure
_LEAST_IN_A_LINE = 0.02  # but this is enough for what carries on a line of writing
_SURE = 0.8  # the writing of such a line: a stamp's words that happen to stay are less sure
_TALL = 3  # letters: a mark that is higher and wider belongs to no one line
_SETTLED = 0.85  # a mark that is as likely as this to be writing stays whole
_CLINGING = 0.04  # of the ink: so much show-through touches the strokes too
_PALEST_INK = 0.5  # of the ink's level: a stroke's true edge, so no darker tone may be cut away


def sift(sieve: Sieve, page: Separation, skip: Collection[str]) -> None:
    """The kinds in `skip` count as writing."""
    if not len(sieve.marks) or set(DETAILS) <= set(skip):
        return
    whole = measure_marks(sieve.marks)
    if not page.darkness:
        skip = {*skip, _BEHIND}  # without tones, it looks just like the hairlines of a pen
        if _is_plain(sieve.marks, whole, skip):
            return
    pieces = cut_into_pieces(sieve.marks)
    traits = measure_pieces(sieve.marks, whole, pieces, sieve.mask, page)
    chances = OF_PIECES.chances(traits.values, traits.groups)
    _spare_neat_hand(chances, sieve.marks, pieces)
    kinds = _kinds(chances, pieces, skip)
    if _is_on_the_front(page, pieces, kinds):
        kinds = _kinds(chances, pieces, {*skip, _BEHIND})
    if page.darkness:
        kinds[_in_lines(sieve.marks, pieces, whole.angle, chances, kinds)] = 0
    for kind in np.flatnonzero(np.bincount(kinds)[1:]) + 1:
        sieve.erase(KINDS[kind], pieces.runs_of(kinds == kind), DETAILS[KINDS[kind]])
    gone = np.bincount(pieces.mark, kinds > 0) / np.bincount(pieces.mark)
    if _cut_clinging(sieve, page, pieces, kinds) or (gone % 1).any():
        sieve.marks = find_marks(sieve.mask)
    elif gone.any():
        sieve.marks = sieve.marks.without(gone > 0)


def _is_plain(marks: Marks, traits: MarkTraits, skip: Collection[str]) -> bool:
    """Whether no mark is in doubt. Squared, a slight doubt about every letter adds up to little."""
    if (
        np.minimum(marks.right - marks.left, marks.bottom - marks.top) > _VAST * marks.letter
    ).any():
        return False
    doubt = 1 - _as_writing(OF_MARKS.chances(traits.values, traits.groups), skip)
    return bool(doubt**2 @ marks.area < _PLAIN * marks.pen * marks.letter)


def _spare_neat_hand(chances: np.ndarray, marks: Marks, pieces: Pieces) -> None:
    """Where the page shows no sign of type, count the chance of print as that of writing."""
    writing, printed = chances[:, 0], chances[:, _PRINT]
    neat = find_neat_hand(marks, pieces.by_mark(writing), pieces.by_mark(printed))[pieces.mark]
    writing[neat] += printed[neat]
    printed[neat] = 0


def _kept(skip: Collection[str]) -> np.ndarray:
    return np.array([kind == "writing" or kind in skip for kind in KINDS])


def _as_writing(chances: np.ndarray, skip: Collection[str]) -> np.ndarray:
    """[n] from `chances` [n, kinds]."""
    return chances @ (_ODDS * _kept(skip)) / (chances @ _ODDS)


def _kinds(chances: np.ndarray, pieces: Pieces, skip: Collection[str]) -> np.ndarray:
    """Each piece's place in `KINDS`."""
    writing = _as_writing(chances, skip)
    of_mark = pieces.by_mark(writing)
    scarce = writing @ pieces.area < _SCARCE * pieces.area.sum()
    stays = writing > (_LEAST_IF_SCARCE if scarce else _LEAST_CHANCE)
    stays |= (of_mark > _SETTLED)[pieces.mark]
    # What goes of one mark goes under one name.
    votes = np.ascontiguousarray(chances * _ODDS * ~_kept(skip) * ~stays[:, None])
    return np.where(stays, 0, sum_by(votes, pieces.mark, len(of_mark)).argmax(axis=1)[pieces.mark])


def _in_lines(
    marks: Marks, pieces: Pieces, angle: float, chances: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    """The doubtful pieces that carry on a line of sure writing. A prompt does too, so not print."""
    writing = _as_writing(chances, ())
    fits = np.minimum(marks.right - marks.left, marks.bottom - marks.top) < _TALL * marks.letter
    doubtful = (kinds > 0) & (kinds != _PRINT) & (writing > _LEAST_IN_A_LINE) & fits[pieces.mark]
    return continue_lines(pieces, angle, (kinds == 0) & (writing > _SURE), doubtful)


def _is_on_the_front(page: Separation, pieces: Pieces, kinds: np.ndarray) -> bool:
    """Whether the supposed show-through is as crisp as the writing, like pencil beside ink."""
    behind = kinds == KINDS.index(_BEHIND)
    if not page.darkness or not behind.any():
        return False
    own, ink = (page.darkness.sharpness(pieces.runs_of(some)) for some in (behind, kinds == 0))
    return own > AS_SHARP * ink > 0


def _cut_clinging(sieve: Sieve, page: Separation, pieces: Pieces, kinds: np.ndarray) -> bool:
    """Where there is much show-through, also remove what is as pale as it from darker marks."""
    if not page.darkness or sieve.taken.get(_BEHIND, 0) < _CLINGING * pieces.area.sum():
        return False
    rows, starts, ends = pieces.runs_of(kinds == KINDS.index(_BEHIND))
    reach = weighted_quantile(page.darkness.values[rows, (starts + ends) // 2], ends - starts, 0.97)
    darker = cv2.compare(page.darkness.values, min(reach, _PALEST_INK * page.level), cv2.CMP_GT)
    sieve.marks = marks = find_marks(sieve.mask)
    darker[marks.pixels(page.darkness.of_marks(marks) < AS_DARK * page.level)] = 255
    sieve.replace(_BEHIND, sieve.mask & darker, DETAILS[_BEHIND])
    return True
