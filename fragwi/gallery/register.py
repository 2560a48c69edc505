"""Tell which of the pages offered to a gallery file it holds already."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fragwi.errors import CaseError
from fragwi.gallery.sources import file_hashes
from fragwi.parallel import Workers
from fragwi.reading.checks import check_labels
from fragwi.reading.labels import Labels
from fragwi.reading.page import Box, PageRecord, PageSource, page_name
from fragwi.storage.rows import Entry, file_sha256
from fragwi.storage.store import Store


class Register:
    """The enrolled pages, and what offering them again has shown.

    Attributes
    ----------
    amended
        Entries that got a label or a new place, and are yet to be written.
    conflicts
        A sentence for each page that was offered under a second writer.
    notes
        Remarks on the pages that were admitted.
    """

    def __init__(self, store: Store) -> None:
        self._folder = store.folder
        self._labels = Labels(None)
        self.amended: list[Entry] = []
        self.conflicts: list[str] = []
        self.notes: list[str] = []
        self.repeated = self.labelled = self.moved = 0
        self.reload(store)

    def reload(self, store: Store) -> None:
        self._entries: dict[bytes, Entry] = {}
        # For each file's hash and page number, the fingerprint of each region that is enrolled.
        self._parts: dict[tuple[str, int], dict[Box | None, bytes]] = defaultdict(dict)
        self._places: set[tuple] = set()
        for entry in store.entries():
            self._remember(entry)
            self._labels.spell(entry.label or "")

    def __len__(self) -> int:
        return len(self._entries)

    def unseen(self, sources: Sequence[PageSource], workers: Workers) -> list[PageSource]:
        """Leave out what is known by its file's hash, which spares decoding it.

        A label that looks like an enrolled one gets that spelling.
        """
        if not self._entries:
            return list(sources)
        unseen = []
        for offered, sha256 in zip(sources, file_hashes(sources, workers), strict=True):
            source = replace(offered, writer=self._labels.spell(offered.writer or ""))
            if fingerprint := self._parts.get((sha256 or "", source.number), {}).get(source.region):
                old = self._entries[fingerprint].locate(self._folder)[0]
                self.admit(replace(old, name=source.name, writer=source.writer), source)
            else:
                unseen.append(source)
        return unseen

    def admit(self, record: PageRecord, source: PageSource) -> Entry | None:
        """The entry to add for a page, or None if it is there already or is misfiled."""
        offered = Entry.of(record, source, self._folder)
        related = {offered.fingerprint, *self._parts[record.sha256, record.number].values()}
        located = {
            fingerprint: self._entries[fingerprint].locate(self._folder)
            for fingerprint in sorted(related & self._entries.keys())
        }
        try:
            check_labels([*(old for old, _ in located.values()), record])
        except CaseError as error:
            self.conflicts.append(str(error))
            return None
        if offered.fingerprint in located:
            moved = _replaces(record, source, *located[offered.fingerprint])
            self._repeat(self._entries[offered.fingerprint], offered, moved)
            return None
        if isinstance(source.image, Path) and offered.origin.place in self._places:
            self.notes.append(
                f"{page_name(record)} has changed since it was enrolled, and the gallery now holds "
                "both versions; to keep only the new one, remove it and enrol it again."
            )
        self.notes += filter(None, [record.note])
        self._remember(offered)
        return offered

    def _repeat(self, entry: Entry, offered: Entry, moved: bool) -> None:
        labelled = entry.writer is None and offered.writer is not None
        self.repeated += 1
        self.labelled += labelled
        self.moved += moved
        if labelled or moved:
            writer, source = entry.writer or offered.writer, (offered if moved else entry).source
            self.amended.append(Entry(entry.fingerprint, writer, source))
            self._remember(self.amended[-1])

    def _remember(self, entry: Entry) -> None:
        origin = entry.origin
        self._entries[entry.fingerprint] = entry
        self._parts[origin.sha256, origin.page][origin.region] = entry.fingerprint
        self._places.add(origin.place)


def _replaces(
    record: PageRecord, source: PageSource, old_record: PageRecord, old_source: PageSource
) -> bool:
    """A copy becomes a page's source only when the enrolled file is gone or changed."""
    if not isinstance(source.image, Path):
        return False
    if not isinstance(old_source.image, Path):
        return True
    if old_source.image.resolve() == source.image.resolve():
        return record.sha256 != old_record.sha256
    return file_sha256(old_source.image) != old_record.sha256
