"""`fragwi workbench`"""

from pathlib import Path

import click

from fragwi.cli import options
from fragwi.cli.output import say


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), default="fragwi-work")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port to listen on, on this computer alone.  [default: a free one]",
)
@click.option("--browser/--no-browser", default=True, help="Open the browser.  [default: open it]")
@options.jobs_option
def workbench(folder: Path, port: int, browser: bool, jobs: int | None) -> None:
    """Do the whole job in a browser.

    The work is kept in FOLDER, by default fragwi-work, as manifests and a gallery that the other
    commands read. Nothing leaves this computer.
    """
    from fragwi.workbench.server import Server

    server = Server(folder, port=port, jobs=jobs)
    click.echo(server.address)
    say(f"The workbench for {folder} is at that address. Keep it to yourself. Ctrl+C stops it.")
    if browser:
        server.open_browser()
    server.run()
