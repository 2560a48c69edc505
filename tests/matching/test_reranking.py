import numpy as np
import pytest

from fragwi.encoding.vlad import unit
from fragwi.matching import reranking
from fragwi.matching.reranking import krnn, nearest_pages, rerank
from fragwi.metrics.retrieval import mean_average_precision


def collection(sizes, *, script=0.0, noise=1.0, length=300):
    """Each page is its writer, what all share, one of two scripts, and noise."""
    generator = np.random.default_rng(0)
    writers = np.repeat(np.arange(len(sizes)), sizes)
    hands, scripts, own = (
        generator.normal(size=(n, length)) for n in (len(sizes), 2, len(writers))
    )
    vectors = hands[writers] + 1 + script * scripts[np.arange(len(writers)) % 2] + noise * own
    return unit(vectors), writers


def score(vectors, writers):
    return mean_average_precision(-vectors @ vectors.T, writers)


def test_nearest_pages_in_chunks_are_those_of_a_full_sort(monkeypatch):
    monkeypatch.setattr(reranking, "_PAIRS_AT_ONCE", 7 * 20)
    vectors, _ = collection([4] * 5)
    assert np.array_equal(nearest_pages(vectors, 5)[0], np.argsort(-vectors @ vectors.T)[:, 1:6])


@pytest.mark.parametrize("k", [1, 3, 50])
def test_krnn_follows_its_definition(k):
    vectors, _ = collection([1, 2, 3, 4, 5])
    near = [set(row[1 : k + 1]) for row in np.argsort(-vectors @ vectors.T)]
    means = [vectors[[i, *(j for j in near[i] if i in near[j])]].mean(0) for i in range(15)]
    assert krnn(vectors, neighbours=k) == pytest.approx(unit(np.array(means)), abs=1e-6)


@pytest.mark.parametrize("sizes", [[2] * 40, [4] * 20, [9] * 12, [1, 2, 3, 5, 12] * 5])
def test_rerank_sees_past_the_script_whatever_the_pages_per_writer(sizes):
    vectors, writers = collection(sizes, script=1.2)
    assert score(vectors, writers) < 0.75
    assert score(rerank(vectors), writers) > 0.98


@pytest.mark.parametrize("sizes", [[4] * 40, [6] * 20, [2] * 30 + [8] * 10])
def test_rerank_helps_where_the_strong_axes_are_the_hands(sizes):
    vectors, writers = collection(sizes, noise=2)
    assert score(vectors, writers) < 0.88
    assert score(rerank(vectors), writers) > 0.92


def test_rerank_does_little_harm_to_a_hand_that_fills_the_collection():
    vectors, writers = collection([60, 2, 2, 3, 1])
    assert score(rerank(vectors), writers) > 0.97


def test_rerank_does_not_depend_on_the_order_of_the_pages():
    vectors, _ = collection([3] * 20, noise=2)
    forwards, backwards = rerank(vectors), rerank(vectors[::-1])[::-1]
    assert forwards @ forwards.T == pytest.approx(backwards @ backwards.T, abs=1e-3)


@pytest.mark.parametrize(
    "vectors", [np.ones((1, 4)), np.eye(3), np.ones((20, 4)), np.ones((20, 40)), np.zeros((20, 40))]
)
def test_rerank_leaves_alone_what_it_cannot_learn_from(vectors):
    reranked = rerank(vectors)
    assert reranked @ reranked.T == pytest.approx(unit(vectors) @ unit(vectors).T, abs=1e-4)
