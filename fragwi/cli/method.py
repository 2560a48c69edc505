"""The options that choose a preset and its settings. Most users need none, so they come last."""

from typing import Any

import click

from fragwi.cli.options import gathered
from fragwi.plugins import registered

_PRESETS = ", ".join(sorted(registered("backends")))
_METHOD: dict[str, tuple[str, dict[str, Any]]] = {
    "preset": ("--preset", {"metavar": "NAME", "help": f"{_PRESETS}.  [default: robust]"}),
    "detectors": (
        "--detector",
        {
            "multiple": True,
            "metavar": "NAME",
            "help": "fast, sift, surf, harris or random. Repeat it to combine them.",
        },
    ),
    "descriptor": (
        "--descriptor",
        {"metavar": "NAME", "help": "paper: fragment, sift, surf, brief or orb."},
    ),
    "fragment_size": (
        "--fragment-size",
        {"type": int, "metavar": "N", "help": "A fragment's side in pixels."},
    ),
    "max_fragments": (
        "--max-fragments",
        {"type": int, "metavar": "N", "help": "The most fragments a page."},
    ),
    "hessian_threshold": (
        "--hessian-threshold",
        {"type": float, "metavar": "X", "help": "SURF's threshold."},
    ),
    "clusters": ("--clusters", {"type": int, "metavar": "N", "help": "The size of the codebook."}),
    "power": (
        "--power",
        {"type": float, "metavar": "X", "help": "The exponent that normalises VLAD."},
    ),
    "classifier": (
        "--classifier",
        {"type": click.Choice(["knn", "ridge"]), "help": "How writers are scored."},
    ),
    "neighbours": ("--neighbours", {"type": int, "metavar": "N", "help": "The k of knn."}),
    "skip": (
        "--skip",
        {"multiple": True, "metavar": "STEP", "help": "Leave out a cleaning step. Repeatable."},
    ),
    "seed": ("--seed", {"type": int, "metavar": "N", "help": "Seeds all sampling.  [default: 0]"}),
}
# A plugin's backend brings the options of its own settings, in the same form.
for _point in registered("options").values():
    _METHOD |= _point.load()


method_options = gathered(
    "method",
    {name: click.option(flag, name, **details) for name, (flag, details) in _METHOD.items()},
)


class MethodCommand(click.Command):
    """A command whose help lists the `method_options` apart from its own."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": [], "Method (seldom needed)": []}
        own, method = sections.values()
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                (method if option.name in _METHOD else own).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
