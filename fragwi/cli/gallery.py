"""`fragwi gallery`"""

import json
from pathlib import Path
from typing import Any

import click

from fragwi.cli import options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import (
    print_csv,
    print_json,
    print_rows,
    print_table,
    say,
    workers_with_progress,
)

_gallery_argument = click.argument("path", metavar="GALLERY")
_PAGE_COLUMNS = ("path", "page", "writer", "region", "layout", "sha256")


@click.group()
def gallery() -> None:
    """Look into a gallery file, or change it."""


@gallery.command()
@_gallery_argument
@options.format_option
def info(path: str, output_format: str) -> None:
    """Check GALLERY for damage, and describe it."""
    from fragwi.gallery.upkeep import gallery_info

    facts = gallery_info(path)
    if output_format == "json":
        print_json(facts)
        return
    facts |= facts.pop("settings", {})
    rows = [(name, v if isinstance(v, str) else json.dumps(v)) for name, v in facts.items()]
    print_rows(output_format, ("name", "value"), rows)


@gallery.command("list")
@_gallery_argument
@options.format_option
def list_(path: str, output_format: str) -> None:
    """List the pages of GALLERY."""
    from fragwi.gallery.upkeep import list_gallery

    records = list_gallery(path)
    rows = [
        (r.name, r.number, r.writer, r.region and ",".join(map(str, r.region)), r.layout, r.sha256)
        for r in records
    ]
    if output_format == "json":
        pages = [
            dict(zip(_PAGE_COLUMNS, row, strict=True), region=record.region)
            for row, record in zip(rows, records, strict=True)
        ]
        print_json({"pages": pages})
    elif output_format == "csv":
        print_csv(_PAGE_COLUMNS, rows)
    else:
        print_table(_PAGE_COLUMNS[:4], [row[:4] for row in rows])


@gallery.command()
@_gallery_argument
@click.argument("named", nargs=-1, metavar="[WRITER]...")
@click.option("--writer", "writers", multiple=True, help="The same as WRITER. Repeatable.")
@click.option(
    "--file", "files", multiple=True, metavar="PATH", help="Remove this file's pages. Repeatable."
)
@click.option(
    "--refit/--no-refit",
    default=True,
    help="Fit the model again if the pages helped to fit it.  [default: refit]",
)
@options.jobs_option
@options.scheduler_option
def remove(
    path: str,
    named: tuple[str, ...],
    writers: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    **choices: Any,
) -> None:
    """Erase every page of each WRITER from GALLERY. The image files are left alone."""
    from fragwi.gallery import upkeep

    with workers_with_progress(jobs, scheduler) as workers:
        done = upkeep.remove(path, named + writers, workers=workers, **choices)
    say(f"Pages removed: {done.removed}. Pages left: {done.pages}.")
    if done.refitted:
        say("The model was fitted again without them.")
    for problem in done.refit_blocked:
        say(f"Error: {problem}")
    if done.traces:
        origin = "The model, which is another gallery's," if done.shared else "The model"
        say(
            f"{origin} was fitted partly on removed pages ({done.traces}), and keeps statistics of "
            "their writing, though no name or path; 'fragwi gallery refit' replaces it."
        )
    if done.refit_blocked:
        raise click.exceptions.Exit(1)


@gallery.command(cls=MethodCommand)
@_gallery_argument
@click.option("--model", metavar="OTHER", help="Take this other gallery's model, and fit none.")
@options.jobs_option
@options.scheduler_option
@method_options
def refit(
    path: str, model: str | None, jobs: int | None, scheduler: str | None, method: dict[str, Any]
) -> None:
    """Fit a new model on the pages of GALLERY.

    All of them are encoded again. Options that choose a method replace the stored ones.
    """
    from fragwi.gallery.sources import SourcesError
    from fragwi.gallery.upkeep import refit_gallery

    try:
        with workers_with_progress(jobs, scheduler) as workers:
            pages = refit_gallery(path, model=model, workers=workers, **method)
    except SourcesError as error:
        for problem in error.problems:
            say(f"Error: {problem}")
        raise click.ClickException(
            "Nothing was changed. Enrol those files from where they are now, or remove them."
        ) from error
    say(f"Pages encoded with the new model: {pages}.")


@gallery.command()
@_gallery_argument
@click.argument("output", required=False, metavar="[FILE.npz]")
@click.option("--overwrite", is_flag=True, help="Replace an earlier export.")
def export(path: str, output: str | None, overwrite: bool) -> None:
    """Write the vectors, labels and paths of GALLERY for NumPy.

    By default the file goes beside it.
    """
    from fragwi.gallery.gallery import Gallery
    from fragwi.gallery.upkeep import export_gallery

    opened = Gallery.open(path)
    target = output or Path(path).with_suffix(".npz")
    export_gallery(opened, target, overwrite=overwrite)
    say(f"Wrote {target}.")
