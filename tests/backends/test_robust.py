import cv2
import numpy as np
import pytest

import fragwi
from fragwi.backends.presets import make_backend, model_hash
from fragwi.backends.protocol import Encodings
from fragwi.backends.robust import RobustBackend
from fragwi.backends.robust_writing import UsualPose
from fragwi.errors import GalleryError, SettingsError
from fragwi.parallel import Workers
from fragwi.reading.page import Page
from fragwi.synthetic import draw_page
from fragwi.synthetic.damage import photographed, squared

WRITERS = range(8)
CHANGES = {
    "thicker pen": lambda page: cv2.erode(page, np.ones((4, 4), np.uint8)),
    "half size": lambda page: cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "double size": lambda page: cv2.resize(page, None, fx=2, fy=2),
    "left side": np.rot90,
    "right side": lambda page: np.rot90(page, 3),
    "upside down": lambda page: np.rot90(page, 2),
    "squared": squared,
    "photograph": photographed,
}


def specimens(change=lambda writer, page: page):
    return {str(writer): change(writer, draw_page(writer, lines=4)) for writer in WRITERS}


def first(gallery, page):
    return gallery.identify(np.ascontiguousarray(page))[0].candidates[0].writer


@pytest.fixture(scope="module")
def known():
    return fragwi.Gallery.from_pages(specimens())


@pytest.fixture(scope="module")
def writings():
    return [RobustBackend().extract(Page(page)) for page in specimens().values()]


@pytest.mark.parametrize("change", CHANGES)
def test_the_writer_is_found_whatever_happened_to_the_page(known, change):
    found = [first(known, CHANGES[change](draw_page(writer, 1, lines=3))) for writer in (1, 4, 6)]
    assert found == ["1", "4", "6"]


def test_specimens_may_lie_any_way_up():
    turns = {2: 2, 5: 1, 7: 3}
    gallery = fragwi.Gallery.from_pages(specimens(lambda w, page: np.rot90(page, turns.get(w, 0))))
    assert [first(gallery, draw_page(writer, 1, lines=3)) for writer in turns] == ["2", "5", "7"]


def test_turning_is_recorded_and_can_be_switched_off(known):
    page = np.ascontiguousarray(np.rot90(draw_page(3, 1), 2))
    plain = fragwi.Gallery.from_pages(specimens(), skip=["orientation", "size"])
    for gallery, expected in ((known, {"orientation", "size"}), (plain, set())):
        names = {step.name for step in gallery.identify(page)[0].examined.steps}
        assert names & {"orientation", "size"} == expected


@pytest.mark.parametrize("detector", ["fast", "harris", "sift", "surf", "random"])
def test_detectors_and_knn_stay_available(detector):
    pages = {str(writer): draw_page(writer, lines=3, width=1000) for writer in range(3)}
    gallery = fragwi.Gallery.from_pages(pages, detectors=[detector], classifier="knn", clusters=16)
    assert first(gallery, draw_page(2, 1, lines=3, width=1000)) == "2"


def test_the_model_is_the_same_for_any_threads_and_after_restoring(writings):
    backend = RobustBackend(clusters=16)
    model = backend.fit(writings, [], Workers(1))
    assert model_hash(backend.fit(writings, [], Workers(2))) == model_hash(model)
    restored = backend.restore(model.state)
    assert np.array_equal(restored.encode(writings[0]).blocks, model.encode(writings[0]).blocks)
    with pytest.raises(GalleryError, match="does not match"):
        RobustBackend(clusters=8).restore(model.state)


@pytest.mark.parametrize("clusters", [32, 128], ids=["own model", "built in"])
@pytest.mark.parametrize("reduced", [False, True])
def test_contributions_add_up_and_lie_on_the_ink(writings, monkeypatch, reduced, clusters):
    if reduced:
        monkeypatch.setattr(RobustBackend, "fit_pages", len(writings))
    model = RobustBackend(clusters=clusters).fit(writings, [])
    encodings = Encodings.stack([model.encode(w) for w in writings], [str(w) for w in WRITERS])
    assert encodings.blocks.shape[2] == (3 * len(writings) if reduced else 64 * clusters)
    page = np.ascontiguousarray(np.rot90(draw_page(4, 1, lines=3)))
    writing, scorer = model.backend.extract(Page(page)), model.scorer(encodings)
    scores = scorer.score(Encodings.stack([model.encode(writing)]))[0]
    explanation = model.explain(writing, scorer, "4")
    assert scores.argmax() == 4
    assert explanation.values.sum() + explanation.constant == pytest.approx(scores[4], abs=1e-3)
    # The built-in population cannot tell which way up a synthetic script is.
    assert explanation.turns in ((3,) if model.prior is None else (1, 3))
    x, y = (explanation.boxes[:, :2] + explanation.boxes[:, 2:] / 2).astype(int).T
    assert cv2.erode(page, np.ones((9, 9), np.uint8))[y, x].max() < 200


def test_an_excerpt_is_a_band_of_the_amount_asked_for(writings):
    excerpt = writings[0].excerpt(10, seed=1)
    assert len(excerpt.edges) == pytest.approx(
        len(writings[0].edges) * 10 / writings[0].amount, 1e-2
    )
    width, height = np.ptp(excerpt.points, axis=0)
    assert width > 4 * height


def test_an_unknown_step_is_refused():
    with pytest.raises(SettingsError, match=r"among .*ruling.*not 'rulng'"):
        make_backend("robust", skip=["rulng"])


def test_a_few_words_are_drawn_towards_the_usual_size_unless_far_from_it(writings):
    words = writings[0].excerpt(10, seed=0)

    def middle_scale(odd):
        usual = UsualPose(0 * words.lean, np.array([words.edges.log_size - odd]))
        edges, *_ = list(words.poses(usual, 100))[2]
        return np.exp(words.edges.log_size - edges.log_size)

    assert middle_scale(0) == pytest.approx(1)
    assert middle_scale(0.2) == pytest.approx(1.087, abs=1e-3)
    assert middle_scale(-1.5) == pytest.approx(1, abs=0.01)
