"""After a change to a large gallery file, store what each query would otherwise work out."""

from contextlib import suppress

from fragwi.gallery.gallery import Gallery
from fragwi.gallery.indexing import index_bundle, large_indexes
from fragwi.gallery.population import AS_KNOWN, reference_of, shortfall
from fragwi.gallery.sources import SourcesError
from fragwi.parallel import Workers
from fragwi.storage.contents import Bundle
from fragwi.storage.loading import load_pages
from fragwi.storage.store import Store

LARGE = 2000


def finish(store: Store, workers: Workers) -> None:
    if len(store) < LARGE:
        return
    stored = store.attachments()
    gallery = Gallery(
        store.model(),
        *load_pages(store, vectors=False),
        fitted_on=frozenset(store.required_fit().pages),
        attachments=dict(stored),
        path=store.path,
    )
    if workers.progress:
        workers.progress("Indexing", 0, 1)
    bundles: dict[str, Bundle] = {
        name: index_bundle(gallery, name) for name in large_indexes(gallery)
    }
    if not shortfall(gallery.encodings.writers):
        with suppress(SourcesError):  # identify then says why it cannot calibrate
            reference_of(gallery, AS_KNOWN, workers)
    with store.change():
        for name, bundle in (gallery.attachments | bundles).items():
            if bundle is not stored.get(name):
                store.attach(name, bundle)
