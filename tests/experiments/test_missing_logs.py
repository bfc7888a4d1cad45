"""An experiment that lacks a log stops, and gives that as its reason."""

from dataclasses import replace

import pytest

from bot.demo.standin import Job
from tests.experiments.breakage import Breakage, pytest_job
from tests.experiments.drift import OTHER, PINS, Drift
from tests.story import log

GREEN = Job("moe", log=log("=== test session starts ===", "=== 9 passed in 1.00s ==="))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("command", "job"),
    [
        ("pin", "test"),
        slow("pin", "moe"),
        slow("pin numpy", "test"),  # which does not mend it, so the job is red
        slow("unpin scipy", "test"),
        slow("revert", "test"),
    ],
)
def test_a_trial_whose_log_never_comes(story, command, job):
    class WithoutALog(Drift):
        def jobs_at(self, commit):
            lost = None if commit is self.repo.head() else job
            jobs = (*super().jobs_at(commit), GREEN)
            return [replace(one, log=404) if one.name == lost else one for one in jobs]

    scene = WithoutALog(story, guilty=() if command == "revert" else ("transformers",))
    if command == "revert":
        command += f" {scene.culprit.sha}"
    if "unpin" in command:
        scene.guilty = ()
        story.repo.commit("Pin it", {"constraints.txt": "scipy==1.9\n"})
    scene.ask(f"/bot {command}")
    found = scene.play()
    assert f"the log of the job {job} in" in story.comments[-1]
    assert (found.state, scene.pulls, scene.branches) == ("stopped", [], [])
    assert "under way" not in story.issue.body


@pytest.mark.parametrize(
    ("command", "night", "words"),
    [
        ("pin", 0, "no longer show which packages moved"),
        slow("pin transformers", 0, "no longer show which packages moved"),
        slow("", 0, "no longer show which packages moved"),
        slow("pin transformers==4.57.1", 0, "The pin is proven"),
        slow("pin", 1, "the log of the job test in"),
    ],
)
def test_a_nightly_log_that_is_lost_with_the_database(story, command, night, words):
    scene = Drift(story, PINS if command else PINS | {"auto": "pin"})
    if command:
        scene.ask(f"/bot {command}")
    story.poll_once()
    assert len(scene.trials) == 1
    story.wait(hours=1)
    path = f"*/jobs/{story.nightly.runs[night].jobs[0].id}/logs"
    story.hub.fail("GET", path, status=404, times=None)
    story.lose_database()
    scene.play()
    assert any(words in one for one in story.comments)
    assert len(scene.pulls) == ("proven" in words)


RED = replace(pytest_job(OTHER), name="moe")
LOST = replace(RED, log=404)
LINT = Job("moe", failed_step="Lint", log=log("ValueError: a line is too long"))


@pytest.mark.parametrize(
    ("command", "on_the_base", "in_a_trial", "state"),
    [
        ("pin transformers", LOST, RED, "stopped"),
        slow("unpin scipy", LOST, RED, "stopped"),
        slow("pin transformers", LINT, replace(LINT, log=404), "stopped"),
        slow("try mine", LOST, RED, "inconclusive"),
        ("try mine", RED, LOST, "inconclusive"),
        slow("pin transformers", LOST, GREEN, "proven"),
        slow(
            "pin transformers",
            replace(LOST, steps={"Unit tests": "success", "Lint": "failure"}),
            RED,
            "disproved",
        ),
    ],
)
def test_another_red_job_whose_log_is_lost(story, command, on_the_base, in_a_trial, state):
    class WithARedJob(Drift):
        def installed_at(self, commit):
            return {"scipy": "1.16"} | super().installed_at(commit)

        def jobs_at(self, commit):
            other = on_the_base if commit is self.repo.head() else in_a_trial
            return [*super().jobs_at(commit), other]

    scene = WithARedJob(story)
    story.repo.commit("Pin it", {"constraints.txt": "transformers==4.57.1\n"}, branch="mine")
    if "unpin" in command:
        story.repo.commit("Pin it", {"constraints.txt": "scipy==1.9\n"})
        scene.night()
    scene.ask(f"/bot {command}")
    assert scene.play().state == state
    said = story.comments[-1]
    assert ("moe" in said and "cannot be read" in said) is (state in ("stopped", "inconclusive"))
    assert not any(one in said for one in ("Fails only there", "Did not run", "Nothing else"))


@pytest.mark.slow
def test_asking_again_reads_a_log_that_was_missing(story):
    class WithARedJob(Drift):
        def jobs_at(self, commit):
            return [*super().jobs_at(commit), RED]

    scene = WithARedJob(story)
    story.wait(hours=1)
    scene.ask("/bot pin transformers")
    path = f"*/jobs/{story.nightly.runs[1].jobs[1].id}/logs"
    story.hub.fail("GET", path, status=404, times=None)
    assert scene.play().state == "stopped"
    story.hub.heal()
    scene.ask("/bot pin transformers")
    assert scene.play().state == "proven"


@pytest.mark.parametrize(("lost", "state"), [(1, "found"), slow(12, "stopped")])
def test_a_bisect_runs_a_commit_once_more_for_its_log(story, lost, state):
    class WithoutALog(Breakage):
        def jobs_at(self, commit):
            jobs = super().jobs_at(commit)
            return [replace(one, log=404) for one in jobs] if len(self.probes) <= lost else jobs

    scene = WithoutALog(story, count=2, culprit=0)
    story.poll_once()
    story.issue.comment("alice", "/bot bisect")
    assert scene.play().state == state
    assert scene.probes[0].tested is scene.probes[1].tested
    if state == "stopped":
        assert len(scene.probes) == 2
        assert "the log of the job test in" in story.comments[-1]
