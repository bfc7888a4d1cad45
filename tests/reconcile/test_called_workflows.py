"""What the bot learns from the workflows that a watched one calls, at any depth."""

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.story import broken

HERE, SHARED = "./.github/workflows/{}.yml", "acme/shared/.github/workflows/{}.yml@main"
NIGHTLY = 'on: {schedule: [{cron: "0 3 * * *"}], workflow_dispatch: }'
INNER = """on: workflow_call
jobs:
  unit: {runs-on: gpu, steps: [{run: ./ci.sh}]}
  canary: {runs-on: gpu, continue-on-error: true, steps: [{run: ./ci.sh}]}
"""
UNIT, CANARY = "test / test / unit", "test / test / canary"


def calling(call, on="on: workflow_call"):
    return f"{on}\njobs: {{test: {{uses: {call}}}}}"


def nest(story, place, inner=INNER, between=1):
    """Makes the nightly call `inner` through others, and returns that workflow."""
    repo = story.repo if place == HERE else story.hub.repo("acme/shared")
    story.nightly.edit(calling(place.format(0), NIGHTLY))
    for level in range(between):
        repo.workflow(f"{level}.yml", calling(HERE.format(level + 1)))
    return repo.workflow(f"{between}.yml", inner)


def red_night(story, canary_fails=True):
    canary = broken(CANARY, "KeyError: 'beta'", continue_on_error=True)
    story.night(jobs=[broken(UNIT), canary if canary_fails else Job(CANARY)])


def allowed(story):
    return sorted(one["allowed"] for one in story.cli("failures", "--json").json["failures"])


@pytest.mark.parametrize("place", [HERE, SHARED])
def test_a_called_job_that_may_fail_is_no_news_in_a_red_run(story, place):
    nest(story, place)
    red_night(story, canary_fails=False)
    story.poll_once()
    red_night(story)
    story.poll()
    assert (allowed(story), story.comments) == ([False, True], [])
    story.wait(hours=5)
    before = len(story.hub.requests)
    story.poll_once()
    paths = [request.path for request in list(story.hub.requests)[before:]]
    assert [path for path in paths if "acme/shared" in path or path.endswith(".yml")] == []


@pytest.mark.parametrize("loses_database", [False, True])
def test_learning_that_a_told_job_may_fail_makes_no_comment(story, loses_database):
    inner = nest(story, SHARED, INNER.replace("continue-on-error: true, ", ""))
    red_night(story)
    story.poll_once()
    assert allowed(story) == [False, False]
    inner.edit(INNER)
    if loses_database:
        story.lose_database()
    story.poll_once()
    red_night(story)
    story.poll()
    assert (allowed(story), story.comments) == ([False, True], [])


def retried_beside(story, other, **how):
    """Whether a red night is retried while a run of a workflow with that text is live."""
    soak = story.repo.workflow("soak.yml", other)
    story.watch(retry={"rerun": "always"})
    story.red_night()
    soak.start(**how)
    story.poll_once()
    return bool(story.nightly.reruns)


@pytest.mark.parametrize(("place", "between"), [(HERE, 1), (SHARED, 8)])
def test_no_retry_cancels_a_run_through_a_group_many_calls_down(story, place, between):
    group = "\nconcurrency: {group: gpu-pool, cancel-in-progress: true}"
    nest(story, place, "on: workflow_call" + group + workflows.JOB, between)
    assert not retried_beside(story, NIGHTLY + group + workflows.JOB)
    assert "concurrency group gpu-pool" in story.issue.body


def test_two_calls_of_a_workflow_that_cannot_be_read_might_collide(story):
    story.nightly.edit(calling(SHARED.format("hidden"), NIGHTLY))
    assert not retried_beside(story, calling(SHARED.format("hidden"), NIGHTLY))
    assert "hidden.yml, which cannot be read" in story.issue.body


def test_workflows_that_call_each_other_are_read_once(story):
    nest(story, HERE, calling(HERE.format(0)))
    assert retried_beside(story, workflows.CANCELLING)


POOL = "\nconcurrency: {group: gpu-pool, cancel-in-progress: true}" + workflows.JOB
BY_REF = POOL.replace("gpu-pool", '"gpu-${{ github.ref }}"')
OWN = POOL.replace("gpu-pool", '"${{ github.workflow }}"')
HIDDEN, ANOTHER = (calling(SHARED.format(name), "") for name in ("hidden", "another"))


@pytest.mark.parametrize(
    ("ours", "theirs", "event", "is_held"),
    [
        (HIDDEN, BY_REF, "schedule", True),
        (HIDDEN, ANOTHER, "schedule", True),
        (POOL, HIDDEN, "schedule", True),
        (HIDDEN, POOL, "push", True),
        (HIDDEN, OWN, "schedule", False),
        (OWN, HIDDEN, "schedule", False),
        (HIDDEN, workflows.JOB, "schedule", False),
        (HIDDEN, BY_REF, "push", False),
        (HIDDEN, ANOTHER, "pull_request", False),
    ],
)
def test_a_workflow_that_cannot_be_read_may_be_in_any_shared_group(
    story, ours, theirs, event, is_held
):
    story.nightly.edit(NIGHTLY + ours)
    assert retried_beside(story, NIGHTLY + theirs, event=event) != is_held
    assert ("might cancel the live run" in story.issue.body) == is_held
