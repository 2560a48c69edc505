"""The population's metric, applied from its bytes."""

import numpy as np
import pytest

from fragwi.backends.prior import Reading
from fragwi.backends.robust import RobustBackend
from fragwi.encoding.vlad import unit


def test_it_shrinks_as_the_matrix_does_and_finds_the_noise_that_was_added():
    prior = RobustBackend().ready_model().prior
    random = np.random.default_rng(0)
    signal, *noises = unit(random.normal(size=(3, prior.directions.shape[1])))
    halves = [signal + noise + 3 * prior.metric.directions[0] for noise in noises]
    vectors = unit(np.array([sum(halves), *halves], np.float32))
    shrunk, traits = prior.applied(Reading(vectors, 100, 1.0, 0.0))
    directions = unit(prior.directions.astype(float))
    expected = vectors[0] - (directions @ vectors[0] * prior.shrinkage) @ directions
    assert shrunk == pytest.approx(expected, abs=1e-6)
    # Twice the signal and two noises: their squares are as 4 to 2.
    assert traits.noise == pytest.approx(1 / 3, abs=0.03)
