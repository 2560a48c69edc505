"""Walk a folder in an order that does not depend on the file system."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fragwi.errors import ReadError
from fragwi.reading.formats import naming_failures
from fragwi.reading.page import LeftOut

# What systems and cameras leave beside pages. Some of it holds real images: thumbnails, or trash.
_CLUTTER = {
    "$recycle.bin",
    "#recycle",
    "@eadir",
    "__macosx",
    "desktop.ini",
    "system volume information",
    "thumbs.db",
}


class _Folder(NamedTuple):
    """A folder still to be entered.

    Attributes
    ----------
    real
        Its path with links resolved.
    entered
        The real paths of the top folder and of each link on the way here.
    """

    path: Path
    real: Path
    entered: tuple[Path, ...]


def walk(top: Path, *, subfolders_apart: bool = False) -> Iterator[Path | LeftOut]:
    """Every file below a folder, by name, but for clutter; and each subfolder that adds none.

    Links are followed, but no folder is entered twice. With `subfolders_apart`, a folder elsewhere
    is entered once from each subfolder that leads to it: if those stand for two writers, neither
    has the better claim.
    """
    root = top.resolve()
    waiting: list[_Folder | Path] = [_Folder(top, root, (root,))]
    seen: set[tuple[str, Path]] = set()
    while waiting:
        folder = waiting.pop()
        if isinstance(folder, Path):
            yield folder
            continue
        branch = "".join(folder.path.parts[len(top.parts) :][:1]) if subfolders_apart else ""
        if (branch, folder.real) in seen:
            continue
        seen.add((branch, folder.real))
        try:
            with naming_failures(str(folder.path)), os.scandir(folder.path) as found:
                entries = sorted(found, key=lambda entry: _sort_key(entry.name), reverse=True)
                below = [_step(folder, entry) for entry in entries if not _is_clutter(entry.name)]
        except ReadError as error:
            yield LeftOut(str(folder.path), str(error))
            continue
        if not below and folder.path != top:
            yield folder.path
        waiting += filter(None, below)


def _step(folder: _Folder, entry: os.DirEntry) -> _Folder | Path | None:
    """A folder to enter, a path to report, or None for a link back up."""
    path = folder.path / entry.name
    if not (is_folder(path) if entry.is_symlink() else entry.is_dir()):
        return path
    is_junction = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0)  # on Windows
    real = path.resolve() if entry.is_symlink() or is_junction else folder.real / entry.name
    if real == folder.real / entry.name:
        return _Folder(path, real, folder.entered)
    if any(above.is_relative_to(real) for above in (*folder.entered, folder.real)):
        return None
    root = folder.entered[0]
    if real.is_relative_to(root) and not any(map(_is_clutter, real.relative_to(root).parts)):
        return path  # its pages are listed where they lie, under that folder's writer
    return _Folder(path, real, (*folder.entered, real))


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER or name.lower().endswith(".thm")


def is_folder(path: Path) -> bool:
    """Unlike `Path.is_dir`, this never raises: reading the path will name what is wrong."""
    return os.path.isdir(path)  # noqa: PTH112


def _sort_key(name: str) -> tuple[str, str]:
    return unicodedata.normalize("NFC", name), name  # macOS stores accents decomposed
