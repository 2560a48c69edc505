"""Write a gallery that is in memory, or something worked out from it, to a file."""

from typing import TYPE_CHECKING

from fragwi.backends.presets import model_hash
from fragwi.errors import GalleryError
from fragwi.storage.contents import Bundle
from fragwi.storage.loading import pages_digest
from fragwi.storage.rows import Entry, Row
from fragwi.storage.store import Fit, GalleryPath, Store

if TYPE_CHECKING:
    from fragwi.gallery.gallery import Gallery


def save_gallery(gallery: "Gallery", path: GalleryPath) -> None:
    with Store.writing(path, create=True) as store, store.change():
        if store.fit():
            raise GalleryError(f"The gallery {path} exists already; enroll adds to one.")
        shared = gallery.fitted_on.isdisjoint(gallery.fingerprints)
        fit = Fit(gallery.model_hash, tuple(sorted(gallery.fitted_on)), shared)
        store.set_model(gallery.model, fit)
        pages = enumerate(zip(gallery.records, gallery.sources, strict=True))
        rows = (
            Row.of(Entry.of(*page, store.folder), gallery.encodings.page(row))
            for row, page in pages
        )
        store.add(rows, fit)
        for name, bundle in gallery.attachments.items():
            store.attach(name, bundle)


def save_attachment(gallery: "Gallery", path: GalleryPath, name: str, bundle: Bundle) -> None:
    """Refused unless the file still holds the gallery that `bundle` was worked out from."""
    with Store.writing(path) as store, store.change():
        entries = store.entries()
        fingerprints = [entry.fingerprint.decode() for entry in entries]
        digest = pages_digest(fingerprints, [entry.label for entry in entries])
        if (digest, model_hash(store.model())) != (gallery.digest, gallery.model_hash):
            raise GalleryError(f"The gallery {path} has changed since it was opened.")
        store.attach(name, bundle)
