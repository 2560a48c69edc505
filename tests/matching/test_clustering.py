"""Generated vectors with the agreements that real pages have."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from fragwi.encoding.vlad import unit
from fragwi.matching.clustering import find_hands, keep_labels

LENGTH, NOISE = 1500, 0.4


def directions(count, seed):
    return unit(np.random.default_rng(seed).standard_normal((count, LENGTH)))


def mixed(first, second, share):
    return np.sqrt(1 - share) * first + np.sqrt(share) * second


def generated(sizes, shift=0.0, same=0.8):
    """Strangers agree by `shift`, give or take 0.1, and one hand's pages by `same`."""
    writers = np.repeat(np.arange(len(sizes)), sizes)
    styles = unit(np.random.default_rng(0).standard_normal((len(sizes), 40)) @ directions(40, 1))
    hands = mixed(directions(len(sizes), 2), styles, 0.6)
    pages = mixed(hands[writers], directions(len(writers), 3), 1 - same)
    return mixed(pages, directions(1, 4), shift), writers


def found(pages, shift=0.0, **options):
    vectors = unit(mixed(pages, directions(len(pages), 5), NOISE))
    return find_hands(vectors, np.full(len(pages), NOISE), np.zeros(len(pages)) + shift, **options)


def in_a_row(count):
    return np.column_stack([np.arange(count - 1), np.arange(1, count)])


@pytest.mark.parametrize(
    "sizes", [[1], [2], [1, 1], [18], [40, 12, 3, 5], [1] * 150, [4] * 40, [90] + [2, 1] * 30]
)
def test_hands_of_any_size_and_number_are_found(sizes):
    pages, writers = generated(sizes)
    assert found(pages).tolist() == writers.tolist()


def test_a_shift_is_allowed_for_whether_it_is_foreseen_or_only_shown():
    pages, writers = generated([3] * 3, shift=0.6)
    assert found(pages, 0.6).tolist() == writers.tolist()
    pages, writers = generated([20] * 4 + [3] * 4, shift=0.45)
    assert found(pages).tolist() == writers.tolist()


def test_a_writers_two_scripts_are_joined_but_not_the_only_two_writers_of_a_script():
    pages, writers = generated([4] * 30, same=0.95)
    second = np.arange(120) % 4 > 1
    pages[second] = mixed(pages[second], directions(30, 6)[writers[second]], 0.85)
    assert adjusted_rand_score(writers, found(pages)) > 0.95
    pages, writers = generated([1] * 60)
    pages[:2] = mixed(pages[:2], directions(1, 7), 0.5)
    assert found(pages, np.where(writers < 2, 0.5, 0)).tolist() == writers.tolist()


def test_order_takes_in_a_doubtful_page_but_no_strangers_leaf_and_none_when_shuffled():
    pages, writers = generated([30, 1, 30, 30])
    pages[10] = mixed(pages[10], directions(1, 8)[0], 0.7)  # agrees by 0.44
    assert found(pages)[10] != 0
    assert found(pages, neighbours=in_a_row(91)).tolist() == writers.tolist()
    shuffled = pages[np.random.default_rng(0).permutation(91)]
    assert found(shuffled, neighbours=in_a_row(91)).tolist() == found(shuffled).tolist()


def test_a_drifting_hand_is_one_but_a_page_in_two_hands_joins_no_others():
    early, late = directions(2, 8)
    angles = np.linspace(0, 1.9, 40)[:, None]  # the two halves agree by 0.42
    drifting = mixed(np.cos(angles) * early + np.sin(angles) * late, directions(40, 9), 0.2)
    assert not found(drifting).any()
    pages, writers = generated([20, 20], same=0.9)
    groups = found(np.vstack([pages, mixed(pages[:2], pages[-2:], 0.5)]))
    assert groups[:40].tolist() == writers.tolist()


def test_the_scribes_of_one_book_stay_apart_among_unrelated_pages():
    pages, writers = generated([6] * 3 + [2] * 40, same=0.95)
    pages[:18] = mixed(pages[:18], directions(1, 8), 0.35)
    pages[:12] = mixed(pages[:12], directions(1, 9), 0.2)
    assert found(pages).tolist() == writers.tolist()


def test_large_groups_need_less_to_be_joined_but_more_than_their_shift():
    pages, writers = generated([20, 10] + [1] * 100)
    pages[:30] = mixed(pages[:30], directions(1, 8), 0.2)
    assert found(pages).tolist() == np.maximum(writers - 1, 0).tolist()
    assert found(pages[[0, *range(29, 130)]]).tolist() == list(range(102))
    assert found(pages, np.where(writers < 2, 0.25, 0)).tolist() == writers.tolist()


def test_more_strictness_gives_more_groups():
    pages, _ = generated([5] * 2, same=0.55)
    assert [found(pages, strictness=each).max() + 1 for each in (0.3, 1, 2)] == [1, 2, 10]


def test_copies_of_one_vector_are_one_hand():
    assert not find_hands(np.tile(directions(1, 0), (20, 1)), np.zeros(20), np.zeros(20)).any()


def test_names_are_neither_joined_nor_split_and_other_pages_go_to_the_nearest():
    vectors = np.array([[1, 0], [0, 1], [0.1, 0.9], [0.9, 0.1], [1, 1], [1, 1], [1, 1]])
    groups, labels = np.array([0, 0, 0, 0, 1, 1, 2]), np.array([0, 1, -1, -1, 1, -1, -1])
    assert keep_labels(groups, labels, vectors).tolist() == [0, 1, 1, 0, 1, 1, 2]
