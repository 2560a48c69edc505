"""`fragwi inspect`"""

from pathlib import Path
from typing import Any

import click

from fragwi.cli import options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import print_json, print_rows, say


@click.command(cls=MethodCommand)
@click.argument("page")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.png",
    help="Where to draw (PNG, SVG or PDF).  [default: NAME-inspect.png in this folder]",
)
@click.option(
    "--page",
    "number",
    type=click.IntRange(min=1),
    metavar="N",
    default=1,
    show_default=True,
    help="Which page of a PDF or TIFF.",
)
@options.region_option
@options.format_option
@options.layout_option
@method_options
def inspect(
    page: str, output: Path | None, output_format: str, method: dict[str, Any], **choices: Any
) -> None:
    """Draw what is kept, removed and sampled on a PAGE."""
    from fragwi.reporting.inspection import inspect_page

    inspection = inspect_page(page, **choices, **method)
    record, writing = inspection.page.record, inspection.writing
    number = f"-{record.number}" if record.number > 1 else ""
    output = output or Path(f"{Path(record.name).stem}{number}-inspect.png")
    inspection.draw(output)
    rows = [(step.name, step.detail) for step in writing.steps]
    rows.append(("amount", f"about {writing.amount:.0f} letters"))
    if writing.unsuitable:
        rows.append(("unsuitable", writing.unsuitable))
    if output_format == "json":
        print_json(inspection.to_dict() | {"picture": str(output)})
    else:
        print_rows(output_format, ("step", "detail"), rows)
    if record.layout:
        say(f"Limited to the text by {record.layout}")
    if record.note:
        say(record.note)
    say(f"Wrote {output}")
