"""Jobs whose `continue-on-error` the workflow's files leave open, so that only runs can tell."""

import pytest

from bot.demo.standin import Job
from tests.story import broken

FILE = """on: {schedule: [{cron: "0 3 * * *"}]}
jobs:
  unit: {runs-on: gpu, steps: [{run: ./ci.sh}]}
  canary: {%s}
"""
BY_VARS = 'runs-on: gpu, continue-on-error: "${{ vars.SOFT }}"'
BY_LEG = (
    'runs-on: gpu, continue-on-error: "${{ matrix.soft || false }}",'
    ' strategy: {matrix: "${{ fromJSON(needs.plan.outputs.legs) }}"}'
)
BY_CALL = "uses: acme/shared/.github/workflows/hidden.yml@main"


def night(story, name="canary", *, unit_fails, soft=True):
    canary = broken(name, "KeyError: 'beta'", continue_on_error=soft)
    story.night(jobs=[broken("unit") if unit_fails else Job("unit"), canary])
    return story.poll()


def counted(story):
    listed = story.cli("failures", "--json").json["failures"]
    return {one["jobs"][0] for one in listed if not one["allowed"] and one["status"] != "fixed"}


@pytest.mark.parametrize(
    ("job", "name"), [(BY_VARS, "canary"), (BY_LEG, "canary (beta)"), (BY_CALL, "canary / test")]
)
def test_a_job_that_failed_in_a_green_run_does_not_count_in_a_red_one(story, job, name):
    story.nightly.edit(FILE % job)
    night(story, name, unit_fails=False)
    for number in (2, 3):
        assert night(story, name, unit_fails=True).reason == f"run {number} failed in unit"
    assert (counted(story), story.comments) == ({"unit"}, [])
    assert "taken as allowed" in story.issue.body
    assert f"{name} (probably allowed to fail)" in story.cli("failures").out
    story.assert_settled()


def test_it_is_no_guess_where_the_file_or_the_run_itself_tells(story):
    for job, unit_fails in ((BY_VARS, False), ("runs-on: gpu, continue-on-error: true", True)):
        story.nightly.edit(FILE % job)
        night(story, unit_fails=unit_fails)
        assert "canary (allowed to fail)" in story.cli("failures").out


def test_it_counts_once_the_file_no_longer_lets_it_fail(story):
    story.nightly.edit(FILE % BY_LEG)
    night(story, unit_fails=False)
    story.nightly.edit(FILE % "runs-on: gpu, steps: [{run: ./ci.sh}]")
    night(story, unit_fails=True, soft=False)
    assert counted(story) == {"unit", "canary"}


def test_it_counts_once_it_has_failed_a_run_by_itself(story):
    story.nightly.edit(FILE % BY_VARS)
    night(story, unit_fails=False)
    assert night(story, unit_fails=False, soft=False).reason == "run 2 failed in canary"
    night(story, unit_fails=True, soft=False)
    assert counted(story) == {"unit", "canary"}
