"""The figures after late re-runs, a busy branch, absent runners and an absence of the bot's."""

import json
from datetime import timedelta

import pytest

from bot.demo.standin import Job
from tests.failures.suites import RING, pytest_job, statuses
from tests.story import log
from tests.web.visiting import failure_pages, visit, words

HALF_AN_HOUR = timedelta(minutes=30)
ON_PUSHES = "on: push\njobs:\n  test:\n    runs-on: x\n    steps:\n      - run: ./ci.sh\n"


def job(colour, name="test"):
    return pytest_job([RING] * (colour == "r"), name, took=HALF_AN_HOUR)


def nights(story, colours, polled=True):
    runs = []
    for colour in colours:
        story.repo.commit("Work")
        runs.append(story.night(jobs=[job(colour)]))
        if polled:
            story.poll_once()
    return runs


def run_again(story, run, colour):
    story.wait(hours=2)
    run.rerun(failed_only=False)
    story.wait(minutes=30)
    run.finish(jobs=[job(colour)])
    story.poll_once()


def page(story, path="/"):
    with visit(story) as client:
        return words(client.get(path))


def report(story, since="30d"):
    return story.cli("report", "--since", since, "--json").json


def test_a_pass_on_a_late_rerun_neither_repairs_a_watch_nor_makes_its_failure_new(story):
    runs = nights(story, "g" + "r" * 10)
    run_again(story, runs[-2], "g")
    found, front = report(story), page(story)
    assert ([one["began"][:10] for one in found["broke"]], found["repaired"]) == (
        ["2026-03-04"],
        [],
    )
    assert found["unhealthy"][0]["unhealthy_since"] == found["broke"][0]["began"]
    assert (statuses(story), "No new failure" in front) == ({RING: "known"}, True)
    assert report(story, "7d")["new_failures"] == []
    nights(story, "rrg")
    assert [one["began"][:10] for one in report(story, "1d")["repaired"]] == ["2026-03-04"]


def test_a_failure_that_returns_after_a_timely_rerun_is_new(story):
    run_again(story, nights(story, "g" + "r" * 9)[-1], "g")
    nights(story, "r")
    assert len(report(story)["repaired"]) == 1
    assert (statuses(story), "No new failure" in page(story)) == ({RING: "new"}, False)


def test_a_pass_that_people_saw_while_the_next_run_was_live_is_a_repair(story):
    last_red = nights(story, "g" + "r" * 9)[-1]
    story.until(3)
    live = story.nightly.start()
    run_again(story, last_red, "g")
    story.wait(hours=1)
    live.finish(jobs=[pytest_job([RING], took=timedelta(hours=3.5))])
    story.poll_once()
    assert (len(report(story, "1d")["broke"]), statuses(story)) == (1, {RING: "new"})


@pytest.mark.parametrize(("colours", "again", "broke"), [("gggg", "r", 0), ("grrrr", "g", 1)])
@pytest.mark.parametrize("count", [1, 2])
def test_late_reruns_neither_make_nor_split_a_breakage(story, colours, again, broke, count):
    for run in nights(story, colours)[-1 - count : -1]:
        run_again(story, run, again)
    assert (len(report(story)["broke"]), report(story)["repaired"]) == (broke, [])


def test_a_late_red_rerun_does_not_move_a_repair(story):
    run_again(story, nights(story, "grgg")[2], "r")
    assert [one["ended"][:10] for one in report(story)["repaired"]] == ["2026-03-05"]


def test_a_rerun_that_fails_while_the_next_run_goes_on_to_pass_is_no_breakage(story):
    [_, last] = nights(story, "gg")
    story.until(3)
    live = story.nightly.start()
    run_again(story, last, "r")
    story.wait(hours=1)
    live.finish(jobs=[pytest_job(took=timedelta(hours=3.5))])
    story.poll_once()
    assert report(story)["broke"] == []


def test_a_silence_that_skipped_runs_have_ended_does_not_date_a_later_failure(story):
    nights(story, "g")
    story.wait(days=3)
    assert story.poll_once().state == "missed"
    story.night(jobs=[Job("test", "skipped")])
    story.poll_once()
    nights(story, "r")
    assert report(story)["unhealthy"][0]["unhealthy_since"] is None


def test_a_run_keeps_its_result_in_the_pass_rate_while_it_is_run_again(story):
    nights(story, "ggr")[-1].rerun()
    story.poll_once()
    assert "2 of 3" in page(story, "/watches/nightly")


def test_a_test_that_breaks_in_a_second_job_is_news(story):
    for first, second in ("gg", "rg", "rg", "rg", "rr"):
        story.night(jobs=[job(first, "cpu"), job(second, "gpu")])
        story.poll_once()
    assert f"New failure nightly {RING} assert 1 == 2 run 5" in page(story)


def test_a_fix_and_a_recovery_last_a_week_on_a_busy_branch(story):
    story.nightly.edit(ON_PUSHES)
    story.watch(events=["push"])
    for number, colour in enumerate("grr" + "g" * 37):
        story.repo.commit("Work")
        story.wait(minutes=30)
        story.nightly.run(jobs=[job(colour)])
        if number % 3 == 0:
            story.poll_once()
    with visit(story) as client:
        assert "Recovered" in words(client.get("/"))
        assert [RING in words(client.get(path)) for path in failure_pages(client)] == [True]
    [fixed] = story.cli("failures", "--json").json["failures"]
    assert (fixed["status"], fixed["failed_runs"], fixed["of_runs"]) == ("fixed", 0, 30)
    story.wait(days=8)
    assert statuses(story) == {}


def test_a_silence_before_a_red_run_is_part_of_the_trouble_until_a_run_passes(story):
    nights(story, "g")
    story.wait(days=3)
    story.poll_once()
    live = story.nightly.start()
    story.poll_once()
    live.finish(jobs=[job("r")])
    nights(story, "r")
    assert report(story)["unhealthy"][0]["unhealthy_since"][:10] == "2026-03-04"
    nights(story, "gr", polled=False)
    story.poll_once()
    assert report(story)["unhealthy"][0]["unhealthy_since"] is None


def test_runs_that_resumed_while_the_bot_was_off_date_the_recovery(story):
    nights(story, "gg")
    story.wait(hours=40)
    story.poll_once()
    nights(story, "ggggg", polled=False)
    story.poll_once()
    assert "Passing for 4d" in page(story, "/watches/nightly")


def test_a_report_says_that_the_bot_has_stopped_reading(story):
    nights(story, "gg")
    assert report(story)["coverage"]["stale_watches"] == 0
    nights(story, "rr", polled=False)
    assert "has not read 1 of the watches for over a day" in story.cli("report").out
    assert "for over a day" in story.cli("runners").err


def test_a_busy_runner_is_not_offline_and_is_seen_in_a_cancelled_job(story):
    story.night(jobs=[Job("a"), Job("b")])
    story.until(3)
    run = story.nightly.start([Job("a", status="in_progress"), Job("b", status="queued")])
    story.wait(hours=5)
    assert story.poll_once().state == "stuck"
    assert "offline" not in page(story, "/runners")
    run.cancel()
    story.wait(hours=1)
    story.poll_once()
    assert "Last seen 1h ago" in page(story, "/runners?name=node-1")


def test_a_runner_that_died_before_the_period_is_shown_while_jobs_wait_for_it(story):
    nights(story, "gg")
    story.wait(days=2)
    story.nightly.start([Job(status="queued")], ago=timedelta(hours=5))
    story.poll_once()
    assert "May be offline" in (own := page(story, "/runners?name=node-1&since=1d"))
    assert "Last seen 2d ago" in own


def test_a_working_runner_is_listed_once_though_a_job_waits_for_a_label_it_once_served(story):
    story.night(jobs=[Job(labels=["gpu", "big"])])
    story.night(jobs=[Job(labels=["gpu"])])
    story.wait(hours=6)
    story.nightly.start([Job(status="queued", labels=["gpu", "big"])], ago=timedelta(hours=5))
    story.poll_once()
    listed = story.cli("runners", "--since", "1d", "--json").json["runners"]
    assert [(one["name"], one["jobs"]) for one in listed] == [("node-1", 1)]


def test_machines_that_take_one_job_a_night_are_no_pool_in_one_day(story):
    for _ in range(3):
        story.night(jobs=[Job(name, runner=f"node-{name}") for name in "abc"])
    story.poll_once()
    listed = story.cli("runners", "--since", "1d", "--json").json["runners"]
    assert [(one["name"], one["jobs"]) for one in listed] == [(f"node-{n}", 1) for n in "abc"]


def test_a_timeout_that_no_annotation_names_counts_against_its_runner(story):
    story.nightly.edit(ON_PUSHES.replace("    steps:", "    timeout-minutes: 60\n    steps:"))
    story.watch(events=["push"])
    timed_out = Job("test", "cancelled", took=timedelta(hours=1), annotations=[])
    run = story.nightly.run(jobs=[timed_out])
    story.poll_once()
    run.rerun()
    story.poll_once()
    assert report(story)["lost_hours"] == 1
    assert [one["failed"] for one in story.cli("runners", "--json").json["runners"]] == [1]


def measure(story, *levels):
    for level in levels:
        result = [{"name": "busbw", "value": level, "unit": "GB/s"}] if level else []
        steady = {"name": "algbw", "value": 7, "unit": "GB/s"}
        story.night().upload("perf", {"a.json": json.dumps([steady, *result])})


def start_measuring(story, *levels):
    story.watch(metrics=[{"artifact": "perf"}])
    measure(story, *[100, 101, 100, 99] * 3, *levels)
    return story.poll_once().state


@pytest.mark.parametrize("bad", [50, None], ids=["worse", "missing"])
def test_a_regression_that_ended_while_the_bot_was_off_is_dated_by_its_run(story, bad):
    assert start_measuring(story, bad, bad, bad) == "regressed"
    measure(story, *[100] * 8)
    story.poll_once()
    days = {50: 5, None: 7}[bad]  # it takes three values to make a level
    assert f"Passing for {days}d" in page(story, "/watches/nightly")
    assert ("Recovered" in page(story), "Recovered" in page(story, "/?since=7d")) == (
        False,
        days < 7,
    )


def test_a_regression_that_is_accepted_after_an_absence_ends_then(story):
    start_measuring(story, 50, 50, 50, 100, 100, 100, 100, 50, 50, 50)
    measure(story, 50, 50, 50)
    story.cli("accept", "nightly")
    story.poll_once()
    assert "Recovered" in page(story)


def test_a_regression_that_began_while_the_bot_was_off_is_no_news_of_today(story):
    start_measuring(story)
    measure(story, *[50] * 6)
    assert story.poll_once().state == "regressed"
    assert "nightly" not in page(story, "/?state=changed")


def test_a_regression_that_a_rerun_shows_is_news_of_that_day(story):
    story.nightly.edit(ON_PUSHES)
    story.watch(
        metrics=[{"job": "test", "match": r"score: (\d+)", "better": "higher", "limit": 80}]
    )
    run = story.nightly.run(jobs=[Job(log=log("score: 100"))])
    story.wait(days=2)
    story.poll_once()
    run.rerun(failed_only=False)
    story.poll_once()
    story.wait(minutes=30)
    run.finish(jobs=[Job(log=log("score: 50"))])
    assert story.poll_once().state == "regressed"
    assert "nightly" in page(story, "/?state=changed")


def test_a_wait_stays_in_the_plot_while_its_job_runs(story):
    story.until(3)
    run = story.nightly.start([Job(status="queued")])
    story.wait(hours=4)
    run.update([Job(status="in_progress", waited=timedelta(hours=4))])
    story.wait(hours=1)
    story.poll_once()
    assert "Median 4h" in page(story, "/watches/nightly")


def test_a_breakage_that_two_watches_share_counts_once(story):
    shared = {"repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"watches": [shared | {"name": "a"}, shared | {"name": "b", "jobs": ["gpu"]}]})
    for cpu, gpu in ("gg", "gr", "gg", "rg", "rg", "rg", "gg"):
        story.night(jobs=[job(cpu, "cpu"), job(gpu, "gpu")])
    story.poll_all()
    found = report(story)
    assert (len(found["broke"]), found["breakages_begun"], found["breakages_ended"]) == (3, 2, 2)
    assert found["median_hours_to_repair"] == 48
    assert "2 breakages began, and 2 ended" in story.cli("report").out


def test_the_hours_of_every_attempt_count(story):
    red = nights(story, "gr", polled=False)[1]
    for _ in range(8):
        red.rerun()
        story.wait(minutes=30)
        red.finish(jobs=[job("r")])
    story.poll_once()
    assert (report(story)["runner_hours"], report(story)["lost_hours"]) == (5, 4.5)


@pytest.mark.parametrize(("colours", "since"), [("grrr", "2026-03-04"), ("gg", "")])
def test_a_report_keeps_the_last_trouble_of_a_watch_that_cannot_be_read(story, colours, since):
    nights(story, colours)
    story.hub.revoke(story.hub.token)
    story.poll_all()
    [one] = report(story)["unhealthy"]
    assert (one["state"], (one["unhealthy_since"] or "")[:10]) == ("unknown", since)
    assert ("last known to be failing" in story.cli("report").out) == bool(since)
    assert ("Last known to be failing" in page(story, "/report")) == bool(since)


def test_search_takes_a_whole_id(story):
    nights(story, "gr")
    [its_id] = [one["id"] for one in story.cli("failures", "--json").json["failures"]]
    for typed, is_found in ((its_id, True), (its_id.upper(), True), (its_id[:9], False)):
        assert (RING in page(story, f"/failures?q={typed}")) == is_found
