"""`bot rerun`."""

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.story import broken


def test_a_workflow_without_the_trigger_is_pointed_to_it(story):
    story.nightly.edit(workflows.ON_PUSH)
    run = story.nightly.run(jobs=[Job("build"), broken()])
    refused = story.cli("dispatch", "nightly")
    assert refused.code == 2
    assert "use `bot rerun`" in refused.err
    story.nightly.on_rerun = lambda run: run.finish("success")
    assert story.cli("rerun", "nightly", "--wait", "--json").json == {
        "run_id": run.id,
        "run_url": run.html_url,
        "attempt": 2,
        "conclusion": "success",
    }
    assert story.hub.writes[-1].path.endswith("/rerun-failed-jobs")


def test_a_green_run_needs_all(story):
    run = story.night()
    assert "add --all" in story.cli("rerun", run.html_url).err
    assert story.cli("rerun", f"{run.html_url}/job/7?pr=1", "--all").code == 0
    assert story.hub.writes[-1].path.endswith("/rerun")


@pytest.mark.parametrize(
    ("obstacle", "words"),
    [
        (lambda story, run: run.rerun(), "wait for it to end"),
        (lambda story, run: story.repo.grant("nightly-bot", "read"), "needs Actions: write"),
    ],
)
def test_refusals_are_in_plain_words(story, obstacle, words):
    run = story.red_night()
    obstacle(story, run)
    result = story.cli("rerun", run.html_url)
    assert result.code == 1
    assert words in result.err


def test_a_job_url_runs_that_job_alone_even_from_an_earlier_attempt(story):
    run = story.night(jobs=[broken("a"), broken("b")])
    url = f"{run.html_url}/job/{run.jobs[1].id}"
    latest = run.rerun("failure").jobs[1]
    assert f"/jobs/{latest.id}/rerun" in story.cli("rerun", url, "--dry-run").out
    assert story.hub.writes == []
    story.nightly.on_rerun = lambda run: run.finish(jobs=[Job("b")])
    assert story.cli("rerun", url, "--wait").code == 0
    assert [(job.spec.name, job.carried) for job in run.jobs] == [("a", True), ("b", False)]
    assert "has no job 7" in story.cli("rerun", f"{run.html_url}/job/7").err


def test_several_jobs_are_run_in_turn_and_only_with_wait(story):
    run = story.night(jobs=[broken("gpu (1)"), broken("gpu (2)"), Job("gpu (3)"), broken("docs")])
    started = []
    story.nightly.on_rerun = lambda run: (
        started.extend(job.spec.name for job in run.jobs if not job.carried),
        run.finish(),
    )
    assert "add --wait" in story.cli("rerun", run.html_url, "--job", "gpu*").err
    assert "rerun-failed-jobs" in story.cli("rerun", run.html_url, "--job", "*", "--dry-run").out
    assert story.cli("rerun", run.html_url, "--job", "GPU*", "--wait").code == 0
    assert started == ["gpu (1)", "gpu (2)"]
