"""Long work in the background, which shows its progress and can be cancelled."""

import logging
import time
from collections.abc import Callable
from threading import Thread

from fragwi.errors import FragwiError
from fragwi.parallel import Workers

_PACED_AFTER = 10


class _Cancelled(BaseException):
    """Like Ctrl+C, it passes every handler of errors on its way out of the library."""


class Job:
    """Runs ``work(workers)`` at once. If that fails, `error` says why."""

    def __init__(self, title: str, work: Callable[[Workers], object], cores: int | None) -> None:
        self.title = title
        self.stage, self.done, self.total = "Starting", 0, 0
        self._began = time.monotonic()
        self.cancelled = False
        self.error: str | None = None
        workers = Workers(cores, self._advance)
        self._thread = Thread(target=self._run, args=(work, workers), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def minutes_left(self) -> int:
        """Of this stage, at its pace so far. 0 until that can be told."""
        if self.done < _PACED_AFTER:
            return 0
        return round((time.monotonic() - self._began) * (self.total / self.done - 1) / 60)

    def cancel(self) -> None:
        """It stops after the page in hand."""
        self.cancelled = True

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def _advance(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise _Cancelled
        if stage != self.stage or done < self.done:
            self._began = time.monotonic()
        self.stage, self.done, self.total = stage, done, total

    def _run(self, work: Callable[[Workers], object], workers: Workers) -> None:
        try:
            work(workers)
        except _Cancelled:
            pass
        except Exception as error:
            self.error = explained(error)


def explained(error: Exception) -> str:
    """A sentence for the user. A fault of fragwi's own also goes to the terminal in full."""
    if isinstance(error, FragwiError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
    if isinstance(error, MemoryError):
        return "Out of memory. Close other programs, or start the workbench with --jobs 1."
    logging.getLogger(__name__).error("The workbench met a fault.", exc_info=error)
    return f"fragwi met a fault of its own ({type(error).__name__}). The terminal has the details."
