"""Keep the network from taking a whole page in a neat, unjoined hand for print.

Type repeats its letters nearly exactly. Where a coarse scan or a short text hides that, it still
stands more level than any hand. A page's main text is print only if it shows one or the other.
"""

import numpy as np

from fragwi.cleaning.sifting.glyphs import twin_distances
from fragwi.cleaning.sifting.rows import find_rows
from fragwi.geometry.marks import Marks, nearest

_SUSPECT = 0.02  # chance of print: low, or only a hand's most even words would be examined
_MAIN = (
    0.45  # of the text's ink: a letterhead or a few stamps are less, and are left to the network
)
_FEWEST = 30  # letters: fewer tell too little of how level they stand
_SHAPELY = 2.4  # winding: bars and dots repeat in any hand
_COPY = 0.08  # twin distance: the neatest hands come this close with at most one letter in twenty
_PASSAGE, _COPIES = 24, 0.2  # letters round one, and the share of copies that makes them type
_LEVEL = 0.5  # share of tops and feet level with the next: neat hands reach 0.47, type has 0.6


def find_neat_hand(marks: Marks, writing: np.ndarray, printed: np.ndarray) -> np.ndarray:
    """Which marks cannot be print, given each one's chances of being `writing` and `printed`."""
    neat, suspect = np.zeros(len(marks), bool), printed > _SUSPECT
    text = (writing + printed) * marks.area
    least = _MAIN * text.sum()
    letters = np.flatnonzero(suspect & (marks.winding > _SHAPELY))
    if len(letters) < _FEWEST or text[suspect].sum() < least:
        return neat
    centres = np.column_stack([marks.x, marks.y])
    copies = twin_distances(marks, letters) < _COPY
    neat = copies[nearest(centres[letters], centres, _PASSAGE)].mean(axis=1) < _COPIES
    letters = letters[neat[letters]]
    if len(letters) < _FEWEST or text[suspect & neat].sum() < least:
        return np.zeros_like(neat)
    counts = find_rows(marks, letters, np.ones(len(letters))).levelness().sum(axis=1)
    return neat & (counts[:4].mean() < _LEVEL * counts[4])
