"""Synthetic vectors, scored by the command and the library and by scikit-learn."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics import average_precision_score

from fragwi.evaluation.own_results import score_distances, score_vectors
from fragwi.evaluation.postprocessing import PostProcessing

RANDOM = np.random.default_rng(0)
WRITERS = np.repeat(np.arange(20), 4)
# Three axes of noise that all writers share, which whitening and reranking can take away.
VECTORS = RANDOM.normal(size=(20, 30))[WRITERS] + RANDOM.normal(size=(80, 30)) * (
    [4] * 3 + [0.6] * 27
)


def expected_map(distances, writers=WRITERS, known=None):
    precisions = []
    for row, writer in enumerate(writers):
        others = np.arange(distances.shape[1]) != (row if known is None else -1)
        hits = (writers if known is None else known) == writer
        precisions.append(average_precision_score(hits[others], -distances[row, others]))
    return np.mean(precisions)


def test_vectors_are_ranked_by_cosine_whatever_their_scale():
    expected = expected_map(cdist(VECTORS, VECTORS, "cosine"))
    for scale in (1, 1e-200, 1e200):
        value, low, high = score_vectors(VECTORS * scale, WRITERS).summary.map
        assert low < value == pytest.approx(expected) and value < high < 1


def test_whitening_on_training_vectors():
    train, known, asked = (VECTORS[part] for part in (np.s_[:40], np.s_[40::2], np.s_[41::2]))
    units = [each / np.linalg.norm(each, axis=1, keepdims=True) for each in (train, known, asked)]
    whiten = PCA(12, whiten=True).fit(units[0]).transform
    result = score_vectors(
        asked,
        WRITERS[41::2],
        known=known,
        known_writers=WRITERS[40::2],
        train=train,
        post=PostProcessing("train", 12),
    )
    expected = cdist(whiten(units[2]), whiten(units[1]), "cosine")
    assert result.distances == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("metric", ["cosine", "euclidean", "cityblock"])
def test_distances_are_scored_and_reranked_on_any_scale(metric):
    distances, rerank = cdist(VECTORS, VECTORS, metric), PostProcessing(rerank=True)
    plain = score_distances(distances, WRITERS).summary.map.value
    assert plain == pytest.approx(expected_map(distances))
    results = [score_distances(distances * scale, WRITERS, post=rerank) for scale in (1, 1024)]
    assert results[0].summary.map == results[1].summary.map
    assert results[0].summary.map.value > plain + 0.1
    unlabelled = score_distances(distances, RANDOM.permutation(WRITERS), post=rerank)
    assert np.array_equal(unlabelled.distances, results[0].distances)


@pytest.mark.parametrize("post", [PostProcessing(), PostProcessing(krnn=1)])
def test_a_page_without_a_vector_is_a_miss(post):
    vectors = np.array([[9, 1], [8, 2], [1, 9], [2, 8], [np.nan, 1]])
    for result in (
        score_vectors(vectors, list("aabbb"), post=post),
        score_distances(cdist(vectors, vectors), list("aabbb"), post=post),
    ):
        assert result.summary.top[1].value == 0.8
        assert [(part, page.name) for part, page in result.left_out] == [("questioned", "row 4")]
        assert np.isfinite(result.distances).all()


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("v.npy", VECTORS)
    np.save("w.npy", WRITERS)
    np.save("d.npy", cdist(VECTORS, VECTORS, "cosine"))
    np.save("similar.npy", VECTORS @ VECTORS.T)
    np.save("part.npy", cdist(VECTORS[::2], VECTORS[1::2], "cosine"))
    np.save("objects.npy", np.array([{}], object))
    np.savez("both.npz", vectors=VECTORS, writers=WRITERS)
    np.savez("even.npz", vectors=VECTORS[::2], writers=WRITERS[::2])
    np.savez("odd.npz", vectors=VECTORS[1::2], writers=WRITERS[1::2].astype(bytes))
    (tmp_path / "w.csv").write_text("Writer;path\n" + "".join(f"{w};gone.png\n" for w in WRITERS))
    (tmp_path / "half.txt").write_text("writer\n" + "".join(f"{w}\n" for w in WRITERS[::2]))


@pytest.mark.parametrize(
    "words",
    [
        "both.npz",
        "v.npy --writers w.csv",
        "d.npy --matrix --writers w.npy",
        "even.npz --known odd.npz",
        "part.npy --matrix --writers half.txt --known-writers half.txt",
    ],
)
def test_the_command(run_fragwi, files, words):
    report = json.loads(run_fragwi("score", *words.split(), "--format", "json").stdout)
    expected = expected_map(np.load("d.npy"))
    if "known" in words:
        expected = expected_map(np.load("part.npy"), WRITERS[::2], WRITERS[1::2])
    assert report["metrics"]["map"] == pytest.approx(expected)
    assert report["preset"] is None and not report["comparable_with_published"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("d.npy --writers w.csv", "add --matrix"),
        ("similar.npy --matrix --writers w.csv", "negate similarities"),
        ("v.npy", "give one with --writers"),
        ("v.npy --writers half.txt", "80 rows for 40 writer labels"),
        ("v.npy --matrix --writers w.csv", "30 columns for 80 writer labels"),
        ("w.csv", "not a NumPy file"),
        ("objects.npy", "Python objects"),
        ("both.npz --matrix", "no array called 'distances'"),
        ("both.npz --whiten train", "give both or neither"),
        ("part.npy --matrix --writers half.txt --known-writers half.txt --rerank", "the vectors"),
    ],
)
def test_mistakes_are_named(run_fragwi, files, words, message):
    assert message in run_fragwi("score", *words.split()).output
