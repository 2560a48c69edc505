"""`fragwi identify`"""

from typing import TYPE_CHECKING, Any

import click

from fragwi.cli import options
from fragwi.cli.casework import (
    Report,
    caution_cell,
    caution_lines,
    other_hand_text,
    ratio_text,
    reference_option,
    report_options,
    say_notes,
)
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import (
    print_csv,
    print_json,
    print_table,
    printable,
    say,
    unreadable_lines,
    workers_with_progress,
)

if TYPE_CHECKING:
    from fragwi.casework.results import Identification, Result

_CSV_HEADER = (
    *("questioned", "page", "outcome", "rank", "writer", "score", "log10_lr", "capped"),
    *("also_specimen", "not_compared", "region", "layout", "reason", "other_hands", "cautions"),
)


@click.command(cls=MethodCommand)
@click.argument("questioned", nargs=-1, required=True)
@click.option(
    "--known",
    required=True,
    metavar="KNOWN",
    help="The specimens: a folder with a subfolder per writer, a manifest or a gallery.",
)
@reference_option
@click.option(
    "--rank-only",
    is_flag=True,
    help="Rank the writers, and weigh nothing.",
)
@options.top_option
@options.region_option
@options.format_option
@report_options
@options.writer_pattern_option
@options.layout_option
@options.jobs_option
@method_options
def identify(
    questioned: tuple[str, ...],
    known: str,
    rank_only: bool,
    output_format: str,
    report: Report,
    jobs: int | None,
    method: dict[str, Any],
    **choices: Any,
) -> None:
    """Rank the known writers for each QUESTIONED page.

    The outcome is candidate, inconclusive, none, uncalibrated (a ranking only) or unsuitable.
    """
    from fragwi.casework.identification import identify_case

    with workers_with_progress(jobs) as workers:
        found = identify_case(
            questioned, known, calibrate=not rank_only, workers=workers, **choices, **method
        )
    print_identification(found, output_format)
    report.write(found, jobs)
    if found.unreadable:
        raise click.exceptions.Exit(1)


def print_identification(found: "Identification", output_format: str) -> None:
    """Print the results, and on standard error the pages that were left out."""
    if output_format == "json":
        print_json(found.to_dict())
    elif output_format == "csv":
        print_csv(_CSV_HEADER, [row for result in found for row in _csv_rows(result)])
    else:
        for result in found:
            _print_result(result)
    say_notes(found)
    for page in found.skipped:
        say(str(page))
    for line in unreadable_lines(found.unreadable):
        say(line)


def _csv_rows(result: "Result") -> list[tuple]:
    places: list[tuple] = [
        (rank, each.writer, each.score, each.log10_lr, each.capped)
        for rank, each in enumerate(result.candidates, 1)
    ]
    copies = "; ".join(record.name for record in result.also_specimen)
    record = result.examined.record
    region = record.region and ",".join(map(str, record.region))
    details = copies, "; ".join(result.not_compared), region, record.layout, result.reason
    others = "; ".join(map(other_hand_text, result.other_hands))
    cautions = caution_cell(result.cautions)
    return [
        (result.questioned, result.page, result.outcome, *place, *details, others, cautions)
        for place in places or [(None,) * 5]
    ]


def _print_result(result: "Result") -> None:
    from fragwi.reading.page import page_name

    record = result.examined.record
    lines = [f"{page_name(record)}: {result.outcome}", f"  {result.reason}"]
    lines += caution_lines(result.cautions) or [
        f"  This page is also the specimen {page_name(copy)}." for copy in result.also_specimen
    ]
    if result.not_compared:
        lines.append(f"  Not compared: {', '.join(result.not_compared)}")
    if record.region:
        lines.append(f"  Region: {','.join(map(str, record.region))}")
    if record.layout:
        lines.append(f"  Limited to the text by {record.layout}")
    for line in lines:
        click.echo(printable(line))
    if result.candidates:
        columns = 3 if result.candidates[0].log10_lr is None else 4
        rows = [
            (rank, each.writer, each.score, ratio_text(each))[:columns]
            for rank, each in enumerate(result.candidates, 1)
        ]
        print_table(("rank", "writer", "score", "log10 LR")[:columns], rows)
        if result.outcome == "candidate":
            click.echo(f"  {result.sentence}")
    for other in result.other_hands:
        click.echo(printable(f"  Another hand, in {other_hand_text(other)}"))
        for line in caution_lines(other.cautions, with_reason=True):
            click.echo(printable(f"  {line}"))
    click.echo()
