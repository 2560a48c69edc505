"""`fragwi gallery`"""

import json
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from fragwi.gallery.gallery import Gallery
    from fragwi.storage.salvage import Losses

_gallery_argument = click.argument("path", metavar="GALLERY")
_skip_damaged_option = click.option(
    "--skip-damaged", is_flag=True, help="Name the damaged pages, and go on without them."
)
_PAGE_COLUMNS = ("path", "page", "writer", "region", "layout", "sha256", "omit")


def _file_options(verb: str) -> options.Command:
    """`--file` and `--page`, whose values arrive as one list, `files`."""

    def decorate(command: options.Command) -> options.Command:
        @click.option(
            "--file",
            "files",
            multiple=True,
            metavar="PATH",
            help=f"{verb} the pages of this file or folder. Repeatable.",
        )
        @click.option(
            "--page",
            "pages",
            multiple=True,
            metavar="N[-M]",
            help="Only this page of the file, or these. Repeatable.",
        )
        @wraps(command)
        def gather(files: tuple[str, ...], pages: tuple[str, ...], **values: Any) -> Any:
            from fragwi.reading.manifests import page_range

            if pages and len(files) != 1:
                raise click.UsageError("--page needs exactly one --file.")
            chosen = [(files[0], page_range(text)) for text in pages]
            return command(files=chosen or list(files), **values)

        return gather

    return decorate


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
    if population := facts.get("population"):
        facts["population"] = population["source"]
    rows = [(name, v if isinstance(v, str) else json.dumps(v)) for name, v in facts.items()]
    print_rows(output_format, ("name", "value"), rows)


@gallery.command("list")
@_gallery_argument
@options.format_option
@_skip_damaged_option
def list_(path: str, output_format: str, skip_damaged: bool) -> None:
    """List the pages of GALLERY."""
    from fragwi.gallery.upkeep import list_gallery
    from fragwi.reading.regions import boxes_text

    records = _sound_pages(path).records if skip_damaged else list_gallery(path)
    rows = [
        (
            r.name,
            r.number,
            r.writer,
            r.region and boxes_text([r.region]),
            r.layout,
            r.sha256,
            boxes_text(r.omit),
        )
        for r in records
    ]
    if output_format == "json":
        pages = [
            dict(zip(_PAGE_COLUMNS, row, strict=True), region=record.region, omit=record.omit)
            for row, record in zip(rows, records, strict=True)
        ]
        print_json({"pages": pages})
    elif output_format == "csv":
        print_csv(_PAGE_COLUMNS, rows)
    else:
        print_table(_PAGE_COLUMNS[:4], [row[:4] for row in rows])


@gallery.command()
@_gallery_argument
@click.argument("manifest", required=False)
@_file_options("Label")
@click.option("--writer", help="The label for those pages.")
@click.option("--clear", is_flag=True, help="Take their labels away.")
@click.option("--skip-absent", is_flag=True, help="Go on if some of the pages are not enrolled.")
@options.jobs_option
def label(
    path: str,
    manifest: str | None,
    files: list[Any],
    writer: str | None,
    clear: bool,
    skip_absent: bool,
    jobs: int | None,
) -> None:
    """Set, change or clear the labels of pages in GALLERY.

    MANIFEST is a CSV file with the columns path and writer, and page or region to pick within a
    file. An empty writer clears a label. What 'gallery list' and 'cluster' print as CSV will do.
    For a few pages, give --file with --writer or --clear instead.
    """
    from fragwi.gallery import labelling

    if bool(manifest) == bool(files) or bool(writer) + clear != bool(files):
        raise click.UsageError("Give a MANIFEST, or else --file with either --writer or --clear.")
    labels = manifest or dict.fromkeys(files, writer)
    with workers_with_progress(jobs) as workers:
        done = labelling.label(path, labels, skip_absent=skip_absent, index=True, workers=workers)
    for absence in done.absent:
        say(absence)
    cleared = sum(change.writer is None for change in done.changes)
    first = sum(change.record.writer is None for change in done.changes)
    say(
        f"Labels set: {first}. Changed: {len(done.changes) - first - cleared}. "
        f"Cleared: {cleared}. As they were: {done.unchanged}."
    )


@gallery.command()
@_gallery_argument
@click.argument("old")
@click.argument("new")
@_file_options("Rename only")
@options.jobs_option
def rename(path: str, old: str, new: str, files: list[Any], jobs: int | None) -> None:
    """Rename the writer OLD in GALLERY. If NEW exists, the two are merged."""
    from fragwi.gallery import labelling

    with workers_with_progress(jobs) as workers:
        done = labelling.rename(path, old, new, pages=files, index=True, workers=workers)
    joined = f" They have joined those that {new!r} had." if done.merged else ""
    say(f"Pages renamed: {len(done.changes)}.{joined}")


@gallery.command()
@_gallery_argument
@click.argument("named", nargs=-1, metavar="[WRITER]...")
@click.option("--writer", "writers", multiple=True, help="The same as WRITER. Repeatable.")
@_file_options("Remove")
@click.option("--manifest", metavar="FILE.csv", help="Remove the pages that it lists.")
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
    """Erase each WRITER, or single pages, from GALLERY.

    The image files are left alone. The same command finishes an interrupted one.
    """
    from fragwi.gallery import upkeep

    with workers_with_progress(jobs, scheduler) as workers:
        done = upkeep.remove(path, named + writers, workers=workers, **choices)
    if done.resumed:
        say("Those pages are not in the gallery. An earlier removal was unfinished, and goes on.")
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
    """Give GALLERY a new model, and encode its pages again.

    The default method takes the built-in population's. Options that choose a method replace the
    stored ones.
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
@click.option("--dry-run", is_flag=True, help="Name all that is damaged, and change nothing.")
def repair(path: str, dry_run: bool) -> None:
    """Drop the damaged pages of GALLERY, and keep the rest."""
    from fragwi.gallery import repairing

    with workers_with_progress(None) as workers:
        done = repairing.repair(path, dry_run=dry_run, workers=workers)
    _say_losses(done.losses)
    if done.original:
        say(f"The file as it was is kept as {done.original}.")
    if not done.losses:
        say(f"Nothing is damaged. Pages: {done.pages}.")
    elif dry_run:
        say(f"Nothing was changed. Sound pages: {done.pages}.")
        raise click.exceptions.Exit(1)
    else:
        again = " 'fragwi enroll' brings them back from their files." if done.losses.pages else ""
        say(f"Pages left: {done.pages}. Pages dropped: {len(done.losses.pages)}.{again}")


def _sound_pages(path: str) -> "Gallery":
    from fragwi.gallery.repairing import open_sound_pages

    opened, losses = open_sound_pages(path)
    _say_losses(losses)
    return opened


def _say_losses(losses: "Losses") -> None:
    for page in losses.pages:
        say(f"Damaged: {page}")
    for name in losses.attachments:
        say(f"Damaged: the stored {name}, which is worked out again when it is needed.")
    if losses.broken:
        say("The database itself is damaged, so pages may be lost that cannot be named.")


@gallery.command()
@_gallery_argument
@click.argument("output", required=False, metavar="[FILE.npz]")
@click.option("--overwrite", is_flag=True, help="Replace an earlier export.")
@_skip_damaged_option
def export(path: str, output: str | None, overwrite: bool, skip_damaged: bool) -> None:
    """Write the vectors, labels and paths of GALLERY for NumPy.

    By default the file goes beside it.
    """
    from fragwi.gallery.gallery import Gallery
    from fragwi.gallery.upkeep import export_gallery

    opened = _sound_pages(path) if skip_damaged else Gallery.open(path)
    target = output or Path(path).with_suffix(".npz")
    export_gallery(opened, target, overwrite=overwrite)
    say(f"Wrote {target}.")
