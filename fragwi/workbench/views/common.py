"""What the views share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlencode

from flask import Response, jsonify, request
from werkzeug.local import LocalProxy

from fragwi.errors import ReadError, SettingsError
from fragwi.reporting.text import printable
from fragwi.workbench.desk import Desk
from fragwi.workbench.gate import DESK

desk = cast(Desk, LocalProxy(lambda: request.environ[DESK]))


def done(message: str = "", go: str | None = None) -> Response:
    """The browser says the `message`, then goes to an address or draws its screen again."""
    return jsonify(message=printable(message), go=go)


def chosen(what: str = "page") -> list[str]:
    """The values of the ticked boxes."""
    if not (values := list(dict.fromkeys(request.form.getlist(what)))):
        raise SettingsError(f"Tick a {what} first.")
    return values


def typed_path(text: str) -> Path:
    """Windows puts quotes round a path that is copied."""
    return (desk.folder.parent / os.path.expanduser(text.strip().strip('"'))).resolve()  # noqa: PTH111


def chosen_path() -> Path:
    """The file that was clicked in the list of a folder, or else what is typed above it."""
    if not (text := request.form.get("file") or request.form["path"]).strip():
        raise SettingsError("Choose a folder first.")
    if not (path := typed_path(text)).exists():
        raise ReadError(f"{path} does not exist.")
    return path


def download(text: str, name: str) -> Response:
    """A CSV file. Excel needs its BOM to read accents."""
    content = text.encode("utf-8-sig", "backslashreplace")
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(content, mimetype="text/csv", headers=headers)


@dataclass(frozen=True)
class Leaf:
    """The stretch of a long list that the address asks for by `start`."""

    items: Sequence[Any]
    start: int
    size: int
    total: int

    @classmethod
    def of(cls, items: Sequence[Any], size: int) -> "Leaf":
        start = min(max(request.args.get("start", 0, int), 0), max(len(items) - 1, 0))
        return cls(items[start : start + size], start, size, len(items))

    def address(self, step: int) -> str | None:
        """Of the stretch before or after, if there is one."""
        if not -self.size < (start := self.start + step * self.size) < self.total:
            return None
        given = {**request.args, "start": max(start, 0)}
        return f"?{urlencode(given)}"
