"""The first screen, the choice of a folder, and the jobs."""

import os
from pathlib import Path
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for

from fragwi.errors import ReadError, SettingsError
from fragwi.reading.folders import is_folder
from fragwi.reading.formats import PAGE_SUFFIXES, naming_failures
from fragwi.storage.database import SUFFIX
from fragwi.workbench.demo import demo_folder, start_demo
from fragwi.workbench.gate import GATE
from fragwi.workbench.uploads import SCANS
from fragwi.workbench.views.common import Leaf, chosen_path, desk, done, typed_path

screens = Blueprint("folders", __name__)
_FOLDERS_AT_ONCE = 120


@screens.get("/")
def home() -> Any:
    if desk.filing.sheets():
        return redirect(url_for("case.board"))
    if desk.archive.file.exists():
        return redirect(url_for("archive.hands"))
    return render_template("start.html")


@screens.app_template_global()
def archive_chooser() -> str:
    """It starts in the folder of work if the user keeps things there, and else beside it."""
    ours = {SCANS, demo_folder(desk.folder).name}
    entries = (path for path in desk.folder.iterdir() if path.name not in ours)
    used = any(is_folder(path) or path.suffix.lower() in PAGE_SUFFIXES for path in entries)
    return url_for("folders.choose", purpose="archive", path=desk.folder.name if used else None)


@screens.post("/demo")
def demo() -> Any:
    """In a folder of its own, so that no synthetic page gets into a real case."""
    gate = request.environ[GATE]
    home = gate.open(demo_folder(desk.folder))
    start_demo(gate.desk_at(home))
    return done(go=f"{home}case")


@screens.get("/choose/<any(archive, population, work):purpose>")
def choose(purpose: str) -> str:
    """A browser never tells a path, so the server lists folders' names. It reads no file here."""
    folder, problem, entries = typed_path(request.args.get("path", "")), None, []
    try:
        with naming_failures(str(folder)), os.scandir(folder) as found:
            entries = [folder / each.name for each in found if not each.name.startswith(".")]
    except ReadError as error:
        problem = str(error)
    entries.sort(key=lambda path: path.name.casefold())
    pages = [path for path in entries if path.suffix.lower() in PAGE_SUFFIXES]
    suffixes = {"population": (SUFFIX, ".csv"), "archive": (".pdf", ".csv")}.get(purpose, ())
    return render_template(
        "choose.html",
        purpose=purpose,
        folder=folder,
        problem=problem,
        pages=pages,
        leaf=Leaf.of(
            [(path, True) for path in entries if is_folder(path)]
            + [(path, False) for path in entries if path.suffix.lower() in suffixes],
            _FOLDERS_AT_ONCE,
        ),
    )


@screens.post("/open")
def open_work() -> Any:
    name = request.form.get("name", "").strip()
    if name and (Path(name).name != name or name == ".."):
        raise SettingsError("Give the new folder a plain name, without slashes.")
    return done(go=request.environ[GATE].open(chosen_path() / name))


@screens.get("/jobs")
def jobs() -> str:
    return render_template("jobs.html")


@screens.post("/jobs/<any(case, archive, changes):area>/cancel")
def cancel(area: str) -> Any:
    """Stop the job, or dismiss what it last said."""
    if desk.is_busy(area):
        desk.jobs[area].cancel()
        return done("Cancelled.")
    desk.jobs.pop(area, None)
    return done()
