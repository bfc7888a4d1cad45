"""What GitHub says today, turned back to an earlier moment."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from bot.replay import rewind
from bot.replay.files import landing


def at(hour):
    return datetime(2026, 3, 3, tzinfo=UTC) + timedelta(hours=hour)


def stamp(hour):
    return rewind.stamp(at(hour))


JOB = {
    "status": "completed",
    "conclusion": "failure",
    "runner_name": "node-1",
    "created_at": stamp(3),
    "started_at": stamp(5),
    "completed_at": stamp(8),
    "steps": [
        {"conclusion": "success", "completed_at": stamp(6)},
        {"conclusion": "failure", "completed_at": stamp(8)},
    ],
}
NEVER_STARTED = JOB | {"runner_name": "", "steps": [], "started_at": stamp(3)}


@pytest.mark.parametrize(
    ("job", "hour", "status", "conclusion", "runner", "steps"),
    [
        (JOB, 4, "queued", None, None, []),
        (JOB, 5, "in_progress", None, "node-1", [None, None]),
        (JOB, 7, "in_progress", None, "node-1", ["success", None]),
        (JOB, 8, "completed", "failure", "node-1", ["success", "failure"]),
        (NEVER_STARTED, 7, "queued", None, None, []),
        (NEVER_STARTED | {"status": "waiting", "completed_at": None}, 9, "waiting", None, None, []),
    ],
)
def test_a_job_shows_only_what_had_happened(job, hour, status, conclusion, runner, steps):
    then = rewind.job_at(job, at(hour))
    assert (then["status"], then["conclusion"], then["runner_name"]) == (status, conclusion, runner)
    assert [step["conclusion"] for step in then["steps"]] == steps
    assert bool(then["completed_at"]) == bool(conclusion)


def test_a_job_and_an_artifact_are_not_listed_before_they_exist():
    artifact = {"created_at": stamp(3), "expired": True}
    assert rewind.job_at(JOB, at(2)) is None
    assert rewind.artifact_at(artifact, at(2)) is None
    assert rewind.artifact_at(artifact, at(3))["expired"] is False


@pytest.mark.parametrize(("hour", "conclusion"), [(7, None), (8, "failure")])
def test_an_attempt_has_no_conclusion_before_its_end(hour, conclusion):
    attempt = {"status": "completed", "conclusion": "failure", "updated_at": stamp(8)}
    then = rewind.attempt_at(attempt, at(hour))
    assert (then["conclusion"], then["updated_at"]) == (conclusion, stamp(hour))


@pytest.mark.parametrize(
    ("hour", "state", "changed"), [(5, "active", 1), (9, "disabled_inactivity", 9)]
)
def test_a_workflow_was_active_before_it_was_disabled(hour, state, changed):
    today = {"state": "disabled_inactivity", "created_at": stamp(1), "updated_at": stamp(9)}
    then = rewind.workflow_at(today, at(hour))
    assert (then["state"], then["updated_at"]) == (state, stamp(changed))


@pytest.mark.parametrize(
    ("lacking", "replaced", "hour"),
    [
        ((), None, 2),  # the first run after its date had it
        ((1,), None, 2),  # a run before its date says nothing
        ((3, 5), None, 5),  # it was pushed after two more runs
        ((5,), None, 2),  # a late run of an old commit
        ((3, 5, 7), 4, 3),  # the runs after that had the next version
        ((), 1, 1),  # the commit after it bears an earlier date
    ],
)
def test_a_version_lands_after_the_runs_that_lacked_it(lacking, replaced, hour):
    runs = [SimpleNamespace(hour=one, created_at=at(one)) for one in (1, 3, 5, 7)]
    landed = landing(at(2), replaced and at(replaced), runs, lambda run: run.hour in lacking)
    assert landed.replace(second=0) == at(hour)
