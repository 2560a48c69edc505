"""The scale of agreement, on generated vectors whose true likeness is known."""

import numpy as np
import pytest

from fragwi.backends.protocol import Encodings
from fragwi.backends.vectors import VectorScorer
from fragwi.encoding.vlad import unit
from fragwi.evidence.agreement import SPREAD, AgreementScale, agreements
from fragwi.evidence.outcomes import Tail, decide_by_score
from fragwi.matching.ridge import Metric

LENGTH = 4000


def hands(count, shared=0.0):
    """Unit vectors, any two of which have the cosine `shared`."""
    style, *own = unit(np.random.default_rng(0).normal(size=(count + 1, LENGTH)))
    return shared**0.5 * style + (1 - shared) ** 0.5 * np.array(own)


def pages(signals, noise, writers=None, shift=0.0, seed=1):
    grain = unit(np.random.default_rng(seed).normal(size=signals.shape))
    vectors = unit((1 - noise) ** 0.5 * signals + noise**0.5 * grain).astype(np.float32)
    count = len(vectors)
    traits = np.tile([noise, 0, shift], (count, 1))
    writers = tuple(writers or map(str, range(count)))
    return Encodings(vectors[:, None], np.ones((count, 1), bool), np.ones(count), writers, traits)


def standard(questioned, specimens):
    scorer = VectorScorer.under(Metric.plain(LENGTH), specimens)
    return AgreementScale(scorer, specimens).score(questioned)[1] * SPREAD


@pytest.mark.parametrize("noise", [0.2, 0.7])
def test_agreement_is_the_likeness_of_the_hands_whatever_the_noise(noise):
    signals = hands(2, shared=0.3)
    found = agreements(pages(signals, noise), pages(signals, 0.4, seed=2))
    assert found == pytest.approx(np.array([[1, 0.3], [0.3, 1]]), abs=0.08)


def test_more_specimens_leave_the_scale_as_it_is():
    hand = hands(1)
    one, four = pages(hand, 0.6, "a", seed=2), pages(hand.repeat(4, axis=0), 0.6, "aaaa", seed=3)
    asked = pages(hand, 0.5)
    assert standard(asked, four) == pytest.approx(standard(asked, one), abs=0.06)


def test_a_shift_is_discounted_whether_foreseen_or_shown_by_the_other_suspects():
    signals = hands(4, shared=0.4)
    foreseen = standard(
        pages(signals[:1], 0.3, shift=0.4), pages(signals[1:2], 0.3, shift=0.4, seed=2)
    )
    shown = standard(pages(signals[:1], 0.3), pages(signals[1:], 0.3, seed=2))
    assert np.append(foreseen, shown) == pytest.approx(0.4 - 0.75 * 0.4, abs=0.05)


def test_the_tail_gives_the_quantile_of_an_exponential():
    tail = Tail.of(np.random.default_rng(0).exponential(0.5, 400_000))
    assert tail.needed(100) == pytest.approx(0.5 * np.log(100 / 0.02), rel=0.03)
    assert tail.needed(1) == tail.needed(3)


@pytest.mark.parametrize(
    ("first", "next_best", "ratio", "below", "expected"),
    [
        (7, 1, 3, 0.9, "candidate"),
        (7, 4.2, 3, 0.9, "candidate"),
        (7, 6, 3, 0.9, "inconclusive"),
        (3.5, 0, 1.5, 0.3, "inconclusive"),
        (0, -1, -1.5, 0.01, "none"),
        (1, -1, -1.5, 0.1, "inconclusive"),
    ],
)
def test_outcomes(first, next_best, ratio, below, expected):
    scores = {"first": first, "next_best": next_best, "needed": 4}
    ratios = {"first_ratio": ratio, "best_ratio": ratio, "true_writers_below": below}
    assert decide_by_score(**scores, **ratios)[0] == expected
