"""A case: its pages, its result and its report."""

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, jsonify, redirect, render_template, request, send_file, url_for

from fragwi.errors import CaseError, ReadError
from fragwi.reading.files import open_file
from fragwi.reading.page import PageSource
from fragwi.workbench import pictures, uploads
from fragwi.workbench.views.common import chosen, chosen_path, desk, done
from fragwi.workbench.views.pages import served

screens = Blueprint("case", __name__, url_prefix="/case")
_PARTICULARS = {
    "case": "Case",
    "examiner": "Examiner",
    "organisation": "Organisation",
    "requested_by": "Requested by",
}
# The report needs its own inline style and pictures, and may be framed by the workbench.
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)


@screens.get("")
def board() -> str:
    desk.filing.sheets(fresh=True)
    return render_template("case.html")


@screens.post("/upload")
def upload() -> Any:
    """The body is one file. A layout file is kept beside its page, and is no page itself."""
    file = uploads.keep(desk.folder, request.args["name"], request.stream)
    if file.suffix.lower() == ".xml":
        return jsonify(added=0, stem=file.stem, outcome="layout")
    try:
        open_file(file, file.name)
        pictures.thumbnail(pictures.Place.of(PageSource(file, file.name)))
        readable = True
    except ReadError:  # its card gives the cause
        readable = False
    tray, writer = request.args["tray"], request.args.get("writer", "")
    added = desk.filing.add(file, tray, writer, readable=readable)
    outcome = "unreadable" if not readable else "added" if added else "repeated"
    return jsonify(added=added if readable else 0, stem=file.stem, outcome=outcome)


@screens.post("/move")
def move() -> Any:
    tray, writer = request.form["tray"], request.form.get("writer", "")
    desk.filing.move(chosen(), tray, writer)
    return done(f"Moved to {writer}." if tray == "known" else f"Moved to the {tray} pages.")


@screens.post("/remove")
def remove() -> Any:
    desk.filing.remove(chosen())
    return done("Removed from the case. No file was deleted.")


@screens.post("/rename")
def rename() -> Any:
    old, new = request.form["old"], request.form["writer"]
    before = len(desk.filing.writers())
    desk.filing.rename(old, new)
    merged = len(desk.filing.writers()) < before
    return done(f"Merged {old} into {new}." if merged else f"Renamed {old} to {new}.")


@screens.post("/undo")
def undo() -> Any:
    return done(f"Undid {desk.filing.undo()}.")


@screens.post("/page/<key>/boxes")
def draw(key: str) -> Any:
    desk.filing.draw(key, request.form.get("use", ""), request.form.get("omit", ""))
    return done()


@screens.post("/page/<key>/repeat")
def repeat(key: str) -> Any:
    return done(
        "The page is listed again, among the unsorted. Draw the part to use.",
        url_for("pages.page", area="case", key=desk.filing.repeat(key)),
    )


@screens.post("/population")
def population() -> Any:
    own = None if "built-in" in request.form else str(chosen_path())
    desk.findings.notes.update(population=own)
    return done("The population is changed.", url_for(".board"))


@screens.post("/compare")
def compare() -> Any:
    if obstacle := desk.findings.obstacle():
        raise CaseError(obstacle)
    if desk.findings.result() is None:
        desk.start("case", "Comparing the pages", desk.findings.compare)
    return done(go=url_for(".result"))


@screens.get("/result")
def result() -> str:
    """One `hand` of a questioned `page`, beside a `specimen` of the writer of a `rank`.

    The address names no writer, since the browser's history keeps it.
    """
    desk.filing.sheets(fresh=True)
    if (found := desk.findings.result()) is None:
        return render_template("no_result.html", step="result")
    results = found["results"]
    page = next((each for each in results if each["key"] == request.args.get("page")), results[0])
    hands = [page, *page["other_hands"]]
    shown = hands[hand := _place("hand", hands)]
    rank = _place("rank", candidates := shown["candidates"])
    own = desk.filing.writers().get(candidates[rank]["writer"], []) if candidates else []
    places = {"hand": hand, "rank": rank, "specimen": _place("specimen", own)}
    return render_template(
        "result.html", found=found, page=page, shown=shown, specimens=own, **places
    )


def _place(name: str, items: Sequence[object]) -> int:
    return request.args.get(name, 0, int) % max(len(items), 1)


@screens.get("/result/<int:place>/heat")
def heat(place: int) -> Any:
    found = desk.findings.identification(desk.workers)
    hands = [found[place], *found[place].other_hands] if place < len(found) else []
    if not hands or not (own := hands[_place("hand", hands)]).candidates:
        raise CaseError("The result has no scores for such a page.")
    writer = own.candidates[_place("rank", own.candidates)].writer
    return served(pictures.heat(own, found.scoring, writer))


@screens.get("/result.json")
def result_file() -> Any:
    if desk.findings.result() is None:
        return redirect(url_for(".result"))
    return send_file(desk.findings.result_file, as_attachment=True)


@screens.get("/report")
def report() -> str:
    if desk.findings.result() is None:
        return render_template("no_result.html", step="report")
    return render_template("report.html", fields=_fields(), report=desk.findings.report())


def _fields() -> dict[str, str]:
    own = {"reference_origin": "Origin and script of the population"}
    return _PARTICULARS | own if desk.findings.population else _PARTICULARS


@screens.post("/report/choices")
def keep_choices() -> Any:
    typed = {name: text.strip() for name, text in request.form.items()}
    labels = {path: typed.get(f"exhibit-{s.key}") for path, s in desk.filing.files().items()}
    choices = {
        "note": typed.get("note", ""),
        "codes": "codes" in typed,
        "particulars": {name: typed.get(name, "") for name in _fields()},
        "exhibits": desk.findings.choices["exhibits"] | labels,
    }
    desk.findings.notes.update(report_choices=choices)
    return done()


@screens.post("/report")
def write_report() -> Any:
    keep_choices()
    desk.start("case", "Writing the report", desk.findings.write_report)
    return done()


@screens.get("/report.html")
def report_file() -> Any:
    if desk.findings.report() is None:
        return redirect(url_for(".report"))
    response = send_file(desk.findings.report_file, as_attachment="save" in request.args)
    response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response
