"""Fit the local space, the prototypes and the alphabet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.encoding.soft_vlad import fit_local_space
from fragwi.errors import CaseError
from fragwi.features.keypoints import at_most
from fragwi.parallel import Workers, serial_blas
from fragwi.vlac import selection
from fragwi.vlac.aggregation import fit_prototypes
from fragwi.vlac.model import WHOLE_PAGE, LocalSpace, VlacModel, blocks_of
from fragwi.vlac.writing import VlacWriting

_SPACE_SAMPLE = 20_000
_PROTOTYPE_SAMPLE = 200_000
# A script may have thousands of characters, whose encodings would not all fit in memory.
_JUDGED_AT_ONCE = 128


def fit(
    backend: Any,
    writings: Sequence[VlacWriting],
    writers: Sequence[str | None],
    workers: Workers,
) -> VlacModel:
    chooses = not backend.whole_page and "selection" not in backend.ablate
    if chooses and selection.can_select(writers):
        ranked = fit_ranked(backend, writings, writers, workers)
        return ranked.take(range(selection.kept_count(ranked.precisions, backend.tau)))
    most = selection.FREQUENT_CHARACTERS if chooses else selection.MOST_CHARACTERS
    frequent = selection.by_frequency(writing.labels for writing in writings)[:most]
    with serial_blas():
        alphabet = (WHOLE_PAGE,) if backend.whole_page else frequent
        return _with_prototypes(backend, alphabet, writings, workers)


def fit_ranked(
    backend: Any,
    writings: Sequence[VlacWriting],
    writers: Sequence[str | None],
    workers: Workers,
) -> VlacModel:
    """A model of every character, in the order of the mAP that each reaches alone."""
    alphabet = selection.by_frequency(writing.labels for writing in writings)
    with serial_blas():
        model = _with_prototypes(backend, alphabet, writings, workers)
        precisions = _precisions(model, writings, writers, workers)
    return replace(model, precisions=precisions).take(np.argsort(-precisions, kind="stable"))


def _fit_space(backend: Any, writings: Sequence[VlacWriting]) -> LocalSpace:
    if not backend.uses_fragments:
        return LocalSpace()
    pages = at_most(np.arange(len(writings)), 64, backend.seed)
    share = _SPACE_SAMPLE // len(pages)
    sample = [
        page.local.take(at_most(np.arange(len(page.owners)), share, backend.seed)).vectors()
        for page in (writings[index] for index in pages)
    ]
    return LocalSpace(*fit_local_space(np.concatenate(sample)))


def _with_prototypes(
    backend: Any,
    alphabet: tuple[str, ...],
    writings: Sequence[VlacWriting],
    workers: Workers,
) -> VlacModel:
    space = _fit_space(backend, writings)

    def sample(writing: VlacWriting) -> tuple[np.ndarray, np.ndarray]:
        blocks = blocks_of(writing, alphabet, whole_page=backend.whole_page)
        share = _PROTOTYPE_SAMPLE // len(writings) + 1
        rows = at_most(np.flatnonzero(blocks >= 0), share, backend.seed)
        return space.project(writing.local.take(rows).vectors()), blocks[rows]

    samples = list(workers.map(sample, writings, "Fitting"))
    vectors, blocks = (np.concatenate(part) for part in zip(*samples, strict=True))
    # A character that is read where there is next to no ink has no vectors, and so no prototype.
    seen, blocks = np.unique(blocks, return_inverse=True)
    if not len(seen):
        raise CaseError("None of the characters that were read has strokes to compare.")
    centres = fit_prototypes(vectors, blocks, len(seen), backend.prototypes, seed=backend.seed)
    return VlacModel(backend, space, tuple(alphabet[b] for b in seen), centres, np.empty(0))


def _precisions(
    model: VlacModel,
    writings: Sequence[VlacWriting],
    writers: Sequence[str | None],
    workers: Workers,
) -> np.ndarray:
    # Each character is judged by its own cosine, even where the method then leaves the norms out.
    ablate = tuple(part for part in model.backend.ablate if part != "normalization")
    judge = replace(model, backend=replace(model.backend, ablate=ablate))
    rows = [row for row, writer in enumerate(writers) if writer is not None]
    labelled, labels = [writings[row] for row in rows], [writers[row] for row in rows]
    places, precisions = range(len(model.alphabet)), []
    for start in places[::_JUDGED_AT_ONCE]:
        encode = judge.take(places[start : start + _JUDGED_AT_ONCE]).encode
        pages = list(workers.map(encode, labelled, "Selecting characters"))
        precisions.append(selection.character_precisions(Encodings.stack(pages, labels)))
    return np.concatenate(precisions)
