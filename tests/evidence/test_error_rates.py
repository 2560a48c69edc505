from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from fragwi.backends.protocol import Encodings
from fragwi.evidence.error_rates import WORN, Rate, error_rates
from fragwi.evidence.outcomes import lead_needed
from fragwi.evidence.population_weighing import PopulationWeigher, built_in_calibration
from fragwi.evidence.rehearsal import calibration_from
from fragwi.evidence.simulation import LINE, WHOLE, Staged, is_same

CALIBRATION, BASIS = built_in_calibration()
RECORDS = CALIBRATION.simulation.comparisons


def weigher_of(calibration, suspects):
    """Its suspects have a page each. No score is made, so it needs no lineup."""
    nothing = np.zeros((suspects, 1, 1)), np.ones((suspects, 1), bool)
    specimens = Encodings(*nothing, np.full(suspects, 300.0), tuple(map(str, range(suspects))))
    return PopulationWeigher(calibration, None, specimens, BASIS)


@pytest.fixture(scope="module")
def weigher():
    return weigher_of(CALIBRATION, 3)


def like(excerpt, records=RECORDS):
    return records[(records["questioned_excerpt"] == excerpt) & (records["known_excerpt"] == WHOLE)]


def replayed(weigher, records, amount, outcome):
    """The count and the total, from deciding every record as a case would be."""
    found = []
    for score in records["score"]:
        standard = np.array([-20, score, -20], float)
        found.append(weigher.outcome(standard, weigher.ratios(standard, amount)[0], 1, amount)[0])
    return found.count(outcome), len(found)


def test_the_counts_are_those_of_deciding_each_record(weigher):
    rates, records = error_rates(weigher, 1, 45), like(LINE)
    records = records[records["staged"] & Staged.ANOTHER_DAY == 0]
    for verdicts, same in (rates.true_writers, True), (rates.strangers, False):
        own = records[is_same(records) == same]
        for rate, outcome in (verdicts.named, "candidate"), (verdicts.excluded, "none"):
            assert (rate.count, rate.total) == replayed(weigher, own, 45, outcome)
    assert (rates.amounts[0], rates.excerpts) == (LINE, True)


def test_the_trials_are_those_in_the_condition_of_the_case(weigher):
    pages = like(WHOLE)
    strangers = pages[~is_same(pages)]["staged"] & ~np.uint8(Staged.ONE_PAGE)
    coarse, both = Staged.COARSE, Staged.COARSE | Staged.BOTH_WORN
    for sides, staged in ((), 0), ((coarse,), coarse), ((coarse, coarse), both):
        rates = error_rates(weigher, 0, 300, *sides)
        assert (rates.wear, rates.untried) == (staged, 0)
        assert rates.strangers.named.total == (strangers == staged).sum()
    clean, worn = (
        error_rates(weigher, 0, 300, wear).true_writers.named for wear in (Staged(0), WORN)
    )
    assert worn.share < clean.share


def test_a_condition_without_trials_is_said_to_have_none(weigher):
    rates = error_rates(weigher, 0, 12, Staged.BROAD_PEN)
    assert (rates.wear, rates.untried) == (0, Staged.BROAD_PEN)
    assert rates.strangers == error_rates(weigher, 0, 12).strangers


def test_more_suspects_take_a_higher_score(weigher):
    few, many = (error_rates(each, 0, 300) for each in (weigher, weigher_of(CALIBRATION, 300)))
    # The tail starts at 2% of strangers, and 1% of searches among 300 of them may pass.
    start, scale = CALIBRATION.tail
    assert many.named_from == pytest.approx(start + scale * np.log(0.02 / (0.01 / 300)), abs=0.011)
    assert many.true_writers.named.count < few.true_writers.named.count


def test_lowered_scores_are_marked_and_counted_apart():
    records = like(WHOLE).copy()
    records["staged"], records["score"][is_same(records)] = 0, 6
    staged = calibration_from(records, CALIBRATION.simulation.writers, 1)
    rates = error_rates(weigher_of(replace(staged, tail=CALIBRATION.tail), 1), 0, 300)
    assert rates.true_writers.named.share == 1
    assert rates.true_writers.named.total + rates.another_day.total == is_same(records).sum()
    assert rates.another_day.share < 0.8


def test_the_built_in_population_says_what_was_simulated():
    assert np.bitwise_or.reduce(RECORDS["staged"]) == sum(Staged)


def test_a_lineup_counts_its_searches_and_claims_no_rate_that_it_lacks(toy):
    rates = error_rates(toy.weigher(toy.pages(range(500, 504))), 0, 300)
    searches = toy.simulation.searches
    leads = searches["lead"][searches["questioned_excerpt"] == WHOLE]
    named = rates.strangers.named
    assert (named.count, named.total) == (
        (leads >= lead_needed(searches, WHOLE, 4, 100)).sum(),
        200,
    )
    assert (rates.true_writers.named, rates.another_day, rates.named_from) == (None, None, None)
    assert 0 < rates.true_writers.excluded.total == 200
    assert rates.strangers.excluded.share > 0.9 > 0.05 >= rates.true_writers.excluded.share


def test_the_upper_limit_counts_each_pair_of_writers_once():
    records = np.zeros(400, RECORDS.dtype)
    sides = np.arange(200).reshape(2, 100)
    records["questioned_writer"], records["known_writer"] = np.tile(
        np.hstack([sides, sides[::-1]]), 2
    )
    rate = Rate.of(np.arange(400) < 12, records)
    assert rate == Rate(12, 400, 100)
    assert binom.cdf(3, 100, rate.at_most) == pytest.approx(0.05)
