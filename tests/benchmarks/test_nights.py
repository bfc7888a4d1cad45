"""A short run of the simulation, and proof that its scoring can fail."""

from datetime import timedelta

import pytest

from benchmarks.nights import __main__ as command
from benchmarks.nights.play import play
from benchmarks.nights.script import HOUR, RECENT_RUNS, draw
from benchmarks.nights.truth import Look, incidents, score
from bot.health import verdict

WATCH, SEED, NIGHTS = "deepspeed-mi200", 332, 12


@pytest.fixture
def script():
    return draw(SEED, WATCH, NIGHTS)


@pytest.mark.slow
def test_the_daemon_finds_every_incident_of_some_nights_with_no_false_alarm(script):
    states = {night.state for night in script.nights}
    assert states >= {"failing", "stuck", "missed"}

    result = play(script)

    assert list(result.noticed) == result.incidents
    assert (result.false_alarms, result.most_open) == ([], 1)


@pytest.mark.slow
def test_a_bot_that_is_deaf_to_silence_makes_the_command_fail(monkeypatch, capsys):
    monkeypatch.setattr(verdict, "silence", lambda snapshot, verdict: None)

    assert command.main(["121", "--watch", WATCH, "--nights", "5"]) == 1
    assert "was not found" in capsys.readouterr().out


def test_the_same_seed_gives_the_same_nights(script):
    assert script == draw(SEED, WATCH, NIGHTS) != draw(SEED + 2, WATCH, NIGHTS)


def test_delays_reach_19_hours_and_the_clocks_change():
    nights = [night for seed in range(4) for night in draw(seed, "atom-mmstar", 90).nights]

    assert 18 * HOUR < max(night.created - night.due for night in nights) <= 19 * HOUR
    assert {night.due.hour for night in nights} == {12, 13}


def test_a_bot_that_always_cries_failure_is_wrong_after_each_incident():
    script = draw(1, WATCH, 90)
    looks = [Look(script.watched_from + hours * HOUR, "failing", 1) for hours in range(90 * 24)]

    assert any("false alarms" in fault for fault in score(script, looks, 0).faults)


def test_an_alarm_is_false_if_the_run_arrives_after_all(script):
    late = next(night for night in script.nights[RECENT_RUNS:] if not night.state)
    look = Look(late.created - timedelta(minutes=1), "missed", 1)

    assert score(script, [look], 0).false_alarms == [look]


@pytest.mark.parametrize(("open_issues", "found"), [(0, False), (1, True)])
def test_an_incident_is_found_only_with_an_open_issue(script, open_issues, found):
    first = incidents(script)[0]
    look = Look(first.begin + HOUR, first.nights[0].state, open_issues)

    assert (first in score(script, [look], 0).noticed) is found


def test_two_open_issues_miss_a_requirement(script):
    look = Look(script.watched_from, "passing", 2)

    assert "2 issues were open at once" in score(script, [look], 0).faults
