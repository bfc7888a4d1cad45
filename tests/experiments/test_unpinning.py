"""An unpin while the watch is red for another reason, which may hide what the pin holds off."""

from dataclasses import replace

import pytest

from bot.demo.standin import Job
from tests.experiments.breakage import SOUGHT, pytest_job
from tests.experiments.drift import OTHER, Drift
from tests.story import broken, log

slow = pytest.mark.slow
GREEN = Job("gpu", log=log("=== test session starts ===", "=== 40 passed in 9.00s ==="))
UNCOLLECTED = log(
    "=== test session starts ===",
    "=== short test summary info ===",
    "ERROR tests/test_io.py - NameError: name 'x' is not defined",
    "!!!!!! Interrupted: 1 error during collection !!!!!!",
    "=== 1 error in 2.00s ===",
)


class Pinned(Drift):
    """The pin has made the nightly green. Then a commit breaks the job `gpu` in the given way."""

    def __init__(self, story, broken_jobs):
        self.broken_jobs = broken_jobs
        super().__init__(story)
        self.repo.commit("Pin it", {"constraints.txt": "transformers==4.57.1\n"})
        self.guilty = ()
        self.night()
        self.repo.commit("Change the ring", {"ring.py": "changed\n"})
        self.night()
        self.answer_at_once().ask("/bot unpin transformers")

    def jobs_at(self, commit):
        is_changed = "changed" in commit.text("ring.py")
        return [*super().jobs_at(commit), *(self.broken_jobs(commit) if is_changed else [GREEN])]


@pytest.mark.parametrize(
    "jobs",
    [
        [Job("gpu", failed_step="Unit tests", log=UNCOLLECTED)],
        pytest.param([broken("gpu", "io.cpp:3:1: error: expected ';'")], marks=slow),
        pytest.param(
            [replace(pytest_job(OTHER), name="cpu"), Job("gpu", conclusion="skipped")], marks=slow
        ),
    ],
)
def test_an_unpin_is_not_proven_while_another_failure_keeps_tests_from_running(story, jobs):
    scene = Pinned(story, lambda _: jobs)
    assert (scene.play().state, len(scene.trials), scene.pulls) == ("inconclusive", 1, [])
    assert "`gpu` did not run to the end" in story.comments[-1]
    assert story.comments[-1].count("usual. What the pin holds off could hide there.") == 1


@pytest.mark.parametrize(
    ("error", "state"),
    [pytest.param("RuntimeError", "proven", marks=slow), ("ImportError", "disproved")],
)
def test_a_test_that_fails_anyway_must_keep_its_error_without_the_pin(story, error, state):
    def jobs(commit):
        job, is_pinned = pytest_job(SOUGHT), "transformers" in commit.text("constraints.txt")
        text = job.log if is_pinned else job.log.replace("RuntimeError", error)
        return [replace(job, name="gpu", log=text)]

    scene = Pinned(story, jobs)
    assert (scene.play().state, len(scene.pulls)) == (state, state == "proven")
    assert "❌ red" in story.issue.body
