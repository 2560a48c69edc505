"""Group the pages of a gallery by writer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from fragwi.backends.protocol import Encodings, Model
from fragwi.encoding.pca import leading_eigenvectors
from fragwi.errors import CaseError, SettingsError
from fragwi.evidence.findings import Basis
from fragwi.gallery.enrolled import EnrolledPages, basis_of, describe
from fragwi.matching import clustering
from fragwi.matching.linkage import group_sums, in_order
from fragwi.matching.relative_clustering import cluster_pages, whitened
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import PageRecord, PageSource
from fragwi.reading.regions import boxes_text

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
    writers
        The label of group 1, 2 and so on, or None; all are None unless `labels_kept`.
    affinities
        [n] each page's mean similarity to the rest of its group; NaN for a page that is alone.
    adjusted_rand_index
        How far the groups that the writing alone gives agree with the labels of the labelled
        pages, if two writers or more have some.
    vectors
        [n, d] whose dot products are those similarities.
    basis
        The population that gave the scale; None if the pages were only held against each other.
    """

    records: Sequence[PageRecord] = field(repr=False)
    sources: Sequence[PageSource] = field(repr=False)
    groups: np.ndarray
    writers: tuple[str | None, ...] = field(repr=False)
    labels_kept: bool
    affinities: np.ndarray = field(repr=False)
    adjusted_rand_index: float | None
    vectors: np.ndarray = field(repr=False)
    basis: Basis | None = field(repr=False)

    @property
    def sizes(self) -> np.ndarray:
        """The number of pages in group 1, 2 and so on."""
        return np.bincount(self.groups)[1:]

    def rows(self, group: int) -> np.ndarray:
        """The pages of a group, in their order."""
        return np.flatnonzero(self.groups == group)

    def to_dict(self) -> dict[str, Any]:
        """The pages by group, and within it in their order."""
        return {
            "groups": len(self.sizes),
            "labels_kept": self.labels_kept,
            "adjusted_rand_index": self.adjusted_rand_index,
            "population": self.basis and asdict(self.basis),
            "pages": list(map(self._page, np.argsort(self.groups, kind="stable").tolist())),
        }

    def _page(self, row: int) -> dict[str, Any]:
        record, affinity = self.records[row], self.affinities[row]
        part = {"region": [record.region] if record.region else [], "omit": record.omit}
        return {
            "group": int(self.groups[row]),
            **describe(record),
            "affinity": None if np.isnan(affinity) else float(affinity),
            "group_writer": self.writers[self.groups[row] - 1],
            **{name: boxes_text(boxes) for name, boxes in part.items() if boxes},
        }


def group_pages(
    gallery: EnrolledPages,
    *,
    strictness: float = 1.0,
    keep_labels: bool | None = None,
    workers: Workers = ALL_CORES,
) -> Grouping:
    """As `Gallery.cluster`."""
    if not 0 < strictness < np.inf:
        raise SettingsError(f"strictness must be a number above 0, not {strictness}.")
    found, vectors = _by_writing_alone(gallery, strictness, workers)
    codes: dict[str | None, int] = {name: code for code, name in enumerate(gallery.writers)}
    labels = np.array([codes.get(writer, -1) for writer in gallery.encodings.writers])
    named = labels >= 0
    agreement = None
    if len(gallery.writers) > 1:
        from sklearn.metrics import adjusted_rand_score

        agreement = adjusted_rand_score(labels[named], found[named])
    if keep_labels is None:  # subfolders may be boxes, and keeping them would only list them
        keep_labels = gallery.path is not None or not named.all()
    if kept := bool(keep_labels and named.any()):
        found = clustering.keep_labels(found, labels, vectors)
    groups = np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]
    pairs = zip(groups.tolist(), gallery.encodings.writers, strict=True)
    names = {group: writer for group, writer in pairs if writer and kept}
    return Grouping(
        records=gallery.records,
        sources=gallery.sources,
        groups=groups + 1,
        writers=tuple(map(names.get, range(groups.max() + 1))),
        labels_kept=kept,
        affinities=_affinities(vectors, groups),
        adjusted_rand_index=agreement,
        vectors=vectors,
        basis=basis_of(gallery.model),
    )


def _by_writing_alone(
    gallery: EnrolledPages, strictness: float, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Each page's group in order of appearance, and vectors whose dot products compare pages."""
    pages = gallery.encodings
    if pages.traits is not None:
        rows = np.arange(len(pages))
        found = clustering.find_hands(
            pages.vectors,
            pages.noise,
            pages.shift,
            neighbours=np.column_stack([rows[:-1], rows[1:]]),
            strictness=strictness,
            workers=workers,
        )
        return found, pages.vectors / np.sqrt(1 - pages.noise)[:, None]
    if len(pages) < _LEAST_PAGES:
        raise CaseError(
            f"Without the built-in population, grouping needs at least {_LEAST_PAGES} pages, "
            f"not {len(pages)}."
        )
    components = principal_components(gallery.model, pages, workers)
    found = cluster_pages(components, strictness=strictness, workers=workers)
    return in_order(found), whitened(components)


def _affinities(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums, sizes = group_sums(vectors, groups), np.bincount(groups)
    totals = np.array([v @ (sums[group] - v) for v, group in zip(vectors, groups, strict=True)])
    return totals / np.where(sizes > 1, sizes - 1, np.nan)[groups]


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
