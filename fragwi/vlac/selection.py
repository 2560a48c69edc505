"""Equation 6 of the VLAC paper: keep the characters that tell writers apart."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.metrics.retrieval import mean_average_precision
from fragwi.vlac.scoring import LEAST_SHARED, page_cosines

# With fewer writers who have two pages, a character's mAP is mostly chance.
LEAST_WRITERS = 20
# How many characters are kept: at least, so that two pages share enough; at most, since each
# takes room in a gallery; and when there are no labels to try them with.
LEAST_CHARACTERS = 2 * LEAST_SHARED
MOST_CHARACTERS = 128
FREQUENT_CHARACTERS = 20


def by_frequency(pages: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """Every character, the most frequent first."""
    counts = Counter(str(label) for labels in pages for label in labels)
    return tuple(sorted(counts, key=lambda label: (-counts[label], label)))


def can_select(writers: Sequence[str | None]) -> bool:
    pages = Counter(writer for writer in writers if writer is not None)
    return sum(count > 1 for count in pages.values()) >= LEAST_WRITERS


def character_precisions(pages: Encodings) -> np.ndarray:
    """[B]: the leave-one-out mAP of labelled `pages` by each character alone."""
    # A page without the character comes last, and as a query it is a miss.
    return np.array(
        [
            mean_average_precision(1 - cosines, pages.writers)
            for cosines in page_cosines(pages, pages)
        ]
    )


def kept_count(precisions: np.ndarray, tau: float) -> int:
    """How many characters have an mAP within `tau` of the best, as far as the limits allow."""
    within = int(np.count_nonzero(precisions >= tau * precisions.max()))
    return min(max(within, LEAST_CHARACTERS), MOST_CHARACTERS, len(precisions))
