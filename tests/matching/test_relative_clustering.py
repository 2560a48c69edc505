import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from fragwi.encoding.vlad import unit
from fragwi.matching.relative_clustering import cluster_pages


def generated(sizes, noise=0.8):
    """Principal components of pages whose hands share a few strong styles, and their writers."""
    random = np.random.default_rng(0)
    writers = np.repeat(np.arange(len(sizes)), sizes)
    styles = random.standard_normal((len(sizes), 4)) @ random.standard_normal((4, 600))
    hands = random.standard_normal(styles.shape) + 0.3 * styles
    vectors = unit(hands[writers] + noise * random.standard_normal((len(writers), 600)))
    left, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    return (left * lengths)[:, :-1].astype(np.float32), writers


@pytest.mark.parametrize(
    "sizes", [[3] * 4, [4] * 40, [4] * 20 + [1] * 40, [70, 50, 30] + [3] * 10 + [1] * 10, [90, 60]]
)
def test_hands_of_any_size_are_found(sizes):
    components, writers = generated(sizes)
    assert adjusted_rand_score(writers, cluster_pages(components)) > 0.9


def test_strangers_mostly_stay_alone():
    assert len(set(cluster_pages(generated([1] * 100)[0]))) >= 90


def test_strangers_whose_styles_shade_into_each_other_stay_apart():
    random = np.random.default_rng(0)
    # Each of 200 writers shares a little with those beside them on a ring of styles.
    apart = np.abs(np.arange(200)[:, None] - np.arange(200))
    styles = np.exp(-((np.minimum(apart, 200 - apart) / 4) ** 2)) @ random.normal(size=(200, 2000))
    vectors = unit(0.16 * styles + random.normal(size=styles.shape))
    left, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    assert len(set(cluster_pages((left * lengths)[:, :-1].astype(np.float32)))) >= 180


def test_more_strictness_gives_more_groups():
    components, _ = generated([4] * 20, noise=2)
    counts = [len(set(cluster_pages(components, strictness=each))) for each in (0.2, 1, 5)]
    assert counts[0] < counts[1] < counts[2] == 80
