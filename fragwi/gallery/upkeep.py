"""Look into a gallery file, remove pages from it, refit it, and export it."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from fragwi.backends.presets import check_method, make_backend, renewed, settings_of
from fragwi.errors import CaseError, SettingsError
from fragwi.gallery.enrolled import basis_of
from fragwi.gallery.enrolment import ModelOwner, finish, shared_model
from fragwi.gallery.gallery import Gallery
from fragwi.gallery.picking import FilePath, PageChoice, Picker
from fragwi.gallery.refitting import Refit, has_outgrown
from fragwi.gallery.sources import SourcesError
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import PageRecord
from fragwi.storage.database import FORMAT_VERSION
from fragwi.storage.outputs import OutputKind
from fragwi.storage.rows import Entry
from fragwi.storage.store import Fit, GalleryPath, Store


def gallery_info(path: GalleryPath) -> dict[str, Any]:
    """Facts about a gallery file as JSON values, after checking every checksum in it."""
    with Store.reading(path) as store:
        labels = [entry.writer for entry in store.entries()]
        info: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "bytes": store.path.stat().st_size,
            "pages": len(labels),
            "unlabelled_pages": labels.count(None),
            "writers": len(set(labels) - {None}),
            "unfinished_removal": store.removing,
        }
        if (fit := store.fit()) is None:
            return info | {"model": None}
        model = store.model()
        backend, basis = model.backend, basis_of(model)
        return info | {
            "preset": backend.name,
            "settings": settings_of(backend),
            "revision": fit.revision,
            "model": fit.model,
            "population": basis and asdict(basis),
            "model_shared": fit.shared,
            "model_fitted_on": len(fit.pages) + fit.removed,
            "model_fitted_on_removed": fit.removed,
            "model_outgrown": has_outgrown(fit, backend, len(labels)),
            "attachments": sorted(store.attachments()),
        }


def list_gallery(path: GalleryPath) -> list[PageRecord]:
    """The pages of a gallery file in order of enrolment, without loading their vectors."""
    with Store.reading(path) as store:
        entries = store.entries()
    return [entry.locate(store.folder)[0] for entry in entries]


@dataclass(frozen=True)
class Removal:
    """What `remove` did.

    Attributes
    ----------
    removed, pages
        How many pages were removed, and how many are left.
    refitted
        Whether the model was fitted again, without the removed pages.
    traces
        How many removed pages, from now or before, helped to fit the model that is still there.
    shared, refit_blocked
        Why it is: the model is another gallery's, or these sources cannot be read again.
    resumed
        Whether none of the pages was there any more, and an earlier removal was finished instead.
    """

    removed: int
    pages: int
    refitted: bool = False
    traces: int = 0
    shared: bool = False
    refit_blocked: tuple[str, ...] = ()
    resumed: bool = False


def remove(
    path: GalleryPath,
    writers: str | Sequence[str] = (),
    *,
    files: Sequence[PageChoice] = (),
    manifest: FilePath | None = None,
    refit: bool = True,
    workers: Workers = ALL_CORES,
) -> Removal:
    """Erase the pages of these `writers` and `files`, or a `manifest`, from a gallery's bytes.

    Each of `files` is a file, a folder, a gallery's record, or a pair of a file and its page or
    range of pages. If one of those named is not in the gallery, nothing is removed.

    If any of the pages helped to fit the gallery's own model, it is fitted again, unless `refit`
    is False. The same call finishes an interrupted one.
    """
    writers = [writers] if isinstance(writers, str) else writers
    if not writers and not files and manifest is None:
        raise SettingsError("Name a writer or a file to remove.")
    with Store.writing(path, workers) as store:
        doomed = _chosen(store, writers, files, manifest)
        if doomed:
            _delete(store, doomed)
        store.compact()
        fit = store.fit() or Fit("")
        removal = Removal(
            len(doomed), len(store), traces=fit.removed, shared=fit.shared, resumed=not doomed
        )
        if fit.removed and refit and not fit.shared:
            try:
                _fit_again(store, {}, workers)
                removal = replace(removal, refitted=True, traces=0)
            except SourcesError as error:
                removal = replace(removal, refit_blocked=error.problems)
        finish(store, workers)
        with store.change():
            store.set_removing(bool(removal.refit_blocked))
        return removal


def _chosen(
    store: Store, writers: Sequence[str], files: Sequence[PageChoice], manifest: FilePath | None
) -> list[Entry]:
    """Empty if an unfinished removal may have deleted them all."""
    picker = Picker(store)
    with store.naming_damage():
        picked = [*map(picker.by_writer, writers), *map(picker.by_choice, files)]
        picked += [each for _, each in picker.by_manifest(manifest)] if manifest else []
    entries = list(dict.fromkeys(entry for each in picked for entry in each.entries))
    absent = [each.absence for each in picked if not each.entries]
    if absent and (entries or not store.removing):
        store.entries()  # damage may hide a page
        raise CaseError(f"The gallery {store.path} has {absent[0]}.")
    return entries


def _delete(store: Store, doomed: Sequence[Entry]) -> None:
    fit = store.required_fit()
    kept = set(fit.pages) - {entry.fingerprint.decode(errors="replace") for entry in doomed}
    traces = fit.removed + len(fit.pages) - len(kept)
    with store.change():
        store.delete(doomed)
        # Checked only now, so that a damaged page can be removed, but none that damage hides stays.
        left = store.entries()
        store.set_fit(replace(fit, pages=tuple(sorted(kept)), removed=traces))
        if not left and not fit.shared:
            store.drop_model()
        store.set_removing(True)


def refit_gallery(
    path: GalleryPath,
    *,
    model: ModelOwner | None = None,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> int:
    """Fit a new model on the enrolled pages, or take another gallery's, and encode them again.

    `method` may change the preset or its settings. Returns the number of pages.

    Raises
    ------
    SourcesError
        If a page's file is missing or changed. The gallery is then as it was.
    """
    shared = None if model is None else shared_model(model)
    with Store.writing(path, workers) as store:
        if shared:
            check_method(shared[0].backend, method, "The shared model")
            Refit(store, workers).adopt(*shared)
            store.compact()
        else:
            _fit_again(store, method, workers)
        finish(store, workers)
        with store.change():
            store.set_removing(False)
        return len(store)


def _fit_again(store: Store, method: dict[str, Any], workers: Workers) -> None:
    store.required_count()
    backend = renewed(store.model().backend)
    if given := {name: value for name, value in method.items() if value is not None}:
        same = given.setdefault("preset", backend.name) == backend.name
        backend = make_backend(**(settings_of(backend) if same else {}) | given)
    refit = Refit(store, workers)
    refit.fit(backend, refit.sample(backend)[0])
    store.compact()


# Its last two arrays, as the directory of the zip file names them.
_EXPORT = OutputKind("an export", (".npz",), rb"sha256\.npy.{46,80}model\.npy")


def export_gallery(gallery: Gallery, path: GalleryPath, *, overwrite: bool = False) -> None:
    """Write the vectors, labels and sources to a ``.npz`` file that `numpy.load` reads."""
    path = _EXPORT.check(path)
    if path.exists() and not overwrite:
        raise SettingsError(f"{path} exists already; name another file, or ask to overwrite it.")
    pages, records = gallery.encodings, gallery.records
    traits: dict[str, Any] = {} if pages.traits is None else {"traits": pages.traits}
    content = io.BytesIO()
    np.savez(
        content,
        vectors=pages.vectors,
        present=pages.present,
        amounts=pages.amounts,
        **traits,
        writers=np.array([writer or "" for writer in pages.writers]),
        paths=np.array([record.name for record in records]),
        pages=np.array([record.number for record in records]),
        sha256=np.array([record.sha256 for record in records]),
        model=np.array(gallery.model_hash),
    )
    _EXPORT.write(path, content.getbuffer())
