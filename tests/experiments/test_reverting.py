"""Reverts from their start to their end, against the stand-in."""

import pytest

from bot.demo.standin import Job
from tests.experiments.breakage import BY_INPUT, SOUGHT, pytest_job
from tests.experiments.drift import OTHER, SILENT, Drift
from tests.story import log


def test_auto_reverts_a_bisects_culprit_and_closes_the_draft_once_it_is_fixed_otherwise(story):
    scene = Drift(story, {"auto": ["revert"]}, (), SILENT, bisect=BY_INPUT).answer_at_once()
    story.poll_once()
    assert story.cli("bisect", "nightly", "--wait", "--json").json["culprit"] == scene.culprit.sha
    found, [pull] = scene.play(), scene.pulls
    assert (found.state, found.commit, found.runs) == ("proven", scene.culprit.sha, 2)
    assert (pull.issue.title, pull.reviewers) == ('Revert "Fuse the ring"', ["alice"])
    assert (pull.head.text("ring.py"), pull.head.text("README.md")) == ("sound\n", "A ring\n")
    assert "alice" not in story.issue.body + "".join(story.comments) + pull.issue.body
    assert story.poll().bisect.culprit == scene.culprit.sha
    pull.issue.comment("coverage[bot]", "No change")
    pull.approvers.append("reviewer[bot]")
    story.repo.commit("Mend the ring", {"ring.py": "mended\n"})
    scene.night()
    story.poll_once()
    assert (pull.issue.state, scene.branches) == ("closed", [])


def test_a_conflict_is_reported_and_costs_no_run(story):
    scene = Drift(story, {}, (), SILENT)
    story.repo.commit("Build on it", {"ring.py": "bug, and more\n"})
    scene.ask(f"/bot revert {scene.culprit.sha[:7]}")
    assert story.poll_once().fix.state == "conflict"
    assert (scene.trials, scene.branches, "by hand" in story.comments[-1]) == ([], [], True)


@pytest.mark.parametrize(
    "way",
    [
        "squash",
        pytest.param("merge", marks=pytest.mark.slow),
        pytest.param("rebase", marks=pytest.mark.slow),
    ],
)
def test_a_pull_request_that_added_a_failing_test_is_reverted(story, way):
    class WithANewTest(Drift):
        def jobs_at(self, commit):
            has_it = "tests/test_ring.py" in commit.tree
            lines = ["=== test session starts ===", f"{OTHER} PASSED [100%]", "= 1 passed in 1s ="]
            return [pytest_job(SOUGHT) if has_it else Job("test", log=log(*lines))]

    scene = WithANewTest(story).answer_at_once()
    theirs = story.repo.pull_request("Test the ring", {"tests/test_ring.py": "1\n"})
    theirs.push("Test more", {"tests/test_ring.py": "2\n"})
    culprit = theirs.rebase()[0] if way == "rebase" else theirs.merge(squash=way == "squash")
    story.repo.commit("Describe it", {"README.md": "A ring\n"})
    scene.night()
    result = story.cli("revert", "nightly", "--commit", culprit.sha, "--wait")
    assert (result.code, ": the test is gone" in result.err) == (0, True), result.err
    draft = scene.pulls[-1]
    assert (draft.draft, "[is gone]" in draft.issue.body) == (True, True)
    assert list(draft.head.changed) == ["tests/test_ring.py"]
