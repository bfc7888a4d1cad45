"""Two watches on one workflow, each following a job of its own."""

import pytest

from bot.demo.standin import Job
from bot.issues import section
from tests import workflows
from tests.story import broken

INPUTS = {"inputs": {"suite": "full"}}


def share(story, **defaults):
    watch = {"repo": "acme/gpu", "workflow": "nightly.yml"}
    watches = [watch | {"name": job.upper(), "jobs": [job]} for job in "ab"]
    story.configure({"defaults": defaults, "watches": watches})


def test_a_missed_slot_gets_one_dispatch(story):
    share(story, retry={"dispatch": ["missed"]})
    story.night(jobs=[Job("a"), Job("b")])
    story.wait(hours=31)
    story.poll_all()
    story.wait(hours=1)
    story.poll()
    assert len(story.nightly.dispatches) == 1


def test_a_failed_run_gets_one_dispatch_though_it_is_not_listed_yet(story):
    share(story, retry={"dispatch": ["failing"]})
    story.night(jobs=[broken("a"), broken("b")])
    story.nightly.on_dispatch = lambda run: run.delete()
    story.poll_all()
    held = [status.held for status in story.poll_all()]
    assert len(story.nightly.dispatches) == 1
    assert ("not retried: a run is already under way",) in held


@pytest.mark.parametrize(
    ("arguments", "still_open"),
    [
        (["A"], 0),
        (["-R", "acme/gpu", "nightly.yml", "-f", "suite=full"], 0),
        (["-R", "acme/gpu", "nightly.yml", "-f", "suite=smoke"], 2),
    ],
)
def test_a_dispatch_counts_for_every_watch_whose_inputs_it_has(story, arguments, still_open):
    story.nightly.edit(workflows.ACCURACY)
    share(story, dispatch=INPUTS)
    story.night(jobs=[broken("a"), broken("b")])
    story.poll_all()
    story.wait(hours=1)
    story.nightly.on_dispatch = lambda run: run.finish("success", [Job("a"), Job("b")])
    assert story.cli("dispatch", *arguments).code == 0
    story.poll()
    assert len(story.repo.open_issues) == still_open


def test_only_one_adopts_an_issue_and_the_other_opens_its_own(story):
    (story.folder / "issue.md").write_text("---\ntitle: CI test failure\n---\nIt failed.\n")
    share(story, issue={"adopt": True, "template": "issue.md"})
    story.night(jobs=[broken("a"), broken("b")])
    story.repo.open_issue("CI test failure", "From the step.", by="github-actions[bot]")
    story.poll_all()
    story.wait(minutes=2)
    story.poll()
    adopted, opened = story.repo.open_issues
    assert "From the step." in adopted.body
    assert {section.split(issue.body).marker.watch for issue in (adopted, opened)} == {"A", "B"}
