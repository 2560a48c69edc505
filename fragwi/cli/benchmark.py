"""`fragwi benchmark`"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fragwi.cli import options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import (
    print_csv,
    print_json,
    print_table,
    printable,
    say,
    workers_with_progress,
)

if TYPE_CHECKING:
    from fragwi.evaluation.benchmark import Benchmark

_OUTPUT = click.Path(dir_okay=False, path_type=Path)
_SPLIT = {
    "dataset": click.argument("dataset"),
    "root": click.option(
        "--root", metavar="DIR", help="The download of the public set that DATASET names."
    ),
    "protocol": click.option(
        "--protocol",
        metavar="NAME",
        help="leave-one-out, known-questioned, two-pages, or one of the set's own.",
    ),
    "train": click.option("--train", metavar="DATASET", help="Pages to fit the model on."),
    "questioned": click.option(
        "--questioned", metavar="DATASET", help="Labelled pages to search for in DATASET."
    ),
    "max_writers": click.option(
        "--max-writers",
        type=click.IntRange(min=2),
        metavar="N",
        help="Test on the first N writers.",
    ),
    "writer_pattern": options.writer_pattern_option,
    "use_layout": options.layout_option,
}

split_options = options.gathered("pages", _SPLIT)
"""The arguments of `make_split`."""


def _list_sets(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if not wanted:
        return
    from fragwi.evaluation.catalogue import data_manifests

    for name, each in data_manifests().items():
        click.echo(f"{name}: {each.title}, by {each.makers}")
        click.echo(f"  Source: {each.source}\n  Terms: {each.terms}\n  {each.layout}")
        click.echo(f"  Its own protocols: {', '.join(each.protocols)}\n")
    context.exit()


post_options = options.gathered(
    "steps",
    {
        "rerank": click.option(
            "--rerank", is_flag=True, help="The best chain that uses the test collection."
        ),
        "whiten": click.option(
            "--whiten", type=click.Choice(["train", "test"]), help="Fit PCA whitening on these."
        ),
        "components": click.option(
            "--components",
            default=256,
            metavar="N",
            show_default=True,
            help="The most that --whiten keeps.",
        ),
        "krnn": click.option(
            "--krnn", type=int, metavar="K", help="Average with the mutual K nearest pages."
        ),
    },
)
"""The arguments of `PostProcessing`."""

result_options = options.gathered(
    "outputs",
    {
        "distances": click.option(
            "--distances", type=_OUTPUT, metavar="FILE.npy", help="Save the scored matrix."
        ),
        "plot": options.plot_option("the CMC and DET curves"),
        "errors": click.option(
            "--errors", is_flag=True, help="List the wrong answers under the table."
        ),
        "output_format": options.format_option,
    },
)
"""The arguments of `Outputs`."""


@dataclass(frozen=True)
class Outputs:
    """How a result is to be shown. Its files are checked at once, before the work."""

    output_format: str
    errors: bool
    distances: Path | None = None
    plot: Path | None = None

    def __post_init__(self) -> None:
        from fragwi.evaluation.benchmark import DISTANCES

        if self.distances:
            DISTANCES.check(self.distances)

    def show(self, result: "Benchmark") -> None:
        from fragwi.evaluation.document import describe_benchmark
        from fragwi.reading.page import page_name
        from fragwi.reporting.curves import plot_benchmark
        from fragwi.reporting.tables import benchmark_figures

        if self.output_format == "json":
            print_json(describe_benchmark(result))
        elif self.output_format == "csv":
            rows = [
                (name, *(figure or (None,) * 3), result.post.transductive)
                for name, figure in benchmark_figures(result).items()
            ]
            print_csv(("metric", "value", "low", "high", "transductive"), rows)
            for sentence in (*result.fitted, *result.notes):
                say(sentence)
        else:
            _print_result(result, self.errors)
        for part, page in result.left_out:
            fate = "Counted as a miss" if part == "questioned" else "Left out"
            say(f"{fate}: {page_name(page)}. {page.reason}")
        if self.distances:
            result.save_distances(self.distances)
        if self.plot:
            plot_benchmark(result, self.plot)


@click.command(cls=MethodCommand)
@split_options
@post_options
@result_options
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_sets,
    help="Describe the public sets, and exit.",
)
@options.jobs_option
@options.scheduler_option
@method_options
def benchmark(
    pages: dict[str, Any],
    steps: dict[str, Any],
    outputs: dict[str, Any],
    jobs: int | None,
    scheduler: str | None,
    method: dict[str, Any],
) -> None:
    """Measure a method on labelled pages.

    DATASET is a folder with a subfolder per writer, a manifest or, with --root, the name of a
    public set. The default protocol is leave-one-out. To compare with published figures, give
    --no-built-in: the default preset then learns from the protocol's pages alone.
    """
    from fragwi.backends.presets import make_backend
    from fragwi.evaluation.benchmark import backend_for, run_benchmark
    from fragwi.evaluation.postprocessing import PostProcessing
    from fragwi.evaluation.protocols import make_split

    # All that can be refused is refused before the long work.
    make_backend(**method)
    post, output = PostProcessing(**steps), Outputs(**outputs)
    with workers_with_progress(jobs, scheduler) as workers:
        split = make_split(**pages, workers=workers)
        result = run_benchmark(split, backend_for(split, **method), post=post, workers=workers)
    output.show(result)
    if result.unreadable:
        raise click.exceptions.Exit(1)


def _print_result(result: "Benchmark", errors: bool) -> None:
    from fragwi.evaluation.document import list_errors
    from fragwi.reporting.tables import percent, published_table, ranks_table

    split, summary = result.split, result.summary
    lines = [
        f"{result.method}, protocol {split.name}: "
        f"{len(summary.rankings.rows)} queries against {len(split.searched)} pages.",
        *result.fitted,
        *result.notes,
        "Figures are in percent, with 95% intervals over writers.",
        "",
        f"mAP {percent(summary.map, interval=True)}",
        f"EER {percent(summary.eer, interval=True)}",
        "",
    ]
    for line in lines:
        click.echo(printable(line))
    print_table(*ranks_table(result))
    if split.protocol.published:
        click.echo()
        caution = ""
        if result.incomparable:
            caution = f", {' and '.join(result.incomparable)}, and so not comparable"
        print_table(*published_table(result), title=f"Published figures{caution}:")
    if errors:
        rows = [
            (
                each["path"],
                each["writer"],
                each["writer_rank"],
                near.get("path"),
                near.get("writer"),
            )
            for each in list_errors(result)
            for near in [each["nearest"] or {"path": "unsuitable"}]
        ]
        click.echo()
        header = ("query", "writer", "writer's rank", "nearest page", "its writer")
        print_table(header, rows, title=f"Errors: {len(rows)}")
