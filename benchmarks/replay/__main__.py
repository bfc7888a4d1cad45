"""Times a replay of 90 nights of 20 jobs, and compares replays with what a live bot wrote.

Usage: python -m benchmarks.replay [SEEDS]. Differences go to standard error. Exits 1 if a target
is missed.
"""

import re
import sys
import time
from difflib import unified_diff

from benchmarks.failures.mixing import draw
from benchmarks.replay.live import play_live, replayed
from benchmarks.stage import new_story
from benchmarks.table import report
from bot.demo.standin import Job
from tests.story import broken

NIGHTS, JOBS = 90, 20
STEPS = {f"Step {number}": "success" for number in range(10)}


def speed(subject, failed_jobs):
    """`failed_jobs` gives a night's number of failed jobs."""
    with new_story() as story:
        for night in range(NIGHTS):
            story.repo.commit(f"Change {night}", files=[f"src/m{night % 7}.py"])
            jobs = [Job(f"test ({leg})", steps=STEPS) for leg in range(JOBS)]
            red = [broken(job.name) for job in jobs[: failed_jobs(night)]]
            story.night(jobs=[*red, *jobs[len(red) :]])
        began, began_cpu = time.monotonic(), time.process_time()
        result = story.cli("replay", "acme/gpu", "--since", f"{NIGHTS + 1}d", "--json")
        seconds, cpu = time.monotonic() - began, time.process_time() - began_cpu
        if result.code:
            sys.exit(result.err)
        forecast = re.search(r"about ([\d,]+)", result.err)[1]
        measured = (
            f"{cpu:.0f} s of CPU, {seconds:.0f} s in all; {len(result.json['events'])} events;"
            f" {story.hub.quota.spent} requests, {forecast} forecast"
        )
    return f"{NIGHTS} nights of {JOBS} jobs, {subject}", "under 60 s of CPU", measured, cpu < 60


def agreement(seeds):
    same = total = 0
    for seed in range(seeds):
        with new_story() as story:
            live = play_live(story, draw(seed, 30))
            again = replayed(story, "--since", "31d")
        same, total = same + (live == again), total + len(live)
        for line in unified_diff(_lines(live), _lines(again), f"seed {seed}", "replay", n=1):
            print(line, file=sys.stderr)
    subject = "Simulated months whose replay equals what the live bot wrote"
    return subject, "all", f"{same} of {seeds}, with {total} writes", same == seeds


def _lines(written):
    return [line for one in written for line in (one.action, one.title, *one.text.splitlines())]


def rows(seeds):
    yield speed("four breakages", lambda night: 3 * (night % 22 in (10, 11, 12, 13)))
    yield speed("always red", lambda night: 2 + night // 10)
    yield agreement(seeds)


if __name__ == "__main__":
    sys.exit(report(rows(int(sys.argv[1]) if sys.argv[1:] else 10)))
