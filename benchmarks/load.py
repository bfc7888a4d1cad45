"""The daemon in a storm of red runs, beside stalled downloads, and in a busy repository.

Usage: python -m benchmarks.load [storm] [stalls] [busy]. Exits 1 if a target is missed.
"""

import sys
import time
from contextlib import contextmanager
from datetime import timedelta

from benchmarks.stage import new_story
from benchmarks.table import report
from bot.core.clock import Clock
from bot.demo.standin import Job
from bot.service.daemon import Daemon
from tests import workflows
from tests.story import broken

SECONDS_A_REQUEST = 0.2 / 4  # each is taken to last 0.2 s, and four are under way at once
LEGS = [f"test ({leg})" for leg in range(20)]


def a_repository_each(story, count):
    names = [f"fleet/repo-{number}" for number in range(count)]
    story.configure({"watches": [{"repo": name, "workflow": "nightly.yml"} for name in names]})
    return [story.hub.repo(name).workflow() for name in names]


@contextmanager
def daemon_of(story):
    with story.bot() as bot:
        daemon = Daemon(bot)
        try:
            daemon.settle()
            yield daemon
        finally:
            story.hub.heal()
            daemon.stop()


def storm(watches=200):
    """All go red at once, with 20 failed jobs each and five commits since the night before."""
    with new_story() as story:
        nightlies, hub = a_repository_each(story, watches), story.hub
        story.until(3, 30)
        for nightly in nightlies:
            nightly.run(jobs=[Job(name) for name in LEGS])
        with daemon_of(story) as daemon:
            story.wait(days=1)
            for nightly in nightlies:
                for number in range(5):
                    nightly.repo.commit(f"Change {number}", [f"src/part_{number}.py"])
                nightly.run(jobs=[broken(name) for name in LEGS])
            began = story.clock.now()
            hub.quota.forget()
            hub.before("*", "*", lambda _: story.clock.sleep(SECONDS_A_REQUEST), times=None)

            def run_until(span, step):
                while story.clock.now() < began + span:
                    daemon.settle()
                    story.wait(minutes=step)
                return [issue for nightly in nightlies for issue in nightly.repo.issues]

            issues = run_until(timedelta(minutes=10), 5)
            last = max(issue.created_at for issue in issues) - began
            with_cause = sum("the tensor is empty" in issue.body for issue in issues)
            yield (
                f"A storm of {watches} red watches: their issues",
                "all open within 10 min",
                f"{len(issues)} in {last.total_seconds() / 60:.1f} min, {with_cause} with a cause",
                len(issues) == with_cause == watches and last <= timedelta(minutes=10),
            )
            run_until(timedelta(minutes=55), 10)
            spent = hub.quota.spent
            yield "The storm's first hour", "at most 4,000 quota", f"{spent:,}", spent <= 4000
            hours = 1
            while hours < 8 and any("not been read" in issue.body for issue in issues):
                hours += 1
                issues = run_until(timedelta(hours=hours), 30)
            comments = sum(len(issue.comments) for issue in issues)
            yield (
                "The storm's other logs",
                "read later, in silence",
                f"within {hours} h; {len(issues)} issues, {comments} comments",
                hours < 8 and (len(issues), comments) == (watches, 0),
            )


def stalls():
    """On real time. Eight watches' logs never come, and a ninth goes red right after them."""
    for what, stall in (("body", "drip"), ("headers", "drip_headers"), ("answer", "hang")):
        with new_story(Clock()) as story:
            *stalled, other = a_repository_each(story, 9)
            with daemon_of(story) as daemon, story.bot() as bot:
                names = [watch.name for watch in bot.config.watches]
                fault = getattr(story.hub, stall)("GET", "/blobs/*", times=None, **_slowly(stall))
                fault.where = lambda request, other=other: not _is_of(other, request)
                for nightly in (*stalled, other):
                    nightly.run(jobs=[broken(name) for name in LEGS[:3]])
                began = time.monotonic()
                bot.store.watches.wake(names)
                daemon.start()
                waits = [_until_filed(some, began) for some in ([other], stalled)]
            yield (
                f"Another watch's issue beside eight downloads with a stalled {what}",
                "under 15 s",
                f"{waits[0]:.1f} s; their own after {waits[1]:.0f} s",
                waits[0] < 15 and "the tensor is empty" in other.repo.issues[0].body,
            )


def _slowly(stall):
    return {} if stall == "hang" else {"every": 1}


def _is_of(nightly, request):
    return any(str(job.id) in request.path for run in nightly.runs for job in run.jobs)


def _until_filed(nightlies, began):
    while not all(one.repo.issues for one in nightlies) and time.monotonic() - began < 180:
        time.sleep(0.05)
    return time.monotonic() - began


def busy(hours=3):
    """Each minute a pull request runs the workflow, and somebody opens an issue or a commit."""
    for what, live, red in (("idle", 0, 0), ("with a live run", 1, 0), ("red and live", 1, 1)):
        with new_story() as story:
            story.nightly.edit(workflows.ON_PUSH)
            story.nightly.run(jobs=[broken() if red else Job()])
            for _ in range(40):
                story.nightly.run(fork=True)
            if live:
                story.nightly.start()
            with daemon_of(story) as daemon:
                story.hub.quota.forget()
                for minute in range(60 * hours - 1):
                    story.wait(minutes=1)
                    story.nightly.run(fork=True)
                    story.repo.open_issue("A question", "", by="alice")
                    story.repo.commit(f"Change {minute}", ["src/kernel.py"])
                    daemon.settle()
            cost = story.hub.quota.worst_hour()
            yield f"A watch in a busy repository, {what}", "under 25 quota an hour", cost, cost < 25


if __name__ == "__main__":
    parts = {"storm": storm, "stalls": stalls, "busy": busy}
    if not set(chosen := sys.argv[1:] or parts) <= set(parts):
        sys.exit(__doc__)
    sys.exit(report(row for name in chosen for row in parts[name]()))
