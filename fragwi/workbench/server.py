"""Listen on the loopback address, and open the browser."""

import logging
import socket
import webbrowser
from pathlib import Path
from threading import Thread

from waitress.server import create_server

from fragwi.errors import SettingsError
from fragwi.workbench.app import make_app
from fragwi.workbench.gate import Gate
from fragwi.workbench.uploads import MAX_UPLOAD

_LOOPBACK = "127.0.0.1"
_THREADS = 8  # more than a browser's connections, so that no click waits for a picture


class Server:
    """It listens as soon as it is made, and answers once it is `run`."""

    def __init__(self, folder: Path, *, port: int = 0, jobs: int | None = None) -> None:
        self.gate = Gate(make_app(), jobs)
        self._home = self.gate.open(folder)
        try:
            listener = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise SettingsError(f"The port {port} is in use or not allowed.") from error
        self._origin = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # waiting is no fault
        self._server = create_server(
            self.gate,
            sockets=[listener],
            threads=_THREADS,
            max_request_body_size=MAX_UPLOAD + 1,
            outbuf_overflow=MAX_UPLOAD,  # or pictures of pages would pass through temporary files
        )

    @property
    def address(self) -> str:
        return self._origin + self._home

    def open_browser(self) -> None:
        """Other users can read a command line, so the browser's has a link that works once."""
        link = self._origin + self.gate.ticket_to(self._home)
        Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    def run(self) -> None:
        """Until Ctrl+C. Work in progress then stops at its next page."""
        try:
            self._server.run()
        finally:
            self.gate.close()
