"""`fragwi enroll`"""

from typing import TYPE_CHECKING, Any

import click

from fragwi.cli import options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import (
    print_json,
    print_rows,
    say,
    say_basis,
    unreadable_lines,
    workers_with_progress,
)

if TYPE_CHECKING:
    from fragwi.gallery.enrolment import Enrolment


@click.command(cls=MethodCommand)
@click.argument("gallery")
@click.argument("pages", nargs=-1, required=True)
@click.option("--model", metavar="OTHER", help="Use the model of this other gallery, for good.")
@click.option(
    "--labels/--no-labels",
    default=True,
    help="Take writers from subfolders and manifests, or enrol unlabelled.  [default: take them]",
)
@options.writer_pattern_option
@options.layout_option
@options.format_option
@options.jobs_option
@options.scheduler_option
@method_options
def enroll(
    gallery: str,
    pages: tuple[str, ...],
    output_format: str,
    jobs: int | None,
    scheduler: str | None,
    method: dict[str, Any],
    **choices: Any,
) -> None:
    """Create or extend the file GALLERY with PAGES.

    They may be labelled or not. Pages that are there already are passed over, so the same command
    finishes an interrupted run.
    """
    from fragwi.gallery import enrolment

    with workers_with_progress(jobs, scheduler) as workers:
        done = enrolment.enroll(gallery, pages, workers=workers, **choices, **method)
    counts = {
        "added": done.added,
        "repeated": done.repeated,
        "skipped": len(done.skipped),
        "failed": len(done.unreadable) + len(done.conflicts),
        "pages": done.pages,
    }
    if output_format == "json":
        print_json(done.to_dict())
    else:
        print_rows(output_format, list(counts), [list(counts.values())])
    if done.pages:
        say_basis(done.basis)
    for message in _remarks(done):
        say(message)
    if counts["failed"] or done.refit_blocked or not done.pages:
        raise click.exceptions.Exit(1)


def _remarks(done: "Enrolment") -> list[str]:
    remarks = [*done.notes, *map(str, done.skipped)]
    for count, text in (
        (done.fitted_on, "Pages that the model was fitted on"),
        (done.layouts, "Pages limited to their text by a layout file"),
        (done.labelled, "Enrolled pages that got a label"),
        (done.moved, "Enrolled pages found in a new place"),
    ):
        remarks += [f"{text}: {count}."] if count else []
    errors = [*done.conflicts, *done.refit_blocked]
    if done.refit_blocked:
        errors.append(
            "The gallery has outgrown its model, and will be less accurate until it is refitted. "
            "Enrol those files from where they are now, or remove them from the gallery."
        )
    if not done.pages:
        errors.append("The gallery holds no pages.")
    return remarks + unreadable_lines(done.unreadable) + [f"Error: {error}" for error in errors]
