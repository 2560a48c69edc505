from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from fragwi.evidence.crossfit import simulate_known, simulate_population
from fragwi.evidence.ratio_fit import RatioFit
from fragwi.evidence.simulation import COMPARISON, FOLDS, is_same
from fragwi.evidence.validation import cross_validate
from fragwi.evidence.verbal import verbal_sentence
from fragwi.metrics.ratios import cllr
from fragwi.parallel import Workers


def records(scores, amount, writers=0, known=0):
    made = np.zeros(len(scores), COMPARISON)
    made["score"], made["questioned_amount"], made["questioned_excerpt"] = scores, amount, amount
    made["questioned_writer"], made["known_writer"] = writers, known
    made["known_amount"], made["specimens"] = 300, 1
    return made


def test_ratios_are_those_of_two_known_normal_distributions():
    random, gaps, writers = np.random.default_rng(0), {12: 1.5, 120: 3.0}, np.arange(8_000)
    parts = [
        records(random.normal(gap * same, 1, len(writers)), amount, writers, writers + 1 - same)
        for amount, gap in gaps.items()
        for same in (0, 1)
    ]
    calibration = RatioFit.fit(np.concatenate(parts))
    scores = np.array([0.0, 1, 2, 3])
    for amount, gap in gaps.items():
        ratios, capped = calibration.ratios(records(scores, amount))
        assert ratios == pytest.approx((gap * scores - gap**2 / 2) / np.log(10), abs=0.12)
        assert not capped.any()
    beyond, at_most = (calibration.ratios(records(scores, size))[0] for size in (5_000, 120))
    assert beyond == pytest.approx(at_most)


def test_a_smaller_population_caps_the_ratio_lower(toy, small_toy):
    (large, large_capped), (small, small_capped) = (
        RatioFit.fit(each.simulation.comparisons).ratios(records([50.0], 300))
        for each in (toy, small_toy)
    )
    assert large_capped and small_capped
    # Twenty writers in five folds make thirty pairs.
    assert 1 < small <= np.log10(31) < 2.5 < large


def test_validation_foretells_the_cost_on_new_writers(toy):
    page, line, words = cross_validate(toy.simulation)
    assert page.cllr < line.cllr < words.cllr
    assert words.cllr_min <= words.cllr
    writers = range(1_000, 1_100)
    found = toy.assess(toy.pages(writers), toy.pages(writers, [1], amount=words.amount))
    ratios, own = np.array([each.ratios for _, each in found]), np.eye(len(writers), dtype=bool)
    assert cllr(ratios[own], ratios[~own]) == pytest.approx(words.cllr, abs=0.06)


def test_no_fold_is_in_the_background_that_it_is_scored_against(small_toy):
    calls = []

    def scorer(specimens, background=None):
        if background is not None:
            calls.append((frozenset(specimens.writers), set(background.writers)))
        return small_toy.model.scorer(specimens)

    model = SimpleNamespace(encode=small_toy.model.encode, scorer=scorer)
    simulation = simulate_population(model, small_toy.background, small_toy.writings, Workers(1))
    assert {suspects for suspects, _ in calls} == {simulation.fold(n) for n in range(FOLDS)}
    assert all(others == set(simulation.writers) - suspects for suspects, others in calls)


def test_a_known_writer_is_left_out_of_their_own_calibration(toy):
    questioned = {row: toy.writings[row] for row in range(0, len(toy.writings), 2)}
    simulation = simulate_known(toy.model, toy.background, questioned, Workers(1))

    def ratios():
        weigher = toy.weigher(toy.pages(range(100)), simulation, "known writers")
        return weigher.ratios(np.full(100, 2.0), 12)[0]

    before, pairs = ratios(), simulation.comparisons
    pairs["score"][is_same(pairs) & (pairs["known_writer"] == 0)] = -5
    after = ratios()
    assert after[0] == before[0]
    assert abs(after[1] - before[1]) > 0.01


@pytest.mark.parametrize(
    ("log10_lr", "words"),
    [
        (0.25, "support neither"),
        (0.5, "about 3 times as probable with the same writer as with different writers: weak"),
        (0.9995, "about 10 times as probable with the same writer as with different writers: mod"),
        (-2.5, "moderately strong support for different writers"),
        (4.0, "very strong support for the same writer"),
    ],
)
def test_the_verbal_scale(log10_lr, words):
    assert words in verbal_sentence(log10_lr)
    assert "capped" not in verbal_sentence(log10_lr)
    assert "support for" not in verbal_sentence(log10_lr, decides=False)


def test_a_length_that_few_pages_reach_is_not_calibrated_on_alone(small_toy):
    writings = [replace(w, amount=200 if w.writer < 2 else 58) for w in small_toy.writings]
    pages = small_toy.encode(writings)
    simulation = simulate_population(small_toy.model, pages, writings, Workers(1))
    line = records([8.0], 40)
    line["known_amount"] = 40
    ratios, _ = RatioFit.fit(simulation.comparisons).ratios(line)
    assert ratios > 1
