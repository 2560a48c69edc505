"""The path of large galleries, with the bounds lowered so that a few pages take it."""

from dataclasses import replace

import numpy as np
import pytest

import fragwi
from fragwi import Gallery
from fragwi.encoding.reduction import fit_reduction
from fragwi.evidence.agreement import agreements
from fragwi.gallery import enrolment, indexing
from fragwi.gallery.calibrating import AS_KNOWN
from fragwi.gallery.upkeep import remove
from fragwi.matching.ridge import Metric


@pytest.fixture
def large(folder, small, tmp_path, monkeypatch):
    monkeypatch.setattr(enrolment, "LARGE", 10)
    monkeypatch.setattr(indexing, "STORED_FROM", dict.fromkeys(indexing.STORED_FROM, 10))
    monkeypatch.setattr(indexing, "SAMPLE", 10)
    monkeypatch.setattr(indexing, "_BATCH", 4)
    fragwi.enroll(tmp_path / "large.fragwi", folder, classifier="ridge", **small)
    return tmp_path / "large.fragwi"


def test_search_scores_are_the_models_with_the_gallery_as_unlabelled_background(gallery, case):
    asked = Gallery.from_pages(case.questioned, model=gallery.model).encodings
    unlabelled = replace(gallery.encodings, writers=(None,) * len(gallery))
    expected = gallery.model.similarities(asked, gallery.encodings, unlabelled)
    assert gallery.similarities(asked) == pytest.approx(expected, abs=1e-4)


def test_indexed_writers_score_as_under_the_plain_scorer(large, monkeypatch):
    remove(large, "writer-005", refit=False)  # now the sample is the whole gallery
    gallery = Gallery.open(large)
    pages, plain = gallery.encodings, gallery.model.scorer(gallery.encodings)
    monkeypatch.setattr(Metric, "fit", None)  # nothing may be fitted by a query
    assert gallery.scorer().writers == plain.writers
    assert gallery.scorer().score(pages) == pytest.approx(plain.score(pages), abs=1e-4)
    weights, _ = gallery.scorer().weights(pages.vectors[0], "writer-003")
    assert weights @ pages.vectors[0] == pytest.approx(plain.score(pages)[0, 3], abs=1e-4)
    assert gallery.similarities(pages).argmax(axis=1).tolist() == list(range(10))


def test_a_stored_index_gives_what_one_worked_out_in_memory_does(large):
    stored, bare = Gallery.open(large), Gallery.open(large)
    assert set(stored.attachments) == {indexing.PAGES, indexing.WRITERS}
    bare.attachments.clear()
    pages = stored.encodings
    assert np.allclose(stored.similarities(pages), bare.similarities(pages), atol=1e-6)
    assert np.allclose(stored.scorer().score(pages), bare.scorer().score(pages), atol=1e-6)


def test_saving_stores_an_index_that_scores_as_the_plain_scorer(population, tmp_path, monkeypatch):
    pages, plain = population.encodings, population.model.scorer(population.encodings)
    monkeypatch.setitem(indexing.STORED_FROM, indexing.WRITERS, 10)
    population.save(tmp_path / "saved.fragwi")
    monkeypatch.setattr(Metric, "fit", None)
    scorer = Gallery.open(tmp_path / "saved.fragwi").scorer()
    assert scorer.score(pages) == pytest.approx(plain.score(pages), abs=1e-5)


def test_a_large_gallery_with_its_own_model_is_calibrated_by_its_enrolment(
    population, tmp_path, monkeypatch
):
    monkeypatch.setattr(enrolment, "LARGE", 10)
    fragwi.enroll(
        tmp_path / "large.fragwi", population.sources[:40], clusters=8, max_fragments=1000
    )
    assert AS_KNOWN in Gallery.open(tmp_path / "large.fragwi").attachments


def test_a_reduction_does_not_raise_agreements(gallery):
    whole = gallery.encodings
    # These axes span the first page, so its products with the others are kept, but not all of them.
    axes = fit_reduction(np.vstack([whole.vectors[:1], whole.vectors[::2] + whole.vectors[1::2]]))
    reduced = gallery.with_model(replace(gallery.model, reduction=axes)).encodings
    assert (reduced.vectors @ reduced.vectors[0] > whole.vectors @ whole.vectors[0] + 0.01).any()
    expected = agreements(whole, whole)[0]
    assert agreements(reduced, reduced)[0] == pytest.approx(expected, abs=0.003)
