"""A nightly that a commit broke, and a stand-in that answers each probe as that commit would."""

from bot.demo.standin import Job
from tests import workflows
from tests.story import log

SOUGHT, KNOWN = "tests/test_ring.py::test_allreduce", "tests/test_old.py::test_known"
BY_INPUT, BY_BRANCH = {"commit_input": "commit"}, {"branch": "bot/bisect"}
TAKES_A_COMMIT = (
    """name: Nightly
on:
  schedule: [{cron: "0 3 * * *"}]
  workflow_dispatch:
    inputs: {only: {type: string}, commit: {type: string}}"""
    + workflows.JOB
)


def pytest_job(*failed):
    lines = [f"FAILED {name} - RuntimeError: rank 3 lost its peer" for name in failed]
    summary = f"=========== {len(failed)} failed, 40 passed in 9.00s ==========="
    head = ["=== test session starts ===", "=== short test summary info ==="]
    return Job("test", failed_step="Unit tests", log=log(*head, *lines, summary))


class Breakage:
    """A test that had long failed, and then `count` commits, of which one broke another test."""

    def __init__(self, story, way=BY_INPUT, count=4, culprit=2, **watch):
        self.story, self.repo, self.nightly = story, story.repo, story.nightly
        self.nightly.edit(TAKES_A_COMMIT)
        story.watch(bisect=way, **watch)
        story.hub.permit(contents="write" if way and "branch" in way else "read")
        self.good = story.night(jobs=[pytest_job(KNOWN)]).commit
        self.commits = [self.repo.commit(f"Step {number}") for number in range(count)]
        self.culprit = self.commits[culprit]
        story.night(jobs=[pytest_job(KNOWN, SOUGHT)])

    def jobs_at(self, commit):
        return [pytest_job(KNOWN, SOUGHT) if commit.contains(self.culprit) else pytest_job(KNOWN)]

    def answer(self, run):
        run.finish(jobs=self.jobs_at(run.tested))

    def answer_at_once(self):
        self.nightly.on_dispatch = self.answer

    @property
    def probes(self):
        return [dispatch.run for dispatch in self.nightly.dispatches]

    def play(self, between=lambda: None):
        """Ends each probe and polls, until the search is over. Gives its standing."""
        for _ in range(20):
            for run in self.probes:
                if not run.conclusion:
                    self.answer(run)
            self.story.wait(minutes=11)
            between()
            status = self.story.poll_once()
            assert not status.error
            if status.bisect.state != "running":
                return status.bisect
        raise AssertionError("the search did not end")
