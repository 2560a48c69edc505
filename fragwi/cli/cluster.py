"""`fragwi cluster`"""

from pathlib import Path
from typing import Any

import click

from fragwi.cli import options
from fragwi.cli.output import print_csv, print_json, print_table, say, workers_with_progress

_COLUMNS = ("group", "path", "page", "writer", "affinity")


@click.command()
@click.argument("gallery")
@click.option(
    "--strictness",
    default=1.0,
    show_default=True,
    help="Scales the evidence that a join needs: higher gives more and purer groups.",
)
@click.option(
    "--map",
    "map_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.png",
    help="Also draw a map of the pages (PNG, SVG or PDF).",
)
@options.format_option
@options.layout_option
@options.jobs_option
@options.method_options
def cluster(
    gallery: str,
    strictness: float,
    map_file: Path | None,
    output_format: str,
    use_layout: bool,
    jobs: int | None,
    method: dict[str, Any],
) -> None:
    """Group the pages of GALLERY (a gallery, or pages) by writer. Labels play no part."""
    from fragwi.gallery.known import as_gallery
    from fragwi.reporting.figures import check_plot_path

    if map_file:
        check_plot_path(map_file)
    with workers_with_progress(jobs) as workers:
        pages = as_gallery(gallery, use_layout=use_layout, workers=workers, **method)
        grouping = pages.cluster(strictness=strictness, workers=workers)
    document = grouping.to_dict()
    if output_format == "json":
        print_json(document)
    else:
        show = print_csv if output_format == "csv" else print_table
        show(_COLUMNS, [[page[name] for name in _COLUMNS] for page in document["pages"]])
    for message in (*pages.skipped, *pages.notes):
        say(str(message))
    say(
        f"Pages: {len(pages)}. Groups: {len(grouping.sizes)}, of which "
        f"{(grouping.sizes == 1).sum()} hold a single page."
    )
    if grouping.adjusted_rand_index is not None:
        say(f"Adjusted Rand index against the labels: {grouping.adjusted_rand_index:.3f}.")
    if map_file:
        from fragwi.reporting.group_map import write_group_map

        write_group_map(grouping, map_file)
        say(f"Wrote {map_file}.")
