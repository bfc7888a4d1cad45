"""When a run that has not come is missed."""

from dataclasses import replace

import pytest

from bot.health.silence import grace
from bot.health.verdict import assess
from tests import workflows
from tests.builders import (
    DAY,
    HOUR,
    MINUTE,
    START,
    WORKFLOW,
    job,
    night,
    red,
    run,
    skipped,
    snapshot,
    watch,
)

TOKYO = workflows.NIGHTLY.replace('* * *"', '* * *", timezone: Asia/Tokyo')
ON_PUSH = {"file": workflows.ON_PUSH}
LATER = night(5) + HOUR

# The runs, what differs in the snapshot, when a run is due, and the hours of grace.
DUE = {
    "the next slot": ([run(1)], {}, night(2), 6),
    "after a red run too": ([red(1)], {}, night(2), 6),
    "the first slot of a new workflow": ([], {}, night(1), 6),
    "with the watch's own grace": ([run(1)], {"watch": watch(grace="8h")}, night(2), 8),
    "after a run that was 13 hours late": ([run(1, at=night(1) + 13 * HOUR)], {}, night(2), 15),
    "in the schedule's time zone": ([], {"file": TOKYO}, START + 6 * HOUR, 6),
    "not before the schedule existed": ([], {"schedule_since": LATER}, night(6), 6),
    "not while the workflow was off": (
        [run(1)],
        {"workflow": replace(WORKFLOW, updated_at=LATER)},
        night(6),
        6,
    ),
    "after a run under the branch's old name": (
        [run(1)],
        {"recent": (run(2, branch="master"),)},
        night(3),
        6,
    ),
    "whatever else has run": ([run(1)], {"recent": (run(2, event="push"),)}, night(2), 6),
    "by `expect_every`": (
        [run(1, at=START + HOUR, event="push")],
        ON_PUSH | {"watch": watch(expect_every="24h")},
        START + 25 * HOUR,
        6,
    ),
}


@pytest.mark.parametrize(("runs", "differs", "due", "hours"), DUE.values(), ids=DUE)
def test_a_run_is_missed_once_its_grace_has_passed(runs, differs, due, hours):
    last_moment = due + hours * HOUR
    assert assess(snapshot(*runs, now=last_moment, **differs)).state != "missed"
    verdict = assess(snapshot(*runs, now=last_moment + MINUTE, **differs))
    assert (verdict.state, verdict.since) == ("missed", due)
    assert verdict.reason.endswith(f"was due at {due:%Y-%m-%d %H:%M} UTC (grace {hours}h)")


def test_nothing_is_due_without_a_schedule():
    assert assess(snapshot(run(event="push"), after=90 * DAY, **ON_PUSH)).state == "passing"


@pytest.mark.parametrize("differs", [{}, ON_PUSH | {"watch": watch(expect_every="1d")}])
def test_a_long_silence_has_its_first_and_its_latest_slot(differs):
    verdict = assess(snapshot(run(1), now=LATER, **differs))
    assert (verdict.since, verdict.latest_at) == (night(2), night(4))


@pytest.mark.parametrize(
    ("delays", "hours"),
    [
        pytest.param([1] * 3, 6, id="never under the configured grace"),
        pytest.param([9] * 14, 11, id="the worst delay and two hours"),
        pytest.param([15] + [5] * 14, 7, id="an old delay is forgotten"),
        pytest.param([8, 9, 7, 8, 8], 12, id="and as much again as it exceeds the median"),
        pytest.param([1, 9, 1], 13, id="but two hours of that at most"),
    ],
)
def test_the_grace_follows_the_delays(delays, hours):
    runs = [run(number, at=night(number) + late * HOUR) for number, late in enumerate(delays, 1)]
    assert grace(snapshot(*runs)) == hours * HOUR


def two_hourly(hours, daily_on):
    """The runs of both schedules for so many hours. The daily one comes only on those nights."""
    starts = [(START + hour * HOUR, skipped("full")) for hour in range(2, hours + 1, 2)]
    starts += [(night(number), job("full")) for number in daily_on]
    starts.sort(key=lambda start: start[0])
    return [run(n, job("smoke"), full, at=at) for n, (at, full) in enumerate(starts, 1)]


@pytest.mark.parametrize("keys", [{}, {"jobs": ["full"]}, {"must_run": [{"job": "full"}]}])
def test_a_daily_job_is_missed_though_other_runs_keep_coming(keys):
    def verdict(hours, daily_on):
        runs = two_hourly(hours, daily_on)
        return assess(snapshot(*runs, file=workflows.TWO_SCHEDULES, watch=watch(**keys)))

    assert verdict(24, [1]).state == "passing"
    assert "no run of full since one was due at 2026-03-04 03:00" in verdict(72, [1]).reason
    assert verdict(90, [1, 4]).state == "passing"


@pytest.mark.parametrize(
    ("later", "state"),
    [
        (run(2, job("lint"), skipped()), "missed"),
        (run(2, job("lint"), job()), "passing"),
        (run(2, jobs=None), "passing"),
    ],
    ids=["skipped", "run", "unread"],
)
def test_expect_every_is_about_the_chosen_jobs(later, state):
    keys = watch(jobs="test", expect_every="1d", events="schedule")
    assert assess(snapshot(run(1), later, after=7 * HOUR, watch=keys, **ON_PUSH)).state == state
