"""Give a gallery file another model, all at once or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from fragwi.backends.pipeline import Processed, ProcessedPage, fit_sample, sample_pages
from fragwi.backends.protocol import Backend, Model, gives_traits
from fragwi.gallery.sources import (
    SourcesError,
    check_files,
    difference,
    encode_for_gallery,
    extractor,
)
from fragwi.parallel import Workers
from fragwi.reading.page import PageSource
from fragwi.storage.rows import Entry, Row
from fragwi.storage.store import Fit, Store

GROWTH = 1.5


def has_outgrown(fit: Fit | None, backend: Backend, pages: int) -> bool:
    """Whether a gallery of this many pages is due a new model of its own."""
    if fit is None:
        return pages > 0
    fitted = len(fit.pages) + fit.removed
    if fit.shared or fitted >= backend.fit_pages:
        return False
    if fit.traits:  # the built-in model lacks only a large gallery's reduction
        return pages >= backend.fit_pages
    return pages > fitted and pages >= min(GROWTH * fitted, backend.fit_pages)


class Refit:
    """The enrolled pages of a file, on their way to another model.

    Raises `SourcesError`, here or later, if one of them cannot be read as it was.
    """

    def __init__(self, store: Store, workers: Workers) -> None:
        self._store, self._workers = store, workers
        located = [entry.locate(store.folder) for entry in store.entries()]
        self._records = [record for record, _ in located]
        self._sources = [source for _, source in located]
        self._pages: Sequence[PageSource | Processed] = self._sources
        check_files(self._records, self._sources, workers)

    def sample(
        self, backend: Backend, new: Sequence[PageSource] = ()
    ) -> tuple[list[ProcessedPage], list[PageSource | Processed]]:
        """Pages to fit on, from the enrolled and the `new`; and the new as far as they are read."""
        sources = [*self._sources, *new]
        sample, pages = sample_pages(backend, sources, self._workers, extractor(backend))
        self._pages = pages[: len(self._sources)]
        read = zip(self._records, self._pages, strict=True)
        problems = [difference(r, page) for r, page in read if not isinstance(page, PageSource)]
        if any(problems):
            raise SourcesError(list(filter(None, problems)))
        return sample, pages[len(self._sources) :]

    def fit(self, backend: Backend, sample: Sequence[ProcessedPage]) -> Model:
        model = fit_sample(backend, sample, self._workers)
        shaping = sample if len(sample) >= backend.fit_pages or not gives_traits(model) else ()
        self.adopt(model, Fit.of(model, (page.record.fingerprint for page in shaping)))
        return model

    def adopt(self, model: Model, fit: Fit) -> None:
        with closing(encode_for_gallery(model, self._pages, self._workers)) as pages:
            self._store.replace_all(model, fit, self._rows(pages))

    def _rows(self, pages: Iterator[Processed]) -> Iterator[Row]:
        problems = []
        for record, source, page in zip(self._records, self._sources, pages, strict=True):
            if problem := difference(record, page):
                problems.append(problem)
            elif isinstance(page, ProcessedPage) and page.encoding:
                yield Row.of(Entry.of(page.record, source, self._store.folder), page.encoding)
        if problems:
            raise SourcesError(problems)
