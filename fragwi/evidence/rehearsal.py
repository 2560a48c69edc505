"""Rehearse comparisons on the scale of agreement, among writers that the metric has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fragwi.backends.protocol import Encoding, Encodings
from fragwi.backends.robust import RobustModel
from fragwi.backends.robust_writing import RobustWriting
from fragwi.backends.vectors import VectorModel, VectorScorer
from fragwi.evidence.agreement import AgreementScale, agreements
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
from fragwi.matching.ridge import Metric
from fragwi.matching.writers import rows_by_writer
from fragwi.parallel import Workers

# In the sets at hand a writer's pages are mostly from one sitting. Two writers with pages from
# other weeks and years mostly kept 0.4 to 0.9 of their standard score, as half of ours then do.
_ON_ANOTHER_DAY, _KEPT_ON_ANOTHER_DAY = 0.5, (0.4, 0.9)
_ONE_HAND = 0.45
_MOST_STRANGERS = 12_000
_WORN_EACH = 2
_WEAR_DIRECTIONS = 32


class _Text(NamedTuple):
    writer: int
    excerpt: int
    encoding: Encoding
    staged: int = 0


@dataclass(frozen=True, eq=False)
class Actor:
    """One writer: their place among the writers, the `texts_of` a page, and their pages."""

    code: int
    texts: Mapping[str, Encoding]
    pages: Sequence[Encoding]

    def questioned(self, excerpt: int) -> list[_Text]:
        """None of them shares a word with the `specimen` of that length."""
        whole = self.texts[BLOCK] if self._from_one_page(excerpt) else self.pages[0]
        worn = [name for name in self.texts if name in WEAR][:1]
        short = [(n, self.texts[name]) for name, n in EXCERPTS.items() if name in self.texts]
        clean = [_Text(self.code, *text) for text in ((WHOLE, whole), *short)]
        return clean + [_Text(self.code, WHOLE, self.texts[name], staged_by(name)) for name in worn]

    @property
    def is_one_hand(self) -> bool:
        """Not if the block is plainly unlike the rest of its page, as a clerk's note is."""
        if REST not in self.texts:
            return True
        block, rest = (Encodings.stack([self.texts[name]]) for name in (BLOCK, REST))
        return agreements(block, rest).item() > _ONE_HAND

    def specimen(self, excerpt: int) -> _Text | None:
        if not self._from_one_page(excerpt):
            return _Text(self.code, excerpt, self.pages[1])
        text = self.texts.get(REST if excerpt == WHOLE else LINE_OF_REST)
        return None if text is None else _Text(self.code, excerpt, text, Staged.ONE_PAGE)

    def _from_one_page(self, excerpt: int) -> bool:
        return excerpt != WHOLE or len(self.pages) == 1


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
        vectors = [{name: text.blocks[0] for name, text in a.texts.items()} for a in cast]
        return wear_scatter(vectors, _WEAR_DIRECTIONS)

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
    actors = [actor for actor in actors if actor.is_one_hand]
    records = [np.empty(0, COMPARISON)]
    for excerpt in (WHOLE, LINE):
        asked = [text for actor in actors for text in actor.questioned(excerpt)]
        if known := [text for actor in actors if (text := actor.specimen(excerpt))]:
            records.append(_compared(asked, known, metric, background))
    for kind in WEAR:  # strangers who share it
        staged = staged_by(kind) | Staged.BOTH_WORN
        worn = [_Text(a.code, WHOLE, a.texts[kind], staged) for a in actors if kind in a.texts]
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
    later = random.random(len(same)) < _ON_ANOTHER_DAY
    same["staged"][later] |= np.uint8(Staged.ANOTHER_DAY)
    later &= same["score"] > 0
    same["score"][later] *= random.uniform(*_KEPT_ON_ANOTHER_DAY, later.sum())
    kept = strangers[random.permutation(len(strangers))[:_MOST_STRANGERS]]
    simulation = Simulation(
        tuple(writers), pages, np.concatenate([same, kept]), np.empty(0, SEARCH)
    )
    tail = Tail.of(strangers["score"]) if len(strangers) else None
    return Calibration(simulation, tail=tail, wear=wear)


def _compared(
    asked: Sequence[_Text],
    known: Sequence[_Text],
    metric: Metric,
    background: Encodings | None,
) -> np.ndarray:
    questioned = Encodings.stack([text.encoding for text in asked])
    names = [f"{place:06}" for place in range(len(known))]
    specimens = Encodings.stack([text.encoding for text in known], names)
    scorer = VectorScorer.under(metric, specimens)
    records = np.ones((len(asked), len(known)), COMPARISON)
    # Each as if the only suspect: a case need not have others to show a shift.
    scale = AgreementScale(scorer, specimens, background)
    _, records["score"] = scale.score(questioned, alone=True)
    sides = ("questioned", asked, records.T), ("known", known, records)
    for side, texts, view in sides:
        view[f"{side}_writer"], view[f"{side}_excerpt"], encodings, _ = zip(*texts, strict=True)
        view[f"{side}_amount"] = [text.amount for text in encodings]
    records["staged"] = np.bitwise_or.outer(*([text.staged for text in s] for s in (asked, known)))
    return records[~scale.is_outside(questioned)]
