"""When a fix is refused or its draft is needless, and what becomes of a draft afterwards."""

import pytest

from bot.experiments.fixing import why_no_draft
from bot.github.errors import Forbidden
from tests.experiments.breakage import SOUGHT
from tests.experiments.drift import OTHER, PINS, SILENT, Drift


def test_a_search_leaves_out_what_the_file_cannot_take(story):
    scene = Drift(story, error=SILENT).answer_at_once()
    story.repo.commit(files={"constraints.txt": "numpy @ https://example.com/a.whl\ntorch>=2.10\n"})
    assert "constraints.txt:2 excludes torch 2.9.0" in story.cli("pin", "nightly", "torch").err
    assert "Leaves out:   numpy, torch" in story.cli("pin", "nightly", "--dry-run").out
    scene.ask("/bot pin")
    assert dict(scene.play().pins) == {"transformers": "4.57.1"}
    assert "leaves out `numpy`" in story.comments[-1]


@pytest.mark.parametrize(
    ("names", "said"), [((), ":1 excludes transformers"), (("torch<3",), "NAME or NAME==VERSION")]
)
def test_a_pin_that_cannot_be_written_costs_no_run(story, names, said):
    Drift(story).repo.commit(files={"constraints.txt": "transformers>=5\n"})
    assert (said in story.cli("pin", "nightly", *names).err, story.hub.writes) == (True, [])


def test_a_failure_that_a_draft_mends_gets_no_second_one(story):
    class Twice(Drift):
        def failures_at(self, commit):
            return [SOUGHT, OTHER] if super().failures_at(commit) else []

    scene = Twice(story).answer_at_once()
    story.poll_once()
    story.cli("pin", "nightly", "transformers", "--test", "route", "--wait")
    story.lose_database()
    refusal = story.cli("pin", "nightly", "--test", "allreduce").err
    assert f"/pull/{scene.pulls[0].number} is open for that already" in refusal
    scene.pulls[0].issue.close()
    assert story.cli("pin", "nightly", "--test", "allreduce", "--dry-run").code == 0


@pytest.mark.parametrize(
    ("kind", "files", "said"),
    [
        ("pin", {"constraints.txt": "transformers==4.57.1\n"}, "has landed on main meanwhile"),
        ("revert", {"ring.py": "sound\n"}, "is without that change already"),
        pytest.param("revert", {"ring.py": "mended\n"}, "conflicts", marks=pytest.mark.slow),
        pytest.param("pin", None, "as after a force-push", marks=pytest.mark.slow),
    ],
)
def test_no_draft_is_opened_that_the_tip_has_overtaken(story, kind, files, said):
    scene = Drift(story) if kind == "pin" else Drift(story, {}, (), SILENT)
    scene.ask("/bot pin transformers" if kind == "pin" else f"/bot revert {scene.culprit.sha}")
    story.poll_once()
    if files:
        story.repo.commit(files=files)
    else:
        story.repo.force_push(story.repo.head().parent)
    assert (scene.play().state, scene.pulls, scene.branches) == ("stopped", [], [])
    assert said in story.comments[-1]


def test_a_draft_tells_of_later_commits_and_the_issue_of_a_merge_that_did_not_help(story):
    scene = Drift(story)
    scene.ask("/bot pin transformers")
    story.poll_once()
    story.repo.commit()
    scene.play()
    assert "has moved on by 1 commit" in scene.pulls[0].issue.body
    scene.pulls[0].merge()
    scene.obeys = False
    scene.night()
    story.poll_once()
    assert "The merged pin has not mended it" in story.issue.body


def test_a_rejected_drafts_branch_goes_once_the_failure_is_fixed(story):
    scene = Drift(story).answer_at_once()
    story.cli("pin", "nightly", "transformers", "--wait")
    scene.pulls[0].issue.comment("alice", "We will mend the code instead")
    scene.pulls[0].issue.close()
    story.poll_once()
    assert len(scene.branches) == 1
    scene.guilty = ()
    scene.night()
    story.poll_once()
    assert scene.branches == []


def test_a_push_to_its_branch_stops_it_and_the_reason_keeps_its_code_spans(story):
    scene = Drift(story)
    scene.ask("/bot pin")
    story.poll_once()
    story.repo.commit(branch=scene.branches[0])
    assert scene.play().state == "stopped"
    assert "choose another `branch` in the config" in story.comments[-1]


@pytest.mark.parametrize(
    "touch",
    [
        "push",
        *(pytest.param(one, marks=pytest.mark.slow) for one in ("comment", "approve", "ready")),
    ],
)
def test_a_draft_that_a_person_has_touched_stays_open(story, touch):
    scene = Drift(story).answer_at_once()
    story.cli("pin", "nightly", "transformers", "--wait")
    [pull] = scene.pulls
    if touch == "push":
        pull.push("Say more")
    elif touch == "comment":
        pull.issue.comment("alice", "Let us keep this")
    elif touch == "approve":
        pull.approvers.append("alice")
    else:
        pull.draft = False
    scene.guilty = ()
    scene.night()
    story.poll_once()
    assert (story.issue.state, pull.issue.state, len(scene.branches)) == ("closed", "open", 1)


@pytest.mark.parametrize(
    ("said", "told"),
    [
        ("Resource not accessible by integration", "needs Pull requests: write"),
        ("Resource protected by organization SAML enforcement", "SAML enforcement"),
        ("GitHub Actions is not permitted to create or approve pull requests", "not permitted"),
    ],
)
def test_a_refused_draft_is_put_down_to_a_permission_only_if_github_says_so(said, told):
    assert told in why_no_draft(Forbidden("", status=403, said=said))


def test_without_the_permission_the_branch_stays_and_hidden_logs_stay_hidden(story):
    scene = Drift(story, PINS | {"auto": ["pin"]}, issue={"logs": False})
    story.hub.permit(contents="write", pull_requests="read")
    found, [branch] = scene.play(between=story.lose_database), scene.branches
    assert (found.state, found.pull_request, scene.pulls) == ("proven", None, [])
    assert f"/compare/main...{branch}" in story.issue.body
    assert "Pull requests: write" in story.comments[-1]
    tip = story.repo.head(branch)
    assert "transformers==4.57.1" in tip.text("constraints.txt")
    said = "".join((story.issue.body, *story.comments, tip.message, branch, str(found)))
    assert [word for word in ("transformers", "4.57", "test_allreduce") if word in said] == []
