"""An archive or a codex: its hands, its pages, and corrections."""

from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for

from fragwi.errors import SettingsError
from fragwi.workbench import strip
from fragwi.workbench.archive import Arrangement
from fragwi.workbench.views.common import Leaf, chosen, chosen_path, desk, done, download

screens = Blueprint("archive", __name__, url_prefix="/archive")
_HANDS_AT_ONCE = 12
_PAGES_AT_ONCE = 48


def _screen(template: str, now: Arrangement, **values: Any) -> str:
    if "lanes" not in values:
        stretches = {hand: strip.stretches(rows) for hand, rows in now.hands.items()}
        values["lanes"] = strip.lanes(stretches, len(now.names), now.tones)
    return render_template(template, now=now, tones=now.tones, stretches=strip.stretches, **values)


@screens.get("")
def hands() -> str:
    """A few hands stand in their order, and of many the largest come first."""
    if (now := desk.archive.arrangement()) is None:
        return render_template("no_archive.html")
    sought = request.args.get("find", "").casefold()
    names = [name for name in now.hands if sought in name.casefold()]
    if len(names) > _HANDS_AT_ONCE:
        names.sort(key=lambda name: -len(now.hands[name]))
    return _screen("hands.html", now, leaf=Leaf.of(names, _HANDS_AT_ONCE))


@screens.get("/pages")
def pages() -> Any:
    """All of them in order, or those of one `hand`."""
    now, hand = desk.archive.arrangement(), request.args.get("hand")
    if not now or (hand and hand not in now.hands):  # it has been merged, renamed or removed
        return redirect(url_for(".hands"))
    rows = now.hands[hand] if hand else range(len(now.names))
    return _screen("archive_pages.html", now, hand=hand, leaf=Leaf.of(rows, _PAGES_AT_ONCE))


@screens.get("/changes")
def changes() -> Any:
    if (now := desk.archive.arrangement()) is None:
        return redirect(url_for(".hands"))
    if (along := desk.changes.along(now)) is None:
        return _screen("changes.html", now, along=None)
    leaf = Leaf.of(along.changes, _PAGES_AT_ONCE)
    return _screen("changes.html", now, along=along, leaf=leaf, lanes=along.lanes)


@screens.post("/changes")
def find_changes() -> Any:
    work = partial(desk.changes.find, desk.archive.required())
    desk.start("changes", "Finding where the hand changes", work)
    return done()


@screens.get("/changes.csv")
def export_changes() -> Any:
    along = desk.changes.along(desk.archive.required())
    return download(along.csv(), "changes.csv") if along else redirect(url_for(".changes"))


@screens.post("/add")
def add() -> Any:
    path = chosen_path()
    work = partial(desk.archive.add, path, labels="labels" in request.form)
    desk.start("archive", f"Adding “{path.name or path}”", work)
    return done(go=url_for(".hands"))


@screens.post("/remove")
def remove() -> Any:
    """The ticked pages, or those that were added from one `path`."""
    if "path" in request.form:
        work = partial(desk.archive.remove_added, Path(request.form["path"]))
    else:
        work = partial(desk.archive.remove, chosen())
    desk.start("archive", "Removing pages", work)
    return done()


@screens.post("/forget")
def forget() -> Any:
    desk.archive.notes.update(unfinished=None)
    return done()


@screens.post("/group")
def group() -> Any:
    work = partial(desk.archive.group, strictness=request.form.get("strictness", None, float))
    desk.start("archive", "Grouping the pages", work)
    return done()


@screens.post("/move")
def move() -> Any:
    desk.check_free("archive")
    new = "split" in request.form
    hand = desk.archive.move(chosen(), None if new else request.form["name"])
    return done(f"Split off as {hand}." if new else f"Moved to {hand}.")


@screens.post("/rename")
def rename() -> Any:
    desk.check_free("archive")
    before = len(desk.archive.required().hands)
    new = desk.archive.rename([request.form["hand"]], request.form["name"])
    merged = len(desk.archive.required().hands) < before
    go = url_for(".pages", hand=new) if "follow" in request.form else None
    return done(f"Merged into {new}." if merged else f"Named {new}.", go)


@screens.post("/merge")
def merge() -> Any:
    desk.check_free("archive")
    if len(hands := chosen("hand")) < 2:
        raise SettingsError("Tick two or more hands to merge.")
    return done(f"Merged into {desk.archive.merge(hands)}.")


@screens.post("/undo")
def undo() -> Any:
    desk.check_free("archive")
    return done(f"Undid {desk.archive.undo()}.")


@screens.get("/hands.csv")
def export() -> Any:
    return download(desk.archive.required().csv(), "hands.csv")
