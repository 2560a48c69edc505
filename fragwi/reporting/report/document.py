"""Fill in the report's templates, and write the file."""

from collections import Counter
from datetime import UTC, datetime
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from fragwi.casework.results import PROPOSITIONS, Comparison, Identification
from fragwi.errors import SettingsError
from fragwi.evidence.verbal import SCALE
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reporting.report.agreement import Agreement, check_agreement
from fragwi.reporting.report.case import MOST_RANKED, MOST_ROWS, case_of
from fragwi.reporting.report.histograms import chart_of
from fragwi.reporting.report.names import Names
from fragwi.reporting.report.parts import EXAMPLES
from fragwi.reporting.report.studies import Studies, study_case
from fragwi.reporting.text import printable
from fragwi.storage.outputs import OutputKind

_OPENING = b"<!doctype html>\n<!-- A report written by fragwi. -->"
REPORT = OutputKind("a report", (".html", ".htm"), rb"\A" + _OPENING, "A browser prints it to PDF.")


def write_report(
    result: Identification | Comparison,
    path: str | Path,
    *,
    codes: bool = False,
    note: str = "",
    workers: Workers = ALL_CORES,
) -> dict[str, str]:
    """Write one HTML file that states and explains a result, and needs no network.

    The pages are read again for their pictures. One that is missing or has changed is not shown,
    and the report says so.

    Parameters
    ----------
    result
        What `identify` or `compare` returned.
    path
        An earlier report there is replaced, once the new one is complete. No other file is.
    codes
        Show writers as K1, K2 and so on, and leave out every path.
    note
        A line for the head of the report, such as a case number.

    Returns
    -------
    The writer behind each code, which the file does not hold. Empty without `codes`.
    """
    REPORT.check(path)
    if not isinstance(result, Identification | Comparison):
        raise SettingsError(
            f"A report needs all that identify or compare returned, not a {type(result).__name__}."
        )
    case = case_of(result)
    names = Names(case, codes)
    with serial_blas():
        agreement = check_agreement(case.scoring, case.specimens) if case.scoring else Agreement()
        suspect = [each.specimen for each in agreement.disagreements]
        studies = study_case(case, names, suspect, workers)
    html = (
        _templates()
        .get_template("report.html")
        .render(
            case=case,
            names=names,
            studies=studies,
            agreement=agreement,
            note=note,
            outcomes=Counter(question.outcome for question in case.questions),
            written=datetime.now(UTC),
        )
    )
    REPORT.write(path, _OPENING + html.encode())
    return names.key


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"signed": _signed, "counted": _counted}
    environment.globals |= {
        "MOST_RANKED": MOST_RANKED,
        "MOST_ROWS": MOST_ROWS,
        "PROPOSITIONS": PROPOSITIONS,
        "SCALE": SCALE,
        "chart_of": chart_of,
        "crops_of": _crops_of,
        "listed": _listed,
    }
    return environment


def _signed(number: float, decimals: int = 3) -> str:
    return f"{number:+z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _listed(setting: Any) -> str:
    if isinstance(setting, list):
        return ", ".join(map(str, setting)) or "none"
    return "not set" if setting is None else str(setting)


def _crops_of(studies: Studies, names: Names, writer: str, label: str) -> list[tuple[str, str]]:
    """A writer's examples of a label with their pages' references, from each specimen in turn."""
    by_page = [
        [(reference, crop) for crop in studies.pages[reference].crops.get(label, [])]
        for reference in (names.page(specimen.page) for specimen in studies.shown[writer])
    ]
    return [crop for turn in zip_longest(*by_page) for crop in turn if crop][:EXAMPLES]
