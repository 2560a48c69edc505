"""The `fragwi` command: finds a subcommand, and turns errors into one line."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from fragwi.errors import FragwiError, SettingsError
from fragwi.plugins import registered
from fragwi.version import __version__

# Each is the function of that name in the module of that name.
COMMANDS = (
    "workbench",
    *("demo", "identify", "compare", "hands", "inspect", "enroll", "search", "cluster"),
    *("gallery", "prepare", "validate", "reproduce", "benchmark", "score", "sweep"),
)


class _Commands(click.Group):
    """A plugin's command is loaded only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *sorted(registered("commands"))]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        plugin = registered("commands").get(cmd_name)
        return plugin.load() if plugin else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SettingsError as error:
            raise click.UsageError(str(error)) from error
        except BrokenPipeError:
            raise
        except (FragwiError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Fewer --jobs need less.") from error


@click.group(
    cls=_Commands,
    commands=[getattr(import_module(f"fragwi.cli.{name}"), name) for name in COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="fragwi")
def cli() -> None:
    """Tell who wrote a scanned handwritten page.

    Start with 'fragwi demo'. Each command has its own --help.
    """


def main() -> None:
    # A file name may hold characters that the terminal's encoding lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # The libraries' many objects live to the end, so looking through them for garbage is waste.
    gc.set_threshold(100_000)
    # Pages are worked on side by side, and these libraries' own threads would only compete.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    try:
        cli()
    finally:
        gc.freeze()
