"""Enrolled pages and their model, in memory."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from fragwi.backends.memoising import Remembering
from fragwi.backends.pipeline import Processed, ProcessedPage, fit_model
from fragwi.backends.presets import make_backend, model_hash
from fragwi.backends.protocol import Encodings, Model, Scorer, Writing
from fragwi.casework.results import Identification
from fragwi.errors import CaseError, ReadError
from fragwi.gallery.choice import check_method
from fragwi.gallery.grouping import Grouping, group_pages
from fragwi.gallery.indexing import page_similarities, writer_scorer
from fragwi.gallery.saving import save_attachment, save_gallery
from fragwi.gallery.searching import Search, search
from fragwi.gallery.sources import encode_again, extract_again
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading import Pages, list_pages
from fragwi.reading.listing import Region
from fragwi.reading.page import LeftOut, PageRecord, PageSource
from fragwi.storage.contents import Bundle, Skipped, encode_for_gallery, sort_out, stack_pages
from fragwi.storage.loading import load_pages, pages_digest
from fragwi.storage.store import GalleryPath, Store


@dataclass(frozen=True, eq=False, repr=False)
class Gallery(Remembering):
    """Pages, labelled or not, encoded by one model.

    Attributes
    ----------
    records, sources, encodings, fingerprints
        One entry for each page, in the same order.
    skipped
        Pages that were given but not enrolled, each with its reason.
    fitted_on
        The fingerprints of the pages that shaped the model.
    attachments
        Things worked out from these pages and this model, such as a calibration.
    path
        The file that the gallery was opened from, if any.
    notes
        Remarks on how the pages were listed and read, such as files that are no pages.
    """

    model: Model
    records: Sequence[PageRecord]
    sources: Sequence[PageSource]
    encodings: Encodings
    fingerprints: Sequence[str]
    skipped: tuple[Skipped, ...] = ()
    fitted_on: frozenset[str] = frozenset()
    attachments: dict[str, Bundle] = field(default_factory=dict)
    path: Path | None = None
    notes: tuple[str, ...] = ()
    _writings: dict[int, Writing] = field(default_factory=dict)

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
            A model to share, such as another gallery's. By default one is fitted on the pages.

        Raises
        ------
        ReadError
            If any page cannot be read, since going on without it could change an answer.
        CaseError
            If one image is filed under two writers, or no page holds handwriting.
        """
        if model is not None:
            check_method(model.backend, {"preset": preset, **settings}, "The shared model")
        backend = make_backend(preset, **settings) if model is None else model.backend
        listing = list_pages(pages, writer_pattern=writer_pattern, use_layout=use_layout).complete()
        if not listing.sources:
            raise CaseError("No pages were given.")
        waiting: Sequence[PageSource | Processed] = listing.sources
        fitted_on: frozenset[str] = frozenset()
        if model is None:
            model, waiting = fit_model(backend, listing.sources, workers)
            fitted = [p for p in waiting if isinstance(p, ProcessedPage) and not p.unsuitable]
            fitted_on = frozenset(page.record.fingerprint for page in fitted)
        gallery = cls.from_extracted(model, listing.sources, waiting, workers)
        notes = (*listing.notes, *filter(None, (record.note for record in gallery.records)))
        return replace(gallery, fitted_on=fitted_on, notes=notes)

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
        with closing(encode_for_gallery(model, pages, workers)) as encoded:
            for page in encoded:
                if isinstance(page, LeftOut):
                    raise ReadError(page.reason)
                read.append(page)
        places, skipped = sort_out(read)
        return cls(
            model,
            tuple(read[place].record for place in places),
            tuple(sources[place] for place in places),
            stack_pages([read[place] for place in places]),
            tuple(read[place].record.fingerprint for place in places),
            skipped,
            _writings={
                row: writing
                for row, place in enumerate(places)
                if (writing := getattr(pages[place], "writing", None)) is not None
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
            fit, model, attachments = store.required_fit(), store.model(), store.attachments()
            pages = load_pages(store)
        return cls(
            model, *pages, fitted_on=frozenset(fit.pages), attachments=attachments, path=Path(path)
        )

    def save(self, path: GalleryPath) -> None:
        """Write the gallery to a new file."""
        save_gallery(self, path)

    def __len__(self) -> int:
        return len(self.encodings)

    def __repr__(self) -> str:
        preset = self.model.backend.name
        return f"<Gallery of {len(self)} pages by {len(self.writers)} writers, preset {preset}>"

    @cached_property
    def writers(self) -> tuple[str, ...]:
        """The labels, sorted."""
        return tuple(sorted({w for w in self.encodings.writers if w is not None}))

    @cached_property
    def model_hash(self) -> str:
        """Encodings may be compared only between galleries for which this is equal."""
        return model_hash(self.model)

    @cached_property
    def digest(self) -> str:
        """One SHA-256 over every page's fingerprint and label, in order."""
        return pages_digest(self.fingerprints, self.encodings.writers)

    @cached_property
    def specimens(self) -> Encodings:
        """The encodings of the labelled pages."""
        writers = self.encodings.writers
        if None not in writers:
            return self.encodings
        return self.encodings.take([row for row, w in enumerate(writers) if w is not None])

    def scorer(self, background: Encodings | None = None) -> Scorer:
        """Scores against the labelled pages. `background` must be encoded by this model."""
        if not self.writers:
            raise CaseError(
                "None of the known pages has a writer; use a subfolder for each writer, "
                "a manifest or a writer pattern."
            )
        if background is None:
            return self.remembered("scorer", partial(writer_scorer, self))
        return self.model.scorer(self.specimens, background)

    def similarities(self, asked: Encodings) -> np.ndarray:
        """[m, n] of pages that this model encoded, against the gallery's. Labels play no part."""
        return self.remembered("similarities", partial(page_similarities, self))(asked)

    def row_of(self, record: PageRecord) -> int | None:
        return self._rows.get(record.fingerprint)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.fingerprints, range(len(self)), strict=True))

    def writings(self, rows: Sequence[int], workers: Workers = ALL_CORES) -> list[Writing]:
        """The writing on these pages, read again from hash-checked sources where need be."""
        missing = [row for row in rows if row not in self._writings]
        records, sources = [self.records[r] for r in missing], [self.sources[r] for r in missing]
        read = extract_again(self.model.backend, records, sources, workers)
        found = {row: page.writing for row, page in zip(missing, read, strict=True)}
        return [found.get(row) or self._writings[row] for row in rows]

    def with_model(self, model: Model, workers: Workers = ALL_CORES) -> Self:
        """The same pages under `model`: encoded again, unless it equals their own."""
        if model is self.model or model_hash(model) == self.model_hash:
            return self
        pages = encode_again(model, self.records, self.sources, workers)
        encodings = replace(stack_pages(pages), writers=self.encodings.writers)
        unfitted: dict[str, Any] = {"fitted_on": frozenset(), "attachments": {}, "_writings": {}}
        return replace(self, model=model, encodings=encodings, path=None, **unfitted)

    def attach(self, name: str, bundle: Bundle) -> None:
        """Keep something worked out from this gallery, in its file too if it has one.

        The file drops it as soon as a page, a label or the model changes.
        """
        if self.path is not None:
            save_attachment(self, self.path, name, bundle)
        self.attachments[name] = bundle

    def identify(
        self,
        questioned: Pages,
        *,
        top: int = 5,
        reference: "Gallery | Pages | None" = None,
        calibrate: bool = True,
        region: Region | None = None,
        use_layout: bool = True,
        workers: Workers = ALL_CORES,
    ) -> Identification:
        """Rank the known writers for each questioned page, and say what that is worth.

        Parameters
        ----------
        top
            How many writers to list for each page.
        reference
            A population of other writers, whose model and calibration are then used. Without
            one, the known writers calibrate themselves if there are enough of them.
        calibrate
            False gives a ranking only.
        region
            The part of each questioned page to use: left, top, width and height.

        Raises
        ------
        ReadError
            If no questioned page can be read. Otherwise those that cannot are in ``unreadable``.
        CaseError
            If the gallery holds fewer than two writers.
        """
        from fragwi.casework.identification import identify

        options: dict[str, Any] = {"top": top, "region": region, "use_layout": use_layout}
        return identify(
            self, questioned, reference=reference, calibrate=calibrate, workers=workers, **options
        )

    def search(
        self,
        questioned: Pages,
        *,
        top: int = 5,
        rerank: bool = False,
        region: Region | None = None,
        use_layout: bool = True,
        workers: Workers = ALL_CORES,
    ) -> Search:
        """The `top` pages most like each questioned page. Labels play no part.

        With `rerank`, the nearest 1,000 pages are scored again with each other's help.
        """
        reading: dict[str, Any] = {"region": region, "use_layout": use_layout}
        return search(self, questioned, top=top, rerank=rerank, workers=workers, **reading)

    def cluster(self, *, strictness: float = 1.0, workers: Workers = ALL_CORES) -> Grouping:
        """Group the pages by writer, without being told how many there are or using labels.

        `strictness` scales the evidence that a join needs: 1.5 gives more and purer groups.
        """
        return group_pages(self, strictness=strictness, workers=workers)
