"""What a gallery holds. Searching, grouping and casework need no more of it than this."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from fragwi.backends.memoising import Remembering
from fragwi.backends.pipeline import ProcessedPage
from fragwi.backends.presets import model_hash
from fragwi.backends.protocol import Encodings, Model, Writing, gives_traits
from fragwi.errors import GalleryError
from fragwi.evidence.findings import Basis
from fragwi.evidence.population_weighing import built_in_calibration
from fragwi.features.edges import Edges
from fragwi.gallery.sources import encode_again, extract_again
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import LeftOut, PageRecord, PageSource
from fragwi.storage.loading import pages_digest
from fragwi.storage.store import Bundle, Store


@dataclass(frozen=True, eq=False, repr=False)
class EnrolledPages(Remembering):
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
    revision
        That of the method when it encoded the pages.
    made_from
        The paths from which `Gallery.from_pages` makes it again with no options but the method.
    tracings
        The strokes of those pages, by row, that have just been read. They are never saved.
    """

    model: Model
    records: Sequence[PageRecord]
    sources: Sequence[PageSource]
    encodings: Encodings
    fingerprints: Sequence[str]
    skipped: tuple[LeftOut, ...] = ()
    fitted_on: frozenset[str] = frozenset()
    attachments: dict[str, Bundle] = field(default_factory=dict)
    path: Path | None = None
    notes: tuple[str, ...] = ()
    revision: int = 1
    made_from: str | list[str] | None = None
    tracings: dict[int, Edges] = field(default_factory=dict)
    _writings: dict[int, Writing] = field(default_factory=dict)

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
        renewed: dict[str, Any] = {"revision": model.backend.revision, "made_from": None}
        return replace(self, model=model, encodings=encodings, path=None, **unfitted, **renewed)

    def attach(self, name: str, bundle: Bundle) -> None:
        """Keep something worked out from this gallery, in its file too if it has one.

        The file drops it as soon as a page, a label or the model changes.
        """
        if self.path is not None:
            with Store.writing(self.path) as store, store.change():
                entries = store.entries()
                fingerprints = [entry.fingerprint.decode() for entry in entries]
                digest = pages_digest(fingerprints, [entry.label for entry in entries])
                if (digest, model_hash(store.model())) != (self.digest, self.model_hash):
                    raise GalleryError(f"The gallery {self.path} has changed since it was opened.")
                store.attach(name, bundle)
        self.attachments[name] = bundle


def stack_pages(pages: Sequence[ProcessedPage]) -> Encodings:
    encodings = [page.encoding for page in pages if page.encoding]
    return Encodings.stack(encodings, [page.record.writer for page in pages])


def basis_of(model: Model | None) -> Basis | None:
    """The population that a model rests on. None for one that was fitted on users' pages."""
    return built_in_calibration()[1] if model and gives_traits(model) else None


def revision_notes(model: Model, revision: int, path: Path | None) -> tuple[str, ...]:
    """A sentence if new pages are no longer encoded quite as a gallery's were."""
    if revision == model.backend.revision:
        return ()
    return (
        f"The pages of {path or 'the gallery'} were encoded by revision {revision} of the method, "
        f"and this fragwi has revision {model.backend.revision}, so scores may differ a little; "
        "'fragwi gallery refit' encodes them again.",
    )


def describe(record: PageRecord) -> dict[str, Any]:
    """An enrolled page in JSON or CSV."""
    return {"path": record.name, "page": record.number, "writer": record.writer}
