"""Find specimens that do not agree with the others of their writer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.backends.protocol import Encodings
from fragwi.casework.misfiling import unsupported
from fragwi.casework.results import Scoring
from fragwi.evidence.agreement import AgreementScale
from fragwi.matching.writers import rows_by_writer
from fragwi.reporting.report.case import Specimen

_MOST_CHECKED = 300
_MOST_STRANGERS = 1000


@dataclass(frozen=True)
class Disagreement:
    """`closer` other writers have a page more like the `specimen` than any of its own writer's.

    `nearest` is the writer of the closest page, or None if that is one of the population.
    """

    specimen: Specimen
    nearest: str | None
    closer: int


@dataclass(frozen=True)
class Agreement:
    """How many specimens were `checked`, and those of them that disagree, the worst first.

    They were judged `on_scale`, as the checks of a case judge them, if the case has that scale.
    Otherwise a specimen disagrees if another writer is closer.
    """

    checked: int = 0
    disagreements: tuple[Disagreement, ...] = ()
    on_scale: bool = False


def check_agreement(scoring: Scoring, specimens: Sequence[Specimen]) -> Agreement:
    """Hold the first specimens against the others of their writers."""
    pages = scoring.encodings.take([specimen.row for specimen in specimens])
    groups = [rows for rows in rows_by_writer([s.writer for s in specimens]).values() if rows[1:]]
    if scoring.weigher and isinstance(scale := scoring.weigher.lineup, AgreementScale):
        checked, odd = _judged(scale, pages, groups)
        return Agreement(checked, _placed(scoring, specimens, pages, odd), on_scale=True)
    if len({specimen.writer for specimen in specimens}) < 2 and scoring.background is None:
        return Agreement()
    rows = [row for own in groups for row in own][:_MOST_CHECKED]
    placed = _placed(scoring, specimens, pages, rows)
    return Agreement(len(rows), tuple(each for each in placed if each.closer))


def _judged(
    scale: AgreementScale, pages: Encodings, groups: Sequence[Sequence[int]]
) -> tuple[int, list[int]]:
    """How many pages were judged, and the rows of those that agree with none of their group."""
    verdicts: list[tuple[int, bool]] = []
    for rows in groups:
        if len(verdicts) < _MOST_CHECKED:
            own = pages.take(rows)
            found = unsupported(scale.among(own), own.amounts)
            verdicts += [(rows[at], odd) for at, odd in found.items()]
    del verdicts[_MOST_CHECKED:]
    return len(verdicts), [row for row, odd in verdicts if odd]


def _placed(
    scoring: Scoring, specimens: Sequence[Specimen], pages: Encodings, rows: Sequence[int]
) -> tuple[Disagreement, ...]:
    """Where these `rows` stand among all the specimens and the population, the worst first."""
    if not rows:
        return ()
    background, questioned = scoring.background, pages.take(rows)
    labels = [specimen.writer for specimen in specimens]
    owners = np.unique(labels, return_inverse=True)[1]
    alike = scoring.model.similarities(questioned, pages, background)
    if background is not None:
        strangers = background.take(np.arange(min(len(background), _MOST_STRANGERS)))
        alike = np.hstack([alike, scoring.model.similarities(questioned, strangers, background)])
        numbers = np.unique(list(map(str, strangers.writers)), return_inverse=True)[1]
        owners = np.concatenate([owners, len(labels) + numbers])
    alike = np.where(np.isfinite(alike), alike, -np.inf)
    alike[np.arange(len(rows)), rows] = -np.inf

    found = []
    for place, row in zip(rows, alike, strict=True):
        if np.isfinite(own := row[owners == owners[place]].max()):
            nearest = labels[row.argmax()] if row.argmax() < len(labels) else None
            found.append(Disagreement(specimens[place], nearest, len(set(owners[row > own]))))
    return tuple(sorted(found, key=lambda each: -each.closer))
