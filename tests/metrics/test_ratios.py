import numpy as np
import pytest
from lir.algorithms.bayeserror import elub
from lir.data.models import LLRData
from lir.metrics import cllr as lir_cllr
from lir.metrics import cllr_min
from sklearn.isotonic import IsotonicRegression

from fragwi.errors import CaseError
from fragwi.metrics.ratios import cllr, empirical_bounds, minimum_cllr, misleading_rates


def test_cllr_of_a_worked_case():
    same, different = np.log10([1, 3]), np.log10([1 / 7])
    expected = ((1 + np.log2(4 / 3)) / 2 + np.log2(8 / 7)) / 2
    assert cllr(same, different) == pytest.approx(expected)


def test_cllr_does_not_overflow():
    assert cllr(np.array([-400.0]), np.array([-400.0])) == pytest.approx(200 * np.log2(10))


@pytest.mark.parametrize("seed", range(5))
def test_minimum_cllr_is_that_of_an_isotonic_fit(seed):
    random = np.random.default_rng(seed)
    same, different = random.normal(1, 1, 40).round(1), random.normal(-1, 1, 300).round(1)
    labels = np.r_[np.ones(40), np.zeros(300)]
    weights = np.where(labels, 1 / 40, 1 / 300)
    chance = IsotonicRegression().fit_transform(
        np.r_[same, different], labels, sample_weight=weights
    )
    expected = -(np.log2(chance[:40]).mean() + np.log2(1 - chance[40:]).mean()) / 2
    assert minimum_cllr(same, different) == pytest.approx(expected)
    assert expected < cllr(same, different)


@pytest.mark.parametrize(("apart", "spread"), [(0.5, 0.7), (2, 1.3), (3, 3), (5, 1)])
@pytest.mark.parametrize("counts", [(30, 400), (200, 200)])
def test_costs_and_bounds_agree_with_lir(apart, spread, counts):
    random = np.random.default_rng(0)
    same, different = (
        random.normal(apart, spread, counts[0]),
        random.normal(-apart, spread, counts[1]),
    )
    ratios, labels = np.r_[same, different], np.repeat([1, 0], counts)
    theirs = LLRData(features=ratios, labels=labels)
    assert cllr(same, different) == pytest.approx(lir_cllr(theirs))
    assert minimum_cllr(same, different) == pytest.approx(cllr_min(theirs), abs=1e-9)
    # Both walk in steps of 0.01.
    assert empirical_bounds(same, different) == pytest.approx(elub(ratios, labels), abs=0.0101)


def test_a_ratio_of_one_misleads_nobody():
    assert misleading_rates(np.array([-1, 0, 2, 3]), np.array([0, 1])) == (0.25, 0.5)


def test_bounds_of_perfect_ratios_come_from_the_counts():
    # With one misleading pair added: 1/10 + t/100 <= 1 up to t = 90, and <= t down to 10/99.
    low, high = empirical_bounds(np.full(9, 6.0), np.full(99, -6.0))
    assert (low, high) == pytest.approx((np.log10(10 / 99), np.log10(90)), abs=0.01)
    assert empirical_bounds(np.full(900, 6.0), np.full(900, -6.0), (9, 99)) == (low, high)


def test_ratios_that_separate_nothing_support_nothing():
    ratios = np.linspace(-3, 3, 50)
    assert empirical_bounds(ratios, ratios) == (0, 0)


def test_one_kind_of_pair_is_refused():
    with pytest.raises(CaseError, match="both"):
        cllr(np.array([]), np.ones(3))
