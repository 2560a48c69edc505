"""Fill in the report's templates, and write the file."""

from collections import Counter
from datetime import UTC, datetime
from functools import cache
from itertools import zip_longest
from pathlib import Path

import jinja2
from markupsafe import Markup

from fragwi.casework.results import PROPOSITIONS, Comparison, Identification
from fragwi.errors import SettingsError
from fragwi.evidence.simulation import Staged
from fragwi.evidence.verbal import SCALE
from fragwi.hands.passages import lines_text
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reporting.report import wording
from fragwi.reporting.report.agreement import Agreement, check_agreement
from fragwi.reporting.report.case import MOST_RANKED, MOST_ROWS, case_of
from fragwi.reporting.report.histograms import chart_of
from fragwi.reporting.report.names import Names
from fragwi.reporting.report.particulars import NO_PARTICULARS, Particulars
from fragwi.reporting.report.parts import EXAMPLES
from fragwi.reporting.report.pictures import COLUMN
from fragwi.reporting.report.reliability import reliability_of
from fragwi.reporting.report.studies import LEADING, Studies, study_case
from fragwi.reporting.text import printable, shortened
from fragwi.storage.outputs import OutputKind

_OPENING = b"<!doctype html>\n<!-- A report written by fragwi. -->"
REPORT = OutputKind("a report", (".html", ".htm"), rb"\A" + _OPENING, "A browser prints it to PDF.")


def write_report(
    result: Identification | Comparison,
    path: str | Path,
    *,
    particulars: Particulars = NO_PARTICULARS,
    codes: bool = False,
    note: str = "",
    workers: Workers = ALL_CORES,
) -> dict[str, str]:
    """Write the file of `render_report`, and return the writer behind each code.

    An earlier report at `path` is replaced, once the new one is complete. No other file is.
    """
    REPORT.check(path)
    html, key = render_report(
        result, particulars=particulars, codes=codes, note=note, workers=workers
    )
    REPORT.write(path, html.encode())
    return key


def render_report(
    result: Identification | Comparison,
    *,
    particulars: Particulars = NO_PARTICULARS,
    codes: bool = False,
    note: str = "",
    workers: Workers = ALL_CORES,
) -> tuple[str, dict[str, str]]:
    """One HTML document that states and explains a result, and needs no network.

    The pages are read again for their pictures. One that is missing or has changed is not shown,
    and the report says so.

    Parameters
    ----------
    result
        What `identify` or `compare` returned.
    particulars
        The case, the exhibits and the examiner. They are shown as given, even under codes.
    codes
        Show writers as K1, K2 and so on, and leave out every path.
    note
        A line for the head of the report.

    Returns
    -------
    The document, and the writer behind each code, which it does not hold.
    """
    if not isinstance(result, Identification | Comparison):
        raise SettingsError(
            f"A report needs all that identify or compare returned, not a {type(result).__name__}."
        )
    case = case_of(result)
    particulars.check(case.paths())
    names = Names(case, codes)
    with serial_blas():
        agreement = check_agreement(case.scoring, case.specimens) if case.scoring else Agreement()
        suspect = [*case.cautioned(), *(each.specimen for each in agreement.disagreements)]
        studies = study_case(case, names, suspect, workers)
        reliability = {each: reliability_of(each, case, names, studies) for each in case.pictured}
    html = (
        _templates()
        .get_template("report.html")
        .render(
            case=case,
            names=names,
            studies=studies,
            agreement=agreement,
            reliability=reliability,
            particulars=particulars,
            note=note,
            outcomes=Counter(question.result.outcome for question in case.all_hands),
            written=datetime.now(UTC),
        )
    )
    return _OPENING.decode() + html, names.key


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
    environment.filters |= {
        each.__name__: each for each in (*wording.FILTERS, lines_text, shortened)
    }
    environment.globals |= {
        "COLUMN": COLUMN,
        "LEADING": LEADING,
        "MOST_RANKED": MOST_RANKED,
        "MOST_ROWS": MOST_ROWS,
        "PROPOSITIONS": PROPOSITIONS,
        "SCALE": SCALE,
        "Staged": Staged,
        "chart_of": chart_of,
        "crops_of": _crops_of,
    }
    return environment


def _crops_of(studies: Studies, names: Names, writer: str, label: str) -> list[tuple[str, str]]:
    """A writer's examples of a label with their pages' references, from each specimen in turn."""
    by_page = [
        [(reference, crop) for crop in studies.pages[reference].crops.get(label, [])]
        for reference in (names.page(specimen.page) for specimen in studies.shown.get(writer, ()))
    ]
    return [crop for turn in zip_longest(*by_page) for crop in turn if crop][:EXAMPLES]
