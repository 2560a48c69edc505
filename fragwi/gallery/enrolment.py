"""Add pages to a gallery file, committing as they arrive."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from fragwi.backends.pipeline import Processed
from fragwi.backends.presets import check_method, make_backend, model_hash
from fragwi.backends.protocol import Backend, Model, ready_model
from fragwi.errors import CaseError, GalleryError, SettingsError
from fragwi.evidence.findings import Basis
from fragwi.gallery.calibrating import AS_KNOWN, calibration_of, shortfall
from fragwi.gallery.enrolled import basis_of, revision_notes
from fragwi.gallery.gallery import Gallery
from fragwi.gallery.indexing import STORED_FROM, index_bundle, large_indexes
from fragwi.gallery.refitting import Refit, has_outgrown
from fragwi.gallery.register import Register
from fragwi.gallery.sources import SourcesError, encode_for_gallery, file_hashes
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading import Pages, list_pages
from fragwi.reading.labels import Labels
from fragwi.reading.listing import error_of
from fragwi.reading.page import LeftOut, PageRecord, PageSource, page_name
from fragwi.storage.database import check_place
from fragwi.storage.rows import Entry, Row, file_sha256
from fragwi.storage.store import Fit, GalleryPath, Store

ModelOwner: TypeAlias = Gallery | GalleryPath

COMMIT_SECONDS = 1.0
LARGE = min(STORED_FROM.values())


@dataclass(frozen=True)
class Enrolment:
    """What one call of `enroll` did.

    Attributes
    ----------
    pages
        How many the gallery holds now.
    added, repeated
        How many of those offered were new, and how many were there already.
    labelled, moved
        How many of the repeated ones got their first label, or a new place for their file.
    fitted_on
        On how many pages a model was fitted, if one was.
    skipped, unreadable, conflicts
        What was left out: too little handwriting, a bad file, or an image under a second writer.
    refit_blocked
        If the gallery has outgrown its model but keeps it, the sources that stand in the way.
    layouts, notes
        How many added pages were limited by a layout file, and remarks on the reading.
    basis
        The population that the gallery's model rests on, if any.
    """

    pages: int
    added: int
    repeated: int
    labelled: int
    moved: int
    fitted_on: int | None
    skipped: tuple[LeftOut, ...]
    unreadable: tuple[LeftOut, ...]
    conflicts: tuple[str, ...]
    refit_blocked: tuple[str, ...]
    layouts: int
    notes: tuple[str, ...]
    basis: Basis | None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "basis"} | {
            "population": self.basis and asdict(self.basis),
            "skipped": [page.to_dict() for page in self.skipped],
            "unreadable": [page.to_dict() for page in self.unreadable],
        }


def enroll(
    path: GalleryPath,
    pages: Pages,
    *,
    model: ModelOwner | None = None,
    labels: bool = True,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Enrolment:
    """Create or extend a gallery file.

    Pages are committed every second, so the same call finishes an interrupted one. A new gallery
    has the built-in population's model. One that has its own, and outgrows it, is refitted.

    Parameters
    ----------
    pages
        Files, folders, manifests, arrays or PIL images, or a mapping from writers to those.
    model
        Another gallery or its path. Its model is then used, and never refitted by growth.
    labels
        False enrols the pages unlabelled, for subfolders that are boxes and not writers.
    **method
        The preset and its settings, for a new gallery. They must not contradict an existing one.
    """
    if writer_pattern and not labels:
        raise SettingsError("A writer pattern contradicts enrolling without labels.")
    check_place(Path(path), create=True)
    shared = None if model is None else shared_model(model)
    listing = list_pages(pages, writer_pattern=writer_pattern, use_layout=use_layout)
    if not listing.sources:
        raise error_of(listing.unreadable)
    sources = [source if labels else replace(source, writer=None) for source in listing.sources]
    if not Path(path).exists():  # bad options must not leave an empty file behind
        _backend_for(None, shared, method, path)
    with Store.writing(path, workers, create=True) as store:
        own = store.model() if store.fit() else None
        backend = _backend_for(own, shared, method, path)
        if not (own or shared) and (ready := ready_model(backend)):
            shared = ready, Fit.of(ready, ())
        if shared and not own:
            with store.change():
                store.set_model(*shared)
        run = _Run(store, workers, own or (shared[0] if shared else None))
        run.unreadable += listing.unreadable
        run.notes += listing.notes
        new = run.unseen(sources)
        run.commit()
        run.add(new, run.grow(backend, new))
        finish(store, workers)
        return run.summary()


def shared_model(owner: ModelOwner) -> tuple[Model, Fit]:
    """Another gallery's model, and its origin as a gallery that shares it keeps it."""
    if isinstance(owner, Gallery):
        return owner.model, Fit.of(owner.model, owner.fitted_on, shared=True)
    with Store.reading(owner) as store:
        model, fit = store.model(), store.required_fit()
    return model, replace(Fit.of(model, fit.pages, shared=True), removed=fit.removed)


def finish(store: Store, workers: Workers) -> None:
    """After a change to a large gallery file, store what each query would otherwise work out."""
    if len(store) < LARGE:
        return
    gallery = Gallery.in_store(store, vectors=False)
    stored = dict(gallery.attachments)
    if workers.progress:
        workers.progress("Indexing", 0, 1)
    bundles = {name: index_bundle(gallery, name) for name in large_indexes(gallery)}
    if gallery.encodings.traits is None and not shortfall(gallery.encodings):
        with suppress(SourcesError):  # identify then says why it cannot calibrate
            calibration_of(gallery, AS_KNOWN, workers)
    with store.change():
        for name, bundle in (gallery.attachments | bundles).items():
            if bundle is not stored.get(name):
                store.attach(name, bundle)


def _backend_for(
    own: Model | None,
    shared: tuple[Model, Fit] | None,
    method: Mapping[str, Any],
    path: GalleryPath,
) -> Backend:
    if own and shared and model_hash(own) != model_hash(shared[0]):
        raise GalleryError(
            f"The gallery {path} has another model than the one given; "
            "'fragwi gallery refit --model' encodes its pages again."
        )
    if not (model := own or (shared[0] if shared else None)):
        return make_backend(**method)
    check_method(model.backend, method, f"The gallery {path}" if own else "The shared model")
    return model.backend


class _Run:
    """One call of `enroll`: the file's entries as they will be, and what it has to report."""

    def __init__(self, store: Store, workers: Workers, model: Model | None) -> None:
        self.store, self.workers, self.model = store, workers, model
        self.waiting: list[Row] = []
        self.amended: list[Entry] = []
        self.added = self.repeated = self.labelled = self.moved = self.layouts = 0
        self.fitted_on: int | None = None
        self.refit_blocked: tuple[str, ...] = ()
        self.skipped: list[LeftOut] = []
        self.unreadable: list[LeftOut] = []
        self.conflicts: list[str] = []
        self.notes: list[str] = []
        self._load()

    def _load(self) -> None:
        self.entries = {entry.fingerprint.decode(): entry for entry in self.store.entries()}
        records = [entry.record for entry in self.entries.values()]
        self.register, self.places = Register(records), set(map(_place, records))

    def unseen(self, sources: Sequence[PageSource]) -> list[PageSource]:
        """Those that have to be decoded. A label like an enrolled one gets that spelling."""
        if not self.entries:
            return list(sources)
        labels, unseen = Labels.knowing(entry.label or "" for entry in self.entries.values()), []
        for offered, sha256 in zip(sources, file_hashes(sources, self.workers), strict=True):
            source = replace(offered, writer=labels.spell(offered.writer or ""))
            if old := self.register.in_file(sha256 or "", source):
                self._admit(replace(old, name=source.name, writer=source.writer), source)
            else:
                unseen.append(source)
        return unseen

    def grow(self, backend: Backend, new: Sequence[PageSource]) -> Sequence[PageSource | Processed]:
        """Fit a model if one is due. Returns the new pages, as far as that has read them."""
        fit = self.store.fit()
        pages: Sequence[PageSource | Processed] = new
        if has_outgrown(fit, backend, len(self.entries) + len(new)):
            try:
                refit = Refit(self.store, self.workers)
                sample, pages = refit.sample(backend, new)
                # Some of the new pages may have proved blank, unreadable or copies.
                if has_outgrown(fit, backend, len(sample)):
                    self.model, self.fitted_on = refit.fit(backend, sample), len(sample)
                    self._load()
            except SourcesError as error:
                self.refit_blocked = error.problems
        return pages

    def add(self, sources: Sequence[PageSource], pages: Sequence[Any]) -> None:
        if self.model is None:  # none of the pages is usable, and all have been read
            for source, page in zip(sources, pages, strict=True):
                self._take(source, page)
            return
        committed = time.monotonic()
        with closing(encode_for_gallery(self.model, pages, self.workers)) as encoded:
            try:
                for source, page in zip(sources, encoded, strict=True):
                    self._take(source, page)
                    if time.monotonic() - committed >= COMMIT_SECONDS:
                        self.commit()
                        committed = time.monotonic()
            finally:
                self.commit()

    def _take(self, source: PageSource, page: Processed) -> None:
        if isinstance(page, LeftOut):
            self.unreadable.append(page)
        elif page.encoding is None:
            self.skipped.append(LeftOut.of(page.record, page.unsuitable or ""))
        elif entry := self._admit(page.record, source):
            self.waiting.append(Row.of(entry, page.encoding))
            self.layouts += page.record.layout is not None

    def _admit(self, record: PageRecord, source: PageSource) -> Entry | None:
        """The entry to add for a page, or None if it is there already or is misfiled."""
        try:
            original = self.register.admit(record)
        except CaseError as error:
            self.conflicts.append(str(error))
            return None
        offered = Entry.of(record, source, self.store.folder)
        if original:
            self._repeat(record, source, offered)
            return None
        place = _place(offered.record)
        if isinstance(source.image, Path) and place in self.places:
            self.notes.append(
                f"{page_name(record)} has changed since it was enrolled, and the gallery now holds "
                "both versions; to keep only the new one, remove it and enrol it again."
            )
        self.notes += filter(None, [record.note])
        self.places.add(place)
        self.entries[record.fingerprint] = offered
        return offered

    def _repeat(self, record: PageRecord, source: PageSource, offered: Entry) -> None:
        old = self.entries[record.fingerprint]
        labelled = old.writer is None and offered.writer is not None
        moved = _replaces(record, source, *old.locate(self.store.folder))
        self.repeated += 1
        self.labelled += labelled
        self.moved += moved
        if labelled or moved:
            entry = (offered if moved else old)._replace(writer=old.writer or offered.writer)
            self.entries[record.fingerprint] = entry
            self.amended.append(entry)

    def commit(self) -> None:
        rows, self.waiting = self.waiting, []
        amended, self.amended = self.amended, []
        if rows or amended:
            with self.store.change():
                if rows:
                    self.store.add(rows, self.store.required_fit())
                self.store.amend(amended)
            self.added += len(rows)

    def summary(self) -> Enrolment:
        if self.model is not None:
            revision = self.store.required_fit().revision
            self.notes += *self.model.notes, *revision_notes(self.model, revision, self.store.path)
        return Enrolment(
            pages=len(self.store),
            added=self.added,
            repeated=self.repeated,
            labelled=self.labelled,
            moved=self.moved,
            fitted_on=self.fitted_on,
            skipped=tuple(self.skipped),
            unreadable=tuple(self.unreadable),
            conflicts=tuple(self.conflicts),
            refit_blocked=self.refit_blocked,
            layouts=self.layouts,
            notes=tuple(self.notes),
            basis=basis_of(self.model),
        )


def _place(record: PageRecord) -> tuple:
    return record.name, record.number, record.region, record.omit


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
