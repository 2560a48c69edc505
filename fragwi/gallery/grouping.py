"""Group the pages of a gallery by writer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fragwi.backends.protocol import Encodings, Model
from fragwi.encoding.pca import leading_eigenvectors
from fragwi.errors import CaseError, SettingsError
from fragwi.gallery.enrolled import EnrolledPages, describe
from fragwi.matching.relative_clustering import cluster_pages, whitened
from fragwi.metrics.groups import adjusted_rand_index
from fragwi.metrics.retrieval import writer_codes
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import PageRecord

_LEAST_PAGES = 3
_LANDMARKS = 2000
_PAGES_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Grouping:
    """Pages that seem to be in one hand. It is a lead to check by eye, and no evidence.

    Attributes
    ----------
    groups
        [n] each page's group, numbered from 1 with the largest first.
    affinities
        [n] each page's mean similarity to the rest of its group; NaN for a page that is alone.
    adjusted_rand_index
        Agreement with the labels of the labelled pages, if two writers or more have some.
    vectors
        [n, d] whitened unit vectors, whose dot products are those similarities.
    """

    records: Sequence[PageRecord] = field(repr=False)
    groups: np.ndarray
    affinities: np.ndarray = field(repr=False)
    adjusted_rand_index: float | None
    vectors: np.ndarray = field(repr=False)

    @property
    def sizes(self) -> np.ndarray:
        """The number of pages in group 1, 2 and so on."""
        return np.bincount(self.groups)[1:]

    def to_dict(self) -> dict[str, Any]:
        """The pages by group, the most typical of each first."""
        return {
            "groups": len(self.sizes),
            "adjusted_rand_index": self.adjusted_rand_index,
            "pages": [
                {
                    "group": int(self.groups[row]),
                    **describe(self.records[row]),
                    "affinity": None if np.isnan(value := self.affinities[row]) else float(value),
                }
                for row in np.lexsort((-self.affinities, self.groups)).tolist()
            ],
        }


def group_pages(
    gallery: EnrolledPages, *, strictness: float = 1.0, workers: Workers = ALL_CORES
) -> Grouping:
    """As `Gallery.cluster`."""
    if not 0 < strictness < np.inf:
        raise SettingsError(f"strictness must be a number above 0, not {strictness}.")
    if len(gallery) < _LEAST_PAGES:
        raise CaseError(f"Grouping needs at least {_LEAST_PAGES} pages, not {len(gallery)}.")
    components = principal_components(gallery.model, gallery.encodings, workers)
    found = cluster_pages(components, strictness=strictness, workers=workers)
    vectors = whitened(components)
    sizes = np.bincount(found)
    sums = np.zeros((len(sizes), vectors.shape[1]), np.float32)
    np.add.at(sums, found, vectors)
    totals = np.array([v @ (sums[group] - v) for v, group in zip(vectors, found, strict=True)])
    affinities = totals / np.where(sizes > 1, sizes - 1, np.nan)[found]
    groups = np.argsort(np.argsort(-sizes, kind="stable"))[found] + 1
    agreement = _agreement(groups, gallery.encodings.writers) if gallery.writers[1:] else None
    return Grouping(gallery.records, groups, affinities, agreement, vectors)


def principal_components(
    model: Model, pages: Encodings, workers: Workers = ALL_CORES
) -> np.ndarray:
    """[n, d] in the model's own space, which it shows only through its similarities.

    This is kernel PCA on a sample of landmark pages. It is exact if they span the collection.
    """
    order = np.random.default_rng(0).permutation(len(pages))
    landmarks = pages.take(np.sort(order[:_LANDMARKS]))
    among = model.similarities(landmarks, landmarks)
    unknown = float(np.nanmean(among))
    among = np.nan_to_num(among, nan=unknown)
    usual = among.mean(axis=0)

    def centred(block: np.ndarray) -> np.ndarray:
        block = block - usual
        return block - block.mean(axis=1, keepdims=True)

    values, columns = leading_eigenvectors(centred(among))
    axes = (columns / np.sqrt(values)).astype(np.float32)
    vectors = np.empty((len(pages), len(values)), np.float32)

    def embed(start: int) -> None:
        rows = np.arange(start, min(start + _PAGES_AT_ONCE, len(pages)))
        block = model.similarities(pages.take(rows), landmarks)
        vectors[rows] = centred(np.nan_to_num(block, nan=unknown)) @ axes

    list(workers.map(embed, range(0, len(pages), _PAGES_AT_ONCE), "Comparing pages"))
    return vectors


def _agreement(groups: np.ndarray, writers: Sequence[str | None]) -> float:
    labelled = np.array([writer is not None for writer in writers])
    return adjusted_rand_index(groups[labelled], writer_codes(writers)[0][labelled])
