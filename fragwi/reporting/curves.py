"""Plots of benchmarks and sweeps."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fragwi.evaluation.benchmark import Benchmark
from fragwi.evaluation.sweeps import Sweep, SweepRow
from fragwi.reporting.figures import save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DET_TICKS = (0.01, 0.1, 1, 5, 20, 50)


def plot_benchmark(result: Benchmark, path: Path) -> None:
    """The CMC curve over writers, and the DET curve on normal deviates."""
    from matplotlib.ticker import MaxNLocator
    from scipy.special import ndtri

    figure = _figure(10)
    figure.suptitle(_title(result), parse_math=False)
    cmc, det = figure.subplots(1, 2)
    summary = result.summary
    ranks = np.arange(1, min(len({page.writer for page in result.split.searched}), 30) + 1)
    cmc.plot(ranks, [100 * summary.rankings.top(int(n)).mean() for n in ranks], marker=".")
    cmc.set(title="CMC", xlabel="N", ylabel="Top-N, %")
    cmc.xaxis.set_major_locator(MaxNLocator(integer=True))

    ticks = ndtri(np.array(_DET_TICKS) / 100)

    def deviates(rates: np.ndarray | float) -> np.ndarray:
        return np.clip(ndtri(rates), -6, 6)

    det.plot(*map(deviates, summary.det))
    eer = summary.eer.value
    det.plot(deviates(eer), deviates(eer), "o", label=f"EER {100 * eer:.2f}%")
    det.set_xticks(ticks, map(str, _DET_TICKS))
    det.set_yticks(ticks, map(str, _DET_TICKS))
    limits = ticks[0] - 0.1, max(ticks[-1], float(deviates(eer)) + 0.1)
    det.set(title="DET", xlim=limits, ylim=limits)
    det.set(xlabel="false acceptances, %", ylabel="false rejections, %")
    det.legend()
    _save(figure, path)


def plot_sweep(sweep: Sweep, rows: Sequence[SweepRow], path: Path) -> None:
    """Top-1 with its interval: a line for each series, or a point for each method."""
    figure = _figure(8)
    axes = figure.subplots()
    named = isinstance(rows[0].value, str)
    for series in dict.fromkeys(row.series for row in rows):
        own = [row for row in rows if row.series == series]
        places = [f"{row.value}\n{series}" if named else row.value for row in own]
        value, low, high = 100 * np.array([row.figures["top1"] for row in own]).T
        style = "o" if named else "o-"
        axes.errorbar(
            places, value, (value - low, high - value), fmt=style, capsize=3, label=series
        )
    if sweep.name == "count":
        counts = sorted({int(row.value) for row in rows})
        axes.set_xscale("log")
        axes.set_xticks(counts, map(str, counts))
        axes.minorticks_off()
    axes.set(xlabel=sweep.axis, ylabel="Top-1, %")
    axes.tick_params("x", labelsize="small")
    axes.legend()
    _save(figure, path)


def _title(result: Benchmark) -> str:
    words = [result.method, result.split.name]
    return ", ".join(words + ["transductive"] * result.post.transductive)


def _figure(width: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width, 4.5), layout="constrained")


def _save(figure: "Figure", path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    save_figure(figure, path)
