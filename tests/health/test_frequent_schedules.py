"""Schedules that run every few minutes, or differ in what they run."""

import json
import sqlite3
import zlib
from contextlib import closing
from datetime import timedelta

import pytest

from bot.demo.standin import Job
from bot.workflow import parse_workflow
from tests.workflows import JOB, TWO_SCHEDULES

OFTEN = 'name: Often\non: {schedule: [{cron: "*/5 * * * *"}]}'
IN_A_GROUP = OFTEN + "\nconcurrency: often"
WAITING = [Job(status="queued")]


def every_five_minutes(story, times, happen):
    for _ in range(times):
        story.wait(minutes=5)
        happen()


@pytest.mark.parametrize("text", [OFTEN, IN_A_GROUP], ids=["side by side", "in a group"])
def test_an_offline_runner_is_stuck_however_many_runs_wait_for_it(story, text):
    story.nightly.edit(text + JOB)
    story.nightly.run()
    start = story.nightly.enqueue if text == IN_A_GROUP else story.nightly.start
    every_five_minutes(story, 60, lambda: start(WAITING))
    status = story.poll_once()
    assert status.state == "stuck"
    assert "waited for a runner [self-hosted, gpu] since 2026-03-02 12:05" in status.reason


def test_runs_that_a_busy_group_drops_are_no_fault(story):
    """Each run takes 17 minutes, so two of three are dropped while they are pending."""
    story.nightly.edit(IN_A_GROUP + JOB)
    story.nightly.run()
    states = set()
    with story.bot() as bot:
        for minute in range(60):
            live = story.nightly.live_runs("main")
            if live and minute % 17 == 0:
                live[0].finish("success")
                for pending in live[1:]:
                    pending.update([Job(status="in_progress")])
            if minute % 5 == 0:
                story.nightly.enqueue()
            if minute % 5 == 0 or minute % 17 == 0:
                states.add(bot.poll(bot.config.watches)[0].state)
            story.wait(minutes=1)
    assert sum(run.conclusion == "cancelled" for run in story.nightly.runs) >= 6
    assert states == {"passing"}
    story.lose_database()
    assert story.poll_once().state == "passing"


def two_hourly(story, hours, *, daily):
    for _ in range(hours):
        story.wait(hours=1)
        hour = story.clock.now().hour
        if hour % 2 == 0:
            story.nightly.run(jobs=[Job("smoke"), Job("full", "skipped")], took=timedelta())
        elif hour == 3 and daily:
            story.nightly.run(jobs=[Job("smoke"), Job("full")], took=timedelta())


@pytest.mark.parametrize(("last_state", "state"), [("passing", "passing"), ("missed", "missed")])
def test_a_job_that_an_earlier_release_did_not_miss_is_due_from_its_next_slot(
    story, last_state, state
):
    story.nightly.edit(TWO_SCHEDULES)
    two_hourly(story, 24, daily=True)
    two_hourly(story, 48, daily=False)
    assert story.poll_once().state == "missed"
    with closing(sqlite3.connect(story.database)) as database, database:
        overview = zlib.compress(json.dumps({"state": last_state}).encode())
        database.execute("UPDATE watches SET overview = ?", [overview])
        database.execute("DROP INDEX ix_runs_time")
        database.execute("UPDATE alembic_version SET version_num = '0003'")
    assert story.poll_once().state == state
    two_hourly(story, 24, daily=False)
    assert story.poll_once().state == "missed"


def test_a_daily_job_is_missed_though_other_runs_keep_coming(story):
    story.nightly.edit(TWO_SCHEDULES)
    two_hourly(story, 24, daily=True)
    assert story.poll_once().state == "passing"
    two_hourly(story, 48, daily=False)
    story.lose_database()
    status = story.poll_once()
    assert status.state == "missed"
    assert "no run of full since one was due at 2026-03-04 03:00" in status.reason
    assert "**A run of `full` is overdue:** it was due at 2026-03-04 03:00" in story.issue.body
    two_hourly(story, 18, daily=True)
    assert story.poll_once().state == "passing"
    assert story.issue.state == "closed"


@pytest.mark.parametrize(
    ("condition", "crons"),
    [
        ("github.event.schedule != '0 */2 * * *'", ("0 3 * * *",)),
        ("contains(github.event.schedule, '0 3')", ("0 3 * * *",)),
        ("github.event.schedule == '0 3 * * *' || vars.FULL", ("0 3 * * *",)),
        ("github.event.schedule == '0 3 * * *' && needs.smoke.outputs.new", ("0 3 * * *",)),
        ("github.event.schedule || inputs.full", ()),
        ("github.event.schedule != '0 */2 * * *' && vars.FULL", ()),
        (
            "startsWith(github.repository, 'a') && github.event.schedule == '0 3 * * *'",
            ("0 3 * * *",),
        ),
    ],
)
def test_a_job_is_tied_to_the_schedules_that_pass_its_condition(condition, crons):
    text = TWO_SCHEDULES.replace("github.event.schedule == '0 3 * * *'", condition)
    assert parse_workflow(text, "checks.yml").jobs["full"].only_on == crons


@pytest.mark.parametrize(
    ("more", "state"),
    [
        ("needs.smoke.result == 'success'", "missed"),
        ("(success() || failure())", "missed"),
        ("needs.smoke.outputs.changed == 'true' || true", "missed"),
        ("needs.smoke.result == 'failure'", "passing"),
        ("needs.smoke.outputs.changed == 'true'", "passing"),
    ],
)
def test_a_job_that_runs_only_on_demand_is_never_overdue(story, more, state):
    story.nightly.edit(TWO_SCHEDULES.replace("if: ", f"if: {more} && "))
    for _ in range(24):
        story.wait(hours=2)
        story.nightly.run(jobs=[Job("smoke"), Job("full", "skipped")])
    assert story.poll_once().state == state
