"""`fragwi cluster`"""

from pathlib import Path
from typing import Any

import click

from fragwi.cli import options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import print_json, print_rows, say, say_basis, workers_with_progress

_COLUMNS = ("group", "path", "page", "writer", "affinity")
_IF_ANY = ("group_writer", "region", "omit")


@click.command(cls=MethodCommand)
@click.argument("gallery")
@click.option(
    "--strictness",
    default=1.0,
    metavar="X",
    show_default=True,
    help="Scales the evidence that a join needs: higher gives more and purer groups.",
)
@click.option(
    "--labels/--no-labels",
    "keep_labels",
    default=None,
    help="Never join two names or split one.  [default: in a gallery, and if some pages have none]",
)
@options.plot_option("readable lines from each group", "--sheet")
@options.plot_option("a map of the pages")
@options.format_option
@options.writer_pattern_option
@options.layout_option
@options.jobs_option
@method_options
def cluster(
    gallery: str,
    strictness: float,
    keep_labels: bool | None,
    sheet: Path | None,
    plot: Path | None,
    output_format: str,
    jobs: int | None,
    method: dict[str, Any],
    writer_pattern: str | None,
    use_layout: bool,
) -> None:
    """Group the pages of GALLERY by writer.

    GALLERY is a gallery, a folder or a manifest. Pages without a label are attached to the
    named writers where they fit.
    """
    from fragwi.gallery.gallery import as_gallery
    from fragwi.reading.options import ListingOptions

    with workers_with_progress(jobs) as workers:
        pages = as_gallery(
            gallery, ListingOptions(writer_pattern, use_layout), workers=workers, **method
        )
        grouping = pages.cluster(strictness=strictness, keep_labels=keep_labels, workers=workers)
    document = grouping.to_dict()
    if output_format == "json":
        print_json(document)
    else:
        listed = document["pages"]
        columns = [*_COLUMNS, *(name for name in _IF_ANY if any(p.get(name) for p in listed))]
        print_rows(output_format, columns, [list(map(page.get, columns)) for page in listed])
    for message in (*pages.skipped, *pages.notes):
        say(str(message))
    say_basis(grouping.basis)
    say(
        f"Pages: {len(pages)}. Groups: {len(grouping.sizes)}, of which "
        f"{(grouping.sizes == 1).sum()} hold a single page."
    )
    if grouping.labels_kept:
        attached = sum(bool(p["group_writer"] and not p["writer"]) for p in document["pages"])
        say(
            f"Labels kept: {len(pages.writers)}. Other pages in their groups: {attached}. "
            "--no-labels groups by the writing alone."
        )
    if grouping.adjusted_rand_index is not None:
        say(
            f"If the {len(pages.writers)} labels name writers, and not boxes or shelves, "
            f"the adjusted Rand index of the writing alone is {grouping.adjusted_rand_index:.3f}."
        )
    if sheet:
        from fragwi.reporting.group_sheet import MOST_IN_A_PDF, write_group_sheet

        with workers_with_progress(jobs) as workers:
            left = write_group_sheet(grouping, sheet, workers=workers)
        rest = (
            f" It lacks the {left} smallest groups; a PDF holds {MOST_IN_A_PDF:,}." if left else ""
        )
        say(f"Wrote {sheet}.{rest}")
    if plot:
        from fragwi.reporting.group_map import write_group_map

        write_group_map(grouping, plot)
        say(f"Wrote {plot}.")
