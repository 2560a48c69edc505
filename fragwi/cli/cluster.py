"""`fragwi cluster`"""

from pathlib import Path
from typing import Any

import click

from fragwi.cli import options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import print_json, print_rows, say, workers_with_progress

_COLUMNS = ("group", "path", "page", "writer", "affinity")


@click.command(cls=MethodCommand)
@click.argument("gallery")
@click.option(
    "--strictness",
    default=1.0,
    metavar="X",
    show_default=True,
    help="Scales the evidence that a join needs: higher gives more and purer groups.",
)
@options.plot_option("a map of the pages")
@options.format_option
@options.writer_pattern_option
@options.layout_option
@options.jobs_option
@method_options
def cluster(
    gallery: str,
    strictness: float,
    plot: Path | None,
    output_format: str,
    jobs: int | None,
    method: dict[str, Any],
    writer_pattern: str | None,
    use_layout: bool,
) -> None:
    """Group the pages of GALLERY by writer.

    GALLERY is a gallery, a folder or a manifest. Labels play no part.
    """
    from fragwi.gallery.gallery import as_gallery
    from fragwi.reading.options import ListingOptions

    with workers_with_progress(jobs) as workers:
        pages = as_gallery(
            gallery, ListingOptions(writer_pattern, use_layout), workers=workers, **method
        )
        grouping = pages.cluster(strictness=strictness, workers=workers)
    document = grouping.to_dict()
    if output_format == "json":
        print_json(document)
    else:
        rows = [[page[name] for name in _COLUMNS] for page in document["pages"]]
        print_rows(output_format, _COLUMNS, rows)
    for message in (*pages.skipped, *pages.notes):
        say(str(message))
    say(
        f"Pages: {len(pages)}. Groups: {len(grouping.sizes)}, of which "
        f"{(grouping.sizes == 1).sum()} hold a single page."
    )
    if grouping.adjusted_rand_index is not None:
        say(
            f"If the {len(pages.writers)} labels name writers, and not boxes or shelves, "
            f"the adjusted Rand index against them is {grouping.adjusted_rand_index:.3f}."
        )
    if plot:
        from fragwi.reporting.group_map import write_group_map

        write_group_map(grouping, plot)
        say(f"Wrote {plot}.")
