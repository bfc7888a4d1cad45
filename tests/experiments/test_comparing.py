"""What a change's runs break, leave out or take away, beside runs without the change."""

from dataclasses import dataclass, replace

import pytest

from bot.demo.standin import Job
from bot.experiments.comparing import left_out, newly_failing, skipped
from bot.experiments.judging import was_taken_away
from bot.experiments.records import Sought
from bot.experiments.targets import Target
from bot.logs.tests.names import key_of
from tests import builders
from tests.experiments.breakage import SOUGHT, pytest_job
from tests.experiments.drift import NEW, OLD, OTHER, Drift
from tests.failures.histories import TEST, Ran, failures, in_hand
from tests.story import log


@dataclass
class Unrun(Ran):
    conclusion: str = "skipped"
    read: bool = False

    def job(self):
        return builders.job(self.name, self.conclusion)


JOBS = {
    ".": Ran(),
    "F": Ran(failed={TEST: "KeyError"}),
    "b": Ran(cause="a.cpp: error"),  # it fails before its tests
    "B": Ran(failed={TEST: "KeyError"}, before="a.cpp: error"),  # and goes on to run them
    "s": Unrun(),
    "c": Unrun(conclusion="cancelled"),
    "9": Ran(counts=(95, 5)),
    "1": Ran(counts=(1, 99)),
    "0": Ran(counts=(0, 0)),
    "_": None,
}


def runs(signs):
    """One run for each sign, with that job beside a green one."""
    return in_hand([[Ran("docs"), *filter(None, [JOBS[sign]])] for sign in signs]).attempts


@pytest.mark.parametrize(
    ("changed", "before", "is_sought", "broken"),
    [
        ("F", ".", False, True),
        ("F", "F.", False, False),
        ("F", ".F", False, True),
        *(("F", f"{blocked}.", False, True) for blocked in "bsc"),
        ("F", "b", False, True),
        ("F", "bF", False, False),
        ("b", "B.", False, False),
        ("B", "B.", False, False),
        ("F.", ".", False, False),
        ("F.", "c.", True, True),
        ("Fs", ".", False, True),
        ("sF", ".", False, True),
    ],
)
def test_whether_a_change_breaks_a_test(changed, before, is_sought, broken):
    found = newly_failing(runs(changed), runs(before), key_of(TEST) if is_sought else None)
    assert list(found) == [("test", key_of(TEST))] * broken


def test_a_change_may_break_a_build_before_tests_that_fail_anyway():
    [found] = newly_failing(runs("B"), runs("F.")).values()
    assert found.symptom.cause == "a.cpp: error"


@pytest.mark.parametrize(
    ("changed", "before", "is_short"),
    [
        *((sign, "F.", True) for sign in "sc1_"),
        *((sign, "F.", False) for sign in ".9F"),
        ("c.", "F.", False),
        ("1", "b.", True),
        ("1", "F1", False),
        ("b", "b.", False),
        ("s", "0", False),
        ("c", "0", True),
        ("_", "_.", False),
        ("_", "F_", False),
    ],
)
def test_whether_a_change_leaves_a_job_out(changed, before, is_short):
    assert left_out(runs(changed), runs(before)) == ["test"] * is_short


@pytest.mark.parametrize(
    ("changed", "before", "is_skipped"),
    [
        *((sign, "0", True) for sign in "sc_"),
        *((sign, "0", False) for sign in "0Fb"),
        ("s", "F", True),
        ("s", "s.", True),
        ("s", "ss", False),
        ("s.", ".", False),
        ("_", "_.", False),
    ],
)
def test_whether_a_job_ran_only_without_the_change(changed, before, is_skipped):
    assert skipped(runs(changed), runs(before)) == ["test"] * is_skipped


@pytest.mark.parametrize(
    ("trial", "reverted", "is_gone"),
    [
        (Ran(passed=["other"]), "tests/test_ring.py", True),
        (Ran(passed=["other"]), "src/ring.py", False),
        (Ran(passed=["other"], skipped=(TEST,)), "tests/test_ring.py", False),
        (Ran(counts=(100, 1)), "tests/test_ring.py", False),
    ],
)
def test_whether_a_revert_took_the_test_away(trial, reverted, is_gone):
    [failure] = failures([[JOBS["F"]]])
    target = Target(Sought("test", ""), None, failure.lead.first, failure.lead)
    assert was_taken_away(target, in_hand([[trial]]).attempts[0], [reverted]) is is_gone


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


TIMED_OUT = Job.timed_out("moe", log=log("tests/test_moe.py ..."))


def installing(versions):
    return Job("moe", log=log(f"Successfully installed transformers-{versions['transformers']}"))


@pytest.mark.parametrize(
    ("without", "with_the_pin", "state", "runs"),
    [
        (TIMED_OUT, TIMED_OUT, "proven", 2),
        slow(Job("moe"), TIMED_OUT, "disproved", 2),
        slow(Job("moe"), Job("moe", failed_step="Make", log=404), "disproved", 2),
        (Job("moe"), Job("moe", "cancelled"), "inconclusive", 3),
    ],
)
def test_a_fix_ends_whatever_befalls_another_job(story, without, with_the_pin, state, runs):
    class WithASecondJob(Drift):
        def jobs_at(self, commit):
            is_pinned = "transformers" in commit.text("constraints.txt")
            return [*super().jobs_at(commit), with_the_pin if is_pinned else without]

    scene = WithASecondJob(story)
    scene.ask("/bot pin transformers")
    found = scene.play()
    assert (found.state, found.runs) == (state, runs)
    assert ("`moe`" in story.comments[-1]) is (state != "proven")


@pytest.mark.parametrize("kind", ["pin", slow("revert"), slow("unpin"), slow("try")])
def test_a_result_names_the_jobs_and_steps_that_its_trials_skipped(story, kind):
    class WithAJobForMain(Drift):
        def jobs_at(self, commit):
            ending = "success" if commit is self.repo.head() else "skipped"
            docs = Job("docs", steps={"Build": "success", "Link": ending, "Dump": "skipped"})
            return [*super().jobs_at(commit), Job("wheels", ending), Job("notify", ending), docs]

    guilty = () if kind == "revert" else ("transformers",)
    scene = WithAJobForMain(story, guilty=guilty, ignore_jobs=["notify"]).answer_at_once()
    name = "transformers" if guilty else scene.culprit.sha
    if kind in ("try", "unpin"):
        scene.guilty, branch = (), name if kind == "try" else "main"
        story.repo.commit("Pin it", {"constraints.txt": "transformers==4.57.1\n"}, branch=branch)
    scene.ask(f"/bot {kind} {name}")
    assert scene.play().state == "proven"
    assert len(scene.pulls) == (kind != "try")
    for text in (story.comments[-1], *(pull.issue.body for pull in scene.pulls)):
        assert "\n\n**Not tested:** `wheels`, `docs / Link` ran without the change, but" in text


@pytest.mark.parametrize("rerun", ["to green", slow("to red")])
def test_a_pin_that_fails_in_any_attempt_is_not_proposed(story, rerun):
    scene = Drift(story)
    scene.ask("/bot pin")
    story.poll_once()
    [trial] = scene.trials
    green = scene.jobs_at(trial.tested)
    scene.failures_at = lambda commit: [SOUGHT]
    red = scene.jobs_at(trial.tested)
    trial.finish(jobs=red if rerun == "to green" else green)
    if rerun == "to red":
        story.poll_once()
        scene.trials[1].finish(jobs=green)
    trial.rerun(jobs=green if rerun == "to green" else red)
    assert (scene.play().state, scene.pulls) == ("disproved", [])


@pytest.mark.slow
@pytest.mark.parametrize(("versions", "state"), [(OLD, "inconclusive"), (NEW, "proven")])
def test_an_unpin_must_take_effect_in_every_job(story, versions, state):
    scene = Drift(story)
    story.repo.commit("Pin it", {"constraints.txt": "transformers==4.57.1\n"})
    scene.guilty, jobs_at = (), scene.jobs_at
    scene.jobs_at = lambda commit: [*jobs_at(commit), installing(versions)]
    scene.answer_at_once()
    assert story.cli("unpin", "nightly", "transformers", "--wait", "--json").json["state"] == state


@pytest.mark.parametrize(("cancelled_in", "state"), [({2}, "proven"), slow({2, 3}, "inconclusive")])
def test_an_unpin_must_run_whole_both_times(story, cancelled_in, state):
    scene = Drift(story, guilty=("numpy",)).answer_at_once()
    story.repo.commit("Pin it", {"constraints.txt": "transformers==4.57.1\n"})
    jobs_at = scene.jobs_at
    scene.jobs_at = lambda commit: [
        *jobs_at(commit),
        Job("moe", "cancelled" if len(scene.trials) in cancelled_in else "success"),
    ]
    scene.night()
    found = story.cli("unpin", "nightly", "transformers", "--wait", "--json").json
    assert (found["state"], found["runs"]) == (state, 3)


class WithAMatrix(Drift):
    def jobs_at(self, commit):
        return [*super().jobs_at(commit), *(Job(f"unit ({n})", log=log("ok")) for n in range(30))]

    def logs_read(self):
        return [one.path for one in self.story.hub.requests if one.path.endswith("/logs")]


def test_the_logs_of_a_proof_are_read_once_and_leave_the_quota_its_reserve(story):
    scene = WithAMatrix(story)
    scene.ask("/bot pin transformers")
    story.poll_once()
    scene.answer(scene.trials[0])
    before = len(scene.logs_read())
    story.poll_once()
    scene.answer(scene.trials[1])
    judged = len(scene.logs_read())
    story.hub.exhaust(left=1500 + 50)  # 30% of 5,000 are kept for issues
    status = story.poll_once()
    assert (status.fix.state, status.error, scene.pulls) == ("running", "", [])
    assert "when there is quota and time to spare" in status.held[0]
    assert 0 < len(scene.logs_read()) - judged <= 50
    story.wait(hours=1)
    assert (story.poll_once().fix.state, len(scene.pulls)) == ("proven", 1)
    read = scene.logs_read()[before:]
    assert len(read) == len(set(read)) == 4 * 31  # the trials, the base and the last good run


@pytest.mark.slow
@pytest.mark.parametrize(("lasts", "state"), [(False, "proven"), (True, "stopped")])
def test_a_log_of_an_old_base_is_awaited_too_but_not_for_good(story, lasts, state):
    class WithARedJob(Drift):
        def jobs_at(self, commit):
            return [*super().jobs_at(commit), replace(pytest_job(OTHER), name="moe")]

    scene = WithARedJob(story)
    story.poll_once()
    story.wait(hours=3)
    scene.answer_at_once().ask("/bot pin transformers")
    story.hub.fail("GET", f"*/jobs/{story.nightly.runs[1].jobs[1].id}/logs", times=None)
    for _ in range(2):
        assert story.poll_once().fix.state == "running"
    if not lasts:
        story.hub.heal()
    assert scene.play().state == state
    assert ("the log of the job moe in" in story.comments[-1]) is lasts


@pytest.mark.slow
@pytest.mark.parametrize(("with_the_pin", "state"), [(40, "proven"), (4, "inconclusive")])
def test_a_proof_counts_the_tests_in_reports(story, with_the_pin, state):
    def upload(run, count):
        cases = "".join(f'<testcase classname="moe" name="test_{n}"/>' for n in range(count))
        run.upload("junit-moe", {"report.xml": f"<testsuite>{cases}</testsuite>"})

    class Reporting(Drift):
        def jobs_at(self, commit):
            return [*super().jobs_at(commit), Job("moe")]

        def night(self):
            upload(super().night(), 40)

        def answer(self, run):
            super().answer(run)
            upload(run, with_the_pin)

    scene = Reporting(story, tests={"artifacts": "junit-*"})
    scene.ask("/bot pin transformers")
    assert (scene.play().state, len(scene.pulls)) == (state, state == "proven")
