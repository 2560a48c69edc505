"""`fragwi reproduce`"""

from pathlib import Path

import click

from fragwi.cli import options
from fragwi.cli.output import print_csv, print_json, printable, say, workers_with_progress


@click.command()
@click.argument("result", metavar="RESULT.json")
@options.format_option
@options.jobs_option
def reproduce(result: str, output_format: str, jobs: int | None) -> None:
    """Run a saved result again, and name any difference.

    RESULT.json is what identify or compare printed with --format json. The exit status is 1 if an
    input, the model or a figure differs.
    """
    from fragwi.casework import reproduction

    with workers_with_progress(jobs) as workers:
        found = reproduction.reproduce(result, workers=workers)
    if found.folder != Path.cwd():
        say(f"Looked for the pages in {found.folder}, where the result was made.")
    if output_format == "json":
        print_json({"same": found.same, "differences": found.differences, "notes": found.notes})
    elif output_format == "csv":
        rows = [("difference", text) for text in found.differences]
        print_csv(("kind", "text"), rows + [("note", text) for text in found.notes])
    else:
        verdict = "The inputs, the model and the results are the same."
        for line in (*(found.differences or [verdict]), *found.notes):
            click.echo(printable(line))
    if not found.same:
        raise click.exceptions.Exit(1)
