from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from fragwi.evidence.outcomes import lead_needed
from fragwi.evidence.scripts import alike_among_themselves
from fragwi.evidence.simulation import SEARCH

ABSENT = range(50_000, 50_200)


def suspects(count):
    return range(1_000, 1_000 + count)


def outcomes(found):
    return Counter(assessment.outcome for _, assessment in found)


@pytest.mark.parametrize("count", [2, 100, 2_000])
def test_absent_writers_are_rarely_accused_however_many_are_searched(toy, count):
    questioned = [toy.writing(writer, 1, (300, 40, 10)[writer % 3]) for writer in ABSENT]
    found = toy.assess(toy.pages(suspects(count)), toy.encode(questioned))
    assert outcomes(found)["candidate"] <= 0.02 * len(ABSENT)


def test_present_writers_are_named(toy):
    questioned = toy.pages(suspects(100), [1])
    found = toy.assess(toy.pages(suspects(100)), questioned)
    assert tuple(first for first, _ in found) == questioned.writers
    assert outcomes(found)["candidate"] >= 95


def test_a_stranger_to_a_few_suspects_is_excluded(toy):
    found = toy.assess(toy.pages(suspects(3)), toy.pages(ABSENT[:50], [1]))
    assert outcomes(found)["none"] >= 45


def test_a_few_words_seldom_exclude_their_own_writer(toy):
    words = toy.pages(suspects(1), range(1, 101), amount=8)
    assert outcomes(toy.assess(toy.pages(suspects(1)), words))["none"] <= 10


def test_many_specimens_do_not_raise_the_evidence_against_strangers(toy):
    def mean_score(pages):
        lineup = toy.lineup(toy.pages(suspects(20), pages))
        return lineup.score(toy.pages(ABSENT))[1][:, :20].mean()

    assert mean_score(range(30)) == pytest.approx(mean_score([0]), abs=0.1)


def test_one_hand_under_two_names_is_not_decided(toy):
    specimens = replace(toy.pages([1_000, 1_001], [0, 2]), writers=("a", "b", "c", "d"))
    ((_, found),) = toy.assess(specimens, toy.pages([1_000], [1]))
    assert found.outcome == "inconclusive"
    assert "two names" in found.reason


def test_a_ratio_does_not_depend_on_the_other_suspects(toy):
    note = toy.pages([1_000], [1], amount=10)
    ((_, alone),) = toy.assess(toy.pages(suspects(1)), note)
    ((_, among),) = toy.assess(toy.pages(suspects(50)), note)
    assert alone.ratios[0] == pytest.approx(among.ratios[0], abs=1e-4)


@pytest.mark.parametrize("count", [2, 30])
def test_suspects_who_share_what_the_population_lacks_are_noticed(toy, count):
    for script, expected in ((0, False), (1.2, True)):
        specimens = toy.pages(suspects(count), script=script)
        assert alike_among_themselves(toy.lineup(specimens), specimens, toy.simulation) is expected


def test_the_lead_needed_matches_a_known_tail_and_allows_for_size():
    searches = np.zeros(20_000, SEARCH)
    searches["lead"] = np.random.default_rng(0).exponential(size=len(searches))
    searches["questioned_writer"], searches["searched"] = np.arange(len(searches)), 100
    needed = lead_needed(searches, 0, 100)
    assert needed == pytest.approx(np.log(1 / 0.01), rel=0.04)
    assert lead_needed(searches, 0, 3, 97) < needed < lead_needed(searches, 0, 2_000, 97)
    searches["questioned_writer"] %= 20
    assert lead_needed(searches, 0, 100) > 1.2 * needed


def test_nobody_is_excluded_while_one_writer_has_no_score(toy):
    weigher, standard = toy.weigher(toy.pages(suspects(3))), np.zeros(20)
    for score, expected in ((0, "none"), (np.nan, "inconclusive")):
        standard[2] = score
        assert weigher.outcome(standard, weigher.ratios(standard, 300)[0], 0, 300)[0] == expected
