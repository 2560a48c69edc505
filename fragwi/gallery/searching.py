"""Find the pages of a gallery that are most like a questioned one."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fragwi.backends.protocol import Encoding, Encodings
from fragwi.evidence.findings import Basis
from fragwi.gallery.enrolled import EnrolledPages, basis_of, describe
from fragwi.gallery.indexing import page_similarities
from fragwi.gallery.questioning import check_top, notes_on, question
from fragwi.hands.pages import DividedPage
from fragwi.matching import reranking
from fragwi.matching.whitening import factorise
from fragwi.parallel import Workers
from fragwi.reading import Listing
from fragwi.reading.page import LeftOut, PageRecord, PageSource

SHORTLIST = 1000


@dataclass(frozen=True)
class Match:
    """An enrolled page. A higher `score` is more alike; `identical` if it is the questioned one."""

    record: PageRecord
    score: float
    identical: bool
    source: PageSource = field(repr=False, compare=False)


@dataclass(frozen=True)
class SearchResult:
    """The `matches` of one questioned page, best first. An `unsuitable` page has none."""

    record: PageRecord
    matches: tuple[Match, ...]
    unsuitable: str | None
    source: PageSource = field(repr=False, compare=False)


@dataclass(frozen=True)
class Search(Sequence[SearchResult]):
    """One result for each readable questioned page.

    Attributes
    ----------
    pages, model
        The size of the gallery, and its model's hash.
    reranked
        Whether the scores depend on the other pages of the gallery.
    basis
        The population that the model rests on, if any.
    """

    results: tuple[SearchResult, ...]
    unreadable: tuple[LeftOut, ...]
    pages: int
    model: str
    reranked: bool
    notes: tuple[str, ...] = ()
    basis: Basis | None = None

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, place: Any) -> Any:
        return self.results[place]

    def to_dict(self) -> dict[str, Any]:
        return {
            "results": [
                {
                    "questioned": result.record.name,
                    "page": result.record.number,
                    "region": result.record.region,
                    "layout": result.record.layout,
                    "unsuitable": result.unsuitable,
                    "matches": [
                        {
                            **describe(match.record),
                            "score": match.score,
                            "identical": match.identical,
                        }
                        for match in result.matches
                    ],
                }
                for result in self.results
            ],
            "unreadable": [page.to_dict() for page in self.unreadable],
            "pages": self.pages,
            "model": self.model,
            "population": self.basis and asdict(self.basis),
            "reranked": self.reranked,
            "notes": self.notes,
        }


def search(
    gallery: EnrolledPages, listing: Listing, *, top: int, rerank: bool, workers: Workers
) -> Search:
    """As `Gallery.search`."""
    check_top(top)
    if len(listing.sources) > 1:  # or each thread would work out the metric
        page_similarities(gallery, gallery.encodings.take([0]))
    answer = partial(_answer, gallery, top, rerank)
    results, unreadable = question(gallery.model, listing, answer, workers)
    notes = notes_on(gallery.model, [gallery, listing], [result.record for result in results])
    basis = basis_of(gallery.model)
    return Search(results, unreadable, len(gallery), gallery.model_hash, rerank, notes, basis)


def _answer(
    gallery: EnrolledPages, top: int, rerank: bool, divided: DividedPage, source: PageSource
) -> SearchResult:
    page = divided.main_alone
    if page.encoding is None:
        return SearchResult(page.record, (), page.unsuitable, source)
    itself = gallery.row_of(page.record)
    rows, scores = rank_pages(gallery, page.encoding, top=top, rerank=rerank, itself=itself)
    matches = tuple(
        Match(gallery.records[row], score, row == itself, gallery.sources[row])
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True)
    )
    return SearchResult(page.record, matches, None, source)


def rank_pages(
    gallery: EnrolledPages,
    page: Encoding,
    *,
    top: int,
    rerank: bool = False,
    itself: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Rows and scores of the best matches for one page, which the gallery may hold at `itself`."""
    scores = page_similarities(gallery, Encodings.stack([page]))[0]
    rows = best_places(scores, max(top, SHORTLIST) if rerank else top)
    if not rerank or len(rows) < 2:
        return rows, scores[rows]
    # A second copy of the questioned page would take a neighbour's place.
    others = rows[rows != itself]
    pages = Encodings.stack([page, *map(gallery.encodings.page, others)])
    vectors = reranking.rerank(factorise(gallery.model.similarities(pages, pages)))
    scores = vectors @ vectors[0]
    rows, scores = (others, scores[1:]) if itself is None else (np.r_[itself, others], scores)
    order = best_places(scores, top)
    return rows[order], scores[order]


def best_places(scores: np.ndarray, count: int) -> np.ndarray:
    """Places of the highest scores that are not NaN; of equal ones, the earlier comes first."""
    places = np.flatnonzero(~np.isnan(scores))
    if len(places) > count:
        places = places[scores[places] >= np.partition(scores[places], -count)[-count]]
    return places[np.argsort(-scores[places], kind="stable")][:count]
