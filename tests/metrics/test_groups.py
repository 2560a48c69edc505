import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from fragwi.metrics.groups import adjusted_rand_index


def test_the_adjusted_rand_index_equals_scikit_learns():
    random = np.random.default_rng(0)
    for _ in range(200):
        groups, writers = random.integers(
            random.integers(1, 9, (2, 1)), size=(2, random.integers(2, 30))
        )
        expected = adjusted_rand_score(writers, groups)
        assert adjusted_rand_index(groups, writers) == pytest.approx(expected)
