"""Use what is sound in a damaged gallery file, or drop the rest from it."""

import shutil
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from fragwi.gallery.enrolment import finish
from fragwi.gallery.gallery import Gallery
from fragwi.parallel import ALL_CORES, Workers
from fragwi.storage.database import connect, sole_writer
from fragwi.storage.salvage import Losses, sound_copy
from fragwi.storage.store import GalleryPath, Store


@dataclass(frozen=True)
class Repair:
    """What `repair` dropped, and how many `pages` are left.

    If the database itself was broken, `original` is a copy of the file as it was, from which
    SQLite's own recovery may get more.
    """

    losses: Losses
    pages: int
    original: Path | None = None


def open_sound_pages(path: GalleryPath) -> tuple[Gallery, Losses]:
    """A gallery without its damaged pages, and their names. The file stays as it is."""
    with connect(path := Path(path), cut_short=True) as old, sound_copy(old, path) as (new, losses):
        return Gallery.in_store(Store(new, path)), losses


def repair(path: GalleryPath, *, dry_run: bool = False, workers: Workers = ALL_CORES) -> Repair:
    """Drop the damaged pages of a gallery file and keep the rest, in one commit.

    Raises
    ------
    GalleryError
        If the model is damaged, without which no vector can be used. The file is then as it was.
    """
    path, original = Path(path), None
    with (
        connect(path, cut_short=True) as old,
        sole_writer(path, workers),
        sound_copy(old, path) as (new, losses),
    ):
        pages = len(Store(new, path))
        if losses and not dry_run:
            if losses.broken:
                names = (path.with_name(f"{path.name}.damaged-{n}") for n in count(1))
                original = next(name for name in names if not name.exists())
                shutil.copy(path, original)
            new.backup(old)
            finish(Store(old, path), workers)
    return Repair(losses, pages, original)
