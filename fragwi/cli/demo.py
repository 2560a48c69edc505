"""`fragwi demo`"""

from itertools import count
from pathlib import Path

import click

from fragwi.cli import options
from fragwi.cli.output import printable, say, workers_with_progress


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), default="fragwi-demo")
@options.jobs_option
def demo(folder: Path, jobs: int | None) -> None:
    """Try fragwi on a small synthetic case.

    The case is drawn in FOLDER, by default fragwi-demo, and identified, with a report. It stays as
    an example of how to lay out a case, and no file of yours in it is overwritten.
    """
    from fragwi.casework.identification import identify_case
    from fragwi.cli.identify import print_identification
    from fragwi.reporting.report import write_report
    from fragwi.synthetic.demo import NOTE, POPULATION, write_demo

    case = write_demo(folder)
    say(f"Drew the case in {folder}: known/, questioned/ and {POPULATION}/.")
    with workers_with_progress(jobs) as workers:
        found = identify_case(case.questioned, case.known, workers=workers)
    print_identification(found, "table")
    for path, writer in case.truth.items():
        click.echo(printable(f"{path.name} was drawn as {writer or 'a stranger'}."))
    click.echo(NOTE)
    report = _report_path(folder, NOTE)
    with workers_with_progress(jobs) as workers:
        write_report(found, report, note=NOTE, workers=workers)
    say(f"Open {report} for the report.")


def _report_path(folder: Path, note: str) -> Path:
    """The first name that is free or holds the demo's own report, known by its `note`."""
    paths = (folder / f"report{f'-{n}' if n > 1 else ''}.html" for n in count(1))
    return next(
        path
        for path in paths
        if not path.exists() or (path.is_file() and note.encode() in path.read_bytes())
    )
