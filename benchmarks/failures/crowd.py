"""Times the passes over a watch that has had very many failing tests for a month."""

import argparse
import sys
import time

from benchmarks.failures.history import Test, Trouble
from benchmarks.failures.jobs import Case, Work
from benchmarks.failures.output import log
from benchmarks.failures.play import poll
from benchmarks.stage import new_story
from bot.demo.standin import Job
from bot.web.server import ease_the_collector
from tests.story import Story

SHARDS, NIGHTS = 5, 30
NEW_NIGHT_TARGET, IDLE_TARGET = 5.0, 0.3  # seconds of CPU
NEW_TEST, NEW_ERROR = "tests/test_ring.py::test_allreduce", "RuntimeError: rank 3 lost its peer"


def night(story: Story, errors: dict[str, str]) -> None:
    """A run in which these tests fail, spread over the shards."""
    test = Test("test_op", "ops")
    cases = [Case(test, name, Trouble(error, "crowd")) for name, error in errors.items()]
    jobs = []
    for shard in range(SHARDS):
        passing = Case(test, f"tests/test_io.py::test_load[{shard}]", None)
        work = Work(f"test ({shard})", "ops", cases=[*cases[shard::SHARDS], passing])
        jobs.append(
            Job(work.name, failed_step="Run tests" if work.failed else None, log=log(work, "quiet"))
        )
    story.night(jobs=jobs)


def cpu_of_a_pass(bot) -> float:
    start = time.process_time()
    poll(bot)
    return time.process_time() - start


def measure(story: Story, failures: int) -> bool:
    """Prints one row, and returns whether it meets the targets."""
    known = {
        f"tests/test_m{n % 300}.py::test_op[{n}-bfloat16]": f"AssertionError: {n} elements differ"
        for n in range(failures)
    }
    night(story, {})
    for _ in range(NIGHTS - 1):
        night(story, known)
    with story.bot() as bot:
        ease_the_collector()  # as `bot serve` does before its first pass
        first_start = cpu_of_a_pass(bot)
        night(story, known | {NEW_TEST: NEW_ERROR})
        new_night = cpu_of_a_pass(bot)
        poll(bot)  # It pays once for reading back what it wrote.
        spent = story.hub.quota.spent
        story.wait(minutes=2)
        idle, paid = cpu_of_a_pass(bot), story.hub.quota.spent - spent
    [comment] = story.comments
    listed = story.cli("failures", "--json").json["failures"]
    assert NEW_TEST in comment, comment
    assert len(listed) == failures + 1, f"{len(listed)} failures are listed"
    times = f"{first_start:.1f} s | {new_night:.1f} s | {idle:.2f} s"
    print(f"| {failures:,} | {times} | {paid} | {len(story.issue.body):,} |", flush=True)
    return new_night <= NEW_NIGHT_TARGET and idle <= IDLE_TARGET and not paid


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.failures.crowd", description=__doc__)
    parser.add_argument("--failures", type=int, nargs="+", default=[5000], metavar="COUNT")
    counts, met = parser.parse_args().failures, True
    print("| Failures | First start | A new night | An idle pass | Its quota | Characters |")
    print("|---|---|---|---|---|---|")
    for failures in counts:
        with new_story() as story:
            met &= measure(story, failures)
    sys.exit(not met)


if __name__ == "__main__":
    main()
