"""Add pages to a gallery file, committing as they arrive."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from fragwi.backends.pipeline import Processed
from fragwi.backends.presets import make_backend, model_hash
from fragwi.backends.protocol import Backend, Model
from fragwi.errors import GalleryError, ReadError, SettingsError
from fragwi.gallery.choice import check_method
from fragwi.gallery.finishing import finish
from fragwi.gallery.gallery import Gallery
from fragwi.gallery.refitting import Refit, has_outgrown
from fragwi.gallery.register import Register
from fragwi.gallery.sources import SourcesError
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading import Pages, list_pages
from fragwi.reading.page import LeftOut, PageSource
from fragwi.storage.contents import Skipped, describe, encode_for_gallery
from fragwi.storage.database import check_place
from fragwi.storage.rows import Row
from fragwi.storage.store import Fit, GalleryPath, Store

ModelOwner: TypeAlias = Gallery | GalleryPath

COMMIT_SECONDS = 1.0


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
    """

    pages: int
    added: int
    repeated: int
    labelled: int
    moved: int
    fitted_on: int | None
    skipped: tuple[Skipped, ...]
    unreadable: tuple[LeftOut, ...]
    conflicts: tuple[str, ...]
    refit_blocked: tuple[str, ...]
    layouts: int
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "skipped": [describe(page.record) | {"reason": page.reason} for page in self.skipped],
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

    Pages are committed every second, so the same call finishes an interrupted one. A gallery that
    outgrows its own model is refitted.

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
        raise ReadError(listing.unreadable[0].reason if listing.unreadable else "No pages given.")
    sources = [source if labels else replace(source, writer=None) for source in listing.sources]
    if not Path(path).exists():  # bad options must not leave an empty file behind
        _backend_for(None, shared, method, path)
    with Store.writing(path, workers, create=True) as store:
        own = store.model() if store.fit() else None
        backend = _backend_for(own, shared, method, path)
        if shared and not own:
            with store.change():
                store.set_model(*shared)
        run = _Run(store, workers, Register(store), own or (shared[0] if shared else None))
        run.unreadable += listing.unreadable
        run.register.notes += listing.notes
        new = run.register.unseen(sources, workers)
        run.commit()
        run.add(new, run.grow(backend, new))
        finish(store, workers)
        return run.summary()


def shared_model(owner: ModelOwner) -> tuple[Model, Fit]:
    """Another gallery's model, and its origin as a gallery that shares it keeps it."""
    if isinstance(owner, Gallery):
        return owner.model, Fit(owner.model_hash, tuple(sorted(owner.fitted_on)), shared=True)
    with Store.reading(owner) as store:
        return store.model(), replace(store.required_fit(), shared=True)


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


@dataclass
class _Run:
    store: Store
    workers: Workers
    register: Register
    model: Model | None
    waiting: list[Row] = field(default_factory=list)
    added: int = 0
    layouts: int = 0
    fitted_on: int | None = None
    refit_blocked: tuple[str, ...] = ()
    skipped: list[Skipped] = field(default_factory=list)
    unreadable: list[LeftOut] = field(default_factory=list)

    def grow(self, backend: Backend, new: Sequence[PageSource]) -> Sequence[PageSource | Processed]:
        """Fit a model if one is due. Returns the new pages, as far as that has read them."""
        fit = self.store.fit()
        pages: Sequence[PageSource | Processed] = new
        if has_outgrown(fit, backend, len(self.register) + len(new)):
            try:
                refit = Refit(self.store, self.workers)
                sample, pages = refit.sample(backend, new)
                # Some of the new pages may have proved blank, unreadable or copies.
                if has_outgrown(fit, backend, len(sample)):
                    self.model, self.fitted_on = refit.fit(backend, sample), len(sample)
                    self.register.reload(self.store)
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
            self.skipped.append(Skipped(page.record, page.unsuitable or ""))
        elif entry := self.register.admit(page.record, source):
            self.waiting.append(Row.of(entry, page.encoding))
            self.layouts += page.record.layout is not None

    def commit(self) -> None:
        rows, self.waiting = self.waiting, []
        amended, self.register.amended = self.register.amended, []
        if rows or amended:
            with self.store.change():
                if rows:
                    self.store.add(rows, self.store.required_fit())
                self.store.amend(amended)
            self.added += len(rows)

    def summary(self) -> Enrolment:
        register = self.register
        return Enrolment(
            pages=len(self.store),
            added=self.added,
            repeated=register.repeated,
            labelled=register.labelled,
            moved=register.moved,
            fitted_on=self.fitted_on,
            skipped=tuple(self.skipped),
            unreadable=tuple(self.unreadable),
            conflicts=tuple(register.conflicts),
            refit_blocked=self.refit_blocked,
            layouts=self.layouts,
            notes=(*register.notes, *getattr(self.model, "notes", ())),
        )
