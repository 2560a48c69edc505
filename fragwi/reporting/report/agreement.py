"""Find specimens that look more like somebody else than like their own writer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.casework.results import Scoring
from fragwi.reporting.report.case import Specimen

_MOST_CHECKED = 300
_MOST_STRANGERS = 1000


@dataclass(frozen=True)
class Disagreement:
    """`closer` other writers have a page more like the `specimen` than any of its own writer's.

    `nearest` is the closest of them, or None if that is a writer of the population.
    """

    specimen: Specimen
    nearest: str | None
    closer: int


@dataclass(frozen=True)
class Agreement:
    """How many specimens were `checked`, and those of them that disagree, the worst first."""

    checked: int = 0
    disagreements: tuple[Disagreement, ...] = ()


def check_agreement(scoring: Scoring, specimens: Sequence[Specimen]) -> Agreement:
    """Hold the first specimens against all of them, and against the population."""
    background = scoring.background
    labels = [specimen.writer for specimen in specimens]
    _, owners, counts = np.unique(labels, return_inverse=True, return_counts=True)
    checked = np.flatnonzero(counts[owners] > 1)[:_MOST_CHECKED]
    if not len(checked) or (len(counts) < 2 and background is None):
        return Agreement()

    rivals = scoring.encodings.take([specimen.row for specimen in specimens])
    questioned = rivals.take(checked)
    alike = scoring.model.similarities(questioned, rivals, background)
    if background is not None:
        strangers = background.take(np.arange(min(len(background), _MOST_STRANGERS)))
        alike = np.hstack([alike, scoring.model.similarities(questioned, strangers, background)])
        numbers = np.unique(list(map(str, strangers.writers)), return_inverse=True)[1]
        owners = np.concatenate([owners, len(counts) + numbers])
    alike = np.where(np.isfinite(alike), alike, -np.inf)
    alike[np.arange(len(checked)), checked] = -np.inf

    found = []
    for place, row in zip(checked, alike, strict=True):
        own = row[owners == owners[place]].max()
        if np.isfinite(own) and (closer := len(set(owners[row > own]))):
            nearest = labels[row.argmax()] if row.argmax() < len(labels) else None
            found.append(Disagreement(specimens[place], nearest, closer))
    return Agreement(len(checked), tuple(sorted(found, key=lambda each: -each.closer)))
