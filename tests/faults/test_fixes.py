"""Whatever interrupts a fix, it ends with one pull request, and no marker's word opens one."""

import re
import time

import pytest

from bot.demo.standin import Job
from bot.github.budget import Budget
from tests.experiments.breakage import BY_INPUT, SOUGHT
from tests.experiments.drift import SILENT, Drift
from tests.faults.trouble import killed


def reverting(story):
    scene = Drift(story, {}, (), SILENT).answer_at_once()
    scene.ask(f"/bot revert {scene.culprit.sha}")
    return scene


def assert_one_draft(scene):
    [pull] = scene.pulls
    assert (pull.issue.state, pull.reviewers, scene.branches) == ("open", ["alice"], [pull.branch])
    assert [run.commit for run in scene.trials] == [pull.head] * 2
    assert sum("is proven" in comment for comment in scene.story.comments) == 1


@pytest.mark.parametrize(
    ("path", "after", "loses_database"),
    [
        ("*/merges", True, True),
        ("*/pulls", True, True),
        pytest.param("*/git/commits", True, False, marks=pytest.mark.slow),
        pytest.param("*/git/refs", True, True, marks=pytest.mark.slow),
        pytest.param("*/pulls", False, False, marks=pytest.mark.slow),
        pytest.param("*/pulls", True, False, marks=pytest.mark.slow),
        pytest.param("*/requested_reviewers", False, True, marks=pytest.mark.slow),
    ],
)
def test_dying_on_the_way_to_a_draft(story, path, after, loses_database):
    scene = reverting(story)
    with killed("POST", path, after=after) as struck:
        for _ in range(2):
            story.poll_all()
    assert struck
    scene.play(between=story.lose_database if loses_database else lambda: None)
    assert_one_draft(scene)


def test_server_errors_after_each_write_of_a_revert(story):
    scene = reverting(story)
    paths = ("*/git/commits", "*/merges", "*/pulls", "*/requested_reviewers")
    faults = [story.hub.fail("POST", path, after_write=True) for path in paths]
    faults.append(story.hub.fail("DELETE", "*/git/refs/*"))
    for _ in range(7):
        story.poll_once()
        story.wait(minutes=11)
    assert [fault.hits for fault in faults] == [1] * 5
    assert_one_draft(scene)


def test_server_errors_in_making_a_pin_and_in_closing_its_draft(story):
    scene = Drift(story).answer_at_once()
    scene.ask("/bot pin transformers")
    faults = [
        story.hub.fail("POST", f"*/git/{one}", after_write=True) for one in ("blobs", "trees")
    ]
    faults += [story.hub.fail("PATCH", "*/pulls/*"), story.hub.fail("DELETE", "*/git/refs/*")]
    for _ in range(4):
        story.poll_once()
    scene.guilty = ()
    scene.night()
    for _ in range(3):
        story.poll_once()
    assert [fault.hits for fault in faults] == [1] * 4
    assert ([pull.issue.state for pull in scene.pulls], scene.branches) == (["closed"], [])


@pytest.mark.slow
@pytest.mark.parametrize("after", [False, True])
def test_dying_at_the_removal_of_the_branch_for_merging(story, after):
    scene = reverting(story)
    with killed("DELETE", "*-merging", after=after) as struck:
        story.poll_all()
    assert struck
    scene.play(between=story.lose_database)
    assert_one_draft(scene)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill", "502"])
@pytest.mark.parametrize(
    ("method", "path"),
    [
        *(("POST", f"*/{one}") for one in ("git/blobs", "git/trees", "git/refs", "dispatches")),
        ("PATCH", "*/git/refs/*"),
    ],
)
def test_a_fault_after_each_write_of_a_pin(story, method, path, fault):
    scene = Drift(story).answer_at_once()
    story.repo.commit()  # so that the branch has to move to the base and back
    scene.ask("/bot pin transformers")
    failing = story.hub.fail(method, path, after_write=True) if fault == "502" else None
    with killed(method, "" if failing else path, after=True) as struck:
        for _ in range(3):
            story.poll_all()
    assert failing.hits if failing else struck
    assert scene.play(between=story.lose_database).state == "proven"
    [pull] = scene.pulls
    assert (scene.branches, len(scene.trials)) == ([pull.branch], 3)
    assert pull.head is scene.trials[0].commit


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "path"),
    [("PATCH", "*/issues/[0-9]"), ("PATCH", "*/pulls/*"), ("DELETE", "*/git/refs/*")],
)
def test_dying_and_losing_the_database_as_the_issue_and_its_draft_are_closed(story, method, path):
    scene = Drift(story).answer_at_once()
    scene.ask("/bot pin transformers")
    scene.play()
    scene.guilty = ()
    scene.night()
    with killed(method, path, after=True) as struck:
        story.poll_all()
    assert struck
    story.lose_database()
    story.poll_once()
    assert (story.issue.state, scene.pulls[0].issue.state, scene.branches) == (
        "closed",
        "closed",
        [],
    )


@pytest.mark.slow
def test_a_culprit_that_only_a_marker_knows_starts_no_revert(story):
    scene = Drift(story, {}, (), SILENT, bisect=BY_INPUT).answer_at_once()
    story.poll_once()
    story.cli("bisect", "nightly", "--wait")
    probes = scene.trials
    story.watch(fix={"auto": ["revert"]}, bisect=BY_INPUT)
    story.lose_database()
    assert story.poll().bisect.culprit == scene.culprit.sha
    assert (scene.trials, scene.branches) == (probes, [])
    assert f"/bot revert {scene.culprit.sha[:7]}" in story.issue.body


@pytest.mark.slow
def test_a_branch_that_a_person_has_pushed_to_gets_no_draft(story):
    scene = Drift(story)
    story.cli("pin", "nightly", "transformers")
    theirs = story.repo.commit("Try something", branch=scene.branches[0])
    assert (scene.play().state, scene.pulls) == ("stopped", [])
    assert story.repo.head(scene.branches[0]) is theirs


def test_a_draft_outlives_a_fix_that_the_database_alone_knew_and_gets_no_second(story):
    scene = Drift(story).answer_at_once()
    story.poll_once()
    with killed("POST", "*/pulls", after=True):
        story.cli("pin", "nightly", "transformers", "--wait")
    story.lose_database()
    assert story.poll_once().fix.state == "stopped"
    assert "A fix is ready for review" in story.issue.body
    story.issue.edit(body=re.sub(r'"drafts":\[.*?\]', '"drafts":[]', story.issue.body))
    story.lose_database()
    scene.ask("/bot pin")
    story.poll_once()
    assert "is open for that already" in story.comments[-1]
    assert ([pull.issue.state for pull in scene.pulls], len(scene.branches)) == (["open"], 1)


@pytest.mark.parametrize(
    ("lacks", "loses_database", "state"),
    [
        ("time", True, "stopped"),
        pytest.param("quota", True, "stopped", marks=pytest.mark.slow),
        pytest.param("time", False, "proven", marks=pytest.mark.slow),
        pytest.param("time in the first pass", True, "proven", marks=pytest.mark.slow),
    ],
)
def test_a_proof_that_one_poll_cannot_read_ends(story, monkeypatch, lacks, loses_database, state):
    class WithManyJobs(Drift):
        def jobs_at(self, commit):
            return [*super().jobs_at(commit), *(Job(f"unit ({n})") for n in range(8))]

    def download(_):
        if lacks == "quota":
            spent[0] += 1
            story.hub.exhaust(left=5000 - 200 * spent[0])
        else:
            spent[0] += 30 if lacks == "time" else 10

    scene, spent = WithManyJobs(story), [0]
    scene.ask("/bot pin transformers")
    story.poll_once()
    scene.answer(scene.trials[0])
    story.poll_once()
    scene.answer(scene.trials[1])
    if lacks == "time in the first pass":
        story.wait(hours=25)
    story.hub.before("GET", "*/logs", download, times=None)
    allows = Budget.allows

    def by_the_slow_downloads(budget, *arguments):
        if lacks != "quota":
            budget._began = time.monotonic() - (spent[0] - vars(budget).setdefault("at", spent[0]))
        return allows(budget, *arguments)

    monkeypatch.setattr(Budget, "allows", by_the_slow_downloads)
    for _ in range(3):
        if loses_database:
            story.lose_database()
        spent[0] = 0
        if (found := story.poll_once().fix).state != "running":
            break
        story.wait(hours=13)
    assert (found.state, len(scene.trials), len(scene.branches)) == (state, 2, state == "proven")
    assert ("the database was lost" in story.comments[-1]) is (state == "stopped")


def edit_marker(story, old, new):
    body = re.sub(
        r'"revision":(\d+)', lambda found: f'"revision":{int(found[1]) + 50}', story.issue.body
    )
    assert old in body
    story.issue.edit(body=body.replace(old, new))


@pytest.mark.parametrize("loses_database", [False, True])
@pytest.mark.parametrize(
    "claim", ['"answer":"good","parts":[0]}]', '"parts":[0]}],"state":"proven","effects":{"run":1}']
)
def test_a_marker_proves_nothing(story, claim, loses_database):
    scene = Drift(story)
    scene.failures_at = lambda commit: [SOUGHT]
    scene.ask("/bot pin transformers")
    story.poll_once()
    scene.answer(scene.trials[0])
    edit_marker(story, '"parts":[0]}]', claim)
    if loses_database:
        story.lose_database()
    scene.play()
    assert (scene.pulls, scene.branches, len(scene.trials)) == ([], [], 1)


def test_a_marker_cannot_change_what_was_asked_for(story):
    scene = Drift(story, {}, (), SILENT)
    scene.ask(f"/bot revert {scene.culprit.sha[:7]}")
    story.poll_once()
    edit_marker(
        story,
        f'"commit":{{"sha":"{scene.culprit.sha}',
        f'"commit":{{"sha":"{story.repo.head().sha}',
    )
    story.lose_database()
    assert scene.play().state == "stopped"
    assert (scene.pulls, "not the change that was asked for" in story.comments[-1]) == ([], True)


def test_forgetting_a_watch_ends_its_trial_and_leaves_its_draft(story):
    scene = Drift(story)
    watch = {
        "repo": "acme/gpu",
        "workflow": "nightly.yml",
        "fix": {"pins": {"file": "constraints.txt"}},
    }
    story.configure({"watches": [watch | {"name": name} for name in ("done", "going")]})
    story.cli("pin", "going")
    scene.answer_at_once()
    story.cli("pin", "done", "transformers", "--wait")
    story.configure({"watches": [watch | {"name": "other"}]})
    story.lose_database()
    assert "stays open" in story.cli("forget", "done").out
    assert "Deleted the branch" in story.cli("forget", "going").out
    assert (scene.trials[0].conclusion, scene.branches) == ("cancelled", [scene.pulls[0].branch])
