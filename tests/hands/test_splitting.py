import numpy as np
import pytest

from fragwi.backends.protocol import Encoding, Traits
from fragwi.encoding.vlad import unit
from fragwi.hands import following
from fragwi.hands.following import Sighting, follow_hands
from fragwi.hands.passages import Passage, lines_text
from fragwi.hands.splitting import best_split


def vectors_of(hands, signal, seed=0):
    """Each shares `signal` of its square with the others in its hand."""
    random = np.random.default_rng(seed)
    styles, noise = (unit(random.normal(size=(n, 600))) for n in (max(hands) + 1, len(hands)))
    return unit(signal**0.5 * styles[hands] + (1 - signal) ** 0.5 * noise).astype(np.float32)


def split_of(hands):
    parts = vectors_of(hands, 0.15).astype(float)
    return best_split(parts @ parts.T, np.full(len(hands), 7.0), np.ones(len(hands) - 1))


@pytest.mark.parametrize(
    "hands",
    [[0] * 20 + [1] * 3 + [0] * 17, [1] * 15 + [0] * 25, ([0] * 6 + [1] * 4) * 4],
    ids=["three words", "the first lines", "two columns"],
)
def test_the_smaller_hand_stands_apart(hands):
    assert split_of(hands).apart.tolist() == [hand == 1 for hand in hands]


def test_one_hand_shows_little_contrast_and_three_words_cannot_be_split():
    assert split_of([0] * 40).contrast < 0.3
    assert split_of([0, 0, 1]) is None


def test_the_contrast_equals_the_formula():
    hands = np.array([0] * 30 + [1] * 10)
    cosines = np.where(hands[:, None] == hands, 0.14, 0.035)
    split = best_split(cosines, np.full(40, 7.0), np.zeros(39))
    within, across = 0.14 / 7, 0.035 / 7  # for two letters
    error = (1 / (210 * 70 / 280) + 1 / 60) ** 0.5
    assert split.contrast == pytest.approx(2 * (within - across) / within**0.5 / error, rel=1e-3)


def book(hands):
    traits, present = Traits(0.3, 0.0, 0.05), np.ones(1, bool)
    pages = (Encoding(v[None], present, 300, traits=traits) for v in vectors_of(hands, 0.65))
    return [[Sighting(page, 1.0)] for page in pages]


def test_a_hand_returns_even_in_another_stretch_of_a_long_book(monkeypatch):
    monkeypatch.setattr(following, "_AT_ONCE", 12)
    hands = [0] * 10 + [1] * 12 + [2] * 4 + [0] * 10
    found = [page[0] for page in follow_hands(book(hands))]
    assert [hand for hand, _ in found] == hands
    assert min(confidence for _, confidence in found) > 0.9


@pytest.mark.parametrize(
    ("pages", "confidence", "is_hand"), [(3, 0.7, True), (40, 0.7, False), (40, 0.99, True)]
)
def test_a_gloss_must_be_surer_in_a_long_book(pages, confidence, is_hand):
    *text, (gloss,) = book([0] * pages + [1])
    text[1].append(gloss._replace(confidence=confidence))
    assert follow_hands(text)[1][1][0] == (1 if is_hand else -1)


def test_lines_are_listed_in_runs():
    passages = [Passage(1, np.empty((0, 2)), 30, lines) for lines in ((9, 9), (3, 4), (4, 5))]
    assert (lines_text(passages), lines_text(passages[:1])) == ("lines 3-5, 9", "line 9")
