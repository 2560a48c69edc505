"""Equations 8 and 9 of the VLAC paper: a cosine distance for each character, and their mean.

A character that either side lacks is left out of the mean. With too few left, there is no score.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from zlib import crc32

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.matching.ridge import Metric, RidgeScorer
from fragwi.matching.writers import rows_by_writer

LEAST_SHARED = 4
_MOST_BACKGROUND = 800

Metrics = Sequence[Metric | None]


def fit_metrics(background: Encodings) -> Metrics:
    """For each character, what varies little between hands and much within one.

    Fewer than two pages cannot show that, and the character then has None.
    """
    if len(background) > _MOST_BACKGROUND:
        # Whole writers, in an order that has nothing to do with when they were enrolled.
        keys = [crc32(ascii(w or row).encode()) for row, w in enumerate(background.writers)]
        background = background.take(np.argsort(keys, kind="stable")[:_MOST_BACKGROUND])
    return [
        Metric.fit(*_having(background, block)) if present.sum() >= 2 else None
        for block, present in enumerate(background.present.T)
    ]


def mean_cosines(cosines: Iterator[np.ndarray]) -> np.ndarray:
    """The mean over one [n, m] array for each character, in which NaN is a character not shared."""
    return _mean(*deque(_running_sums(cosines), maxlen=1).pop())


def running_means(cosines: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """`mean_cosines` of the first character, of the first two, and so on."""
    return starmap(_mean, _running_sums(cosines))


def _running_sums(cosines: Iterator[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    total, shared = np.zeros(()), np.zeros((), int)
    for blocks, cosine in enumerate(cosines, 1):
        known = np.isfinite(cosine)
        total, shared = total + np.where(known, cosine, 0), shared + known
        yield total, shared, blocks


def _mean(total: np.ndarray, shared: np.ndarray, blocks: int) -> np.ndarray:
    return np.where(shared >= min(LEAST_SHARED, blocks), total / np.maximum(shared, 1), np.nan)


def page_cosines(
    first: Encodings, second: Encodings, metrics: Metrics | None = None
) -> Iterator[np.ndarray]:
    """For each character, [n, m] between pages."""
    for block in range(first.blocks.shape[1]):
        rows, columns = (np.asarray(side.blocks[:, block], np.float32) for side in (first, second))
        shared = first.present[:, block, None] & second.present[:, block]
        if metrics is not None:
            if (metric := metrics[block]) is None:
                shared[:] = False
            else:
                rows, columns = metric.embed(rows), metric.embed(columns)
        yield np.where(shared, rows @ columns.T, np.nan)


@dataclass(frozen=True, eq=False)
class NearestPageScorer:
    """The paper's way: a writer is as near as the nearest of their pages."""

    block_labels: tuple[str, ...]
    specimens: Encodings
    writers: tuple[str, ...]
    rows: tuple[list[int], ...]

    @classmethod
    def of(cls, labels: tuple[str, ...], specimens: Encodings) -> "NearestPageScorer":
        rows = rows_by_writer(specimens.writers)
        writers = tuple(sorted(rows))
        return cls(labels, specimens, writers, tuple(rows[writer] for writer in writers))

    def score(self, questioned: Encodings) -> np.ndarray:
        return np.take_along_axis(*self._nearest(questioned), axis=1)

    def block_distances(self, questioned: Encodings) -> np.ndarray:
        """[n, writers, B], NaN where left out. Their mean is 1 minus the score."""
        nearest = self._nearest(questioned)[1]
        cosines = page_cosines(questioned, self.specimens)
        return 1 - np.stack([np.take_along_axis(c, nearest, axis=1) for c in cosines], axis=-1)

    def weights(self, page: Encodings, writer: str) -> tuple[np.ndarray, np.ndarray]:
        """w [B, d] and c [B]: the one page's cosine for a character is ``w @ block + c``."""
        row = self._nearest(page)[1][0, self.writers.index(writer)]
        return self.specimens.blocks[row], np.zeros(len(self.block_labels))

    def _nearest(self, questioned: Encodings) -> tuple[np.ndarray, np.ndarray]:
        scores = mean_cosines(page_cosines(questioned, self.specimens))
        ranked = np.nan_to_num(scores, nan=-np.inf)
        nearest = [np.take(rows, ranked[:, rows].argmax(axis=1)) for rows in self.rows]
        return scores, np.column_stack(nearest)


@dataclass(frozen=True, eq=False)
class WriterMeanScorer:
    """Each character against its mean over a writer's pages, under that character's metric."""

    block_labels: tuple[str, ...]
    writers: tuple[str, ...]
    characters: tuple[RidgeScorer | None, ...]

    @classmethod
    def of(
        cls, labels: tuple[str, ...], specimens: Encodings, metrics: Metrics
    ) -> "WriterMeanScorer":
        writers = tuple(sorted({writer for writer in specimens.writers if writer is not None}))
        labelled = np.array([writer is not None for writer in specimens.writers])
        characters = tuple(
            RidgeScorer(*_having(specimens, block), metric)
            if metric is not None and specimens.present[labelled, block].any()
            else None
            for block, metric in enumerate(metrics)
        )
        return cls(labels, writers, characters)

    def score(self, questioned: Encodings) -> np.ndarray:
        return mean_cosines(self._cosines(questioned))

    def block_distances(self, questioned: Encodings) -> np.ndarray:
        """[n, writers, B], NaN where left out. Their mean is 1 minus the score."""
        return 1 - np.stack(list(self._cosines(questioned)), axis=-1)

    def weights(self, page: Encodings, writer: str) -> tuple[np.ndarray, np.ndarray]:
        """w [B, d] and c [B]: the one page's cosine for a character is ``w @ block + c``."""
        weights, constants = np.zeros_like(page.blocks[0]), np.zeros(len(self.characters))
        for block, scorer in enumerate(self.characters):
            if scorer is not None and writer in scorer.writers:
                weights[block], constants[block] = scorer.weights(page.blocks[0, block], writer)
        return weights, constants

    def _cosines(self, questioned: Encodings) -> Iterator[np.ndarray]:
        places = {writer: place for place, writer in enumerate(self.writers)}
        for block, scorer in enumerate(self.characters):
            cosines = np.full((len(questioned), len(places)), np.nan)
            if scorer is not None:
                vectors = np.asarray(questioned.blocks[:, block], np.float32)
                cosines[:, [places[w] for w in scorer.writers]] = scorer.score_vectors(vectors)
                cosines[~questioned.present[:, block]] = np.nan
            yield cosines


def _having(pages: Encodings, block: int) -> tuple[np.ndarray, list[str | None]]:
    """The vectors of one character and their writers, for the pages that have it."""
    rows = np.flatnonzero(pages.present[:, block])
    return np.asarray(pages.blocks[rows, block], np.float32), [pages.writers[row] for row in rows]
