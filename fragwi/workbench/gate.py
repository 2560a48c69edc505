"""Let in only the user's own browser, and lead each request to its folder.

The token is the first part of every address, and no cookie: a browser would hand a cookie to any
other server on this computer.
"""

import re
import secrets
from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import Any

from werkzeug.utils import redirect
from werkzeug.wrappers import Response

from fragwi.workbench.desk import Desk

GATE, DESK = "fragwi.gate", "fragwi.desk"
# Any other name may be a web site's, pointed at this computer.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_REFUSAL = "This address does not open the workbench. Use the one that 'fragwi workbench' printed."


class Gate:
    """WSGI middleware. Each open folder has its own token, so a tab never changes another's."""

    def __init__(self, app: Any, jobs: int | None = None) -> None:
        self._app, self._jobs = app, jobs
        self._desks: dict[str, Desk] = {}
        self._tickets: dict[str, str] = {}
        self._lock = Lock()

    def open(self, folder: Path) -> str:
        """The path of the address of a folder of work, which is made if need be."""
        desk = Desk(folder, self._jobs)
        with self._lock:
            opened = (token for token, each in self._desks.items() if each.folder == desk.folder)
            token = next(opened, secrets.token_urlsafe(24))
            self._desks.setdefault(token, desk)
        return f"/{token}/"

    def desk_at(self, home: str) -> Desk:
        return self._desks[home.strip("/")]

    def ticket_to(self, home: str) -> str:
        """A path that leads there once."""
        self._tickets[ticket := secrets.token_urlsafe(24)] = home
        return f"/{ticket}"

    def close(self) -> None:
        for desk in self._desks.values():
            desk.stop()

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        token, _, rest = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        answer: Any = Response(_REFUSAL, 403, mimetype="text/plain")
        if _is_own_browser(environ):
            if home := self._tickets.pop(token, None):
                answer = redirect(home, 303)
            for own, desk in list(self._desks.items()):
                if secrets.compare_digest(own.encode(), token.encode()):
                    environ |= {"SCRIPT_NAME": f"/{own}", "PATH_INFO": f"/{rest}"}
                    environ |= {GATE: self, DESK: desk}
                    answer = self._app
        return answer(environ, start_response)


def _is_own_browser(environ: dict[str, Any]) -> bool:
    """A browser names the origin of every change, and of whatever another site asks to read."""
    host, origin = environ.get("HTTP_HOST", ""), environ.get("HTTP_ORIGIN")
    reads = origin is None and environ["REQUEST_METHOD"] in ("GET", "HEAD")
    return bool(_OWN_HOST.fullmatch(host)) and (reads or origin == f"http://{host}")
