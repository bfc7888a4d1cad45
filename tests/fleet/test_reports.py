"""`bot failures`, `bot runners` and `bot report`, which read the store alone."""

import json
from datetime import timedelta

import pytest

from bot.demo.standin import Job
from bot.failures.listing import list_failures
from bot.fleet.runners import listing as runners
from bot.fleet.runners.store import RunnerStore
from bot.fleet.runners.totals import record_of
from tests.failures.suites import IO, LOST_PEER, MOE, RING, pytest_job
from tests.notify.conftest import Chat, listening
from tests.story import broken, log

HOUR = timedelta(hours=1)


@pytest.fixture
def week(story):
    """Run 2 breaks two tests. One is fixed in run 6, which breaks another. A third is flaky."""
    story.night(jobs=[pytest_job(took=HOUR)])
    for flake in ([IO], [], [IO], []):
        story.night(jobs=[pytest_job([MOE, "tests/test_old.py::test_old", *flake], took=HOUR)])
    story.repo.commit("Fuse the ring reduce", files=["src/ring.py"])
    story.night(
        jobs=[pytest_job(dict.fromkeys((MOE, IO), "assert 1 == 2") | {RING: LOST_PEER}, took=HOUR)]
    )
    story.poll_once()
    story.delenv("GITHUB_TOKEN")
    story.hub.requests.clear()
    return story


def test_a_run_that_is_being_run_again_still_counts_by_its_last_attempt(story):
    story.night("success")
    red = story.red_night()
    story.poll_once()
    before = story.cli("report", "--json").json
    red.rerun()
    story.poll_once()
    during = story.cli("report", "--json").json
    assert (during["runs"], during["green_runs"], during["broke"]) == (2, 1, before["broke"])


@pytest.mark.parametrize(("since", "hours"), [("1d", 2), ("35d", 2), ("60d", 3)])
def test_a_rerun_of_an_old_run_counts_on_its_own_day(story, since, hours):
    old = story.night(jobs=[pytest_job([MOE], took=HOUR, runner="gpu-1")])
    story.poll_once()
    story.wait(days=2 if since == "1d" else 20)
    old.rerun()
    story.wait(hours=2)
    old.finish(jobs=[pytest_job([MOE], took=2 * HOUR, runner="gpu-1")])
    story.poll_once()
    story.wait(days=0 if since == "1d" else 20)
    assert story.cli("report", "--since", since, "--json").json["runner_hours"] == hours
    [runner] = story.cli("runners", "--since", since, "--json").json["runners"]
    assert runner["jobs"] == hours - 1


def test_failures_lists_the_new_one_first_without_asking_github(week):
    new, *others = week.cli("failures", "--json").json["failures"]
    assert (new["test"], new["cause"], new["status"]) == (RING, LOST_PEER, "new")
    assert (new["first_run"], new["last_good_run"], new["jobs"]) == (6, 5, ["test"])
    assert [one["subject"] for one in new["suspects"]] == ["Fuse the ring reduce"]
    assert [one["status"] for one in others] == ["known", "flaky", "fixed"]
    out = week.cli("failures", "NIGHTLY").out
    assert out.startswith(f"nightly: new, since run 6 (last passed in run 5)\n  {RING} in test\n")
    flaky = week.cli("failures", "--flaky").out
    assert f"failed in 3 of the last 6 runs (50%)\n  {IO}" in flaky
    assert RING not in flaky
    assert not week.hub.requests


def test_the_report_is_printed_and_sent(week):
    with listening(Chat, "json://{}/hook") as chat:
        week.setenv("BOT_NOTIFY_URLS", chat.url)
        out = week.cli("report", "--send").out
        assert [message["message"].strip() for message in chat.messages] == [out.strip()]
        chat.down = True
        refused = week.cli("report", "--send")
    assert (refused.code, "did not take the report" in refused.err) == (1, True)
    assert "Healthy watches: 0 of 1. 1 of 6 runs passed (17%)." in out
    assert "- **nightly** is failing since 2026-03-04, with 2 failures" in out
    assert f"- nightly: `{RING}`, since run 6: `{LOST_PEER}`" in out
    assert "- nightly: `tests/test_old.py::test_old`, in run 6" in out
    assert f"- nightly: `{IO}` failed in 3 of the last 6 runs" in out
    assert "Jobs that failed took 5 runner hours, out of 6 runner hours." in out


def test_a_watch_that_may_not_quote_logs_names_no_test_in_a_report(week):
    week.watch(issue={"logs": False})
    week.setenv("GITHUB_TOKEN", week.hub.token)
    with week.bot() as bot:
        listed = list_failures(bot.store, bot.config.watches, week.clock.now())
    text = week.cli("report").out + week.cli("report", "--json").out + repr(listed)
    assert len(listed) == 4
    assert "test_allreduce" not in text
    assert "lost its peer" not in text


@pytest.mark.parametrize("last_night", ["success", "failure"])
def test_a_report_names_no_number_from_the_moment_that_logs_are_turned_off(story, last_night):
    metrics = [{"artifact": "perf"}]
    story.watch(metrics=metrics)
    for level in [100, 101] * 5 + [80, 81, 80]:
        rows = [{"name": "hush", "value": level, "unit": "GB/s"}]
        story.night().upload("perf", {"a.json": json.dumps(rows)})
    story.poll_once()
    if last_night == "failure":
        story.red_night()
        story.poll_once()
    assert "hush is 20% worse" in story.cli("report").out
    story.watch(metrics=metrics, issue={"logs": False})
    text = story.cli("report").out + story.cli("report", "--json").out
    assert ("a number has regressed" in text, "hush" in text) == (True, False)


def test_the_report_times_repairs_and_counts_the_bots_own_runs(story):
    story.watch(retry={"rerun": "always"})
    for conclusion in ("failure", "success", "failure", "failure", "success"):
        story.night(conclusion)
    run = story.night(jobs=[Job("build", took=HOUR / 6), broken(took=HOUR / 6)])
    story.poll_once()
    story.wait(hours=2)
    run.finish(jobs=[Job("test", took=2 * HOUR)])
    story.poll_once()
    found = story.cli("report", "--json").json
    assert [(one["began"][:10], one["ended"][:10]) for one in found["broke"]] == [
        ("2026-03-05", "2026-03-07"),
        ("2026-03-03", "2026-03-04"),  # with the workflow's first run
    ]
    assert (len(found["repaired"]), found["median_hours_to_repair"]) == (2, 36)
    assert found["spending"].items() >= {"retries": 1, "hours": 2, "unmeasured": 0}.items()
    [runner] = story.cli("runners", "--json").json["runners"]
    assert (runner["jobs"], runner["failed"]) == (8, 4)  # `build` ran once in the last run


def test_the_report_names_a_regression(story):
    story.watch(
        metrics={
            "job": "test",
            "match": r"score: (?P<value>\S+)",
            "name": "mmstar",
            "better": "higher",
            "limit": 0.7,
        }
    )
    for score in (0.8, 0.8, 0.64):
        story.night(jobs=[Job(log=log(f"score: {score}"))])
    story.poll_once()
    assert (
        "- nightly: `mmstar` in `test`, since run 3: 0.8 → 0.64 (-20%)" in story.cli("report").out
    )


def test_a_runner_on_which_jobs_hang_is_suspect_and_a_shared_run_counts_once(story, monkeypatch):
    watch = {"repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"watches": [watch | {"name": "one"}, watch | {"name": "two"}]})
    for night in range(13):
        names = ("a", "b") if night % 2 else ("b", "a")
        hung = Job.timed_out(names[0], runner="node-3", waited=HOUR / 12)
        story.night(jobs=[hung, Job(names[1]), Job.cancelled_by("alice", "c")])
    story.poll_all()
    records = story.cli("runners", "--json").json["runners"]
    assert [(r["name"], r["jobs"], r["failed"], r["suspect"]) for r in records] == [
        ("node-3", 13, 13, True),
        ("node-1", 13, 0, False),
    ]
    assert records[0]["mean_wait_seconds"] == 300
    assert "suspect: 13 of 13 comparable jobs" in story.cli("runners").out

    monkeypatch.setattr(runners, "FEW_JOBS", 0)
    with story.bot() as bot, monkeypatch.context() as patch:
        asked = (bot.store, bot.config.watches, story.clock.now())
        assert record_of(runners.recent_runners(*asked), "node-3", ()).suspect
        patch.setattr(RunnerStore, "job_results", None)
        assert record_of(runners.recent_runners(*asked), "node-3", ()).suspect

    story.wait(days=40)
    [bad, _] = story.cli("runners", "--since", "2026-01-01", "--json").json["runners"]
    assert (bad["jobs"], bad["failed"], bad["suspect"]) == (13, 13, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["failures", "nighty"], "did you mean 'nightly'"),
        (["runners", "--since", "14"], "write it with a unit"),
        (["report", "--since", "2031-01-01"], "not in the past"),
        (["report", "--send"], "set BOT_NOTIFY_URLS"),
    ],
)
def test_bad_input_is_named(story, arguments, message):
    result = story.cli(*arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_an_empty_database_says_what_to_do(story):
    assert "run `bot poll --dry-run`" in story.cli("failures").err
    assert "`bot poll --dry-run` reads them" in story.cli("runners").out
    assert "No run had a result" in story.cli("report").out
