"""What `pull_requests.comment` costs in a repository with 200 pull request runs a day.

Usage: python -m benchmarks.pull_requests [DAYS]. The last day is measured, with the key and
without it. Exits 1 if a target is missed.
"""

import random
import sys
import time
from dataclasses import dataclass
from datetime import timedelta

from benchmarks.stage import new_story
from benchmarks.table import report
from bot.github.budget import Budget, Detail
from tests import workflows
from tests.failures.suites import MOE, RING, pytest_job

PULL_RUNS, PUSHES = 200, 20  # a day
TICKS = 720  # a day, two minutes apart
LEGS = [f"test (gpu-{letter})" for letter in "abcdefgh"]
OWN_FAULT, FORKS = 0.25, 0.5  # shares of the runs, and of the pull requests
RED_PUSHES = range(5, 10)  # of each day's, those that fail a test in two legs
DAYS_BEFORE = 5  # of runs that the listing has when the key is set


class Repository:
    """Plays the runs, each of which takes a moment."""

    def __init__(self, story):
        self.story, self.random, self.pushes = story, random.Random(1), 0
        self.open, self.truth, self.red_commits = [], {}, set()

    def tick(self, number):
        if number % (TICKS // PUSHES) == 0:
            commit = self.story.repo.commit("Change something", ["src/a.py"])
            if self.pushes % PUSHES in RED_PUSHES:
                self.red_commits.add(commit.sha)
            self.pushes += 1
            self._run(commit.sha in self.red_commits, False)
        if number * PULL_RUNS // TICKS != (number + 1) * PULL_RUNS // TICKS:
            self._push_to_a_pull_request()

    def _push_to_a_pull_request(self):
        """Two runs in five are a pull request's first. The oldest of over ten is closed."""
        if not self.open or self.random.random() < 0.4:
            self.open.append(
                pull := self.story.repo.pull_request(fork=self.random.random() < FORKS)
            )
        else:
            (pull := self.random.choice(self.open)).push()
        if len(self.open) > 10 and self.open[0] is not pull:
            self.open.pop(0).issue.close()
        inherited = pull.commits[0].parents[0].sha in self.red_commits
        own = self.random.random() < OWN_FAULT
        self.truth[pull] = "Probably this" if own else "Not this" if inherited else "passes now"
        self._run(inherited, own, pull_request=pull)

    def _run(self, inherited, own, **how):
        failed = [MOE] * inherited + [RING] * own
        jobs = [pytest_job(failed if n < 2 else (), leg) for n, leg in enumerate(LEGS)]
        self.story.nightly.run(jobs=jobs, took=timedelta(seconds=1), **how)


@dataclass
class Day:
    paid: int
    worst_hour: int
    requests: int
    seconds: float
    megabytes: float
    comments: int
    wrong: int


def last_day(days, *, comment):
    with new_story() as story:
        app = story.hub.app(pull_requests="write")
        app.install(story.repo)
        story.setenv("BOT_APP_ID", str(app.id))
        story.setenv("BOT_APP_PRIVATE_KEY", app.private_key)
        story.nightly.edit(workflows.ON_PUSH)
        story.watch(pull_requests={"comment": comment})
        repository = Repository(story)
        for number in range(DAYS_BEFORE * TICKS):
            story.wait(minutes=2)
            repository.tick(number)
        repository.truth.clear()
        with story.bot() as bot:
            for _ in range(days):
                story.hub.quota.forget()
                seconds = sum(timed_tick(repository, bot, number) for number in range(TICKS))
            bot.store.compact()
        quota, size = story.hub.quota, story.database.stat().st_size / 2**20
        comments = sum(len(pull.issue.comments) for pull in repository.truth)
        wrong = sum(is_wrong(pull, words) for pull, words in repository.truth.items())
        return Day(quota.spent, quota.worst_hour(), quota.requests, seconds, size, comments, wrong)


def timed_tick(repository, bot, number):
    """The CPU seconds of one pass. The stand-in answers in other threads, and is not counted."""
    repository.story.wait(minutes=2)
    repository.tick(number)
    [watch] = bot.config.watches
    began = time.thread_time()
    result = bot.runner.pass_if_due(watch, Budget(seconds=dict.fromkeys(Detail, 600)))
    if result and result.status.error:
        sys.exit(result.status.error)
    return time.thread_time() - began


def is_wrong(pull, words):
    """Whether a pull request lacks its comment, has two, or has the wrong leading line."""
    leads = [comment.body.splitlines()[1] for comment in pull.issue.comments]
    return [words in lead for lead in leads] not in ([True], [] if "passes" in words else None)


def rows(days):
    off, on = last_day(days, comment=False), last_day(days, comment=True)
    yield "Paid requests a day", "", f"{off.paid:,} → {on.paid:,}", True
    hour = f"{off.worst_hour} → {on.worst_hour}"
    yield "In the dearest hour", "under 250, a twentieth of the quota", hour, on.worst_hour < 250
    yield "All requests a day", "", f"{off.requests:,} → {on.requests:,}", True
    yield "CPU time a day", "", f"{off.seconds:.0f} → {on.seconds:.0f} s", True
    yield "The database", "", f"{off.megabytes:.1f} → {on.megabytes:.1f} MiB", True
    wrong = f"{on.wrong}, with {on.comments} comments"
    yield "Pull requests with a wrong, missing or second comment", "0", wrong, not on.wrong


if __name__ == "__main__":
    sys.exit(report(rows(int(sys.argv[1]) if sys.argv[1:] else 2)))
