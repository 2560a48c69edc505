"""`fragwi vlac`: the plugin's own commands."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from fragwi.cli.options import Command, jobs_option
from fragwi.cli.output import say, workers_with_progress
from fragwi.errors import MissingExtraError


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
        jobs_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@vlac.command()
@click.argument("manifest", type=click.Path(dir_okay=False, path_type=Path))
@_training_options
def train_recognizer(manifest: Path, output: Path, jobs: int | None, **settings: Any) -> None:
    """Train a line recogniser for --recognizer.

    MANIFEST is a CSV file with the columns path and text; the lines of a page are joined by
    " | ". OUTPUT is an ONNX file. Repeat an interrupted command to resume it.
    """
    with _training(output, jobs), workers_with_progress(jobs) as workers:
        from fragwi.vlac.training import recipes, recognizer, samples

        lines = samples.read_lines(manifest, workers, transcribed=True)
        recipe = _announce(lines, recipes.RECOGNIZER_RECIPES, **settings)
        losses = recognizer.train_recognizer(
            lines.strips, lines.texts, output, recipe, progress=workers.progress
        )
    _conclude(output, losses)


@vlac.command()
@click.argument("pages", nargs=-1, required=True, type=click.Path(path_type=Path))
@_training_options
def train_features(
    pages: tuple[Path, ...], output: Path, jobs: int | None, **settings: Any
) -> None:
    """Train a feature network for --features.

    PAGES need no labels. OUTPUT is an ONNX file. Repeat an interrupted command to resume it.
    """
    with _training(output, jobs), workers_with_progress(jobs) as workers:
        from fragwi.vlac.training import features, recipes, samples

        lines = samples.read_lines(pages, workers)
        recipe = _announce(lines, recipes.FEATURE_RECIPES, **settings)
        losses = features.train_features(lines.strips, output, recipe, progress=workers.progress)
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
