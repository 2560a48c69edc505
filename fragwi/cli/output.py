"""Results go to standard output; progress and messages go to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from fragwi.parallel import Workers
from fragwi.reporting.text import printable

if TYPE_CHECKING:
    from fragwi.evidence.findings import Basis
    from fragwi.reading.page import LeftOut


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def say_basis(basis: "Basis | None") -> None:
    """Name the population behind a model."""
    if basis:
        size = f"{basis.pages} pages by {basis.writers} writers"
        say(f"The model rests on the {basis.source}: {size}.")
    else:
        say("The model rests on no population, only on the pages that it was fitted on.")


def unreadable_lines(pages: Sequence["LeftOut"]) -> list[str]:
    """A line for each, as far as a screen holds them. JSON lists them all."""
    from fragwi.reading.listing import a_few

    return [f"Error: {reason}" for reason in a_few([page.reason for page in pages], 20)]


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def print_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from fragwi.reporting.spreadsheet import csv_text

    sys.stdout.buffer.write(csv_text(header, rows).encode(errors="backslashreplace"))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "") -> None:
    """Cells are plain text, never markup. Floats get three decimals, and None is empty."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        if isinstance(value, float):
            return Text(f"{value:.3f}", justify="right")
        return Text("" if value is None else printable(value))

    columns = (Column(Text(name), overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*map(cell, row))
    if title:
        click.echo(printable(title))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


def print_rows(output_format: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    (print_csv if output_format == "csv" else print_table)(header, rows)


@contextmanager
def workers_with_progress(jobs: int | None, scheduler: str | None = None) -> Iterator[Workers]:
    """Workers that draw a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield Workers(jobs, scheduler=scheduler, fork=True)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Redrawn by `show`: with a thread of its own, the work could not be forked.
    with Progress(
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task, drawn = bar.add_task("Starting", total=None), 0.0

        def show(stage: str, done: int, total: int) -> None:
            nonlocal drawn
            if due := done <= 1 or time.monotonic() - drawn > 0.1:
                drawn = time.monotonic()
            bar.update(task, description=stage, completed=done, total=total, refresh=due)

        yield Workers(jobs, show, scheduler, fork=True)
