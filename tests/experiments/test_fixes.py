"""Reverts, pins, unpins and tries from their start to their end, against the stand-in."""

from dataclasses import replace

import pytest

from bot.demo.standin import Job
from bot.experiments.fixing import why_no_draft
from bot.github.errors import Forbidden
from tests.experiments.breakage import BY_INPUT, SOUGHT, pytest_job
from tests.experiments.drift import NEW, OLD, OTHER, PINS, SILENT, Drift
from tests.story import broken, log


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def test_a_pin_is_offered_proven_proposed_listed_and_at_last_removed(story):
    scene = Drift(story)
    scene.ask("/bot pin")
    assert "`/bot pin` would test holding `transformers` back in about 4 runs" in story.issue.body
    assert story.poll_once().fix.state == "running"
    assert "Holding back `transformers`" in story.issue.body
    assert scene.pulls == []
    found, [pull] = scene.play(), scene.pulls
    assert found.as_json() == {
        "kind": "pin",
        "state": "proven",
        "runs": 3,
        "commit": None,
        "pins": {"transformers": "4.57.1"},
        "pull_request": pull.number,
    }
    assert (pull.draft, pull.head, pull.reviewers) == (True, scene.trials[-1].commit, [])
    first, comment, pin = pull.head.text("constraints.txt").splitlines()
    assert (first, pin, story.issue.html_url in comment) == (
        "scipy<2",
        "transformers==4.57.1",
        True,
    )
    assert pull.issue.title == "Hold back transformers at 4.57.1"
    for link in (scene.trials[-1], story.nightly.runs[1], story.issue):
        assert link.html_url in pull.issue.body
    assert story.issue.body.index("A fix is ready for review") < story.issue.body.index("Red for")
    assert "The pin is proven" in story.comments[-1]
    assert "is open for that already" in story.cli("pin", "nightly").err

    pull.merge()
    story.poll_once()
    assert "A pin has been merged" in story.issue.body
    scene.night()
    story.poll_once()
    story.wait(days=3)
    assert story.issue.state == "closed"
    assert "`transformers` at `4.57.1`" in story.cli("report").out
    assert [one["days"] for one in story.cli("report", "--json").json["pins"]] == [4]
    scene.answer_at_once()
    refused = story.cli("unpin", "nightly", "transformers", "--wait", "--json")
    assert (refused.code, refused.json["state"], SOUGHT in refused.err) == (1, "disproved", True)
    assert refused.json["runs"] == 1
    failures_at, hides_in = scene.failures_at, len(scene.trials) + 1
    scene.failures_at = lambda commit: failures_at(commit) * (len(scene.trials) != hides_in)
    lucky = story.cli("unpin", "nightly", "transformers", "--wait", "--json").json
    assert (lucky["state"], lucky["runs"]) == ("disproved", 2)
    scene.guilty = ()
    freed = story.cli("unpin", "nightly", "transformers", "--wait", "--json").json
    assert (freed["state"], freed["runs"]) == ("proven", 2)
    assert scene.pulls[-1].head.text("constraints.txt") == "scipy<2\n"


@pytest.mark.parametrize(("nights", "runs"), [slow(13, 3), (14, 2)])
def test_two_passes_prove_a_pin_once_the_watch_has_seen_two_steady_weeks(story, nights, runs):
    for _ in range(nights - 2):
        story.night(jobs=[Job("test")])
    Drift(story).answer_at_once()
    found = story.cli("pin", "nightly", "--wait", "--json").json
    assert (found["state"], found["runs"]) == ("proven", runs)


def test_a_search_finds_a_guilty_pair_and_runs_a_base_that_has_moved(story):
    scene = Drift(story, guilty=("numpy", "torch"), error=SILENT).answer_at_once()
    tip = story.repo.commit()
    planned = story.cli("pin", "nightly", "--dry-run", "--json").json
    assert (planned["pins"], planned["base"], story.hub.writes) == (OLD, tip.sha, [])
    found = story.cli("pin", "nightly", "--wait", "--json").json
    assert found["pins"] == {"numpy": "2.1.0", "torch": "2.9.0+rocm6.2"}
    assert [run.commit for run in scene.trials].count(tip) == 1
    assert scene.installed_at(scene.pulls[0].head) == NEW | found["pins"]


def ignore_the_file(scene):
    scene.obeys, scene.failures_at = False, lambda commit: []


def break_another_test(scene):
    scene.failures_at = lambda commit: [OTHER]


def mend_the_tip(scene):
    scene.repo.commit()
    scene.guilty = ()


def keep_failing(scene):
    scene.failures_at = lambda commit: [SOUGHT]


@pytest.mark.parametrize(
    ("change", "state", "runs", "words"),
    [
        (ignore_the_file, "inconclusive", 1, "does not show that `transformers` at `4.57.1`"),
        (break_another_test, "disproved", 2, OTHER),
        (mend_the_tip, "inconclusive", 2, "even without a change"),
        (keep_failing, "disproved", 1, "still fails"),
    ],
)
def test_nothing_is_proposed_unproven(story, change, state, runs, words):
    scene = Drift(story).answer_at_once()
    change(scene)
    result = story.cli("pin", "nightly", "transformers", "--wait", "--json")
    assert (result.code, result.json["state"], result.json["runs"]) == (1, state, runs)
    assert (scene.pulls, scene.branches, words in story.comments[-1]) == ([], [], True)


def test_a_failure_that_the_base_has_too_is_no_obstacle_and_a_lost_job_is_run_again(story):
    class WithASecondJob(Drift):
        def jobs_at(self, commit):
            cause = "curl: (56) Recv failure: Connection reset by peer"
            download = broken(name="docs", cause=cause, failed_step="Fetch")
            docs = download if len(self.trials) == 1 else Job("docs")
            return [*super().jobs_at(commit), docs, replace(pytest_job(OTHER), name="moe")]

    scene = WithASecondJob(story)
    scene.ask("/bot pin transformers")
    story.poll_once()
    assert (scene.play().state, len(scene.trials)) == ("proven", 2)
    assert "It leaves 1 other failure" in scene.pulls[0].issue.body


def test_a_failure_in_two_jobs_is_counted_once(story):
    class WithTwoLegs(Drift):
        def jobs_at(self, commit):
            jobs = [*super().jobs_at(commit), replace(pytest_job(OTHER), name="moe")]
            return [replace(job, name=f"{job.name} ({gpu})") for job in jobs for gpu in "ab"]

    scene = WithTwoLegs(story)
    scene.ask("/bot pin transformers")
    story.poll_once()
    assert scene.play().state == "proven"
    body = scene.pulls[0].issue.body
    assert ("It leaves 1 other failure." in body, "It mends" in body) == (True, False)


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


def test_a_conflict_is_reported_and_costs_no_run(story):
    scene = Drift(story, {}, (), SILENT)
    story.repo.commit("Build on it", {"ring.py": "bug, and more\n"})
    scene.ask(f"/bot revert {scene.culprit.sha[:7]}")
    assert story.poll_once().fix.state == "conflict"
    assert (scene.trials, scene.branches, "by hand" in story.comments[-1]) == ([], [], True)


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


def test_a_pin_mends_a_number_and_an_unpin_that_loses_it_is_refused(story):
    class Slower(Drift):
        def jobs_at(self, commit):
            installed = "-".join(("torch", self.installed_at(commit)["torch"]))
            score = 0.4 if self.failures_at(commit) else 0.8
            return [Job("test", log=log(f"Successfully installed {installed}", f"score: {score}"))]

    score = {"job": "test", "match": r"score: (?P<value>[\d.]+)", "name": "mmstar", "limit": 0.7}
    scene = Slower(story, guilty=("torch",), metrics=[score | {"better": "higher"}])
    scene.answer_at_once().ask("/bot pin")
    assert dict(scene.play().pins) == {"torch": "2.9.0+rocm6.2"}
    assert "is back at its old level" in scene.pulls[0].issue.body
    scene.pulls[0].merge()
    for _ in range(3):
        scene.night()
    result = story.cli("unpin", "nightly", "torch", "--wait", "--json")
    assert (result.json["state"], "mmstar" in result.err) == ("disproved", True)


@pytest.mark.parametrize(
    ("with_the_pin", "state"),
    [(0.4, "disproved"), pytest.param(0.6, "proven", marks=pytest.mark.slow)],
)
def test_a_pin_may_bring_an_old_number_back_but_make_none_worse(story, with_the_pin, state):
    class Scored(Drift):
        def jobs_at(self, commit):
            is_pinned = "transformers" in commit.text("constraints.txt")
            score = with_the_pin if is_pinned else 0.6 if self.newest is OLD else 0.8
            return [*super().jobs_at(commit), Job("eval", log=log(f"score: {score}"))]

    score = {"job": "eval", "match": r"score: (?P<value>[\d.]+)", "name": "mmstar"}
    Scored(story, metrics=[score | {"better": "higher"}]).answer_at_once()
    result = story.cli("pin", "nightly", "transformers", "--wait", "--json")
    assert (result.json["state"], "mmstar" in result.err) == (state, state == "disproved")


def test_the_terminal_names_the_pins_that_the_issue_may_not(story):
    Drift(story, issue={"logs": False}).answer_at_once()
    story.poll_once()
    assert story.cli("pin", "nightly", "--wait", "--json").json["pins"] == {
        "transformers": "4.57.1"
    }
    assert "transformers" not in story.issue.body + "".join(story.comments)


def test_a_branch_gets_the_same_answer_from_a_comment_and_from_a_dispatch(story):
    scene = Drift(story, {}).answer_at_once()
    theirs = story.repo.commit("Use the new cache", branch="new-cache")
    scene.failures_at = lambda commit: [OTHER]
    scene.ask("/bot try new-cache")
    assert "add `transformers==4.57.1` to the constraints" in story.issue.body
    assert (scene.play().runs, story.repo.head("new-cache"), scene.pulls) == (1, theirs, [])
    answer = f"✅ Passes there:\n\n- `{SOUGHT}` in `test`\n\n💥 Fails only there:\n\n- `{OTHER}`"
    assert answer in story.comments[-1]
    assert answer in story.cli("dispatch", "nightly", "-r", "new-cache", "--wait").out
    assert "With --wait" in story.cli("dispatch", "nightly", "-r", "new-cache").err


def test_what_cannot_be_tried_is_refused_before_anything_is_written(story):
    scene = Drift(story, confirm="publishes")
    for arguments, words in [
        (["pin"], "Add --yes"),
        (["pin", "transformer"], "did you mean 'transformers'"),
        (["pin", "torch==1; rm x"], "cannot be pinned"),
        (["pin", "torch", "Torch==2"], "named twice"),
        (["pin", "--test", "test_nothing"], "no failed test"),
        (["unpin", "torch"], "no file of `fix.pins` pins 'torch'"),
        (["unpin"], "name one package"),
        (["revert"], "bisect first"),
        (["revert", "--commit", story.repo.commit(branch="other").sha], "is not on main"),
    ]:
        result = story.cli(arguments[0], "nightly", *arguments[1:])
        assert (bool(result.code), words in result.err) == (True, True), result.err
    story.watch(fix={})
    assert "the line is transformers==4.57.1" in story.cli("pin", "nightly").err
    story.watch(fix=None)
    assert "has no `fix`" in story.cli("revert", "nightly").err
    assert (story.hub.writes, scene.trials) == ([], [])


@pytest.mark.parametrize("way", ["squash", slow("merge"), slow("rebase")])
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


@pytest.mark.slow
def test_a_cloned_dependency_is_pinned_at_its_commit(story):
    old, new = "1a2b3c4d5", "6e7f8a9b0"

    class Cloning(Drift):
        def jobs_at(self, commit):
            sha = old if self.newest is OLD or old in commit.text("constraints.txt") else new
            cloned = ["Cloning into 'apex'...", f"HEAD is now at {sha} Fuse it", "+ make"]
            failed = None if sha == old else "Build"
            error = ["ImportError: cannot import name 'amp' from 'apex'"] if failed else []
            return [Job("test", failed_step=failed, log=log(*cloned, *error))]

    pins = {"packages": "apex", "file": "constraints.txt", "line": "APEX={{ version }}"}
    scene = Cloning(story, {"pins": pins}).answer_at_once()
    assert story.cli("pin", "nightly", "--wait", "--json").json["pins"] == {"apex": old}
    assert scene.pulls[0].head.text("constraints.txt").endswith(f"\nAPEX={old}\n")


@pytest.mark.slow
def test_a_pin_of_a_flaky_test_is_proven_by_many_passes(story):
    scene = Drift(story)
    for guilty in [(), ("transformers",)] * 3:
        scene.guilty = guilty
        scene.night()
    scene.answer_at_once().ask("/bot pin transformers==4.57.1")
    found = scene.play()
    assert (found.state, found.runs > 3, len(scene.pulls)) == ("proven", True, 1)
    assert f"in {found.runs} runs" in scene.pulls[0].issue.body
