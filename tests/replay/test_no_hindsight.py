"""Each write is dated when a live bot would have made it, from what was known then."""

from collections import Counter
from datetime import timedelta

import pytest

from benchmarks.replay.live import replayed
from bot.demo.standin import Job
from bot.demo.standin.world.workflows import NIGHTLY
from tests.story import broken

WEEKLY = NIGHTLY.replace("0 3 * * *", "0 3 * * 0")


def told(story, *arguments):
    """Each event's day of March, time and action."""
    story.wait(minutes=5)
    return [f"{one.at:%d %H:%M} {one.action}" for one in replayed(story, *arguments)]


def test_a_red_attempt_counts_until_its_rerun_has_passed(story):
    story.night()
    run = story.red_night()
    story.until(9)
    run.rerun()
    story.until(10)
    run.finish("success")
    assert told(story) == ["04 03:31 open", "04 10:01 comment", "04 10:01 close"]


def test_a_job_that_got_its_runner_in_the_end_was_stuck_meanwhile(story):
    story.night()
    story.until(11)
    story.until(11)
    story.nightly.run(jobs=[Job(waited=timedelta(hours=7), took=timedelta(hours=1))])
    assert told(story) == ["04 06:01 open", "04 11:01 comment", "04 11:01 close"]
    assert "is stuck" in replayed(story)[0].title


def test_a_late_artifact_is_read_only_once_it_is_there(story):
    story.watch(tests={"artifacts": "junit"})
    story.night()
    run = story.red_night()
    story.wait(minutes=40)
    case = '<testcase classname="ring" name="test_late"><failure message="no"/></testcase>'
    run.upload("junit", {"a.xml": f"<testsuite>{case}</testsuite>"}, at=story.clock.now())
    story.night()
    events = replayed(story)
    assert events[0].action == "open" and "test_late" not in events[0].text
    assert f"{next(one.at for one in events if 'test_late' in one.text):%H:%M}" == "04:11"


def test_todays_name_and_schedule_do_not_judge_earlier_nights(story):
    story.red_night()
    story.night()
    story.wait(days=1)  # a night without a run, which the next schedule would excuse
    story.night()
    story.nightly.edit(WEEKLY.replace("Nightly", "Weekly"))
    story.wait(days=1, hours=12)
    events = [one for one in replayed(story) if one.action in ("open", "reopen")]
    assert [(f"{one.at:%d %H:%M}", one.title) for one in events] == [
        ("03 03:31", "Nightly is failing on main"),
        ("05 09:01", "Nightly is overdue on main"),
    ]


@pytest.mark.parametrize("by_pull_request", [True, False])
def test_a_schedule_counts_from_its_merge_and_not_from_its_commit(story, by_pull_request):
    change = {story.nightly.path: NIGHTLY.replace("0 3 * * *", "0 3,9 * * *")}
    story.night()
    if by_pull_request:
        pull = story.repo.pull_request("Run twice a day", change)
    else:
        story.repo.branch("twice")
        story.repo.commit("Run twice a day", change, branch="twice")
    story.night()
    story.night()
    pull.merge(squash=False) if by_pull_request else story.repo.merge("twice")
    story.until(16)
    assert told(story) == ["05 15:01 open"]


def test_a_workflow_is_disabled_only_from_then_on(story):
    story.night()
    story.night()
    story.until(8)
    story.nightly.disable("inactivity")
    story.wait(days=2)
    assert told(story) == ["04 08:01 open"]


def test_an_offer_names_the_workflows_that_a_draft_would_have_started_then(story):
    on_pull_requests = "on: pull_request\njobs: {test: {runs-on: gpu, steps: [{run: make}]}}"
    story.watch(fix={"pins": {"file": "constraints.txt"}})
    story.repo.workflow("early.yml", on_pull_requests)
    story.night()
    story.repo.commit("Break it", files=["src/a.py"])
    story.red_night()
    story.wait(hours=1)
    story.repo.workflow("late.yml", on_pull_requests)
    [event] = replayed(story)
    assert ("early.yml" in event.text, "late.yml" in event.text) == (True, False)


def test_runs_that_github_has_deleted_are_no_silence(story):
    runs = [story.night() for _ in range(4)]
    runs[0].delete()
    runs[1].delete()
    found = story.cli("replay", "--json").json
    assert (found["events"], found["watches"][0]["since"]) == ([], "2026-03-05T03:20:00Z")


def test_trouble_from_before_the_period_is_filed_at_its_start(story):
    story.night()
    for _ in range(3):
        story.red_night()
    story.until(12)
    [event] = replayed(story, "--since", "1d")
    assert f"{event.at:%d %H:%M}" == "05 12:00" and "Red for 2 runs" in event.text


def test_reminders_come_on_time(story):
    story.watch(remind_after="5h")
    story.red_night()
    story.until(20)
    assert told(story) == ["03 03:31 open", "03 08:32 comment", "03 18:33 comment"]


def test_the_nightly_is_found_among_many_pull_requests(story):
    story.hub.max_page = 10
    for jobs in ([Job()], [broken()], [Job()]):
        story.night(jobs=jobs)
        for _ in range(30):
            story.nightly.run("failure", event="pull_request", branch="topic")
    assert told(story) == ["04 03:31 open", "05 03:31 comment", "05 03:31 close"]
    assert sum(one.path.endswith("/runs") for one in story.hub.requests) == 2


def test_a_late_run_of_an_old_commit_opens_nothing(story):
    old = story.repo.commit("Break it", files=["src/a.py"])
    story.repo.commit("Mend it", files=["src/a.py"])
    story.night()
    story.night(jobs=[broken()], commit=old)
    assert told(story) == []


@pytest.mark.slow
def test_a_crowded_branch_is_listed_past_a_thousand_runs(story):
    for branch, count in (("main", 1050), ("topic", 90)):
        for _ in range(count):
            story.wait(minutes=1)
            story.nightly.run(event="push", branch=branch)
    assert story.cli("replay", "--dry-run", "--json").json["runs"] == 1050


@pytest.mark.slow
def test_old_trouble_is_filed_ten_a_day_as_on_a_real_first_day(story):
    story.configure({"watches": [{"repo": "old/*", "workflow": "*"}]})
    for number in range(12):
        story.hub.repo(f"old/r{number:02}").workflow("nightly.yml").run()
        story.wait(days=1)
    story.wait(days=20)
    opened = story.cli("replay", "--since", "2d", "--json").json["events"]
    days = Counter(one["at"][:10] for one in opened)
    assert list(days.values()) == [10, 2]
    assert [one["watch"] for one in opened[10:]] == ["old-r00-nightly", "old-r01-nightly"]
