import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from fragwi.encoding.vlad import unit
from fragwi.matching import linkage as ours


def together(groups):
    return groups[:, None] == groups


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("floor", [-1, 0.2])
def test_joins_are_those_of_scipy(seed, floor, monkeypatch):
    monkeypatch.setattr(ours, "_PAIRS_AT_ONCE", 4000)
    random = np.random.default_rng(seed)
    centres = random.standard_normal((12, 20))
    vectors = unit(centres[random.zipf(1.5, 120) % 12] + random.standard_normal((120, 20)))
    tree = linkage(pdist(vectors, "cosine"), "average")
    joins = ours.average_linkage(vectors, floor)
    assert joins.levels == pytest.approx([c for c in 1 - tree[:, 2] if c >= floor], abs=1e-5)
    for level in (0.25, 0.5):
        expected = fcluster(tree, 1 - level, "distance")
        found = ours.groups_of(joins.pairs[joins.levels >= level], 120)
        assert np.array_equal(together(found), together(expected))


def test_equal_vectors_end_in_one_group():
    vectors = np.eye(2)[[0, 1, 0, 0, 1, 0]]
    groups = ours.groups_of(ours.average_linkage(vectors, 0.5).pairs, 6)
    assert groups.tolist() == [0, 1, 0, 0, 1, 0]


def test_a_chosen_join_brings_those_that_led_up_to_it():
    joins = ours.Joins(np.array([(0, 1), (2, 3), (4, 5), (0, 2), (0, 4)]), np.arange(5, 0, -1))
    assert joins.parents().tolist() == [3, 3, 4, 4, -1]
    assert joins.within(np.arange(5) == 3).tolist() == [[0, 1], [2, 3], [0, 2]]


def test_offsets_are_taken_from_each_pair_before_the_mean():
    random = np.random.default_rng(0)
    vectors, offsets = unit(random.standard_normal((40, 6))), random.uniform(0, 0.7, 40)
    levels = (vectors @ vectors.T - np.outer(offsets, offsets))[np.triu_indices(40, 1)]
    tree = linkage(1 - levels, "average")
    joins = ours.average_linkage(vectors, -2, offsets=offsets)
    assert joins.levels == pytest.approx(1 - tree[:, 2], abs=1e-5)
    assert joins.sizes(40).tolist() == tree[:, 3].tolist()


def test_with_slack_a_large_hand_takes_few_rounds_and_ends_the_same(monkeypatch):
    random, rounds, search = np.random.default_rng(0), [], ours.nearest_rows
    monkeypatch.setattr(ours, "nearest_rows", lambda *given: rounds.append(1) or search(*given))
    # The clearest page is every other's nearest, so an exact round joins only one.
    vectors = np.eye(2)[np.arange(600) % 2] * random.uniform(0.8, 1, (600, 1))
    joins = ours.average_linkage(vectors, 0.5, slack=0.03)
    assert ours.groups_of(joins.pairs, 600).tolist() == [0, 1] * 300
    assert sorted(joins.sizes(600))[-2:] == [300, 300]
    assert len(rounds) < 60
