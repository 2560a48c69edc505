"""`fragwi compare`"""

from typing import TYPE_CHECKING, Any

import click

from fragwi.cli import options
from fragwi.cli.casework import (
    Report,
    other_hand_text,
    ratio_text,
    reference_option,
    report_options,
    say_notes,
)
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import print_csv, print_json, printable, say, workers_with_progress

if TYPE_CHECKING:
    from fragwi.casework.results import Comparison

_CSV_HEADER = ("outcome", "score", "log10_lr", "capped", "sentence", "reason")


@click.command(cls=MethodCommand)
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@reference_option
@options.region_option
@options.format_option
@report_options
@options.writer_pattern_option
@options.layout_option
@options.jobs_option
@method_options
def compare(
    output_format: str, report: Report, jobs: int | None, method: dict[str, Any], **case: Any
) -> None:
    """Weigh whether A and B are in the same hand.

    A is the questioned writing and B the specimens. Each is a file, a folder or a manifest. The
    answer is a likelihood ratio, against a population of other writers.
    """
    from fragwi.casework import comparison
    from fragwi.reading.page import page_name

    with workers_with_progress(jobs) as workers:
        found = comparison.compare(workers=workers, **case, **method)
    if output_format == "json":
        print_json(found.to_dict())
    elif output_format == "csv":
        print_csv(_CSV_HEADER, [[found.to_dict().get(key) for key in _CSV_HEADER]])
    else:
        for line in _lines(found):
            click.echo(printable(line))
        for other in found.other_hands:
            name = page_name(other.examined.record)
            click.echo(printable(f"Another hand on {name}, in {other_hand_text(other)}"))
    say_notes(found)
    for page in (*found.first, *found.second):
        if page.unsuitable:
            say(f"Skipped {page_name(page.record)}: {page.unsuitable}")
    report.write(found, jobs)


def _lines(found: "Comparison") -> list[str]:
    lines = [f"Outcome: {found.outcome}", f"  {found.reason}"]
    if (candidate := found.candidate) is None:
        return lines
    lines.append(f"Score: {candidate.score:.3f}")
    if candidate.characters:
        distances = ", ".join(f"{key} {value:.2f}" for key, value in candidate.characters.items())
        lines.append(f"Distance by character: {distances}")
    if candidate.log10_lr is not None:
        lines += [
            f"log10 likelihood ratio: {ratio_text(candidate)}",
            f"  For:     {found.propositions['same']}",
            f"  Against: {found.propositions['different']}",
            found.sentence,
        ]
    return lines
