"""Any preset's encoder as a scikit-learn transformer."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fragwi.backends.pipeline import Processed, encode_page, fit_model, map_pages
from fragwi.backends.presets import make_backend
from fragwi.errors import CaseError, ReadError, SettingsError
from fragwi.parallel import Workers
from fragwi.reading import Pages, list_pages
from fragwi.reading.page import LeftOut, PageSource


class FragmentEncoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn each page into one vector.

    X is a sequence with one page to an item: a path, an array or a PIL image. y, if given,
    holds their writers. A page without handwriting raises `CaseError`: any vector that stood
    for it would be classified as someone's.

    Parameters
    ----------
    preset
        The method's name. None is the default preset.
    detectors, descriptor, fragment_size, max_fragments, hessian_threshold, clusters, power, seed
        The preset's settings. None keeps the preset's value.
    settings
        Any other settings of the preset, such as ``{"skip": ["ruling"]}``.
    jobs
        How many pages are worked on at once. None is all cores.

    Attributes
    ----------
    model_
        The fitted model, which ``Gallery.from_pages(..., model=...)`` accepts.

    Examples
    --------
    >>> from fragwi.synthetic import draw_page
    >>> pages = [draw_page(writer) for writer in range(3)]
    >>> FragmentEncoder("paper", fragment_size=10, clusters=8).fit_transform(pages).shape
    (3, 800)
    """

    def __init__(
        self,
        preset: str | None = None,
        *,
        detectors: str | Sequence[str] | None = None,
        descriptor: str | None = None,
        fragment_size: int | None = None,
        max_fragments: int | None = None,
        hessian_threshold: float | None = None,
        clusters: int | None = None,
        power: float | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        jobs: int | None = None,
    ) -> None:
        self.preset = preset
        self.detectors = detectors
        self.descriptor = descriptor
        self.fragment_size = fragment_size
        self.max_fragments = max_fragments
        self.hessian_threshold = hessian_threshold
        self.clusters = clusters
        self.power = power
        self.seed = seed
        self.settings = settings
        self.jobs = jobs

    def fit(self, X: Iterable[Pages], y: Iterable[Any] | None = None) -> Self:
        """Fit the preset's model on a sample of the pages."""
        self._fit(X, y)
        return self

    def transform(self, X: Iterable[Pages]) -> np.ndarray:
        """float32 [pages, values]."""
        check_is_fitted(self)
        return self._encode(_sources(X))

    def fit_transform(self, X: Iterable[Pages], y: Iterable[Any] | None = None) -> np.ndarray:
        """`fit` and `transform`, reading each page once."""
        return self._encode(self._fit(X, y))

    def _fit(self, X: Iterable[Pages], y: Iterable[Any] | None) -> list[PageSource | Processed]:
        named = self.get_params(deep=False)
        preset, others, jobs = named.pop("preset"), named.pop("settings"), named.pop("jobs")
        given = {name: value for name, value in named.items() if value is not None}
        backend = make_backend(preset, **{**(others or {}), **given})
        sources = _sources(X)
        if y is not None:
            writers = [None if writer is None else str(writer) for writer in y]
            if len(writers) != len(sources):
                raise SettingsError(f"There are {len(sources)} pages but {len(writers)} writers.")
            sources = [replace(s, writer=w) for s, w in zip(sources, writers, strict=True)]
        self.model_, pages = fit_model(backend, sources, Workers(jobs))
        encoded = (getattr(encode_page(self.model_, page), "encoding", None) for page in pages)
        if (first := next(filter(None, encoded), None)) is None:
            raise CaseError("None of the pages holds enough handwriting to fit a model on.")
        self._n_features_out = first.blocks.size
        return pages

    def _encode(self, pages: Sequence[PageSource | Processed]) -> np.ndarray:
        vectors = np.empty((len(pages), self._n_features_out), np.float32)
        encode = partial(encode_page, self.model_)
        with closing(map_pages(encode, pages, Workers(self.jobs), "Encoding pages")) as encoded:
            for row, page in enumerate(encoded):
                if isinstance(page, LeftOut):
                    raise ReadError(page.reason)
                if page.encoding is None:
                    raise CaseError(f"{page.record.name} cannot be encoded. {page.unsuitable}")
                vectors[row] = page.encoding.blocks.ravel()
        return vectors

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.three_d_array = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _sources(X: Iterable[Pages]) -> list[PageSource]:
    """One source for each item, so that rows and labels cannot slip against each other."""
    if isinstance(X, str | PathLike | Mapping) or not isinstance(X, Iterable):
        raise SettingsError(f"X must be a sequence of pages, not a {type(X).__name__}.")
    # A ColumnTransformer passes a table of one column.
    items = np.asarray(X)[:, 0] if getattr(X, "shape", ())[1:] == (1,) else X
    sources = []
    for row, item in enumerate(items):
        listing = list_pages(item).complete()
        if len(listing.sources) != 1:
            raise SettingsError(
                f"X[{row}] holds {len(listing.sources)} pages. "
                "fragwi.reading.list_pages(...).sources gives one item for each."
            )
        source = listing.sources[0]
        is_named = isinstance(item, str | PathLike | PageSource)
        sources.append(source if is_named else replace(source, name=f"X[{row}]"))
    if not sources:
        raise CaseError("No pages were given.")
    return sources
