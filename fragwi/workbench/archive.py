"""An archive or a codex: a gallery, its pages by hand, and the user's corrections.

A correction is labels in the gallery. It labels every page of the hands that it touches, so that
grouping again, here or by the command, neither joins nor splits them.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING

from fragwi.errors import CaseError, ReadError, SettingsError
from fragwi.parallel import Workers
from fragwi.reading import list_pages
from fragwi.reading.labels import Labels
from fragwi.reading.page import page_name
from fragwi.reading.regions import boxes_text
from fragwi.reporting.spreadsheet import csv_text
from fragwi.storage.database import SUFFIX
from fragwi.workbench.notes import Notes, stamp
from fragwi.workbench.strip import largest

if TYPE_CHECKING:
    from fragwi.gallery.gallery import Gallery

_NUMBERED = re.compile(r"Hand \d+")


@dataclass(frozen=True, eq=False)
class Arrangement:
    """A gallery's pages by hand. `suggested` has, by fingerprint, what grouping last found."""

    gallery: "Gallery"
    suggested: Mapping[str, str]

    @property
    def labels(self) -> Sequence[str | None]:
        return self.gallery.encodings.writers

    @cached_property
    def names(self) -> list[str | None]:
        """Each page's hand: its label, or else the suggestion. None until it has been grouped."""
        pages = zip(self.labels, self.gallery.fingerprints, strict=True)
        return [label or self.suggested.get(key) for label, key in pages]

    @cached_property
    def hands(self) -> dict[str, list[int]]:
        """The rows of each hand, in order of its first page."""
        hands: dict[str, list[int]] = {}
        for row, name in enumerate(self.names):
            if name:
                hands.setdefault(name, []).append(row)
        return hands

    @cached_property
    def tones(self) -> dict[str, int]:
        """The number of each larger hand's colour."""
        larger = largest({hand: len(rows) for hand, rows in self.hands.items()})
        return {hand: tone for tone, hand in enumerate(larger)}

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.gallery.fingerprints)}

    def row(self, key: str) -> int:
        if key not in self._rows:
            raise CaseError("That page is no longer in the archive.")
        return self._rows[key]

    def rows(self, hand: str) -> list[int]:
        if hand not in self.hands:
            raise CaseError(f"The archive has no hand called {hand!r} now.")
        return self.hands[hand]

    def page_name(self, row: int) -> str:
        """With its folder if the pages lie in several, since each box may have its 001.jpg."""
        path = Path(page_name(self.gallery.records[row]))
        return path.name if self._folders == {path.parent} else f"{path.parent.name}/{path.name}"

    @cached_property
    def _folders(self) -> set[Path]:
        """Of a sample of the pages, which is quick in an archive of any size."""
        sample = self.gallery.records[:: len(self.names) // 100 + 1]
        return {Path(record.name).parent for record in sample}

    def csv(self) -> str:
        """Also a manifest for ``fragwi gallery label``: `writer` holds only the user's names."""
        rows = (
            (each.name, each.number, each.region and boxes_text([each.region]), name, each.writer)
            for each, name in zip(self.gallery.records, self.names, strict=True)
        )
        return csv_text(("path", "page", "region", "hand", "writer"), rows)


@dataclass(frozen=True)
class _Step:
    """What to put back to undo a change."""

    description: str
    labels: dict
    suggested: Mapping[str, str]


class Archive:
    """Its gallery is ``archive.fragwi``, or else the folder's only one that is no population."""

    def __init__(self, folder: Path) -> None:
        others = [path for path in folder.glob(f"*{SUFFIX}") if path.stem != "population"]
        self.file = others[0] if len(others) == 1 else folder / f"archive{SUFFIX}"
        self.notes = Notes(folder / "workbench-archive.json")
        self._lock = RLock()
        self._arrangement: Arrangement | None = None
        self._stamp: object = None
        self._rewriting = False
        self._history: list[_Step] = []

    def arrangement(self) -> Arrangement | None:
        """None while there are no pages. Those that are being added appear once all have been."""
        from fragwi.gallery.gallery import Gallery
        from fragwi.storage.store import Store

        with self._lock:
            if not self._rewriting and (now := stamp(self.file)) != self._stamp:
                self._arrangement = None
                if now and now[0]:
                    with Store.reading(self.file) as store:
                        if len(store):
                            suggested = self.notes.get("suggested", {})
                            self._arrangement = Arrangement(Gallery.in_store(store), suggested)
                self._stamp = now
                self._history.clear()
            return self._arrangement

    def required(self) -> Arrangement:
        if (arrangement := self.arrangement()) is None:
            raise CaseError("The archive holds no pages yet.")
        return arrangement

    @property
    def strictness(self) -> float:
        return self.notes.get("strictness", 1.0)

    @property
    def last_change(self) -> str | None:
        return self._history[-1].description if self._history else None

    def add(self, pages: Path, workers: Workers, *, labels: bool = False) -> None:
        """As ``fragwi enroll``, then `group`. The same call finishes an interrupted one."""
        from fragwi.gallery.enrolment import enroll

        before, entry = (
            self.notes.get("added", {}),
            {"labels": labels, "left_out": [], "remarks": []},
        )
        self.notes.update(unfinished=str(pages), added=before | {str(pages): entry})
        try:
            with self._shown_as_it_was():
                done = enroll(self.file, pages, labels=labels, workers=workers)
        except ReadError:  # nothing was added, and to go on would not help
            self.notes.update(unfinished=None, added=before)
            raise
        left_out = [str(page) for page in (*done.unreadable, *done.skipped)]
        problems = [*left_out, *done.conflicts, *done.refit_blocked]
        entry = {"labels": labels, "left_out": problems, "remarks": done.notes}
        self.notes.update(unfinished=None, added=before | {str(pages): entry})
        if done.pages and None in self.required().names:
            self.group(workers)

    def remove(self, keys: Sequence[str], workers: Workers) -> None:
        """As ``fragwi gallery remove``. The pages' files stay."""
        from fragwi.gallery.upkeep import remove

        now = self.required()
        records = [now.gallery.records[now.row(key)] for key in keys]
        with self._shown_as_it_was():
            remove(self.file, files=records, workers=workers)

    def remove_added(self, place: Path, workers: Workers) -> None:
        """Take back the `add` of a folder, a file or a manifest."""
        if now := self.arrangement():
            files = {Path(source.name).resolve() for source in list_pages(place).sources}
            own = (Path(record.name).resolve() for record in now.gallery.records)
            pages = zip(now.gallery.fingerprints, own, strict=True)
            if keys := [key for key, file in pages if file in files or place in file.parents]:
                self.remove(keys, workers)
        added = {
            path: own for path, own in self.notes.get("added", {}).items() if path != str(place)
        }
        self.notes.update(added=added)

    def group(self, workers: Workers, strictness: float | None = None) -> None:
        """As ``fragwi cluster``. A group is called by its label, or else by a number."""
        now = self.required()
        strictness = self.strictness if strictness is None else strictness
        grouping = now.gallery.cluster(strictness=strictness, keep_labels=True, workers=workers)
        self.notes.update(strictness=strictness)
        groups = grouping.groups.tolist()
        names = {group: label for group, label in enumerate(grouping.writers, 1) if label}
        free = _free_names(set(now.labels))
        names |= {group: next(free) for group in dict.fromkeys(groups) if group not in names}
        suggested = dict(zip(now.gallery.fingerprints, map(names.__getitem__, groups), strict=True))
        with self._lock:
            self._apply({}, suggested)
            if now.suggested:
                self._history.append(_Step("grouping again", {}, now.suggested))

    def move(self, keys: Sequence[str], hand: str | None) -> str:
        """Give pages to a hand, or with None to a new one. Returns its name."""
        with self._lock:
            now = self.required()
            rows = [now.row(key) for key in keys]
            hand = next(_free_names(set(now.hands))) if hand is None else self._spelt(hand)
            touched = now.hands.keys() & {hand, *(now.names[row] for row in rows)}
            wanted = {row: name for name in touched for row in now.hands[name]}
            self._correct("moving pages", wanted | dict.fromkeys(rows, hand))
            return hand

    def rename(self, hands: Sequence[str], new: str) -> str:
        """Give hands one name. With another hand's name they are merged into it."""
        with self._lock:
            now, new = self.required(), self._spelt(new)
            merged = {*hands, new} if new in now.hands else set(hands)
            wanted = {row: new for name in merged for row in now.rows(name)}
            self._correct("merging hands" if len(merged) > 1 else "naming a hand", wanted)
            return new

    def merge(self, hands: Sequence[str]) -> str:
        """Under the first of their names that is the user's own, if any is."""
        return self.rename(hands, min(hands, key=lambda hand: bool(_NUMBERED.fullmatch(hand))))

    def undo(self) -> str:
        with self._lock:
            self.required()
            if not self._history:
                raise CaseError("There is nothing to undo.")
            self._apply(self._history[-1].labels, self._history[-1].suggested)
            return self._history.pop().description

    @contextmanager
    def _shown_as_it_was(self) -> Iterator[None]:
        """A large gallery takes too long to read again at each of an enrolment's commits."""
        self.arrangement()
        self._rewriting = True
        try:
            yield
        finally:
            self._rewriting = False

    def _spelt(self, name: str) -> str:
        if (spelt := Labels.knowing(self.required().hands).spell(name)) is None:
            raise SettingsError("Give the hand a name.")
        return spelt

    def _correct(self, description: str, wanted: Mapping[int, str]) -> None:
        now = self.required()
        records = now.gallery.records
        labels = {records[row]: name for row, name in wanted.items() if name != now.labels[row]}
        self._history.append(_Step(description, self._apply(labels, now.suggested), now.suggested))

    def _apply(self, labels: dict, suggested: Mapping[str, str]) -> dict:
        """Returns the former labels."""
        from fragwi.gallery.labelling import label

        now, former = self.required(), {}
        gallery = now.gallery
        if labels:
            done = label(self.file, labels)
            gallery, former = done.applied_to(gallery), done.former
        if suggested is not now.suggested:
            self.notes.update(suggested=suggested)
        self._arrangement, self._stamp = Arrangement(gallery, suggested), stamp(self.file)
        return former


def _free_names(taken: set) -> Iterator[str]:
    return (name for number in count(1) if (name := f"Hand {number}") not in taken)
