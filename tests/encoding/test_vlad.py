import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import KMeans

from fragwi.encoding.codebook import fit_codebook
from fragwi.encoding.reduction import fit_reduction
from fragwi.encoding.soft_vlad import SoftCodebook
from fragwi.encoding.vlad import balance, nearest_centres, normalise, residual_sums, unit


def test_vlad_of_a_hand_worked_case():
    centres = np.float32([[0, 0], [10, 10]])
    vectors = np.float32([[1, 0], [3, -1], [10, 1 + 13]])
    sums = residual_sums(vectors, nearest_centres(vectors, centres), centres)
    assert sums.tolist() == [[4, -1], [0, 4]]
    assert normalise(sums, 0.5) == pytest.approx(np.array([2, -1, 0, 2]) / 3)


def test_the_codebook_equals_scikit_learns_from_the_same_start():
    sample = np.random.default_rng(0).normal(size=(600, 5)).astype(np.float32)
    start = fit_codebook(sample, 7, rounds=0)
    expected = KMeans(7, init=start, n_init=1, max_iter=5, tol=0).fit(sample).cluster_centers_
    assert fit_codebook(sample, 7, rounds=5) == pytest.approx(expected, abs=1e-4)


@pytest.fixture
def soft():
    random = np.random.default_rng(1)
    sample, page = np.split(random.random((3000, 48), np.float32), [2000])
    return SoftCodebook.fit(sample, 6, 24), page


def test_soft_vlad_equals_the_naive_formula(soft):
    codebook, page = soft
    local = unit((page - codebook.mean) @ codebook.basis)
    members = softmax(-12 * cdist(local, codebook.centres, "sqeuclidean"), axis=1)
    members *= members > np.exp(-5) * members.max(axis=1, keepdims=True)
    members /= members.sum(axis=1, keepdims=True)
    sums = np.einsum("nk,nkd->kd", members, local[:, None] - codebook.centres)
    expected = np.einsum("kd,kde->ke", sums, codebook.whitening)
    in_two_goes = tallied(codebook, page, np.arange(len(page)) >= 300).sum(axis=0)
    assert codebook.residuals(in_two_goes[None])[0] == pytest.approx(expected, abs=1e-2)


def test_balancing_evens_out_clusters_and_then_values():
    sums = np.array([[3.0, -4.0], [0.0, 80.0], [0.0, 0.0]])
    # Lengths of 5 and 80 become their roots, which are as 1 to 4.
    assert balance(sums, 1, 0.5) == pytest.approx(np.array([0.6, -0.8, 0, 4, 0, 0]) / 17**0.5)
    assert balance(sums, 0.5, 1) == pytest.approx(
        np.array([3**0.5, -2, 0, 80**0.5, 0, 0]) / 87**0.5
    )


def tallied(codebook, fragments, groups):
    totals = np.zeros((2, len(codebook.centres), codebook.centres.shape[1] + 1), np.float32)
    codebook.tally(fragments, groups.astype(int), totals)
    return totals


def test_shares_add_up_to_the_score(soft):
    codebook, page = soft
    gains = np.random.default_rng(2).normal(size=codebook.centres.shape)
    shares, _ = codebook.shares(page, gains)
    expected = (gains * codebook.residuals(tallied(codebook, page, np.zeros(len(page))))).sum()
    assert shares.sum() == pytest.approx(expected, rel=1e-3)


def test_the_reduction_spans_the_leading_singular_vectors():
    random = np.random.default_rng(3)
    vectors = (random.normal(size=(40, 90)) * 0.9 ** np.arange(90)).astype(np.float32)
    expected = np.linalg.svd(vectors)[2][:5]
    assert np.abs(fit_reduction(vectors, 5) @ expected.T) == pytest.approx(np.eye(5), abs=5e-3)
