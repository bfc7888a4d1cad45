"""Seeded histories, with every figure counted from the history itself.

Nothing here uses the bot's code. `play` only hands the same history to the stand-in.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby

from bot.demo.standin import Job
from tests.failures.suites import pytest_job

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
TESTS = {"cpu": "tests/test_io.py::test_load", "gpu": "tests/test_ring.py::test_sum"}  # by job


@dataclass(frozen=True)
class Work:
    """One job that really ran. Each job runs one test."""

    job: str
    runner: str
    queued: datetime
    waited: int  # minutes
    took: int
    result: str  # passed, failed or cancelled

    @property
    def start(self):
        return self.queued + self.waited * MINUTE

    @property
    def end(self):
        return self.start + self.took * MINUTE


@dataclass
class Entry:
    """One run, with the work of all its attempts in order."""

    number: int
    at: datetime
    work: list[Work] = field(default_factory=list)

    def results(self, jobs):
        return {one.job: one.result for one in self.work if one.job in jobs}.values()

    def result(self, jobs=TESTS):
        found = self.results(jobs)
        return None if "cancelled" in found else "failed" if "failed" in found else "passed"

    def ever_failed(self, jobs=TESTS):
        return any(one.result == "failed" for one in self.work if one.job in jobs)

    @property
    def minutes_at_work(self):
        return len({one.start + n * MINUTE for one in self.work for n in range(one.took)})

    @property
    def longest_wait(self):
        return max(one.waited for one in self.work)


def play(story, workflows, nights, dice, polled):
    """Plays the nights, and gives each workflow's runs. The bot looks on the `polled` share."""
    ledger = {name: [] for name in workflows}
    broken = {name: {job: dice.random() < 0.3 for job in TESTS} for name in workflows}
    made = {}
    for night in range(nights):
        story.until(3)
        slot = story.clock.now()
        story.until(9)
        for name, workflow in workflows.items():
            if dice.random() < 0.2:
                job = dice.choice(list(TESTS))
                broken[name][job] = not broken[name][job]
            results = {job: "failed" if broken[name][job] else "passed" for job in TESTS}
            if night % 9 == 5 and dice.random() < 0.6 and night < nights - 1:
                results = dict.fromkeys(TESTS, "cancelled")
            entry = Entry(night + 1, slot, [_work(*one, slot, dice) for one in results.items()])
            run = workflow.start([], ago=story.clock.now() - slot)
            ended = max(one.end for one in entry.work)
            run.finish(jobs=list(map(_job, entry.work)), ago=story.clock.now() - ended)
            made[name, entry.number] = run
            ledger[name].append(entry)
        if dice.random() < polled:
            story.poll_all()
        for name, entries in ledger.items():
            red = [one for one in entries[-8:] if one.result() == "failed"]
            if red and (dice.random() < 0.15 or night == nights - 1):
                entry = dice.choice(red)
                is_last = entry is entries[-1]
                _run_again(story, made[name, entry.number], entry, is_last, dice)
    story.until(20)
    story.poll_all()
    return ledger


def _run_again(story, run, entry, may_pass, dice):
    """Runs its failed jobs again. An old run fails again, as it has its old commit."""
    result = "passed" if may_pass and dice.random() < 0.6 else "failed"
    latest = {one.job: one.result for one in entry.work}
    failed = [job for job in latest if latest[job] == "failed"]
    again = [_work(job, result, story.clock.now(), dice) for job in failed]
    run.rerun()
    story.clock.advance_to(max(one.end for one in again))
    run.finish(jobs=list(map(_job, again)))
    entry.work += again


def _work(job, result, queued, dice):
    waited = dice.choice((0, 1, 4, 17, 100))
    return Work(job, f"node-{dice.randrange(3)}", queued, waited, dice.randint(5, 50), result)


def _job(work):
    times = {"runner": work.runner, "waited": work.waited * MINUTE, "took": work.took * MINUTE}
    if work.result == "cancelled":
        return Job.cancelled_by("alice", work.job, **times)
    return pytest_job([TESTS[work.job]] * (work.result == "failed"), work.job, **times)


def streaks(entries, jobs=TESTS):
    """The runs with a result, cut where the result changes."""
    decided = (one for one in entries if one.result(jobs))
    return [list(same) for _, same in groupby(decided, lambda one: one.result(jobs))]


def breakages(entries, jobs=TESTS):
    """When each stretch of failed runs began, and when the next green attempt did."""
    found = streaks(entries, jobs)
    return [
        (streak[0].at, following[0].work[-1].queued if following else None)
        for streak, following in zip(found, [*found[1:], None], strict=True)
        if streak[0].result(jobs) == "failed"
    ]


def minutes(text):
    """Reads `1d 2h`, `3m 30s` and their like."""
    units = {"d": 1440, "h": 60, "m": 1, "s": 1 / 60}
    return sum(int(part[:-1]) * units[part[-1]] for part in text.split())
