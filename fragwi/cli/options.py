"""Options that several commands share, so that each has one name and one meaning."""

from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    show_default=True,
    help="How to print the results.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Pages worked on at once.  [default: all cores]",
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Read and encode the pages on this Dask scheduler's workers, such as tcp://host:8786.",
)
top_option = click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    default=5,
    show_default=True,
    help="How many to list.",
)
region_option = click.option(
    "--region",
    metavar="LEFT,TOP,WIDTH,HEIGHT",
    multiple=True,
    callback=lambda _context, _option, regions: regions or None,
    help="The part of each questioned page to use, in pixels as a viewer shows it. Repeatable.",
)
writer_pattern_option = click.option(
    "--writer-pattern",
    metavar="REGEX",
    help="Take writers from file names: the first group, or else the whole match.",
)
layout_option = click.option(
    "--layout/--no-layout",
    "use_layout",
    default=True,
    help="Use PAGE or ALTO files that lie beside the images.  [default: use them]",
)


def plot_option(picture: str, name: str = "--plot") -> Command:
    """An option whose file is checked before the work begins."""

    def check(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        if path:
            from fragwi.reporting.figures import PLOT

            PLOT.check(path)
        return path

    return click.option(
        name,
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE.png",
        callback=check,
        help=f"Also draw {picture}, as PNG, SVG or PDF.",
    )


def gathered(argument: str, options: Mapping[str, Command]) -> Command:
    """A decorator that adds `options`, whose values then arrive as one dict, `argument`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**values: Any) -> Any:
            own = {name: values.pop(name) for name in options}
            given = {name: value for name, value in own.items() if value not in (None, ())}
            return command(**values, **{argument: given})

        decorated: Command = gather
        for option in reversed(list(options.values())):
            decorated = option(decorated)
        return decorated

    return decorate
