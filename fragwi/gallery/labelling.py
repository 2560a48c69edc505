"""Set, change and clear the labels in a gallery file, in one short commit.

Only the rows that change are read whole, and what does not depend on labels is kept.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeAlias, TypeVar

from fragwi.errors import CaseError, ReadError, SettingsError
from fragwi.gallery.enrolled import EnrolledPages
from fragwi.gallery.enrolment import finish
from fragwi.gallery.picking import FilePath, PageChoice, Picked, Picker
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.checks import check_labels
from fragwi.reading.page import PageRecord, page_name
from fragwi.storage.loading import OnDemand
from fragwi.storage.rows import Entry, to_bytes
from fragwi.storage.store import FREE_OF_LABELS, GalleryPath, Store

Opened = TypeVar("Opened", bound=EnrolledPages)
_Wishes: TypeAlias = Iterable[tuple[Picked, str | None]]


class Change(NamedTuple):
    """A page's record with its former label, and its new label."""

    record: PageRecord
    writer: str | None


@dataclass(frozen=True)
class Relabelling:
    """What `label` or `rename` did.

    Attributes
    ----------
    unchanged
        How many of the named pages had that label already.
    absent
        With `skip_absent`, a sentence for each choice that named no enrolled page.
    merged
        Whether `rename` was given a name that other pages had.
    """

    changes: tuple[Change, ...]
    unchanged: int = 0
    absent: tuple[str, ...] = ()
    merged: bool = False

    @property
    def former(self) -> dict[PageChoice, str | None]:
        """Give this to `label` to undo the changes."""
        return {change.record: change.record.writer for change in self.changes}

    def applied_to(self, gallery: Opened) -> Opened:
        """A gallery that was opened before, as it is now. That spares reading its vectors again."""
        if not self.changes:
            return gallery
        new = {change.record.fingerprint: change.writer for change in self.changes}
        writers = tuple(map(new.get, gallery.fingerprints, gallery.encodings.writers))
        # Made from the first ones, so that many relabellings leave no chain to walk.
        first = gallery.remembered("as opened", lambda: (gallery.records, gallery.sources))
        records, sources = (
            OnDemand(
                cache(lambda row, old=old: replace(old[row], writer=writers[row])), len(writers)
            )
            for old in first
        )
        relabelled = replace(
            gallery,
            records=records,
            sources=sources,
            encodings=replace(gallery.encodings, writers=writers),
            attachments={k: v for k, v in gallery.attachments.items() if k in FREE_OF_LABELS},
            made_from=None,
        )
        relabelled.remembered("as opened", lambda: first)
        relabelled.remember_from(gallery, FREE_OF_LABELS)
        return relabelled


def label(
    path: GalleryPath,
    labels: FilePath | Mapping[PageChoice, str | None],
    *,
    skip_absent: bool = False,
    index: bool = False,
    workers: Workers = ALL_CORES,
) -> Relabelling:
    """Give enrolled pages their writers. A blank label, or None, clears one.

    Parameters
    ----------
    labels
        A manifest with the columns ``path`` and ``writer``, and ``page`` or ``region`` to pick
        within a file. Or a mapping to writers from any of: a gallery's records, files, folders,
        and pairs of a file and its page or range of pages.
    skip_absent
        Label the others even if some of the pages are not enrolled.
    index
        In a large gallery, also store what each `identify` would otherwise work out. That is slow,
        so leave it to the last of many changes.

    Raises
    ------
    CaseError
        If a page is not enrolled, or would be filed under two writers. Nothing is changed then.
    """

    def wishes(picker: Picker) -> Iterator[tuple[Picked, str | None]]:
        if isinstance(labels, Mapping):
            yield from ((picker.by_choice(choice), writer) for choice, writer in labels.items())
            return
        for row, picked in picker.by_manifest(labels):
            if "writer" not in row.cells:  # or it would clear every label
                raise ReadError(f"{os.fspath(labels)} needs a column 'writer'.")
            yield picked, row.cells["writer"]

    return _relabel(path, wishes, skip_absent, index, workers)


def rename(
    path: GalleryPath,
    old: str,
    new: str,
    *,
    pages: Sequence[PageChoice] = (),
    index: bool = False,
    workers: Workers = ALL_CORES,
) -> Relabelling:
    """Give the pages of writer `old` to `new`. If `new` has pages already, the two are merged.

    With `pages`, as `label` takes them, only those of `old` among them move. `index` is as there.
    """
    merged = False

    def wishes(picker: Picker) -> Iterator[tuple[Picked, str | None]]:
        nonlocal merged
        if not picker.spell(new):
            raise SettingsError("The new name is blank; 'fragwi gallery label' clears labels.")
        own = picker.by_writer(old)
        merged = picker.spell(new) != picker.spell(old) and bool(picker.by_writer(new).entries)
        if not pages or not own.entries:
            yield own, new
        held = set(own.entries)
        for picked in map(picker.by_choice, pages):
            yield (
                Picked([e for e in picked.entries if e in held], f"{picked.absence} by {old!r}"),
                new,
            )

    return replace(_relabel(path, wishes, False, index, workers), merged=merged)


def _relabel(
    path: GalleryPath,
    wishes: Callable[[Picker], _Wishes],
    skip_absent: bool,
    index: bool,
    workers: Workers,
) -> Relabelling:
    with Store.writing(path, workers) as store:
        store.required_fit()
        picker, absent = Picker(store), []
        wanted: dict[Entry, str | None] = {}
        with store.naming_damage():
            for picked, given in wishes(picker):
                if not picked.entries:
                    absent.append(f"The gallery {store.path} has {picked.absence}.")
                writer = picker.spell(given)
                for entry in picked.entries:
                    if (first := wanted.setdefault(entry, writer)) != writer:
                        raise CaseError(
                            f"{page_name(entry.record)} is given two labels, {first or ''!r} and "
                            f"{writer or ''!r}. Nothing was changed."
                        )
            if absent and not skip_absent:
                more = f" {len(absent) - 1:,} more are not in it." if absent[1:] else ""
                raise CaseError(f"{absent[0]}{more} Nothing was changed.")
            changed = {entry: new for entry, new in wanted.items() if new != entry.label}
            _check_overlaps(store, changed)
        if changed:
            with store.change():
                store.amend(
                    entry._replace(writer=None if new is None else to_bytes(new))
                    for entry, new in changed.items()
                )
        if index:
            finish(store, workers)
    changes = tuple(Change(entry.record, new) for entry, new in changed.items())
    return Relabelling(changes, len(wanted) - len(changed), tuple(absent))


def _check_overlaps(store: Store, changed: Mapping[Entry, str | None]) -> None:
    """A sheet may be enrolled whole and by regions, and the same writing has only one writer."""
    cut = {entry.origin.sha256 for entry in store.with_regions()}
    if touched := cut and cut & {entry.origin.sha256 for entry in changed}:
        check_labels(
            replace(entry.record, writer=changed.get(entry, entry.label))
            for entry in store.unchecked_entries()
            if entry.origin.sha256 in touched
        )
