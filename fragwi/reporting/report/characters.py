"""For a method that compares letter by letter: how each distance stands among other writers'."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.backends.protocol import CharacterScorer, Encodings
from fragwi.casework.results import Scoring

_MOST_TICKS = 80


@dataclass(frozen=True)
class Standing:
    """One character's `distance` to a writer, which is less than for `beaten` of the `others`.

    `position` and `ticks` place it and the others' distances on a line from 0 to 1.
    """

    distance: float
    others: int
    beaten: int
    position: float
    ticks: list[float]


def scorers_by_character(scoring: Scoring) -> list[CharacterScorer]:
    """Those of the known writers and of the population; none if the method has no characters."""
    if not isinstance(scoring.scorer, CharacterScorer):
        return []
    scorers: list[object] = [scoring.scorer]
    if scoring.background is not None:
        scorers.append(scoring.model.scorer(scoring.background, scoring.background))
    return [scorer for scorer in scorers if isinstance(scorer, CharacterScorer)]


def standings(
    scorers: Sequence[CharacterScorer], page: Encodings, writer: str
) -> dict[str, Standing]:
    """For each character that counts between the one `page` and `writer` of the first scorer."""
    tables = [
        dict(zip(scorer.block_labels, scorer.block_distances(page)[0].T, strict=True))
        for scorer in scorers
    ]
    place = scorers[0].writers.index(writer)
    found = {}
    for label, distances in tables[0].items():
        if np.isfinite(distance := float(distances[place])):
            rest = [np.delete(distances, place), *(table.get(label, []) for table in tables[1:])]
            others = np.concatenate(rest)
            found[label] = _standing(distance, np.sort(others[np.isfinite(others)]))
    return found


def _standing(distance: float, others: np.ndarray) -> Standing:
    everything = np.append(others, distance)
    low, span = everything.min(), max(np.ptp(everything), 1e-9)
    shown = np.linspace(0, len(others) - 1, min(len(others), _MOST_TICKS)).round().astype(int)
    ticks = ((others[shown] - low) / span).tolist()
    beaten = int((others > distance).sum())
    return Standing(distance, len(others), beaten, float((distance - low) / span), ticks)
