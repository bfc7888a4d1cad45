"""How a bisect chooses its trials, and when it names a culprit."""

import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import pytest

from bot.experiments.kinds.bisect import Search, advance, expected_runs
from bot.experiments.records import Answer, ExperimentState, Obstacle


def search_over(count: int, **options) -> Search:
    """Commits are named by their numbers, and 0 is the last good one."""
    return Search("0", tuple(map(str, range(1, count + 1))), **options)


def broken_by(culprit: int):
    return lambda commit: Answer.BAD if commit >= culprit else Answer.GOOD


def play(search: Search, answer):
    trials = []
    while commit := (progress := advance(search, trials)).commit:
        trials.append((commit, answer(int(commit))))
    return progress, trials


@pytest.mark.parametrize("count", [1, 2, 3, 32])
def test_clean_results_find_the_culprit_wherever_it_is(count):
    for culprit in range(1, count + 1):
        end, _ = play(search_over(count), broken_by(culprit))
        assert (end.state, end.culprit) == (ExperimentState.FOUND, str(culprit))


@pytest.mark.parametrize("weights", [{}, {"9": 50.0}])
def test_a_last_good_commit_that_fails_today_blames_the_environment(weights):
    end, trials = play(search_over(32, weights=weights), broken_by(0))
    assert (end.state, end.culprit, end.candidates) == (ExperimentState.ENVIRONMENT, None, ())
    assert ("0", Answer.BAD) in trials


def test_a_failure_that_does_not_come_back_clears_no_commit():
    search = search_over(8)
    end, _ = play(search, lambda commit: Answer.GOOD)
    assert (end.obstacle, end.candidates) == (Obstacle.NOT_REPRODUCED, search.commits)


def test_a_good_commit_that_fails_once_does_not_mislead():
    flukes = [Answer.BAD]
    end, _ = play(search_over(32), lambda one: flukes.pop() if flukes else broken_by(25)(one))
    assert end.culprit == "25"


@pytest.mark.parametrize("culprit", range(1, 7))
def test_the_culprit_fails_twice_with_the_nightly_and_no_pass_is_repeated(culprit):
    _, trials = play(search_over(6, failed_at="6"), broken_by(culprit))
    repeated = [trial for trial, count in Counter(trials).items() if count > 1]
    assert repeated == ([] if culprit == 6 else [(str(culprit), Answer.BAD)])


@pytest.mark.parametrize("known", ["has_flaked", "flaky"])
@pytest.mark.parametrize("is_suspected", [False, True])
@pytest.mark.parametrize("culprit", range(1, 7))
def test_the_parent_passes_twice_if_the_test_has_flaked(culprit, is_suspected, known):
    weights = {str(culprit): 100.0 * is_suspected}
    end, trials = play(search_over(6, weights=weights, **{known: True}), broken_by(culprit))
    assert end.culprit == str(culprit)
    assert trials.count((str(culprit - 1), Answer.GOOD)) > 1


def test_a_parent_that_lacks_the_test_is_not_run_again():
    search = search_over(2, has_flaked=True)
    end, trials = play(search, lambda one: Answer.BAD if one == 2 else Answer.ABSENT)
    assert (end.culprit, trials.count(("1", Answer.ABSENT))) == ("2", 1)


@pytest.mark.parametrize("options", [{}, {"flaky": True}, {"weights": {"9": 5.0}}, {"max_runs": 4}])
def test_the_candidates_only_become_fewer_while_the_answers_agree(options):
    search = search_over(40, **options)
    for culprit in range(1, 41, 3):
        _, trials = play(search, broken_by(culprit))
        left = [set(advance(search, trials[:n]).candidates) for n in range(len(trials) + 1)]
        assert all(str(culprit) in after and after <= before for before, after in pairwise(left))


def test_an_answer_that_is_contradicted_gives_its_commits_back():
    fluke = [("4", Answer.BAD), ("3", Answer.GOOD)]
    assert advance(search_over(6), fluke).candidates == ("4",)
    assert advance(search_over(6), [*fluke, ("4", Answer.GOOD)]).candidates == ("4", "5", "6")


def test_a_failure_known_to_be_flaky_takes_more_passes_to_clear_the_parent():
    usual, flaky = (play(search_over(4, flaky=known), broken_by(3))[1] for known in (False, True))
    assert flaky.count(("2", Answer.GOOD)) > usual.count(("2", Answer.GOOD))


def test_a_right_suspect_saves_runs_and_a_wrong_one_does_not_mislead():
    alone, helped, misled = (
        play(search_over(32, weights=weights), broken_by(9))
        for weights in ({}, {"9": 5.0}, {"20": 5.0})
    )
    assert len(helped[1]) < len(alone[1])
    assert helped[0].culprit == misled[0].culprit == "9"


@pytest.mark.parametrize(
    ("silence", "is_free"), [(Answer.NO_ANSWER, False), (Answer.NOT_SENT, True)]
)
def test_a_commit_that_gives_no_answer_is_stepped_around(silence, is_free):
    search = search_over(32)
    first = int(advance(search).commit)
    end, trials = play(search, lambda one: silence if one == first else broken_by(28)(one))
    assert (end.culprit, [one for one, _ in trials].count(str(first))) == ("28", 1)
    assert bool(advance(replace(search, max_runs=1), trials[:1]).commit) is is_free


def test_a_culprit_whose_parent_cannot_be_tested_is_only_a_candidate():
    end, _ = play(search_over(8), lambda one: Answer.NO_ANSWER if one == 4 else broken_by(5)(one))
    assert (end.culprit, end.obstacle, end.candidates) == (None, Obstacle.UNTESTABLE, ("4", "5"))


def test_a_search_ends_when_no_commit_can_be_dispatched():
    end, _ = play(search_over(8, max_runs=1), lambda commit: Answer.NOT_SENT)
    assert end.obstacle is Obstacle.UNTESTABLE


def test_a_search_that_is_out_of_runs_lists_what_is_left():
    end, trials = play(search_over(32, max_runs=3), broken_by(20))
    assert (end.obstacle, len(trials)) == (Obstacle.OUT_OF_RUNS, 3)
    assert "20" in end.candidates
    assert len(end.candidates) < 32


def test_whatever_the_answers_the_limit_holds_and_a_culprit_has_its_three_runs():
    named = 0
    for seed in range(200):
        chance = random.Random(seed)
        search = search_over(chance.randint(1, 12), max_runs=chance.randint(1, 12))
        end, trials = play(
            search, lambda _, c=chance: c.choices(list(Answer), (3, 1, 4, 1, 1, 1))[0]
        )
        assert sum(answer != Answer.NOT_SENT for _, answer in trials) <= search.max_runs
        if end.culprit:
            named += 1
            parent = str(int(end.culprit) - 1)
            assert trials.count((end.culprit, Answer.BAD)) >= 2
            assert {(parent, Answer.GOOD), (parent, Answer.ABSENT)} & set(trials)
    assert named > 10


def test_the_expected_runs_are_those_that_clean_searches_take():
    search = search_over(16)
    taken = fmean(len(play(search, broken_by(culprit))[1]) for culprit in range(1, 17))
    assert expected_runs(search) == pytest.approx(taken)
    assert expected_runs(replace(search, max_runs=2)) == 2


def test_an_empty_range_is_refused():
    with pytest.raises(ValueError, match="at least one commit"):
        advance(search_over(0))
