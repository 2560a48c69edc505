"""`fragwi validate`"""

from pathlib import Path
from typing import Any

import click

from fragwi.cli import options
from fragwi.cli.method import MethodCommand, method_options
from fragwi.cli.output import print_csv, print_json, print_table, say, workers_with_progress


@click.command(cls=MethodCommand)
@click.argument("population")
@options.plot_option("a Tippett plot")
@options.format_option
@options.writer_pattern_option
@options.layout_option
@options.jobs_option
@method_options
def validate(
    population: str,
    plot: Path | None,
    output_format: str,
    jobs: int | None,
    method: dict[str, Any],
    **reading: Any,
) -> None:
    """Measure how good a POPULATION's likelihood ratios are.

    The figures are cross-validated by writer, for a page, a line and a few words.
    """
    from fragwi.casework.population import validate_population
    from fragwi.evidence.validation import MEANINGS
    from fragwi.reporting.figures import save_figure

    with workers_with_progress(jobs) as workers:
        found = validate_population(population, workers=workers, **reading, **method)
    rows = [performance.to_dict() for performance in found]
    if output_format == "json":
        print_json({"population": population, "results": rows, "meanings": MEANINGS})
    elif output_format == "csv":
        print_csv(list(rows[0]), [list(row.values()) for row in rows])
    else:
        header, *figures = ([name, *(row[name] for row in rows)] for name in rows[0])
        print_table(header, figures)
        click.echo("\n" + "\n".join(f"{name}: {meaning}" for name, meaning in MEANINGS.items()))
        click.echo("\n" + "\n".join(performance.sentence for performance in found))
    if plot:
        from fragwi.reporting.tippett import tippett_figure

        save_figure(tippett_figure(found), plot)
        say(f"Wrote the Tippett plot {plot}.")
