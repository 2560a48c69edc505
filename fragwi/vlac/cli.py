"""`fragwi vlac`: the plugin's own commands."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from fragwi.cli.benchmark import split_options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.options import Command, format_option, jobs_option, plot_option, scheduler_option
from fragwi.cli.output import print_json, print_rows, say, workers_with_progress
from fragwi.errors import MissingExtraError

if TYPE_CHECKING:
    from fragwi.vlac.backend import VlacBackend


@click.group()
def vlac() -> None:
    """Tools for the letter-by-letter preset."""


@vlac.command()
@click.argument("name", required=False)
def download(name: str | None) -> None:
    """Fetch a recogniser from the model hub.

    It is NAME, or else the ready one. Its folder is printed.
    """
    from fragwi.vlac import hub, registry

    registry.require_extra()
    click.echo(hub.download(name or hub.READY_RECOGNIZER))


@vlac.command(cls=MethodCommand)
@split_options
@plot_option("each character's mAP against its frequency")
@format_option
@jobs_option
@scheduler_option
@method_options
def characters(
    pages: dict[str, Any],
    plot: Path | None,
    output_format: str,
    jobs: int | None,
    scheduler: str | None,
    method: dict[str, Any],
) -> None:
    """List how well each character alone tells writers apart.

    This is the paper's figure 4. DATASET is as for benchmark. Its training pages are used, if it
    has any. The preset is always vlac.
    """
    from fragwi.evaluation.protocols import make_split
    from fragwi.vlac.analysis import rank_characters
    from fragwi.vlac.plots import plot_characters

    backend = _backend(**method)
    with workers_with_progress(jobs, scheduler) as workers:
        split = make_split(**pages, workers=workers)
        ranking = rank_characters(backend, split.train or split.searched, workers)
    header = ("character", "count", "frequency", "map", "selected")
    _print(output_format, header, ranking.characters, (*split.notes, *ranking.notes))
    if plot:
        plot_characters(ranking, plot)


@vlac.command(cls=MethodCommand)
@split_options
@plot_option("the mAP against tau and against n")
@format_option
@jobs_option
@scheduler_option
@method_options
def selection(
    pages: dict[str, Any],
    plot: Path | None,
    output_format: str,
    jobs: int | None,
    scheduler: str | None,
    method: dict[str, Any],
) -> None:
    """Measure the mAP by tau and by number of characters.

    This is the paper's figure 3. DATASET is as for benchmark, and is tested leave-one-out. The
    characters are ranked on its training pages, or on --train. The preset is always vlac.
    """
    from fragwi.evaluation.protocols import make_split
    from fragwi.vlac.analysis import rank_characters, selection_curves
    from fragwi.vlac.plots import plot_selection

    backend = _backend(**method)
    with workers_with_progress(jobs, scheduler) as workers:
        split = make_split(**pages, workers=workers)
        if split.known:
            raise click.UsageError(f"This tests leave-one-out, which {split.name} is not.")
        if not split.train:
            raise click.UsageError("The characters are ranked on training pages: give --train.")
        ranking = rank_characters(backend, split.train, workers)
        curves = selection_curves(ranking, split.questioned, workers)
    cuts = [*curves.by_tau.items(), *((None, cut) for cut in curves.by_count)]
    rows = [(tau, c.kept, c.last.label, c.last.precision, c.precision) for tau, c in cuts]
    header = ("tau", "n", "nth_character", "nth_map", "map")
    _print(output_format, header, rows, (*split.notes, *curves.notes))
    if plot:
        plot_selection(curves, plot)


def _backend(preset: str = "vlac", **settings: Any) -> "VlacBackend":
    from fragwi.backends.presets import make_backend

    if preset != "vlac":
        raise click.UsageError(f"Only the preset vlac has characters, not {preset!r}.")
    return cast("VlacBackend", make_backend(preset, **settings))


def _print(
    output_format: str, header: Sequence[str], rows: Sequence[Sequence[Any]], notes: Sequence[str]
) -> None:
    if output_format == "json":
        print_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        print_rows(output_format, header, rows)
    for sentence in notes:
        say(sentence)


def _training_options(command: Command) -> Command:
    options = [
        click.argument("output", type=click.Path(dir_okay=False, path_type=Path)),
        click.option(
            "--recipe",
            type=click.Choice(["cpu", "paper"]),
            default="cpu",
            show_default=True,
            help="Minutes on a CPU, or the paper's sizes and schedule, which need a GPU.",
        ),
        click.option("--steps", type=click.IntRange(min=0), help="0 gives an untrained network."),
        click.option("--batch", type=click.IntRange(min=1), help="Lines in a step."),
        click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="[default: 0]"),
        click.option(
            "--binarization",
            type=click.Choice(["own", "sauvola"]),
            default="own",
            show_default=True,
            help="Ours, or the paper's.",
        ),
        jobs_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@vlac.command()
@click.argument("manifest", type=click.Path(dir_okay=False, path_type=Path))
@_training_options
def train_recognizer(
    manifest: Path, output: Path, jobs: int | None, binarization: str, **settings: Any
) -> None:
    """Train a line recogniser for --recognizer.

    MANIFEST is a CSV file with the columns path and text; the lines of a page are joined by
    " | ". OUTPUT is an ONNX file. Repeat an interrupted command to resume it.
    """
    with _training(output, jobs), workers_with_progress(jobs) as workers:
        from fragwi.vlac.training import recipes, recognizer, samples

        lines = samples.read_lines(manifest, workers, transcribed=True, binarization=binarization)
        recipe = _announce(lines, recipes.RECOGNIZER_RECIPES, **settings)
        losses = recognizer.train_recognizer(
            lines.strips, lines.texts, output, recipe, progress=workers.progress
        )
    _conclude(output, losses)


@vlac.command()
@click.argument("pages", nargs=-1, required=True, type=click.Path(path_type=Path))
@_training_options
def train_features(
    pages: tuple[Path, ...], output: Path, jobs: int | None, binarization: str, **settings: Any
) -> None:
    """Train a feature network for --features.

    PAGES need no labels, but each must be in one hand. OUTPUT is an ONNX file. Repeat an
    interrupted command to resume it.
    """
    with _training(output, jobs), workers_with_progress(jobs) as workers:
        from fragwi.vlac.training import features, recipes, samples

        lines = samples.read_lines(pages, workers, binarization=binarization)
        recipe = _announce(lines, recipes.FEATURE_RECIPES, **settings)
        losses = features.train_features(lines.pages, output, recipe, progress=workers.progress)
    _conclude(output, losses)


@contextmanager
def _training(output: Path, jobs: int | None) -> Iterator[None]:
    """Check what can be checked before any page is read, and hold PyTorch to `jobs` threads."""
    from fragwi.vlac.training.destination import check_destination

    if not all(map(find_spec, ("torch", "onnx", "onnxscript"))):
        raise MissingExtraError.of("train", "Training")
    check_destination(output)
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(jobs or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _announce(lines: Any, recipes: Mapping[str, Any], recipe: str, **changes: int | None) -> Any:
    given = {name: value for name, value in changes.items() if value is not None}
    chosen = replace(recipes[recipe], **given)
    for sentence in lines.skipped:
        say(f"Skipped: {sentence}")
    say(f"Training on {len(lines.strips):,} lines: {chosen.steps:,} steps of {chosen.batch}.")
    return chosen


def _conclude(output: Path, losses: list[float]) -> None:
    if losses:
        span = max(len(losses) // 20, 1)
        first, last = sum(losses[:span]) / span, sum(losses[-span:]) / span
        say(f"The loss went from {first:.3f} to {last:.3f}.")
    say(f"Wrote {output}.")
