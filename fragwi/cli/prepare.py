"""`fragwi prepare`"""

import click

from fragwi.cli import options
from fragwi.cli.output import say, workers_with_progress


@click.command()
@click.argument("gallery")
@options.jobs_option
def prepare(gallery: str, jobs: int | None) -> None:
    """Store a calibration in a GALLERY of labelled pages.

    As --reference or --known, it then needs neither that time nor its images. Make the gallery
    with enroll, and prepare it again whenever it has changed.
    """
    from fragwi.casework.population import prepare_population
    from fragwi.gallery.gallery import Gallery

    with workers_with_progress(jobs) as workers:
        prepared = prepare_population(Gallery.open(gallery), workers=workers)
    say(f"Prepared {gallery}: {len(prepared)} pages by {len(prepared.writers)} writers.")
