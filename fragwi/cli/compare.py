"""`fragwi compare`"""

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
    workers_with_progress,
)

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
    answer is a likelihood ratio, against a population of other writers. Each page of A also gets
    its own, and only pages in one hand are weighed together.
    """
    from fragwi.casework import comparison
    from fragwi.reading.page import page_name

    with workers_with_progress(jobs) as workers:
        found = comparison.compare(workers=workers, **case, **method)
    if output_format == "json":
        print_json(found.to_dict())
    elif output_format == "csv":
        figures = map(found.to_dict().get, _CSV_HEADER)
        pages = "; ".join(f"{page_name(r.examined.record)}: {r.outcome}" for r in found.pages)
        row = (*figures, caution_cell(found.cautions), pages)
        print_csv((*_CSV_HEADER, "cautions", "pages"), [row])
    else:
        for line in _lines(found):
            click.echo(printable(line))
        if len(found.pages) > 1:
            _print_pages(found)
        for other in found.other_hands:
            name = page_name(other.examined.record)
            click.echo(printable(f"Another hand on {name}, in {other_hand_text(other)}"))
            for line in caution_lines(other.cautions, with_reason=True):
                click.echo(printable(line))
    say_notes(found)
    for page in (*found.first, *found.second):
        if page.unsuitable:
            say(f"Skipped {page_name(page.record)}: {page.unsuitable}")
    report.write(found, jobs)


def _print_pages(found: "Comparison") -> None:
    """Each page by itself, and then those that were pooled, if not all were."""
    from fragwi.reading.page import page_name

    numbers = {at: number for number, group in enumerate(found.groups, 1) for at in group.places}
    rows = [(page_name(r.examined.record), numbers.get(at), r) for at, r in enumerate(found.pages)]
    if len(found.groups) > 1:
        pooled = ((n, group) for n, group in enumerate(found.groups, 1) if len(group.places) > 1)
        rows += [(f"{len(group.places)} pages together", n, group.result) for n, group in pooled]
    cells = [
        (name, number, result.outcome, *map(ratio_text, result.candidates))
        for name, number, result in rows
    ]
    click.echo()
    print_table(("questioned", "group", "outcome", "log10 LR"), cells)
    for result in found.pages:
        if new := [caution for caution in result.cautions if caution not in found.cautions]:
            for line in (page_name(result.examined.record), *caution_lines(new, with_reason=True)):
                click.echo(printable(line))


def _lines(found: "Comparison") -> list[str]:
    lines = [f"Outcome: {found.outcome}", f"  {found.reason}", *caution_lines(found.cautions)]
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
