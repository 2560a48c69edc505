"""Keep BLAS to one thread, so that sums are rounded alike however a job is run."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any


class _SerialBlas:
    """One BLAS thread while any worker runs; the last user to leave restores the setting."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0
        self._limits: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        from threadpoolctl import threadpool_limits

        with self._lock:
            if not self._users:
                self._limits = threadpool_limits(1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limits.restore_original_limits()


serial_blas = _SerialBlas()
