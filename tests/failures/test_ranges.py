"""Each failure's own commits, suspects and packages, as its issue tells them."""

from bot.changes import collect as commits
from tests.failures.suites import IO, MOE, RING, lead, plain, pytest_job


def night(story, failed=(), **versions):
    packages = " ".join(f"{name}-{version}" for name, version in versions.items())
    story.night(jobs=[pytest_job(failed, before=[f"Successfully installed {packages}"])])


def commits_read(story):
    return [
        one for one in story.hub.requests if "/commits/" in one.path and "pulls" not in one.path
    ]


def test_a_range_stays_as_it_was_and_needs_no_green_run(story):
    night(story, [IO], torch="2.8.0")
    pull = story.repo.pull_request("Rewrite the gate", ["src/moe/gate.py"])
    pull.merge(squash=False)
    night(story, [IO, MOE], torch="2.9.0")
    story.poll_once()
    read = len(commits_read(story))
    story.repo.commit("Tune the gate again", files=["src/moe/gate.py"])
    night(story, [IO, MOE], torch="2.10.0")
    story.poll_once()
    top = lead(story.issue.body)
    assert f"**Failing since run 2 (2026-03-04, 1 day):**\n\n- `{MOE}`" in top
    assert "Last passed in run 1, 2 commits earlier.\n" in top
    assert "Also changed in between: `torch` 2.8.0 → 2.9.0." in top
    assert f"(pull request {pull.number})" in top
    assert "\n2. " not in top, "a merge and the commit that it brought are one suspect"
    assert "again" not in story.issue.body
    assert len(commits_read(story)) == read == 1


def test_without_a_commit_that_is_said_first_and_the_package_in_the_error_is_marked(story):
    night(story, numpy="2.0", transformers="4.1")
    error = "ImportError: cannot import name 'Cache' from 'transformers'"
    night(story, {IO: "assert 0", MOE: error, RING: "assert 1"}, numpy="2.1", transformers="5.0")
    story.poll_once()
    assert (
        "No commit landed. Last passed in run 1, on the same commit.\n"
        "The error points to `transformers` 4.1 → 5.0.\n"
        "Also changed in between: `numpy` 2.0 → 2.1."
    ) in lead(story.issue.body)


def test_after_a_force_push_only_commits_of_the_new_branch_are_suspects(story):
    base = story.repo.commit("Base")
    story.repo.commit("Old ring work", files=["src/ring.py"])
    night(story)
    story.repo.force_push(base)
    story.repo.commit("New ring work", files=["src/ring.py"])
    night(story, [RING])
    story.poll_once()
    assert "The branch was rewritten in between" in story.issue.body
    assert "New ring work — changes `src/ring.py`" in story.issue.body
    assert "Old ring work" not in story.issue.body


def test_past_the_budget_the_issue_says_how_many_commits_were_read(story, monkeypatch):
    monkeypatch.setattr(commits, "MOST_WITH_FILES", 3)
    story.hub.permit(pull_requests="none")
    night(story)
    story.repo.commit("Fuse the ring allreduce", files=["src/a.cpp"])
    for number in range(5):
        story.repo.commit(f"Change {number}", files=[f"src/m{number}.py"])
    night(story, [RING])
    story.poll_once()
    assert "(the files of 3 of the commits were read)" in story.issue.body
    assert "Fuse the ring allreduce — shares" in plain(story.issue.body)
    assert len(commits_read(story)) == 3
    story.poll_once()
    spent = story.hub.quota.spent
    story.poll_once()
    assert story.hub.quota.spent == spent, "an idle pass is free"
