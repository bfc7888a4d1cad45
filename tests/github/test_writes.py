"""Scratch branches, runs at older commits, re-runs of one job, and cancels."""

import pytest

from bot.demo.standin import Job
from bot.github import refs, writes
from bot.github.errors import Forbidden, Rejected
from tests.github.connecting import connect

BRANCH = "bot/bisect"


@pytest.fixture
def api(story):
    story.hub.permit(contents="write")
    return connect(story)


def test_a_branch_is_created_once_moved_back_and_deleted_twice(story, api):
    old, new = story.repo.commit().sha, story.repo.commit().sha
    story.repo.tag(BRANCH)

    assert refs.branch_tip(api, BRANCH) is None
    assert writes.create_branch(api, BRANCH, new)
    assert not writes.create_branch(api, BRANCH, old)
    assert refs.branch_tip(api, BRANCH) == new
    writes.move_branch(api, BRANCH, old)
    assert refs.branch_tip(api, BRANCH) == old
    writes.delete_branch(api, BRANCH)
    writes.delete_branch(api, BRANCH)
    assert refs.branch_tip(api, BRANCH) is None
    assert [write.method for write in story.hub.writes] == ["POST", "PATCH", "DELETE"]


@pytest.mark.parametrize(
    ("obstacle", "words"),
    [
        (lambda story: story.hub.permit(contents="read"), "contents=write"),
        (lambda story: story.nightly.edit("on: workflow_dispatch"), "workflows=write"),
        (lambda story: story.repo.forbid("bot/*", "creation"), "creations being restricted"),
        (lambda story: story.repo.branch("bot"), "Reference update failed"),
        (lambda story: setattr(story.repo, "archived", True), "archived"),
    ],
)
def test_a_refused_branch_names_the_cause(story, api, obstacle, words):
    sha = story.repo.head().sha
    obstacle(story)
    with pytest.raises(Rejected, match=words):
        writes.create_branch(api, BRANCH, sha)
    assert BRANCH not in story.repo.git.branches


@pytest.mark.parametrize(
    ("guard", "shown"),
    [
        (
            lambda repo: repo.forbid("bot/*", "deletion", "non_fast_forward"),
            {"deletion", "non_fast_forward"},
        ),
        (lambda repo: repo.protect(BRANCH), set()),
    ],
)
def test_a_branch_can_be_creatable_and_yet_not_removable(story, api, guard, shown):
    old, new = story.repo.commit().sha, story.repo.commit().sha
    guard(story.repo)

    assert refs.branch_rules(api, BRANCH) == shown
    assert writes.create_branch(api, BRANCH, new)
    with pytest.raises(Rejected, match="Cannot force-push"):
        writes.move_branch(api, BRANCH, old)
    with pytest.raises(Rejected, match="Cannot delete"):
        writes.delete_branch(api, BRANCH)


def test_only_the_rules_that_bind_the_bot_are_given(story, api):
    story.repo.forbid("bot/*", "creation", bypass=["nightly-bot"])
    story.repo.forbid("bot/*", "pull_request")
    assert refs.branch_rules(api, BRANCH) == {"pull_request"}
    assert writes.create_branch(api, BRANCH, story.repo.head().sha)
    with pytest.raises(Rejected, match="through a pull request"):
        writes.move_branch(api, BRANCH, story.repo.commit().sha)
    story.repo.private = story.repo.free_plan = True
    assert refs.branch_rules(api, BRANCH) == set()


def test_a_dispatch_goes_by_the_workflow_file_of_the_commit(story, api):
    story.hub.permit(workflows="write")
    without_trigger, without_input = story.nightly.edit("on: schedule"), story.repo.head().parent
    story.nightly.edit("on: {workflow_dispatch: {inputs: {only: {}}}}")
    writes.create_branch(api, BRANCH, story.repo.head().sha)

    for commit, words in [(without_trigger, "does not have"), (without_input, "Unexpected inputs")]:
        writes.move_branch(api, BRANCH, commit.sha)
        with pytest.raises(Rejected, match=words):
            writes.dispatch(api, story.nightly.id, BRANCH, {"only": "moe"})


def test_a_script_fails_from_a_commit_on_by_branch_or_by_input(story, api):
    nightly = story.nightly
    nightly.edit("on: {workflow_dispatch: {inputs: {commit: {}}}}")
    good, culprit, later = (story.repo.commit() for _ in range(3))
    nightly.on_dispatch = lambda run: run.finish(
        "failure" if run.tested.contains(culprit) else "success"
    )
    story.repo.branch(BRANCH)

    for commit in (good, culprit, later):
        writes.move_branch(api, BRANCH, commit.sha)
        writes.dispatch(api, nightly.id, BRANCH, {})
        writes.dispatch(api, nightly.id, "main", {"commit": commit.sha})

    assert [run.conclusion for run in nightly.runs] == ["success"] * 2 + ["failure"] * 4


@pytest.mark.parametrize(
    ("on", "events"),
    [
        ("push", ["push", "push"]),
        ("[create, delete]", ["create", "delete"]),
        ("{push: {branches: [main, '*']}}", []),
        ("{push: {branches: ['**']}}", ["push", "push"]),
        ("{push: {branches: ['**', '!bot/*']}}", []),
        ("{push: {branches-ignore: [main]}}", ["push", "push"]),
        ("{push: {tags: ['v*']}}", []),
    ],
)
def test_writing_a_branch_starts_the_workflows_that_wait_for_it(story, api, on, events):
    other = story.repo.workflow("other.yml", f"on: {on}")
    old, new = story.repo.commit().sha, story.repo.commit().sha

    for client in (connect(story, story.hub.actions_token(story.repo, contents="write")), api):
        assert other.runs == []  # a workflow's own token starts none
        writes.create_branch(client, BRANCH, new)
        writes.move_branch(client, BRANCH, old)
        writes.delete_branch(client, BRANCH)

    assert [run.event for run in other.runs] == events


def test_one_job_runs_again_with_those_that_need_it(story, api):
    jobs = [Job("a", "failure"), Job("b", "failure"), Job("publish", "skipped", needs=["a"])]
    run = story.nightly.run(jobs=jobs)
    run.upload("junit", "kept")
    first, second, _ = run.jobs

    writes.rerun_job(api, first.id)

    assert [job.spec.name for job in run.jobs if not job.carried] == ["a", "publish"]
    assert len(run.artifacts) == 1
    run.finish()
    with pytest.raises(Forbidden, match="Only jobs from the current attempt"):
        writes.rerun_job(api, second.id)


def test_a_cancel_says_whether_github_took_it(story, api):
    live, stuck = story.nightly.start(), story.nightly.start()
    stuck.refuses_cancel = True

    assert [writes.cancel(api, run.id) for run in (live, live, stuck)] == [True, False, False]
    assert (live.conclusion, stuck.conclusion) == ("cancelled", None)
