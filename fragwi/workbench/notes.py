"""What the workbench remembers besides manifests and galleries."""

import json
import os
from pathlib import Path
from threading import Lock
from typing import Any

from fragwi.errors import ReadError
from fragwi.storage.files import replace_file


def stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does. None if there is no file."""
    try:
        status = os.stat(path)  # noqa: PTH116  # a path may be no file at all
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


class Notes:
    """A JSON object in a file, written whole at each change."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, Lock()
        self._values: dict[str, Any] = {}
        self._stamp: object = None

    def get(self, key: str, default: Any = None) -> Any:
        with self._lock:
            return self._read().get(key, default)

    def update(self, **values: Any) -> None:
        with self._lock:
            values = self._read() | values
            replace_file(self._path, json.dumps(values).encode())
            self._values, self._stamp = values, stamp(self._path)

    def _read(self) -> dict[str, Any]:
        if (now := stamp(self._path)) != self._stamp:
            try:
                self._values = dict(json.loads(self._path.read_bytes())) if now else {}
            except (ValueError, TypeError) as error:
                raise ReadError(
                    f"{self._path} is damaged. Delete it: it holds no pages and no labels."
                ) from error
            self._stamp = now
        return self._values
