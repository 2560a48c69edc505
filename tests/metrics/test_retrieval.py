import numpy as np
import pytest
from sklearn.metrics import average_precision_score, top_k_accuracy_score

from fragwi.errors import CaseError
from fragwi.metrics.retrieval import mean_average_precision, rank_queries

KNOWN = ["a", "a", "b", "b", "c", "c"]


def test_ranks_of_a_hand_worked_case():
    distances = np.array(
        [
            [1, 2, 3, 4, 5, 6],  # a a b b c c
            [1, 2, 3, 6, 4, 5],  # a a b c c b
            [2, 3, 4, 5, 1, 6],  # c a a b b c
        ]
    )
    rankings = rank_queries(distances, ["a", "b", "c"], KNOWN)
    assert rankings.average_precision == pytest.approx([1, (1 / 3 + 2 / 6) / 2, (1 + 2 / 6) / 2])
    assert rankings.top(2).tolist() == [True, True, True]
    assert rankings.soft(2).tolist() == [True, False, True]
    assert rankings.hard(2).tolist() == [True, False, False]
    assert rankings.hard(3) is None
    assert rankings.nearest.tolist() == [0, 0, 4]


def test_the_query_is_left_out_by_index_and_an_only_page_distracts():
    # Page 0 is nearer to page 2 than to itself, so dropping rank one would hide a miss.
    distances = np.array([[0.5, 0.7, 0.1], [0.7, 0.0, 0.9], [0.1, 0.9, 0.0]])
    rankings = rank_queries(distances, ["a", "a", "b"])
    assert rankings.rows.tolist() == [0, 1]
    assert rankings.average_precision.tolist() == [0.5, 1]


def test_unlabelled_pages_are_not_one_writer():
    rankings = rank_queries(np.ones((4, 4)), [None, None, "a", "a"])
    assert rankings.rows.tolist() == [2, 3]
    assert rankings.writer_rank.tolist() == [3, 3]


def test_ties_keep_the_order_of_the_columns_and_nan_comes_last():
    distances = np.array([[1, 1, 1, 1, 1, 1], [np.nan, np.nan, 9, 9, 9, 9]])
    assert rank_queries(distances, ["b", "a"], KNOWN).page_rank.tolist() == [3, 5]


def test_an_unsuitable_query_is_a_miss_even_where_a_tie_would_favour_it():
    distances = np.array([np.full(6, np.nan), np.zeros(6)])
    rankings = rank_queries(distances, ["a"] * 2, KNOWN)
    assert rankings.average_precision.tolist() == [0, 1]
    assert rankings.top(100).tolist() == rankings.soft(100).tolist() == [False, True]


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    writers = np.repeat(np.arange(8), generator.integers(2, 6, 8))
    distances = generator.random((len(writers),) * 2) - 0.3 * (writers[:, None] == writers)
    expected = [
        average_precision_score(np.delete(writers == writer, row), -np.delete(distances[row], row))
        for row, writer in enumerate(writers)
    ]
    assert mean_average_precision(distances, writers) == pytest.approx(np.mean(expected))

    by_writer = np.column_stack([distances[:, writers == w].min(axis=1) for w in range(8)])
    rankings = rank_queries(distances, writers, writers)
    for n in (1, 3):
        assert rankings.top(n).mean() == top_k_accuracy_score(writers, -by_writer, k=n)


def test_nothing_to_score_and_a_wrong_shape_are_refused():
    with pytest.raises(CaseError, match="nothing can be scored"):
        rank_queries(np.zeros((2, 2)), ["a", "b"])
    with pytest.raises(CaseError, match=r"\(2, 3\)"):
        rank_queries(np.zeros((2, 3)), ["a", "a"])
