"""`fragwi search`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fragwi.cli import options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import (
    print_csv,
    print_json,
    print_table,
    printable,
    say,
    say_basis,
    unreadable_lines,
    workers_with_progress,
)

if TYPE_CHECKING:
    from fragwi.gallery.searching import SearchResult

_MATCH = ("rank", "path", "page", "writer", "score", "identical")


@click.command(cls=MethodCommand)
@click.argument("questioned", nargs=-1, required=True)
@click.option(
    "--in", "gallery", required=True, metavar="GALLERY", help="A gallery, or pages to search."
)
@options.top_option
@click.option(
    "--rerank", is_flag=True, help="Score the nearest pages again, with each other's help."
)
@options.plot_option("a contact sheet of the matches")
@options.region_option
@options.format_option
@options.writer_pattern_option
@options.layout_option
@options.jobs_option
@method_options
def search(
    questioned: tuple[str, ...],
    gallery: str,
    plot: Path | None,
    output_format: str,
    writer_pattern: str | None,
    use_layout: bool,
    jobs: int | None,
    method: dict[str, Any],
    **choices: Any,
) -> None:
    """List the pages that are most like each QUESTIONED page."""
    from fragwi.gallery.gallery import as_gallery
    from fragwi.reading.options import ListingOptions

    with workers_with_progress(jobs) as workers:
        searched = as_gallery(
            gallery, ListingOptions(writer_pattern, use_layout), workers=workers, **method
        )
        found = searched.search(questioned, use_layout=use_layout, workers=workers, **choices)
    if output_format == "json":
        print_json(found.to_dict())
    elif output_format == "csv":
        rows = [
            (result.record.name, result.record.number, *match, result.unsuitable, _region(result))
            for result in found
            for match in _matches(result) or [(None,) * len(_MATCH)]
        ]
        print_csv(
            ("questioned", "questioned_page", *_MATCH, "unsuitable", "questioned_region"), rows
        )
    else:
        for result in found:
            _print_result(result)
    for message in (*searched.skipped, *found.notes):
        say(str(message))
    say_basis(found.basis)
    if found.reranked:
        say("Reranked: each score depends on the other pages of the gallery.")
    for line in unreadable_lines(found.unreadable):
        say(line)
    if plot:
        from fragwi.reporting.contact_sheet import write_contact_sheet

        with workers_with_progress(jobs) as workers:
            left_out = write_contact_sheet(found, plot, workers=workers)
        say(f"Wrote {plot}" + (f", which had no room for {left_out} pages." if left_out else "."))
    if found.unreadable:
        raise click.exceptions.Exit(1)


def _region(result: "SearchResult") -> str | None:
    return ",".join(map(str, result.record.region or ())) or None


def _matches(result: "SearchResult") -> list[tuple]:
    return [
        (rank, each.record.name, each.record.number, each.record.writer, each.score, each.identical)
        for rank, each in enumerate(result.matches, 1)
    ]


def _print_result(result: "SearchResult") -> None:
    from fragwi.reading.page import page_name

    record = result.record
    click.echo(printable(page_name(record)))
    if record.region:
        click.echo(f"  Region: {_region(result)}")
    if record.layout:
        click.echo(printable(f"  Limited to the text by {record.layout}"))
    if result.unsuitable:
        click.echo(printable(f"  Unsuitable: {result.unsuitable}"))
    else:
        rows = [(*row[:-1], "the same image" if row[-1] else "") for row in _matches(result)]
        print_table((*_MATCH[:-1], ""), rows)
    click.echo()
