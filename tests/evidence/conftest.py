"""A toy method whose truth is known: a hand is a random vector, and a page a noisy copy of it."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

from fragwi.backends.protocol import Encodings
from fragwi.backends.vectors import VectorModel, one_block
from fragwi.encoding.vlad import unit
from fragwi.evidence.calibration import Calibration
from fragwi.evidence.crossfit import simulate_population
from fragwi.evidence.findings import Basis
from fragwi.evidence.lineup import Lineup
from fragwi.evidence.weighing import Weigher
from fragwi.parallel import Workers

LENGTH = 96


@dataclass(frozen=True, eq=False)
class ToyWriting:
    writer: int
    page: int
    amount: float = 300.0
    script: float = 0.0

    @property
    def vector(self):
        hand = np.random.default_rng(self.writer).normal(size=LENGTH)
        noise = np.random.default_rng([self.writer, self.page, int(self.amount)]).normal(
            size=LENGTH
        )
        return unit(hand + self.script + noise * np.sqrt(0.3 + 30 / self.amount))

    def excerpt(self, amount, seed):
        return replace(self, amount=amount)


class ToyModel(VectorModel):
    backend = SimpleNamespace(classifier="knn", neighbours=1)

    def encode(self, writing):
        return one_block(writing.vector, writing.amount)


class Toy:
    """A population of `writers` with two pages each, and cases to hold against it."""

    model = ToyModel()
    writing = ToyWriting

    def __init__(self, writers):
        self.writings = [ToyWriting(writer, page) for writer in range(writers) for page in (0, 1)]
        self.background = self.encode(self.writings)
        self.simulation = simulate_population(
            self.model, self.background, self.writings, Workers(1)
        )

    def pages(self, writers, pages=(0,), **features):
        return self.encode([ToyWriting(w, page, **features) for w in writers for page in pages])

    def encode(self, writings):
        labels = [f"{writing.writer:06}" for writing in writings]
        return Encodings.stack([self.model.encode(writing) for writing in writings], labels)

    def lineup(self, specimens):
        scorer, cohort = self.model.scorer(specimens), self.model.scorer(self.background)
        return Lineup.of(scorer, self.background, cohort)

    def weigher(self, specimens, simulation=None, source="population"):
        calibration = Calibration(simulation or self.simulation, None)
        return Weigher(calibration, self.lineup(specimens), specimens, Basis(source, 0, 0))

    def assess(self, specimens, questioned):
        """The first writer, and the outcome and the ratios, for each questioned page."""
        weigher, found = self.weigher(specimens), []
        for scores, row, amount in zip(
            *weigher.lineup.score(questioned), questioned.amounts, strict=True
        ):
            first, (ratios, capped) = scores.argmax(), weigher.ratios(row, amount)
            outcome, reason = weigher.outcome(row, ratios, first, amount)
            weighed = SimpleNamespace(outcome=outcome, reason=reason, ratios=ratios, capped=capped)
            found.append((weigher.lineup.scorer.writers[first], weighed))
        return found


@pytest.fixture(scope="session")
def toy():
    return Toy(100)


@pytest.fixture(scope="session")
def small_toy():
    return Toy(20)
