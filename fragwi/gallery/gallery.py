"""Make, open, save and question a gallery."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from fragwi.backends.pipeline import Processed, ProcessedPage, fit_model
from fragwi.backends.presets import check_method, make_backend
from fragwi.backends.protocol import Encodings, Model, Scorer, gives_traits
from fragwi.errors import CaseError, GalleryError, ReadError
from fragwi.gallery.enrolled import EnrolledPages, stack_pages
from fragwi.gallery.grouping import Grouping, group_pages
from fragwi.gallery.indexing import index_bundle, large_indexes, page_similarities, writer_scorer
from fragwi.gallery.register import Register
from fragwi.gallery.searching import Search, search
from fragwi.gallery.sources import encode_for_gallery, extractor
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading import Pages
from fragwi.reading.options import PLAIN_LISTING, ListingOptions, paths_of
from fragwi.reading.page import LeftOut, PageSource, page_name
from fragwi.reading.regions import Regions
from fragwi.storage.database import is_gallery_file
from fragwi.storage.loading import load_pages
from fragwi.storage.rows import Entry, Row
from fragwi.storage.store import Fit, GalleryPath, Store

if TYPE_CHECKING:
    from fragwi.casework.results import Identification

Known: TypeAlias = "Gallery | Pages"

# About 120 MB. Other specimens are read again when a case needs their strokes.
_MOST_TRACED, _MOST_TRACED_POINTS = 1500, 10_000_000


class Gallery(EnrolledPages):
    """Pages, labelled or not, encoded by one model. `EnrolledPages` lists the attributes."""

    @classmethod
    def from_pages(
        cls,
        pages: Pages,
        *,
        preset: str | None = None,
        model: Model | None = None,
        writer_pattern: str | None = None,
        use_layout: bool = True,
        workers: Workers = ALL_CORES,
        **settings: Any,
    ) -> Self:
        """Encode pages, and keep them in memory.

        Parameters
        ----------
        pages
            Files, folders with a subfolder per writer, manifests, arrays or PIL images, or a
            mapping from writers to any of those.
        preset, **settings
            The method, such as ``preset="paper", clusters=32``.
        model
            A model to share, such as another gallery's. By default the built-in population's,
            if it suits the method, and otherwise one that is fitted on the pages.

        Raises
        ------
        ReadError
            If any page cannot be read, since going on without it could change an answer.
        CaseError
            If one image is filed under two writers, or no page holds handwriting.
        """
        options = ListingOptions(writer_pattern, use_layout)
        return cls._of_pages(pages, options, model, workers, preset=preset, **settings)

    @classmethod
    def _of_pages(
        cls,
        pages: Pages,
        options: ListingOptions,
        model: Model | None,
        workers: Workers,
        **method: Any,
    ) -> Self:
        if model is not None:
            check_method(model.backend, method, "The shared model")
        backend = make_backend(**method) if model is None else model.backend
        made_from = paths_of(pages) if model is None and options.is_plain else None
        listing = options.known(pages).complete()
        if not listing.sources:
            raise CaseError("No pages were given.")
        waiting: Sequence[PageSource | Processed] = listing.sources
        fitted_on: frozenset[str] = frozenset()
        if model is None:
            model, waiting = fit_model(backend, listing.sources, workers, extractor(backend))
            fitted = [p for p in waiting if isinstance(p, ProcessedPage) and not p.unsuitable]
            fitted_on = frozenset(page.record.fingerprint for page in fitted)
        gallery = cls.from_extracted(model, listing.sources, waiting, workers)
        notes = (*listing.notes, *filter(None, (record.note for record in gallery.records)))
        return replace(gallery, fitted_on=fitted_on, notes=notes, made_from=made_from)

    @classmethod
    def from_extracted(
        cls,
        model: Model,
        sources: Sequence[PageSource],
        pages: Sequence[PageSource | Processed],
        workers: Workers = ALL_CORES,
    ) -> Self:
        """As `from_pages`, given for each source its page as far as it has been worked on."""
        read = []
        traced, room = len(pages) <= _MOST_TRACED, _MOST_TRACED_POINTS
        with closing(encode_for_gallery(model, pages, workers, traced=traced)) as encoded:
            for page in encoded:
                if isinstance(page, LeftOut):
                    raise ReadError(page.reason)
                room -= len(page.tracing or ())
                read.append(page if room >= 0 else replace(page, tracing=None))
        places, skipped = _sort_out(read)
        return cls(
            model,
            tuple(read[place].record for place in places),
            tuple(sources[place] for place in places),
            stack_pages([read[place] for place in places]),
            tuple(read[place].record.fingerprint for place in places),
            skipped,
            revision=model.backend.revision,
            tracings={row: own for row, at in enumerate(places) if (own := read[at].tracing)},
            _writings={
                row: given.writing
                for row, place in enumerate(places)
                if isinstance(given := pages[place], ProcessedPage) and given.writing is not None
            },
        )

    @classmethod
    def open(cls, path: GalleryPath) -> Self:
        """Read a gallery file as it is now. It may be written to meanwhile, and is not kept open.

        Raises
        ------
        GalleryError
            If the file is missing, empty, damaged, or from a newer fragwi.
        """
        with Store.reading(path) as store:
            return cls.in_store(store)

    @classmethod
    def in_store(cls, store: Store, *, vectors: bool = True) -> Self:
        """Without `vectors`, they are read when they are taken, so `store` must stay open."""
        fit = store.required_fit()
        return cls(
            store.model(),
            *load_pages(store, vectors=vectors),
            fitted_on=frozenset(fit.pages),
            attachments=store.attachments(),
            path=store.path,
            revision=fit.revision,
        )

    def save(self, path: GalleryPath) -> None:
        """Write the gallery to a new file."""
        with Store.writing(path, create=True) as store, store.change():
            if store.fit():
                raise GalleryError(f"The gallery {path} exists already; enroll adds to one.")
            built_in = gives_traits(self.model) and not self.fitted_on
            shared = not built_in and self.fitted_on.isdisjoint(self.fingerprints)
            fit = replace(Fit.of(self.model, self.fitted_on, shared=shared), revision=self.revision)
            store.set_model(self.model, fit)
            pages = zip(self.records, self.sources, strict=True)
            entries = enumerate(Entry.of(*page, store.folder) for page in pages)
            store.add((Row.of(entry, self.encodings.page(row)) for row, entry in entries), fit)
            indexes = {name: index_bundle(self, name) for name in large_indexes(self)}
            for name, bundle in (self.attachments | indexes).items():
                store.attach(name, bundle)

    def scorer(self, background: Encodings | None = None) -> Scorer:
        """Scores against the labelled pages. `background` must be encoded by this model."""
        return writer_scorer(self, background)

    def similarities(self, asked: Encodings) -> np.ndarray:
        """[m, n] of pages that this model encoded, against the gallery's. Labels play no part."""
        return page_similarities(self, asked)

    def identify(
        self,
        questioned: Pages,
        *,
        top: int = 5,
        reference: "Known | None" = None,
        calibrate: bool = True,
        region: Regions | None = None,
        use_layout: bool = True,
        workers: Workers = ALL_CORES,
    ) -> "Identification":
        """`fragwi.identify_case` with this gallery as the known writers."""
        from fragwi.casework.identification import identify_case

        return identify_case(
            questioned,
            self,
            reference=reference,
            top=top,
            calibrate=calibrate,
            region=region,
            use_layout=use_layout,
            workers=workers,
        )

    def search(
        self,
        questioned: Pages,
        *,
        top: int = 5,
        rerank: bool = False,
        region: Regions | None = None,
        use_layout: bool = True,
        workers: Workers = ALL_CORES,
    ) -> Search:
        """The `top` pages most like each questioned page. Labels play no part.

        With `rerank`, the nearest 1,000 pages are scored again with each other's help.
        """
        listing = ListingOptions(None, use_layout, region).questioned(questioned)
        return search(self, listing, top=top, rerank=rerank, workers=workers)

    def cluster(
        self,
        *,
        strictness: float = 1.0,
        keep_labels: bool | None = None,
        workers: Workers = ALL_CORES,
    ) -> Grouping:
        """Group the pages by writer, without being told how many there are.

        Parameters
        ----------
        strictness
            Scales the evidence that a join needs: 1.5 gives more and purer groups.
        keep_labels
            Whether no two names are joined and none is split. By default that is so for a
            gallery from a file, and for other pages unless every one has a label.
        """
        return group_pages(self, strictness=strictness, keep_labels=keep_labels, workers=workers)


def opened(known: Known) -> Known:
    """The gallery, if `known` is the path of one."""
    if isinstance(known, str | os.PathLike) and is_gallery_file(known):
        return Gallery.open(known)
    return known


def as_gallery(
    known: Known,
    options: ListingOptions = PLAIN_LISTING,
    *,
    model: Model | None = None,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Gallery:
    """A gallery from a gallery, the path of one, or pages.

    A `method` (a preset and settings) that contradicts a gallery's own is refused. With a `model`,
    the result is under that model, so a gallery that has another is encoded again.
    """
    if not isinstance(known := opened(known), Gallery):
        return Gallery._of_pages(known, options, model, workers, **method)
    check_method((model or known.model).backend, method, str(known.path or "The gallery"))
    return known if model is None else known.with_model(model, workers)


def _sort_out(pages: Sequence[ProcessedPage]) -> tuple[list[int], tuple[LeftOut, ...]]:
    """The places of the pages to enrol, and why the others are left out."""
    register, kept, skipped = Register(), [], []
    # Of two copies, one with a label is kept.
    for place in sorted(range(len(pages)), key=lambda place: pages[place].record.writer is None):
        record, reason = pages[place].record, pages[place].unsuitable
        if not reason and (original := register.admit(record)):
            reason = f"It is a copy of {page_name(original)}."
        if reason:
            skipped.append(LeftOut.of(record, reason))
        else:
            kept.append(place)
    if not kept:
        raise CaseError("None of the pages holds enough handwriting.")
    return sorted(kept), tuple(skipped)
