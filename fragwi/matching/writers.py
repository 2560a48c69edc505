"""Gather pages and their vectors by writer. A page without a label is nobody's."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np


def rows_by_writer(writers: Sequence[str | None]) -> dict[str, list[int]]:
    """Each writer's pages. Unlabelled pages are left out."""
    rows = defaultdict(list)
    for row, writer in enumerate(writers):
        if writer is not None:
            rows[writer].append(row)
    return dict(rows)


def writer_sums(
    vectors: np.ndarray, writers: Sequence[str | None]
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The sorted writers, the sums of their vectors and their page counts. None is nobody."""
    counts = Counter(writers)
    names = tuple(sorted(writer for writer in counts if writer is not None))
    sums = np.zeros((len(names), vectors.shape[1]), np.float32)
    own = dict(zip(names, sums, strict=True))
    for vector, writer in zip(vectors, writers, strict=True):
        if writer is not None:
            own[writer] += vector
    return names, sums, np.array([counts[name] for name in names], float)


def within_writers(vectors: np.ndarray, writers: Sequence[str | None]) -> np.ndarray:
    """Each vector less the mean of its writer's; zero for a page without a writer."""
    names, sums, counts = writer_sums(vectors, writers)
    means = sums / counts[:, None].astype(np.float32)
    own: dict[str | None, np.ndarray] = dict(zip(names, means, strict=True))
    return np.stack([v - own.get(w, v) for v, w in zip(vectors, writers, strict=True)])
