"""Rehearse comparisons on the scale of agreement, among writers that the metric has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fragwi.backends.protocol import Encoding, Encodings
from fragwi.backends.robust import RobustModel
from fragwi.backends.robust_writing import RobustWriting
from fragwi.backends.vectors import VectorModel, VectorScorer
from fragwi.evidence.agreement import AgreementScale
from fragwi.evidence.calibration import Calibration
from fragwi.evidence.outcomes import Tail
from fragwi.evidence.simulation import (
    COMPARISON,
    FOLDS,
    LINE,
    SEARCH,
    WHOLE,
    Simulation,
    Staged,
    is_same,
)
from fragwi.evidence.texts import BLOCK, EXCERPTS, LINE_OF_REST, REST, texts_of, wear_scatter
from fragwi.evidence.wear import WEAR, staged_by
from fragwi.matching.ridge import Metric, RidgeScorer
from fragwi.matching.writers import rows_by_writer
from fragwi.parallel import Workers

# In the sets at hand a writer's pages are mostly from one sitting. Two writers with pages from
# other weeks and years kept 0.3 to 0.9 of their standard score, so most comparisons get that too.
_ON_ANOTHER_DAY, _KEPT_ON_ANOTHER_DAY = 0.6, (0.3, 0.9)
_MOST_STRANGERS = 12_000
_WORN_EACH = 2
_WEAR_DIRECTIONS = 32


@dataclass(frozen=True, eq=False)
class Actor:
    """One writer: their place among the writers, the `texts_of` a page, and their pages."""

    code: int
    texts: Mapping[str, Encoding]
    pages: Sequence[Encoding]

    @property
    def questioned(self) -> list[tuple[int, int, Encoding]]:
        """By excerpt length and what was staged. None shares a word with a `specimen`."""
        whole = self.pages[0] if len(self.pages) > 1 else self.texts[BLOCK]
        worn = [(WHOLE, staged_by(name), text) for name, text in self.texts.items() if name in WEAR]
        short = [(n, 0, self.texts[name]) for name, n in EXCERPTS.items() if name in self.texts]
        return [(WHOLE, 0, whole), *worn[:_WORN_EACH], *short]

    def staged(self, excerpt: int) -> int:
        """Of the `specimen`."""
        return Staged.ONE_PAGE if excerpt != WHOLE or len(self.pages) == 1 else 0

    def specimen(self, excerpt: int) -> Encoding | None:
        if excerpt != WHOLE:
            return self.texts.get(LINE_OF_REST)
        return self.pages[1] if len(self.pages) > 1 else self.texts.get(REST)


def rehearse_population(
    model: RobustModel, pages: Encodings, writings: Sequence[RobustWriting], workers: Workers
) -> Calibration:
    """Each fold of writers plays a case under the metric of the others.

    `writings` holds that of each writer's first page, in the order in which the writers come.
    """

    def encoded(code: int) -> dict[str, Encoding]:
        texts = texts_of(model.backend, writings[code], code, _WORN_EACH)
        return {name: model.encode(text) for name, text in texts.items()}

    rows = rows_by_writer(pages.writers)
    texts = workers.map(encoded, range(len(rows)), "Calibrating", pure=True)
    actors = [
        Actor(code, own, [pages.page(row) for row in mine])
        for code, (own, mine) in enumerate(zip(texts, rows.values(), strict=True))
    ]

    def wear_of(cast: Sequence[Actor]) -> np.ndarray | None:
        worn = [(text, a.texts[BLOCK]) for a in cast for n, text in a.texts.items() if n in WEAR]
        changes = [text.blocks[0] - block.blocks[0] for text, block in worn]
        return wear_scatter(np.stack(changes), len(cast), _WEAR_DIRECTIONS) if worn else None

    records = []
    for fold in range(FOLDS):
        others = [actor for actor in actors if actor.code % FOLDS != fold]
        held = {row for own in list(rows.values())[fold::FOLDS] for row in own}
        background = pages.take([row for row in range(len(pages)) if row not in held])
        metric = population_metric(model, background, wear_of(others))
        records.append(rehearse(actors[fold::FOLDS], metric, background))
    return calibration_from(np.concatenate(records), list(rows), len(pages), wear_of(actors))


def population_metric(model: VectorModel, pages: Encodings, wear: np.ndarray | None) -> Metric:
    return Metric.fit(pages.vectors, pages.writers, ridge=model.ridge, wear=wear)


def rehearse(
    actors: Sequence[Actor], metric: Metric, background: Encodings | None = None
) -> np.ndarray:
    """`COMPARISON` records of each actor's texts against each actor's specimen."""
    asked = [(actor.code, *text) for actor in actors for text in actor.questioned]
    records = [np.empty(0, COMPARISON)]
    for excerpt in (WHOLE, LINE):
        pages = [(a, page) for a in actors if (page := a.specimen(excerpt))]
        known = [(a.code, excerpt, a.staged(excerpt), page) for a, page in pages]
        if known:
            records.append(_compared(asked, known, metric, background))
    for kind in WEAR:  # strangers who share it
        staged = staged_by(kind) | Staged.BOTH_WORN
        worn = [(a.code, WHOLE, staged, a.texts[kind]) for a in actors if kind in a.texts]
        if len(worn) > 1:
            shared = _compared(worn, worn, metric, background)
            records.append(shared[shared["questioned_writer"] < shared["known_writer"]])
    return np.concatenate(records)


def calibration_from(
    records: np.ndarray, writers: Sequence[str], pages: int, wear: np.ndarray | None = None
) -> Calibration:
    """Allow for the hand on another day, and keep as many strangers as the ratios need."""
    random = np.random.default_rng(0)
    same, strangers = records[is_same(records)], records[~is_same(records)]
    later = (random.random(len(same)) < _ON_ANOTHER_DAY) & (same["score"] > 0)
    same["score"][later] *= random.uniform(*_KEPT_ON_ANOTHER_DAY, later.sum())
    same["staged"][later] |= np.uint8(Staged.ANOTHER_DAY)
    kept = strangers[random.permutation(len(strangers))[:_MOST_STRANGERS]]
    simulation = Simulation(
        tuple(writers), pages, np.concatenate([same, kept]), np.empty(0, SEARCH)
    )
    tail = Tail.of(strangers["score"]) if len(strangers) else None
    return Calibration(simulation, tail=tail, wear=wear)


def _compared(
    asked: Sequence[tuple[int, int, int, Encoding]],
    known: Sequence[tuple[int, int, int, Encoding]],
    metric: Metric,
    background: Encodings | None,
) -> np.ndarray:
    """Each side holds a writer's code, the length of the excerpt, what was staged, and the text."""
    questioned = Encodings.stack([text for *_, text in asked])
    names = [f"{place:06}" for place in range(len(known))]
    specimens = Encodings.stack([text for *_, text in known], names)
    scorer = VectorScorer(RidgeScorer(specimens.vectors, names, metric))
    records = np.ones((len(asked), len(known)), COMPARISON)
    # Each as if the only suspect: a case need not have others to show a shift.
    records["score"] = AgreementScale(scorer, specimens, background).score(questioned, alone=True)[
        1
    ]
    records["staged"] = 0
    sides = ("questioned", asked, records.T), ("known", known, records)
    for side, texts, view in sides:
        view[f"{side}_writer"], view[f"{side}_excerpt"], staged, encodings = zip(
            *texts, strict=True
        )
        view["staged"] |= np.array(staged, np.uint8)
        view[f"{side}_amount"] = [text.amount for text in encodings]
    return records.ravel()
