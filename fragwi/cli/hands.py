"""`fragwi hands`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fragwi.cli import options
from fragwi.cli.casework import ratio_text, reference_option
from fragwi.cli.output import (
    print_csv,
    print_json,
    print_table,
    say,
    unreadable_lines,
    workers_with_progress,
)

if TYPE_CHECKING:
    from fragwi.casework.hand_results import Hands

_CSV_HEADER = (
    *("path", "page", "first_line", "last_line", "hand", "amount", "confidence"),
    *("writer", "outcome"),
)


@click.command()
@click.argument("pages", nargs=-1, required=True)
@click.option(
    "--known",
    metavar="KNOWN",
    help="Specimens to name the hands by: a folder with a subfolder per writer, a manifest or a "
    "gallery.",
)
@reference_option
@options.top_option
@options.plot_option("the pages with their parts coloured, or a strip of hands along them")
@options.region_option
@options.format_option
@options.writer_pattern_option
@options.layout_option
@options.jobs_option
def hands(
    pages: tuple[str, ...], plot: Path | None, output_format: str, jobs: int | None, **choices: Any
) -> None:
    """Find who wrote which part of PAGES.

    PAGES are files, folders or manifests, in the order of the book. One page is enough.
    """
    from fragwi.casework.hands import find_hands

    with workers_with_progress(jobs) as workers:
        found = find_hands(pages, workers=workers, **choices)
    if output_format == "json":
        print_json(found.to_dict())
    elif output_format == "csv":
        print_csv(_CSV_HEADER, _csv_rows(found))
    else:
        _print_tables(found)
    for message in (*_remarks(found), *found.notes, *found.skipped):
        say(str(message))
    for message in unreadable_lines(found.unreadable):
        say(message)
    if plot:
        from fragwi.reporting.hand_pictures import write_hands_plot

        with workers_with_progress(jobs) as workers:
            write_hands_plot(found, plot, workers=workers)
        say(f"Wrote {plot}.")
    if found.unreadable:
        raise click.exceptions.Exit(1)


def _csv_rows(found: "Hands") -> list[tuple]:
    rows: list[tuple] = []
    for page in found.pages:
        place = page.record.name, page.record.number
        for part in page.parts:
            hand = found.hands[part.hand - 1]
            figures = part.hand, round(part.amount), round(part.confidence, 3)
            named = hand.writer, hand.result and hand.result.outcome
            rows.append((*place, *part.lines, *figures, *named))
        if not page.parts:
            rows.append((*place, *(None,) * 6, "unsuitable"))
    return rows


def _print_tables(found: "Hands") -> None:
    from fragwi.reading.page import page_name

    header: tuple[str, ...] = ("hand", "letters", "pages", "begins on", "line")
    rows = []
    for hand in found.hands:
        page = found.pages[hand.pages[0]]
        line = next(part.lines[0] for part in page.parts if part.hand == hand.number)
        row = [hand.number, round(hand.amount), len(hand.pages), page_name(page.record), line]
        if hand.result:
            best = hand.result.candidates[0] if hand.result.candidates else None
            row += [hand.result.outcome, hand.writer, best and ratio_text(best)]
        rows.append(row)
    if rows:
        print_table((*header, "outcome", "writer", "best log10 LR")[: len(rows[0])], rows)
    if changes := found.changes:
        click.echo()
        print_table(
            ("page", "line", "from hand", "to hand", "confidence"),
            [(page_name(c.record), c.line, c.before, c.after, c.confidence) for c in changes],
            "Changes of hand",
        )


def _remarks(found: "Hands") -> list[str]:
    from fragwi.reading.page import page_name

    remarks = [f"Pages: {len(found.pages)}. Hands: {len(found.hands)}."]
    if small := sum(len(page.unjudged) for page in found.pages):
        remarks.append(
            f"Glosses, marks or capitals that cannot be judged: {small}. --plot shows them."
        )
    if limited := sum(page.record.layout is not None for page in found.pages):
        remarks.append(f"Pages limited to their text by a layout file: {limited}.")
    blank = [(page.record, page.examined.unsuitable) for page in found.pages]
    return remarks + [f"{page_name(page)}: {why}" for page, why in blank if why]
