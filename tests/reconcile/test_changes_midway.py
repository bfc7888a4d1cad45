"""The config, the workflow file or the repository changes while the bot is watching."""

import pytest

from tests import workflows
from tests.story import broken


@pytest.mark.parametrize("typo", [{"branch": "mian"}, {"workflow": "nigthly.yml"}])
def test_a_typo_in_the_config_is_an_error_and_leaves_the_open_issue_alone(story, typo):
    story.red_night()
    story.poll()
    written = len(story.hub.writes)
    story.watch(**typo)
    result = story.cli("poll")
    assert (result.code, story.hub.writes[written:]) == (2, [])
    assert next(iter(typo.values())) in result.out + result.err


def test_a_watch_that_is_moved_to_a_branch_with_older_runs_reports_them(story):
    story.nightly.edit(workflows.ON_PUSH)
    story.repo.branch("release")
    story.nightly.run(jobs=[broken()], branch="release")
    for conclusion in ("failure", "success"):
        story.wait(hours=1)
        story.nightly.run(conclusion)
        story.poll_all()
    story.watch(branch="release")
    assert story.poll().held == ()
    assert story.issue.state == "open"


def test_a_manual_green_run_still_counts_when_the_file_gains_inputs(story):
    story.red_night()
    story.poll_all()
    story.wait(hours=2)
    story.nightly.run(event="workflow_dispatch")
    story.poll_all()
    story.nightly.edit(workflows.ACCURACY)
    assert story.poll().state == "passing"


def test_an_older_failure_is_not_retried_when_the_run_that_mended_it_is_gone(story):
    story.red_night()
    story.poll_all()
    story.wait(hours=2)
    green = story.nightly.run(event="workflow_dispatch")
    story.poll_all()
    green.delete()
    story.lose_database()
    story.watch(retry={"rerun": "always"})
    story.poll()
    assert story.nightly.reruns == []


def test_renaming_the_default_branch_is_no_silence(story):
    story.night()
    story.night()
    story.until(11)
    branches = story.repo.git.branches
    branches["trunk"], story.repo.default_branch = branches.pop("main"), "trunk"
    assert story.poll().state == "new"
    story.wait(days=1)
    assert story.poll().state == "missed"


def test_an_edit_that_leaves_the_schedule_alone_forgives_no_slot(story):
    story.nightly.edit(workflows.CANCELLING)
    story.night()
    story.until(3)
    story.until(8)
    story.nightly.edit(f"# A remark.\n{workflows.CANCELLING}")
    story.until(10)
    assert story.poll().state == "missed"


def test_runs_of_a_former_schedule_do_not_widen_the_grace(story):
    story.nightly.edit(workflows.CANCELLING)
    story.night()
    story.poll_all()
    story.until(12)
    story.nightly.edit(workflows.CANCELLING.replace("0 3 *", "0 4 *"))
    story.poll_all()
    story.until(4, 30)
    story.nightly.run()
    story.until(4)
    story.until(10, 1)
    assert story.poll_once().state == "missed"


def test_a_broken_template_of_holds_is_reported_and_the_pass_keeps_its_result(story):
    (story.folder / "mine").mkdir()
    (story.folder / "mine/holds.md").write_text("{{ 1 / 0 }}")
    watch = {"repo": "acme/gpu", "workflow": "nightly.yml", "name": "nightly", "open_after": 2}
    story.configure({"templates": str(story.folder / "mine"), "watches": [watch]})
    story.red_night()
    status = story.poll_once()
    assert status.state == "failing" and status.held and "holds.md" in status.error
