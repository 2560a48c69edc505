"""The paper's equations, against naive versions of them, on made-up local vectors."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from fragwi.backends.presets import make_backend, model_hash
from fragwi.backends.protocol import Encodings
from fragwi.errors import GalleryError, SettingsError
from fragwi.vlac.backend import ABLATIONS
from fragwi.vlac.characters import decode
from fragwi.vlac.local import Tokens
from fragwi.vlac.selection import kept_count
from fragwi.vlac.writing import VlacWriting

HASH = "sha256:" + "0" * 64
TELLING, MUTE = "abcdefghi", "xy"


def backend(**settings):
    return make_backend("vlac", recognizer=HASH, features=HASH, **settings)


def writing(writer, page=0, text=(MUTE * 2 + TELLING) * 3):
    """Two tokens for each character and a blank one. Only the `TELLING` ones show the writer."""
    hand = np.random.default_rng(writer).normal(size=(256, 6)) + np.arange(256)[:, None] % 5
    hand[[ord(c) for c in MUTE]] = 0
    owners = np.append(np.repeat(range(len(text)), 2), -1)
    values = hand[[ord(text[owner]) for owner in owners]]
    values += np.random.default_rng([writer, page]).normal(0, 0.3, values.shape)
    boxes = np.arange(4.0 * len(text)).reshape(-1, 4)
    return VlacWriting((), None, tuple(text), boxes, Tokens(values), values[:, :2], owners)


def encode(model, writings, writers=None):
    return Encodings.stack([model.encode(each) for each in writings], writers)


def tokens_of(page, character):
    rows = [row for row, o in enumerate(page.owners) if o >= 0 and page.labels[o] == character]
    return page.local.values[rows]


def cosine(first, second):
    return np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second)


PAGES = [writing(writer, page) for writer in range(3) for page in range(2)]
WRITERS = list("001122")


@pytest.mark.parametrize("ablate", [c for n in range(3) for c in combinations(ABLATIONS[:2], n)])
def test_the_score_is_that_of_the_papers_equations(ablate):
    model = backend(classifier="knn", ablate=ablate).fit(PAGES, WRITERS)
    note = writing(1, 5, "abcabdx")

    def summed(page, character):
        prototype = np.concatenate([tokens_of(p, character) for p in PAGES]).mean(axis=0)
        return (tokens_of(page, character) - ("residuals" not in ablate) * prototype).sum(axis=0)

    def expected(page):
        if "normalization" in ablate:
            return cosine(*([summed(p, c) for c in TELLING + MUTE] for p in (note, page)))
        return np.mean([cosine(summed(note, c), summed(page, c)) for c in "abcdx"])

    similarities = np.array([expected(page) for page in PAGES])
    asked, known = encode(model, [note]), encode(model, PAGES, WRITERS)
    np.testing.assert_allclose(model.similarities(asked, known)[0], similarities, atol=1e-4)
    nearest = similarities.reshape(3, 2).max(axis=1)
    np.testing.assert_allclose(model.scorer(known).score(asked)[0], nearest, atol=1e-4)


def test_sum_pooling_and_vlad_take_every_token():
    pooled = backend(aggregation="sum").fit(PAGES, WRITERS).encode(PAGES[0])
    assert cosine(pooled.blocks, PAGES[0].local.values.sum(axis=0)) == pytest.approx(1)

    model = backend(aggregation="vlad", prototypes=3).fit(PAGES, WRITERS)
    sums = np.zeros((3, 6))
    for token in PAGES[0].local.values:
        nearest = np.linalg.norm(token - model.centres[0], axis=1).argmin()
        sums[nearest] += token - model.centres[0, nearest]
    expected = np.sign(sums) * np.sqrt(np.abs(sums))
    assert cosine(model.encode(PAGES[0]).blocks, expected) == pytest.approx(1)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"classifier": "knn"},
        {"prototypes": 3, "power": 0.5},
        {"ablate": ABLATIONS},
        {"aggregation": "vlad", "prototypes": 4},
    ],
)
def test_distances_and_explanations_add_up_to_the_score(settings):
    model = backend(**settings).fit(PAGES, WRITERS)
    scorer = model.scorer(encode(model, PAGES, WRITERS))
    note = writing(1, 5, "abcabdx?")
    page = encode(model, [note])
    scores = scorer.score(page)[0]
    assert scores.argmax() == 1
    np.testing.assert_allclose(np.nanmean(scorer.block_distances(page)[0], 1), 1 - scores, 1e-5)
    for writer, score in zip(scorer.writers, scores, strict=True):
        parts = model.explain(note, scorer, writer)
        assert parts.values.sum() + parts.constant == pytest.approx(score, abs=1e-4)
        assert parts.labels[:7] == tuple("abcabdx")
        np.testing.assert_array_equal(parts.boxes[:7], note.boxes[:7])


@pytest.mark.parametrize("classifier", ["knn", "ridge"])
def test_too_few_shared_characters_give_no_score(classifier):
    model = backend(classifier=classifier).fit(PAGES, WRITERS)
    known = encode(model, [*PAGES, writing(3, 0, "abcghi")], [*WRITERS, "3"])
    asked = encode(model, [writing(0, 9, "abcdef"), writing(0, 9, "abc"), writing(0, 9, "??")])
    scores = model.scorer(known).score(asked)
    assert np.isnan(scores).tolist() == [[False] * 3 + [True], [True] * 4, [True] * 4]


@pytest.mark.parametrize("classifier", ["knn", "ridge"])
def test_with_a_background_a_score_does_not_depend_on_the_other_writers(classifier):
    model = backend(classifier=classifier).fit(PAGES, WRITERS)
    known, asked = encode(model, PAGES, WRITERS), encode(model, [writing(0, 7)])
    background = encode(model, [writing(w, p) for w in (8, 9) for p in (0, 1)], "8899")
    alone = model.scorer(known.take([0, 1]), background).score(asked)[0, 0]
    assert model.scorer(known, background).score(asked)[0, 0] == pytest.approx(alone, abs=1e-6)


def test_few_pages_do_not_get_prototypes_of_their_own():
    model = backend(prototypes=32).fit(PAGES, WRITERS)
    pages = encode(model, PAGES)
    nearest = (model.similarities(pages, pages) - 2 * np.eye(6)).argmax(axis=1)
    assert nearest.tolist() == [1, 0, 3, 2, 5, 4]


def test_selection_keeps_the_telling_characters_and_falls_back_on_frequency():
    pages = [writing(writer, page) for writer in range(20) for page in range(2)]
    writers = [str(row // 2) for row in range(40)]
    model = backend().fit(pages, writers)
    assert sorted(model.alphabet) == list(TELLING) and "frequency" not in model.notes[0]
    assert len(backend(ablate="selection").fit(pages, writers).alphabet) == 11

    model = backend().fit(pages, [*writers[:-1], None])
    assert model.alphabet == tuple(MUTE + TELLING) and "by frequency" in model.notes[0]


def test_a_rare_character_is_selected_from_among_any_number():
    common = "".join(map(chr, range(0x4E00, 0x4E00 + 130)))

    def page(writer, number):
        own, rng = writing(writer, number, "a"), np.random.default_rng([writer, number])
        values = np.vstack([own.local.values[:2], rng.normal(size=(2 * len(common), 6))])
        owners = np.append(0, np.arange(len(values) - 1))
        return replace(own, labels=("a", *common * 2), local=Tokens(values), owners=owners)

    pages = [page(writer, number) for writer in range(20) for number in range(2)]
    assert backend().fit(pages, [str(row // 2) for row in range(40)]).alphabet[0] == "a"


def test_tau_is_relative_to_the_best_character():
    precisions = np.array([0.5] * 8 + [0.41, 0.39, 0.1])
    assert [kept_count(precisions, tau) for tau in (0.1, 0.5, 0.8, 1)] == [11, 10, 9, 8]
    assert (kept_count(precisions[7:], 1), kept_count(np.ones(500), 1)) == (4, 128)


def test_ctc_joins_repeats_unless_a_blank_parts_them():
    probabilities = np.eye(3)[[0, 1, 1, 0, 1, 2]] * np.array([[1, 0.6, 0.9, 1, 0.7, 0.8]]).T
    classes, runs, peaks = (part.tolist() for part in decode(probabilities))
    assert (classes, runs, peaks) == ([1, 1, 2], [[1, 3], [4, 5], [5, 6]], [0.9, 0.7, 0.8])


def test_an_excerpt_is_a_run_of_characters_with_their_own_vectors():
    page = writing(0, 0, TELLING)
    part = page.excerpt(4, seed=3)
    assert part.amount == 4 and "".join(part.labels) in TELLING
    for character in part.labels:
        np.testing.assert_array_equal(tokens_of(part, character), tokens_of(page, character))


def test_a_model_is_restored_from_its_arrays_and_a_damaged_one_refused():
    model = backend().fit([writing(0, 0, "aé1b")], [None])
    restored = model.backend.restore(model.state)
    assert (restored.alphabet, model_hash(restored)) == (model.alphabet, model_hash(model))
    with pytest.raises(GalleryError):
        model.backend.restore({**model.state, "centres": model.centres[1:]})
    with pytest.raises(GalleryError):
        replace(model.backend, features="fragments").restore(model.state)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"tau": 1.5}, "1.5"),
        ({"power": float("nan")}, "nan"),
        ({"prototypes": 2.5}, "2.5"),
        ({"ablate": ["norm"]}, "'norm'"),
        ({"binarization": "otsu"}, "'otsu'"),
        ({"aggregation": "max"}, "'max'"),
        ({"aggregation": "sum", "prototypes": 3}, "3"),
        ({"ablate": "normalization", "classifier": "ridge"}, "ridge"),
    ],
)
def test_wrong_settings_are_named(settings, named):
    with pytest.raises(SettingsError, match=named):
        backend(**settings)
