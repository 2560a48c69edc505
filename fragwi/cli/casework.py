"""What `identify` and `compare` share: the population, the report and remarks on the pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fragwi.cli.options import Command
from fragwi.cli.output import say, workers_with_progress

if TYPE_CHECKING:
    from fragwi.casework.results import Candidate, Caution, Comparison, Identification, Result


reference_option = click.option(
    "--reference",
    metavar="POPULATION",
    help="Other writers, at least 20, in place of the built-in population: a folder with a "
    "subfolder per writer, a manifest or a gallery.",
)


_OF_THE_REPORT = (
    *("codes", "note", "case", "examiner", "organisation", "requested_by"),
    *("exhibit", "reference_origin"),
)


@dataclass(frozen=True)
class Report:
    """The report that was asked for, if `path` is set. `fields` are those of `Particulars`."""

    path: Path | None
    codes: bool
    note: str
    fields: dict[str, Any]

    def write(self, result: "Identification | Comparison", jobs: int | None) -> None:
        if self.path is None:
            return
        from fragwi.reporting.report import Particulars, write_report

        write = partial(write_report, result, self.path, codes=self.codes, note=self.note)
        with workers_with_progress(jobs) as workers:
            key = write(particulars=Particulars(**self.fields), workers=workers)
        say(f"Wrote the report {self.path}.")
        for code, writer in key.items():
            say(f"In the report, {code} is {writer}.")


def report_options(command: Command) -> Command:
    """Add the options of the report. They arrive, checked, as one `report`."""

    @click.option(
        "--report",
        type=click.Path(path_type=Path),
        metavar="FILE.html",
        help="Also write a report that explains the result.",
    )
    @click.option("--codes", is_flag=True, help="Show writers and files under codes in the report.")
    @click.option("--note", default="", metavar="TEXT", help="A line to head the report with.")
    @click.option("--case", default="", metavar="TEXT", help="The case's number, for the report.")
    @click.option("--examiner", default="", metavar="NAME", help="Who is to sign the report.")
    @click.option("--organisation", default="", metavar="NAME", help="The examiner's.")
    @click.option("--requested-by", default="", metavar="NAME", help="Who asked for the report.")
    @click.option(
        "--exhibit",
        multiple=True,
        metavar="PATH=LABEL",
        help="The report's label for a file, or for a folder's pages. May be repeated.",
    )
    @click.option(
        "--reference-origin",
        default="",
        metavar="TEXT",
        help="The population's origin and script, for the report, unless it is the built-in one.",
    )
    @wraps(command)
    def gather(report: Path | None, **arguments: Any) -> Any:
        own = {name: arguments.pop(name) for name in _OF_THE_REPORT}
        if report is not None:
            from fragwi.reporting.report import REPORT

            REPORT.check(report)
        elif given := next((name for name, value in own.items() if value), None):
            raise click.UsageError(f"--{given.replace('_', '-')} needs --report.")
        own["exhibits"] = dict(map(_exhibit, own.pop("exhibit")))
        return command(report=Report(report, own.pop("codes"), own.pop("note"), own), **arguments)

    return gather


def _exhibit(text: str) -> tuple[str, str]:
    path, _, label = text.rpartition("=")
    if not (path and label.strip()):
        raise click.BadParameter(f"{text!r} is not PATH=LABEL.", param_hint="--exhibit")
    return path, label.strip()


def ratio_text(candidate: "Candidate") -> str | None:
    if candidate.log10_lr is None:
        return None
    return f"{candidate.log10_lr:+.1f}{' (capped)' if candidate.capped else ''}"


def other_hand_text(other: "Result") -> str:
    """Such as "lines 3-4: candidate Ada, log10 LR +2.1"."""
    from fragwi.hands.passages import lines_text

    text = f"{lines_text(other.examined.passages)}: {other.outcome}"
    if other.outcome == "candidate":
        text += f" {other.candidates[0].writer}, log10 LR {ratio_text(other.candidates[0])}"
    return text


def caution_lines(cautions: Sequence["Caution"], *, with_reason: bool = False) -> list[str]:
    """A decisive one's sentence is the reason for the outcome, and is left out unless wanted."""
    from fragwi.reading.page import page_name

    lines = []
    for caution in sorted(cautions, key=lambda caution: not caution.decisive):
        if with_reason or not caution.decisive:
            lines.append(f"  Caution: {caution.sentence}")
        if caution.kind != "several_hands":
            lines += [f"    Specimen: {page_name(page)}" for page in caution.pages]
    return lines


def caution_cell(cautions: Sequence["Caution"]) -> str:
    """For CSV: each kind, and the pages that it is about."""
    from fragwi.reading.page import page_name

    return "; ".join(f"{c.kind}: {' | '.join(map(page_name, c.pages))}" for c in cautions)


def say_notes(result: "Identification | Comparison") -> None:
    """Name the population, pass on the notes, and say how many pages a layout file limited."""
    if basis := result.basis:
        say(f"Weighed against the {basis.source}: {basis.pages} pages by {basis.writers} writers.")
    for note in result.notes:
        say(note)
    inputs = result.provenance.inputs
    records = [record for part in ("questioned", "specimens") for record in inputs.get(part, ())]
    if limited := sum(record.layout is not None for record in records):
        say(f"Layout files limited {limited} of {len(records)} pages to their text.")
