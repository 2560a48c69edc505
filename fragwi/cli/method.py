"""The options that choose a preset and its settings. Most users need none, so they come last."""

import click

from fragwi.cli.options import Command, gathered
from fragwi.plugins import registered

_PRESETS = ", ".join(sorted(registered("backends")))
# For each setting: its flag, the kind of its value, and its help. "..." makes it repeatable.
_METHOD: dict[str, tuple[str, str, str]] = {
    "preset": ("--preset", "NAME", f"{_PRESETS}.  [default: robust]"),
    "detectors": ("--detector", "NAME...", "fast, sift, surf, harris or random."),
    "descriptor": ("--descriptor", "NAME", "paper: fragment, sift, surf, brief or orb."),
    "fragment_size": ("--fragment-size", "N", "A fragment's side in pixels."),
    "max_fragments": ("--max-fragments", "N", "The most fragments a page."),
    "hessian_threshold": ("--hessian-threshold", "X", "SURF's threshold."),
    "clusters": ("--clusters", "N", "The size of the codebook."),
    "power": ("--power", "X", "The exponent that normalises VLAD."),
    "classifier": ("--classifier", "knn|ridge", "How writers are scored."),
    "neighbours": ("--neighbours", "N", "The k of knn."),
    "skip": ("--skip", "STEP...", "Leave out a cleaning step, or the search for hands."),
    "built_in": ("--built-in/--no-built-in", "", "Start from the built-in population, or not."),
    "seed": ("--seed", "N", "Seeds all sampling.  [default: 0]"),
}
# A plugin's backend brings the options of its own settings, in the same form.
for _point in registered("options").values():
    _METHOD |= _point.load()


def _option(name: str, flag: str, value: str, text: str) -> Command:
    if not value:
        return click.option(flag, name, default=None, help=text)
    metavar, multiple = value.removesuffix("..."), value.endswith("...")
    kind, text = {"N": int, "X": float}.get(metavar, str), text + " Repeatable." * multiple
    return click.option(flag, name, type=kind, metavar=metavar, multiple=multiple, help=text)


method_options = gathered("method", {name: _option(name, *row) for name, row in _METHOD.items()})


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
