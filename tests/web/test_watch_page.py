"""What a watch's page says."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.demo.standin import Job
from bot.experiments.records import (
    Answer,
    CandidateCommit,
    Experiment,
    ExperimentState,
    Obstacle,
    Sought,
    Stop,
    Trial,
)
from bot.web.grid import JOBS_A_PAGE
from tests.story import broken
from tests.web.visiting import grid, visit, words


def page_of(story, query=""):
    story.poll_once()
    with visit(story) as client:
        return client.get(f"/watches/nightly{query}")


def test_a_watchs_page_has_its_grid_plots_diagnosis_and_what_was_held_back(story):
    story.watch(open_after=2)

    def job(minutes, waited, make=Job):
        return make("test", took=timedelta(minutes=minutes), waited=timedelta(minutes=waited))

    docs = Job("docs", took=timedelta(minutes=1))
    story.night(jobs=[Job("build", took=timedelta(minutes=5)), job(10, 2)])
    story.night(jobs=[Job("build", took=timedelta(minutes=5)), job(20, 8, broken), docs])
    story.poll_once()
    with visit(story) as client:
        page = client.get("/watches/NIGHTLY")
    assert list(grid(page).items()) == [
        ("Whole run", ["passing", "failing"]),
        ("test", ["passing", "failing"]),
        ("build", ["passing", "passing"]),
        ("docs", ["absent", "passing"]),
    ]
    for phrase in (
        "Median 18m 30s · longest 25m",
        "Median 5m · longest 8m",
        "ValueError: the tensor is empty",
        "Holding back now: 1 of the 2 bad runs",
        "Saw failing: run 2 failed in test",
    ):
        assert phrase in words(page)


def test_a_job_that_passed_on_a_retry_is_marked_and_a_namesake_hides_no_failure(story):
    story.night(jobs=[Job("build"), broken()]).rerun("success", [Job("build"), Job("test")])
    story.poll_once()
    story.night(jobs=[broken("build"), Job("build"), Job("test", "skipped")])
    story.poll_once()
    with visit(story) as client:
        cells = grid(client.get("/watches/nightly"))
    assert (cells["build"], cells["test"]) == (["passing", "failing"], ["flaky", "skipped"])


def test_a_job_that_timed_out_has_failed_and_one_that_a_person_cancelled_has_not(story):
    for job in (Job.timed_out(), Job.cancelled_by("alice")):
        story.night(jobs=[job])
        story.poll_once()
    with visit(story) as client:
        assert grid(client.get("/watches/nightly"))["test"] == ["failing", "cancelled"]


def test_a_watch_with_no_run_or_only_a_live_one_has_a_page(story):
    with visit(story) as client:
        story.poll_once()
        assert "no schedule run on main has a result yet" in words(client.get("/watches/nightly"))
        story.nightly.start()
        story.poll_once()
        assert grid(client.get("/watches/nightly"))["Whole run"] == ["live"]


def test_a_flaky_job_stands_above_any_number_of_green_ones_and_no_job_is_dropped(story):
    green = [Job(f"green {n}") for n in range(JOBS_A_PAGE)]
    story.night(jobs=[*green, broken("wobbly")]).rerun("success", [*green, Job("wobbly")])
    story.night(jobs=[*green, Job("wobbly")])
    assert list(grid(page_of(story)).items())[1] == ("wobbly", ["flaky", "passing"])
    assert list(grid(page_of(story, "?jobs=2"))) == ["Whole run", green[-1].name]


def test_a_job_that_skipped_what_must_run_is_hollow_and_the_word_is_explained(story):
    story.watch(must_run=[{"job": "test", "step": "GPU tests"}])
    story.red_night()
    story.night(
        jobs=[Job("test", steps={"GPU tests": "skipped", "Unit tests": "success"}), Job("te")]
    )
    page = page_of(story)
    assert [cells[-1] for cells in grid(page).values()] == ["hollow", "hollow", "passing"]
    assert "hollow: green, but it skipped" in words(page)
    assert "Unhealthy for 1d" in words(page)  # it has not been hollow for that long


@pytest.mark.parametrize(
    ("state", "job"), [("Failing", broken()), ("Hollow", Job("other")), ("Passing", Job())]
)
def test_an_age_goes_back_beyond_the_runs_that_are_shown(story, state, job):
    story.watch(must_run=["test"])
    story.night(jobs=[broken() if state == "Passing" else Job()])
    for _ in range(35):
        story.night(jobs=[job])
    assert f"{state} for 34d since Mar 4 Pass rate" in words(page_of(story))


def test_the_queue_plot_has_the_wait_that_is_going_on(story):
    story.night()
    story.nightly.start([Job(status="queued")], ago=timedelta(minutes=25))
    assert "longest 25m · run 2 has been waiting for 25m" in words(page_of(story))
    story.hub.revoke(story.hub.token)
    story.wait(hours=5)
    assert "longest 25m · run 2 had been waiting for 25m at the last" in words(page_of(story))


def test_a_red_watch_that_gets_stuck_keeps_its_age_and_its_error(story):
    for _ in range(3):
        story.red_night()
    story.until(8)
    story.until(8)
    story.nightly.start([Job(status="queued")], ago=timedelta(hours=5))
    own = words(page_of(story))
    with visit(story) as client:
        front, report = words(client.get("/")), words(client.get("/report"))
    assert "Stuck for 5h since Mar 6 Unhealthy for 3d 4h since Mar 3" in own
    assert "Stuck for 5h unhealthy for 3d 4h since Mar 3" in front
    for text in (own, front, report):
        assert "Also failing since Mar 3 : run 3 failed in test" in text
        assert "ValueError: the tensor is empty" in text
    assert "and unhealthy since 2026-03-03: test waited" in story.cli("report").out


def test_the_leading_failure_stands_alone_beside_its_own_commits(story):
    story.night(jobs=[Job("old"), Job("new")])
    story.repo.commit("Break the old one")
    story.night(jobs=[broken("old", "OSError: old news"), Job("new")])
    for number in range(12):
        story.repo.commit(f"Last night's commit {number}")
    story.night(jobs=[broken("old", "OSError: old news"), broken("new")])
    panel = re.search("The leading failure (.*?) Failures Search", words(page_of(story)))[1]
    assert "the tensor is empty" in panel and "between runs 2 and 3" in panel
    assert "old news" not in panel and "Break the old one" not in panel
    assert panel.endswith("and 4 more")


def test_a_run_that_could_not_start_shows_the_commits_before_it(story):
    story.night()
    story.repo.commit("Tidy the matrix", [story.nightly.path])
    story.night("startup_failure", jobs=[])
    text = words(page_of(story))
    assert "The run could not start" in text
    assert "Tidy the matrix — changed .github/workflows/nightly.yml" in text


def test_the_leading_test_links_to_its_page(story):
    story.red_night("FAILED tests/test_a.py::test_one - ValueError: empty")
    panel = page_of(story).text.partition('id="diagnosis"')[2].partition("</section>")[0]
    [failure] = story.kept("evidence").failures
    assert re.search(rf'failures/{failure.id}"[^>]*><code>tests/test_a.py::test_one<', panel)


def test_a_missed_slot_links_to_no_run(story):
    story.night()
    story.wait(days=2)
    text = words(page_of(story))
    assert "A run was due and has not started" in text
    assert "open the run" not in text


def test_a_refused_command_is_shown_with_its_whole_reason(story):
    story.red_night()
    story.poll_once()
    story.repo.grant("alice")
    story.issue.comment("alice", "/bot dispatch colour=red size=9")
    text = words(page_of(story))
    assert "Refused alice's command: unknown input 'colour'; unknown input 'size'" in text
    assert "nightly.yml takes no inputs" in text


def test_a_bisect_shows_its_progress_and_each_way_in_which_it_can_end(story):
    run = story.red_night()
    story.poll_once()
    now, sha = story.clock.now(), "c" * 40
    probes = (
        Trial("b" * 40, now, run=run.id, answer=Answer.GOOD),
        Trial(sha, now, subject="Fuse it"),
    )
    search = Experiment(
        "cli:1", now, Sought("test", "", "test_ring"), "a" * 40, "f" * 40, 1, 37, 1, ""
    )
    search = replace(search, probes=probes, candidates=9)
    left = (CandidateCommit(sha, "Fuse the ring", 12),)
    ends = {
        "9 candidates left after 2 of at most 12 runs": {},
        "It found ccccccc Fuse the ring ( pull request 12 )": {
            "state": ExperimentState.FOUND,
            "left": left,
        },
        "Running ccccccc Fuse it": {},
        "No commit is to blame": {"state": ExperimentState.ENVIRONMENT},
        "used all its runs. That leaves 9 candidates: ccccccc Fuse the ring and 8 more": {
            "state": ExperimentState.INCONCLUSIVE,
            "obstacle": Obstacle.OUT_OF_RUNS,
            "left": left,
        },
        "stopped , because a person asked": {"state": ExperimentState.STOPPED, "stop": Stop.ASKED},
        "Its reason is not shown": {"state": ExperimentState.STOPPED, "note": "it met an error"},
    }
    with visit(story) as client:
        for phrase, changes in ends.items():
            client.site.store.experiments.put("nightly", replace(search, **changes))
            page = client.get("/watches/nightly")
            assert phrase in words(page)
    assert re.findall(r'href="([^"]+)">its run', page.text) == [run.html_url]


def test_a_job_that_gets_no_runner_is_drawn_as_stuck_and_counted_once(story):
    watch = {"repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure(
        {"watches": [watch | {"name": "all"}, watch | {"name": "one", "jobs": ["gpu"]}]}
    )
    story.night(jobs=[Job("gpu")])
    story.until(8)
    story.nightly.start([Job("gpu", status="queued")], ago=timedelta(hours=5))
    story.poll_all()
    with visit(story) as client:
        rows = grid(client.get("/watches/all"))
        assert "Jobs that got no runner 1 " in words(client.get("/runners"))
    assert rows == {"Whole run": ["passing", "stuck"], "gpu": ["passing", "stuck"]}


def test_a_wait_that_github_ends_stays_stuck_and_the_failure_behind_it_keeps_its_date(story):
    story.night()
    story.red_night()
    story.until(3)
    run = story.nightly.start([Job("test", status="queued")])
    story.wait(hours=24)
    run.finish(jobs=[Job.queued_for_a_day("test")])
    story.poll_all()
    [also] = story.cli("report", "--json").json["unhealthy"][0]["also"]
    assert (also["reason"], also["since"][:10]) == ("run 2 failed", "2026-03-04")
    story.nightly.run()
    story.poll_all()
    with visit(story) as client:
        rows = grid(client.get("/watches/nightly"))
    assert rows["test"] == rows["Whole run"] == ["passing", "failing", "stuck", "passing"]
