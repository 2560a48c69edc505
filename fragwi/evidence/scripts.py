"""Notice when a case is unlike the writing that it is to be calibrated on.

Two pages in a script that the population lacks look alike for that reason alone.
"""

import math

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.evidence.lineup import Lineup
from fragwi.evidence.simulation import WHOLE, Simulation, is_same

FOREIGN_PAGE, FOREIGN_PAIR = 2.4, 1.8
"""The `strangeness` beyond which one page is foreign, and the two sides of a pair on average."""


def alike_among_themselves(lineup: Lineup, specimens: Encodings, simulation: Simulation) -> bool:
    """Whether the known writers resemble each other more than the population's writers do."""
    writers = np.array(lineup.scorer.writers, object)
    standard = lineup.score(specimens)[1][:, : len(writers)]
    between = standard[
        (np.array(specimens.writers, object)[:, None] != writers) & ~np.isnan(standard)
    ]
    if not len(between):
        return False
    pairs = simulation.comparisons
    whole = (pairs["questioned_excerpt"] == WHOLE) & (pairs["known_excerpt"] == WHOLE)
    usual = pairs["score"][whole & ~is_same(pairs)]
    # Two writers may be alike by chance; many can hardly be.
    allowed = max(1, 3 / math.comb(len(writers), 2) ** 0.25)
    return bool(np.median(between) > np.median(usual) + allowed * usual.std())
