"""Keep a copy of a file that was dropped into the browser."""

import filecmp
import re
import shutil
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO
from uuid import uuid4

MAX_UPLOAD = 500_000_000
SCANS = "scans"
_UNSAFE = re.compile(r'[\0-\x1f\x7f<>:"\\|?*]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_NAME_BYTES = 120
_DEPTH = 4


def keep(folder: Path, name: str, content: IO[bytes]) -> Path:
    """Save it below `folder`, under its own name if that is free. No file is ever replaced.

    `name` may begin with the folders that were dropped with it.
    """
    parts = [_plain(part) for part in name.split("/")[-_DEPTH:] if part.strip(". ")] or ["scan"]
    wanted = folder.joinpath(SCANS, *parts)
    wanted.parent.mkdir(parents=True, exist_ok=True)
    partial = wanted.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            shutil.copyfileobj(content, file)
        for number in count(1):
            path = wanted if number == 1 else wanted.with_stem(f"{wanted.stem} ({number})")
            if not path.exists():
                partial.rename(path)
            elif not filecmp.cmp(partial, path, shallow=False):
                continue
            break
    finally:
        partial.unlink(missing_ok=True)
    return path


def _plain(name: str) -> str:
    """A name that every system takes, and none hides."""
    path = PurePosixPath(_UNSAFE.sub("_", name).strip(". "))
    stem = path.stem.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
    return f"{'_' if _DEVICE.match(path.name) else ''}{stem}{path.suffix[:12]}"
