"""`fragwi sweep`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fragwi.cli import options
from fragwi.cli.benchmark import split_options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import print_csv, print_json, print_table, say, workers_with_progress

if TYPE_CHECKING:
    from fragwi.evaluation.sweeps import Sweep

_output_option = click.option(
    "-o",
    "--output",
    required=True,
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for tables, the plot, keypoints and finished runs. Sweeps can share it.",
)


def _shared_options(command: options.Command) -> options.Command:
    for option in (
        method_options,
        options.jobs_option,
        options.format_option,
        _output_option,
        split_options,
    ):
        command = option(command)
    return command


@click.group()
def sweep() -> None:
    """Repeat an experiment of the fragment paper.

    Each takes its pages as `fragwi benchmark` does, but the default protocol is known against
    questioned: the paper's own, where the set has one. Run it again to resume it.
    """


@sweep.command(cls=MethodCommand)
@click.option(
    "--count", "counts", type=int, metavar="N", multiple=True, help="A number to try. Repeatable."
)
@_shared_options
def count(counts: tuple[int, ...], method: dict[str, Any], **arguments: Any) -> None:
    """Top-1 by fragments a page, for each --detector (figure 5)."""
    from fragwi.evaluation.sweeps import COUNTS, DETECTORS, count_sweep

    _refuse(method, "max_fragments", "--count")
    _run(count_sweep(counts or COUNTS, method.pop("detectors", DETECTORS)), method, **arguments)


@sweep.command(cls=MethodCommand)
@click.option(
    "--size", "sizes", type=int, metavar="N", multiple=True, help="A size to try. Repeatable."
)
@_shared_options
def size(sizes: tuple[int, ...], method: dict[str, Any], **arguments: Any) -> None:
    """Top-1 by fragment size, for SURF or each --detector (table 1)."""
    from fragwi.evaluation.sweeps import SIZES, size_sweep

    _refuse(method, "fragment_size", "--size")
    _run(size_sweep(sizes or SIZES, method.pop("detectors", ("surf",))), method, **arguments)


@sweep.command(cls=MethodCommand)
@_shared_options
def features(method: dict[str, Any], **arguments: Any) -> None:
    """Fragments against descriptors (tables 2 and 3)."""
    from fragwi.evaluation.sweeps import DESCRIPTORS, DETECTORS, feature_sweep

    only = method.pop("descriptor", None)
    descriptors = [] if only == "fragment" else [only] if only else list(DESCRIPTORS)
    _run(feature_sweep(method.pop("detectors", DETECTORS), descriptors), method, **arguments)


def _refuse(method: dict[str, Any], setting: str, instead: str) -> None:
    if setting in method:
        raise click.UsageError(f"This sweep varies --{setting.replace('_', '-')}: use {instead}.")


def _run(
    plan: "Sweep",
    method: dict[str, Any],
    *,
    pages: dict[str, Any],
    output: Path,
    output_format: str,
    jobs: int | None,
) -> None:
    from fragwi.evaluation.protocols import make_split
    from fragwi.evaluation.sweeps import run_sweep
    from fragwi.reporting import tables
    from fragwi.reporting.curves import plot_sweep
    from fragwi.reporting.figures import PLOT

    if (preset := method.pop("preset", "paper")) != "paper":
        raise click.UsageError(f"Sweeps vary the preset paper, not {preset!r}.")
    stem = output / f"sweep-{plan.name}"
    if output.exists():
        PLOT.check(stem.with_suffix(".png"))
        tables.check_sweep_tables(stem)
    rows = []
    with workers_with_progress(jobs) as workers:
        split = make_split(**pages, identification=True, workers=workers)
        for note in split.notes:
            say(note)
        for row in run_sweep(plan, split, output, settings=method, workers=workers):
            rows.append(row)
            top1 = tables.percent(row.figures["top1"])
            say(f"{row.series}, {row.value}: Top-1 {top1}{' (done before)' * row.resumed}")
    tables.write_sweep_tables(plan, rows, stem)
    plot_sweep(plan, rows, stem.with_suffix(".png"))
    fitted = list(dict.fromkeys(row.fitted for row in rows))
    header, records = tables.sweep_records(rows)
    if output_format == "json":
        runs = [dict(zip(header, record, strict=True)) for record in records]
        described = {"protocol": split.name, "fitted": fitted, "notes": split.notes}
        print_json({"sweep": plan.name, **described, "runs": runs})
    elif output_format == "csv":
        print_csv(header, records)
    else:
        print_table(*tables.sweep_table(plan, rows))
    say(f"Protocol {split.name}. {' '.join(fitted)}")
    say(f"Wrote {stem}.csv, .md and .png.")
