"""The Flask application: its screens, its headers, and errors as sentences."""

import os
from typing import Any

from flask import Flask, Response, g, jsonify, render_template, request
from jinja2 import StrictUndefined
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from fragwi.errors import FragwiError
from fragwi.reporting.text import counted, printable, shortened
from fragwi.workbench.jobs import explained
from fragwi.workbench.uploads import MAX_UPLOAD, SCANS
from fragwi.workbench.views import archive, case, folders, pages
from fragwi.workbench.views.common import desk

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app() -> Flask:
    """It answers only behind a `Gate`, which gives each request its desk."""
    app = Flask(__package__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "finalize": _as_text}
    app.jinja_env.filters |= {"short": _short, "sure": _sure}
    app.jinja_env.filters |= {each.__name__: each for each in (counted, printable, shortened)}
    app.jinja_env.globals |= {"desk": desk, "MAX_UPLOAD": MAX_UPLOAD}
    for module in (folders, case, archive, pages):
        app.register_blueprint(module.screens)
    app.before_request(_note_running)
    app.after_request(_with_headers)
    app.register_error_handler(Exception, _failure)
    return app


def _note_running() -> None:
    """A job that ends while a screen is drawn still counts, so that the browser asks again."""
    g.running = desk.running


def _with_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    # A browser would keep pages of the case on its disk. The scripts and the style are no secret.
    response.headers["Cache-Control"] = (
        "max-age=86400" if request.endpoint == "static" else "no-store"
    )
    return response


def _failure(error: Exception) -> Any:
    if isinstance(error, HTTPException):
        status, sentence = error.code or 500, error.description
        if status == 413:
            sentence = f"A file may have up to {MAX_UPLOAD // 10**6} MB."
    else:
        status = 422 if isinstance(error, FragwiError | OSError) else 500
        sentence = explained(error)
    if request.accept_mimetypes.best == "text/html":
        return render_template("failure.html", sentence=sentence), status
    return jsonify(error=printable(_short(sentence))), status


def _as_text(value: Any) -> Any:
    """The stray bytes of a file's name have no UTF-8."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return value.encode(errors="backslashreplace").decode()
    return value


def _short(sentence: object) -> str:
    """Without the folder of work before the files that it names."""
    text = str(sentence)
    for folder in (desk.folder / SCANS, desk.folder):
        text = text.replace(f"{folder}{os.sep}", "")
    return text


def _sure(confidence: float) -> str:
    """Rounding must not make a certainty of it."""
    return "over 99%" if confidence > 0.99 else f"{confidence:.0%}"
