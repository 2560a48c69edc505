"""Draw figures 3 and 4 of the VLAC paper."""

from pathlib import Path

from matplotlib.figure import Figure

from fragwi.reporting.figures import save_figure
from fragwi.vlac.analysis import Ranking, SelectionCurves

_MARKED_TAUS = (0.2, 0.8)
# Rarer characters crowd in one corner, where their names would make a blot.
_LEAST_NAMED_FREQUENCY = 0.05


def plot_selection(curves: SelectionCurves, path: Path) -> None:
    figure = Figure((10, 4), layout="constrained")
    by_tau, by_count = figure.subplots(1, 2, sharey=True)
    by_tau.plot(list(curves.by_tau), [100 * c.precision for c in curves.by_tau.values()], ".-")
    by_tau.set(title="Characters within tau of the best", xlabel="tau", ylabel="test mAP, %")
    counts = [cut.kept for cut in curves.by_count]
    by_count.plot(counts, [100 * cut.precision for cut in curves.by_count], ".-")
    by_count.set(title="The n best characters", xlabel="n")
    alone = by_count.twinx()
    alone.plot(counts, [100 * cut.last.precision for cut in curves.by_count], ".-", color="C3")
    alone.set_ylabel("training mAP of the nth alone, %", color="C3")
    for tau, style in zip(_MARKED_TAUS, (":", "--"), strict=True):
        by_count.axvline(curves.by_tau[tau].kept, color="grey", ls=style, label=f"tau {tau}")
    by_count.legend(loc="center right")
    by_tau.grid(alpha=0.3)
    by_count.grid(alpha=0.3)
    save_figure(figure, path)


def plot_characters(ranking: Ranking, path: Path) -> None:
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    for selected, name in ((True, "selected"), (False, "not selected")):
        own = [character for character in ranking.characters if character.selected == selected]
        places = [(character.frequency, 100 * character.precision) for character in own]
        axes.scatter([x for x, _ in places], [y for _, y in places], s=14, label=name)
        for character, place in zip(own, places, strict=True):
            if selected or character.frequency >= _LEAST_NAMED_FREQUENCY:
                axes.annotate(
                    character.label, place, (3, 3), textcoords="offset points", parse_math=False
                )
    axes.set(xlabel="count, over that of the commonest character", ylabel="mAP alone, %")
    axes.legend(loc="lower right")
    axes.grid(alpha=0.3)
    save_figure(figure, path)
