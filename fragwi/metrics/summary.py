"""Every figure of one experiment, with bootstrap intervals over writers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fragwi.metrics.retrieval import Labels, Rankings, rank_queries
from fragwi.metrics.verification import crossing, error_rates, pair_masks

SOFT_RANKS = (1, 2, 3, 5, 10)
HARD_RANKS = (1, 2, 3, 4)
_RESAMPLES = 1000
_MOST_THRESHOLDS = 1000


class Figure(NamedTuple):
    """A fraction and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Summary:
    """The figures of one matrix of distances. A Hard-N that the data cannot support is None.

    `det` holds the false acceptance and false rejection rates of the DET curve.
    """

    rankings: Rankings
    map: Figure
    eer: Figure
    top: dict[int, Figure]
    soft: dict[int, Figure]
    hard: dict[int, Figure | None]
    det: tuple[np.ndarray, np.ndarray]

    @property
    def figures(self) -> dict[str, Figure | None]:
        """By names such as ``map``, ``top1`` and ``hard2``."""
        tables: dict[str, Any] = {"top": self.top, "soft": self.soft, "hard": self.hard}
        ranked = {f"{name}{n}": f for name, table in tables.items() for n, f in table.items()}
        return {"map": self.map, "eer": self.eer, **ranked}


def mean_over_queries(values: np.ndarray, writers: np.ndarray) -> Figure:
    """The mean of one value for each query. A writer's queries are resampled together."""
    _, groups = np.unique(writers, return_inverse=True)
    draws = _draws(groups.max() + 1)
    means = draws @ np.bincount(groups, values) / (draws @ np.bincount(groups))
    return _figure(values.mean(), means)


def top_n(rankings: Rankings) -> dict[int, Figure]:
    return {n: mean_over_queries(rankings.top(n), rankings.writers) for n in SOFT_RANKS}


def summarise(distances: np.ndarray, writers: Labels, known: Labels | None = None) -> Summary:
    """Score `distances`. The parameters are those of `rank_queries`.

    The EER is over the pairs of each query with every other page. Those of an unsuitable
    query are rejected at any threshold.
    """
    rankings = rank_queries(distances, writers, known)
    scores = -distances[rankings.rows].astype(np.result_type(distances, np.float32))
    scores[np.isnan(scores) | (rankings.nearest < 0)[:, None]] = -np.inf
    same, different = (mask[rankings.rows] for mask in pair_masks(writers, known))
    det = error_rates(scores[same], scores[different])
    resampled = _resampled_eers(scores, same, different, rankings.writers)

    def mean(values: np.ndarray) -> Figure:
        return mean_over_queries(values, rankings.writers)

    hard = {n: rankings.hard(n) for n in HARD_RANKS}
    return Summary(
        rankings,
        map=mean(rankings.average_precision),
        eer=_figure(crossing(*det), resampled),
        top=top_n(rankings),
        soft={n: mean(rankings.soft(n)) for n in SOFT_RANKS},
        hard={n: None if flags is None else mean(flags) for n, flags in hard.items()},
        det=det,
    )


def _draws(writers: int) -> np.ndarray:
    """[resamples, writers]: how often each is drawn."""
    return np.random.default_rng(0).multinomial(writers, [1 / writers] * writers, _RESAMPLES)


def _figure(value: float, resampled: np.ndarray) -> Figure:
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Figure(float(value), float(min(low, value)), float(max(high, value)))


def _resampled_eers(
    scores: np.ndarray, same: np.ndarray, different: np.ndarray, writers: np.ndarray
) -> np.ndarray:
    """From each writer's counts of pairs between thresholds, so that nothing is sorted again."""
    levels = np.linspace(0, 1, _MOST_THRESHOLDS)
    thresholds = np.unique(np.quantile(scores[same], levels, method="nearest"))
    _, groups = np.unique(writers, return_inverse=True)
    counts = np.zeros((2, groups.max() + 1, 2 * len(thresholds) + 1))
    for row, group in enumerate(groups):
        # Odd bins hold the scores that equal a threshold, and even ones those in between.
        bins = thresholds.searchsorted(scores[row]) + thresholds.searchsorted(scores[row], "right")
        for total, mask in zip(counts, (same, different), strict=True):
            total[group] += np.bincount(bins[mask[row]], minlength=total.shape[1])
    passed = np.pad(_draws(counts.shape[1]) @ counts[..., ::-1], [(0, 0), (0, 0), (1, 0)]).cumsum(2)
    rates = passed / passed[..., -1:]
    return np.array([crossing(false, 1 - true) for true, false in zip(*rates, strict=True)])
