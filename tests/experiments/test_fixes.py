"""What every fix has to show or is refused for, and `/bot try`, against the stand-in."""

from dataclasses import replace

import pytest

from bot.demo.standin import Job
from tests.experiments.breakage import SOUGHT, pytest_job
from tests.experiments.drift import OTHER, PINS, Drift
from tests.story import broken, log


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


@pytest.mark.parametrize(
    ("has_moved", "inputs", "runs"),
    [(False, {}, 3), (True, {}, 4), pytest.param(False, {"only": "x"}, 4, marks=pytest.mark.slow)],
)
def test_the_issue_offers_the_cost_that_the_pin_then_has(story, has_moved, inputs, runs):
    scene = Drift(story, PINS | {"inputs": inputs}).answer_at_once()
    story.poll_once()
    if has_moved:
        story.repo.commit()
    scene.ask("/bot pin")
    assert f"back in about {runs} runs" in story.issue.body
    assert (scene.play().runs, len(scene.pulls)) == (runs, 1)


def test_the_tip_is_read_only_while_there_is_something_to_fix(story):
    def reads_the_tip():
        story.poll_once()
        before = len(story.hub.requests)
        story.poll_once()
        return any("/git/ref/heads/main" in one.path for one in list(story.hub.requests)[before:])

    scene = Drift(story)
    assert reads_the_tip()
    scene.guilty = ()
    scene.night()
    assert not reads_the_tip()


ON_MAIN = "github.ref == 'refs/heads/main'"


@pytest.mark.parametrize(
    ("kind", "condition", "fails_there_too", "state"),
    [
        ("pin", ON_MAIN, False, "proven"),
        pytest.param("revert", ON_MAIN, False, "proven", marks=pytest.mark.slow),
        pytest.param("unpin", ON_MAIN, False, "inconclusive", marks=pytest.mark.slow),
        pytest.param("pin", ON_MAIN, True, "inconclusive", marks=pytest.mark.slow),
        pytest.param(
            "pin",
            "needs.test.outputs.has_gpu\n    needs: test",
            False,
            "inconclusive",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_tests_that_no_trial_would_run_are_named_and_block_no_proof(
    story, kind, condition, fails_there_too, state
):
    class WithTestsForMain(Drift):
        workflow = f"{Drift.workflow}  xla:\n    runs-on: gpu\n    if: {condition}"

        def jobs_at(self, commit):
            [job] = super().jobs_at(commit)
            if commit is not self.repo.head():
                return [job, Job("xla", "skipped")]
            green = Job("", log=log("=== test session starts ===", "=== 9 passed in 1.00s ==="))
            return [job, replace(job if fails_there_too else green, name="xla")]

    guilty = () if kind == "revert" else ("transformers",)
    scene = WithTestsForMain(story, guilty=guilty).answer_at_once()
    if kind == "unpin":
        story.repo.commit("Pin it", {"constraints.txt": "transformers==4.57.1\n"})
        scene.guilty = ("numpy",)
        scene.night()
    scene.ask(f"/bot {kind} {'transformers' if guilty else scene.culprit.sha}")
    assert (scene.play().state, len(scene.pulls)) == (state, state == "proven")
    words = "**Not tested:** `xla` ran" if scene.pulls else "`xla` did not run to the end"
    assert all(words in text for text in (story.comments[-1], *(p.issue.body for p in scene.pulls)))
    assert "**Not tested:** `xla` ran" in story.comments[-1]


@pytest.mark.parametrize(
    ("kind", "runs"), [("pin", 1), pytest.param("bisect", 2, marks=pytest.mark.slow)]
)
def test_a_search_stops_if_no_trial_would_run_the_job_that_fails(story, kind, runs):
    class FailingOnMain(Drift):
        workflow = f"{Drift.workflow}  xla:\n    runs-on: gpu\n    if: {ON_MAIN}"

        def jobs_at(self, commit):
            return [pytest_job(OTHER), replace(*super().jobs_at(commit), name="xla")]

        def answer(self, run):
            run.finish(jobs=[pytest_job(OTHER), Job("xla", "skipped")])

    guilty = ("transformers",) if kind == "pin" else ()
    scene = FailingOnMain(story, guilty=guilty, bisect={"branch": "bot/bisect"}).answer_at_once()
    story.poll_once()
    assert f"/bot {kind}" not in story.issue.body
    found = story.cli(kind, "nightly", "--job", "xla", "--wait", "--json").json
    assert (found["state"], len(scene.trials)) == ("stopped", runs)
    assert "an `if:` may tie it" in story.comments[-1]


@pytest.mark.parametrize(
    ("condition", "dispatch"),
    [
        (f"{ON_MAIN} || startsWith(github.ref_name, 'bot/')", {}),
        (ON_MAIN, {"workflow": "manual.yml"}),
    ],
    ids=["the condition lets the bot in", "trials run another workflow"],
)
@pytest.mark.parametrize("kind", ["pin", "bisect"])
def test_a_search_is_offered_if_its_own_trials_would_run_the_job(story, kind, condition, dispatch):
    class Tied(Drift):
        workflow = f"{Drift.workflow}  xla:\n    runs-on: gpu\n    if: {condition}"

        def jobs_at(self, commit):
            return [replace(*super().jobs_at(commit), name="xla")]

    story.repo.workflow("manual.yml", Drift.workflow)
    guilty = ("transformers",) if kind == "pin" else ()
    Tied(story, guilty=guilty, bisect={"branch": "bot/bisect"}, dispatch=dispatch)
    story.poll_once()
    assert f"/bot {kind}" in story.issue.body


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
