"""When a watch's next pass is due."""

from dataclasses import astuple, replace

import pytest

from bot.core.writes import Write
from bot.health.snapshot import Reported
from bot.health.status import Action, RunSummary, Status
from bot.health.verdict import assess
from bot.reconcile.pace import live_poll_ends, next_look, pace
from tests import workflows
from tests.builders import DAY, HOUR, MINUTE, night, run, running, snapshot, watch

FEW, MANY = pace(MINUTE, watches=10), pace(MINUTE, watches=1000)
NOON = night(1) + 9 * HOUR


@pytest.mark.parametrize(
    ("watches", "quota_left", "minutes"),
    [
        (10, 1, (1, 2, 10)),
        (10, 0.8, (1, 2, 10)),
        (10, 0.2, (1, 4, 20)),
        (10, 0.08, (2, 8, 40)),
        (1000, 1, (1, 10, 180)),
    ],
)
def test_a_large_fleet_and_a_low_quota_slow_the_pace_of_live_runs_last(
    watches, quota_left, minutes
):
    assert astuple(pace(MINUTE, watches, quota_left)) == tuple(n * MINUTE for n in minutes)


def wait(seen, speed=FEW):
    return next_look(seen, assess(seen), speed) - seen.now


def dispatched(ago):
    return (Write("key", "dispatch", NOON - ago),)


WAITS = {
    "nothing is expected": (snapshot(run(), now=NOON), 10),
    "a run is live": (snapshot(run(1, running()), now=NOON), 1),
    "a run has hung for days": (snapshot(run(1, running()), after=6 * DAY), 2),
    "the bot has just started one": (snapshot(run(), now=NOON, spends=dispatched(MINUTE)), 1),
    "it did so long ago": (snapshot(run(), now=NOON, spends=dispatched(HOUR)), 10),
    "a run is due": (snapshot(now=night(1) + 5 * MINUTE), 2),
    "a slot is a minute away": (snapshot(now=night(1) - MINUTE), 3),
    "it follows pushes": (snapshot(run(), now=NOON, watch=watch(events="schedule, push")), 2),
    "it has no schedule": (snapshot(now=NOON, file=workflows.MULTI_NODE), 2),
    "a command may come": (snapshot(run(), now=NOON, reported=Reported(is_open=True)), 2),
}


@pytest.mark.parametrize(("seen", "minutes"), WAITS.values(), ids=WAITS)
def test_the_next_pass_comes_sooner_the_more_is_expected(seen, minutes):
    assert wait(seen) == minutes * MINUTE


def test_watches_that_started_together_do_not_stay_together():
    waits = {wait(snapshot(run(), now=NOON, watch=watch(name=f"w{n}")), MANY) for n in range(12)}
    assert {one // HOUR for one in waits} >= {0, 1, 2}
    assert min(waits) >= 10 * MINUTE and max(waits) <= 3 * HOUR


STATUS = Status("nightly", "acme/gpu", "nightly.yml", read_at=NOON, due_at=NOON + MINUTE)
# What differs in the status, the run's result and age in minutes, and how long polling may last.
POLLS = {
    "a young live run": ({}, "live", 5, 20),
    "until it could be stuck": ({}, "live", 165, 15),
    "it could be stuck already": ({}, "live", 200, 10),
    "an issue is open": ({"issue_url": "url"}, "live", 5, 10),
    "something is held back": ({"held": ("why",)}, "live", 5, 10),
    "no run is live": ({}, "passing", 5, None),
    "the pass failed": ({"error": "why"}, "live", 5, None),
    "the pass wrote": ({"actions": (Action("edit", "why"),)}, "live", 5, None),
    "the next pass is later anyway": ({"due_at": NOON + HOUR}, "live", 5, None),
}


@pytest.mark.parametrize(("differs", "result", "age", "minutes"), POLLS.values(), ids=POLLS)
def test_how_long_polling_a_live_run_may_stand_in_for_passes(differs, result, age, minutes):
    runs = [RunSummary(1, 1, "", NOON - age * MINUTE, result)]
    until = live_poll_ends(watch(), replace(STATUS, **differs), runs, MANY)
    assert until == (minutes and NOON + minutes * MINUTE)


@pytest.mark.parametrize("hours", [3, 12, 24, 48])
def test_a_watch_is_read_before_it_would_leave_a_public_dashboard(hours):
    slowest = pace(hours * 60 * MINUTE, 5000, quota_left=0.07)
    assert max(slowest.live, slowest.expectant, slowest.idle) == 12 * 60 * MINUTE
