"""Automatic retries through whole passes. Their rules are in test_retry_rules.py."""

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.story import broken


def test_a_transient_failure_is_rerun_once(story):
    story.watch(retry={"rerun": "transient", "max_per_day": 5})
    run = story.night(jobs=[Job.lost_runner()])
    assert [action.kind for action in story.poll().actions] == ["rerun", "open"]
    story.wait(minutes=20)
    run.finish(jobs=[Job.lost_runner()])
    story.poll()
    assert len(story.nightly.reruns) == 1
    assert f"Re-ran [the run]({run.html_url}) automatically" in story.issue.body


def test_a_lasting_failure_is_not_and_the_issue_says_why(story):
    story.watch(retry={"rerun": "transient"})
    story.night(jobs=[Job.lost_runner("a"), broken("b", "x.cpp:4:9: error: 'y' was not declared")])
    story.poll()
    assert story.nightly.reruns == []
    assert "Not retried: this cause (compile error)" in story.issue.body


def test_a_retry_on_an_open_issue_is_one_comment(story):
    story.watch(retry={"rerun": "always"})
    story.red_night().rerun("failure")
    story.poll_all()
    assert "has been re-run already" in story.issue.body
    story.red_night()
    story.poll()
    [comment] = story.comments
    assert "Re-ran" in comment


def test_a_missed_slot_gets_one_run_whose_green_result_closes_the_issue(story):
    story.nightly.edit(workflows.ACCURACY)
    story.watch(dispatch={"inputs": {"run_qwen35_35b_a3b_fp8": True}})
    story.wait(hours=22)
    story.poll_all()
    story.watch(
        dispatch={"inputs": {"run_qwen35_35b_a3b_fp8": True}},
        retry={"dispatch": "missed", "max_per_day": 5},
    )
    story.poll_all()
    [dispatch] = story.nightly.dispatches
    assert dispatch.inputs == {"run_qwen35_35b_a3b_fp8": "true"}
    story.wait(hours=1)
    dispatch.run.finish("success")
    story.poll()
    assert story.issue.state == "closed"


@pytest.mark.parametrize("enterprise", [False, True])
def test_the_bots_own_failed_run_is_never_retried(story):
    story.nightly.edit(workflows.ACCURACY)
    story.watch(retry={"rerun": "never", "dispatch": "failing", "max_per_day": 5})
    story.nightly.on_dispatch = lambda run: run.finish("failure")
    story.red_night()
    story.poll()
    assert len(story.nightly.dispatches) == 1
    assert "Red for 2 runs" in story.issue.body
    assert "itself started by the bot" in story.issue.body


def test_not_if_it_would_cancel_another_workflows_run(story):
    shared = workflows.CANCELLING.replace("nightly-${{ github.ref }}", "gpu-pool")
    story.nightly.edit(shared)
    other = story.repo.workflow("soak.yml", shared)
    story.watch(retry={"rerun": "always"})
    story.red_night()
    other.start()
    story.poll()
    assert story.nightly.reruns == []
    assert "Not retried: it would cancel the live run" in story.issue.body


def test_a_refusal_by_github_is_reported_and_not_repeated(story):
    story.setenv("GITHUB_TOKEN", story.hub.personal_token("nightly-bot", actions="read"))
    story.watch(retry={"rerun": "always"})
    story.red_night()
    story.poll()
    assert "needs Actions: write" in story.issue.body
    assert sum(request.path.endswith("rerun-failed-jobs") for request in story.hub.requests) == 1


def test_a_dispatch_that_got_no_answer_stays_charged_and_is_never_sent_again(story):
    story.watch(retry={"dispatch": "failing", "max_per_day": 5})
    story.hub.fail("POST", "*/dispatches", status=502, after_write=False)
    story.red_night()
    story.poll_all()
    story.wait(hours=2)
    story.poll()
    assert story.nightly.dispatches == []
    assert "it is not sent again" in story.issue.body


def test_a_run_of_another_workflow_is_linked_but_decides_nothing(story):
    multi_node = story.repo.workflow("multi-node.yml", workflows.MULTI_NODE)
    multi_node.on_dispatch = lambda run: run.finish("success")
    story.watch(
        dispatch={"workflow": "multi-node.yml", "inputs": {"artifact_run_id": "{{ run.id }}"}},
        retry={"dispatch": "failing"},
    )
    story.red_night()
    assert story.poll().state == "failing"
    [dispatch] = multi_node.dispatches
    assert dispatch.run.html_url in story.issue.body


@pytest.mark.parametrize("keeps_database", [True, False])
def test_a_workflow_that_always_fails_stays_within_its_budget_day_after_day(story, keeps_database):
    story.nightly.edit(workflows.CANCELLING.replace("0 3 * * *", "0 */8 * * *"))
    story.nightly.on_rerun = story.nightly.on_dispatch = lambda run: run.finish("failure")
    story.watch(retry={"rerun": "always", "dispatch": ["failing", "missed"], "max_per_day": 2})
    story.until(16, 30)
    for _ in range(9 if keeps_database else 5):
        story.nightly.run("failure")
        if not keeps_database:
            story.lose_database()
        story.poll_once()
        story.wait(hours=8)
    spent = [write.at for write in story.hub.writes if "/actions/" in write.path]
    assert len(spent) >= (5 if keeps_database else 3)
    assert all((third - first).days >= 1 for first, third in zip(spent, spent[2:], strict=False))
