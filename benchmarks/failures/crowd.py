"""Times the passes over a watch that has had very many failing tests for 30 nights.

Usage: python -m benchmarks.failures.crowd [--failures 500 5000]
"""

import argparse
import time

from benchmarks.failures.stage import staged
from tests.failures.suites import LOST_PEER, RING, pytest_job
from tests.story import Story

SHARDS, NIGHTS = 5, 30


def night(story: Story, failures: int, more: dict[str, str]) -> None:
    errors = [
        (f"tests/test_m{n % 300}.py::test_op[{n}-bfloat16]", f"AssertionError: {n} elements differ")
        for n in range(failures)
    ]
    shards = (dict(errors[shard::SHARDS]) | more for shard in range(SHARDS))
    story.night(jobs=[pytest_job(failed, f"test ({n})") for n, failed in enumerate(shards)])


def measure(story: Story, failures: int) -> None:
    with story.bot() as bot:

        def poll() -> str:
            start = time.process_time()
            bot.poll(bot.config.watches)
            return f"{time.process_time() - start:.1f} s"

        night(story, 0, {})
        for _ in range(NIGHTS - 1):
            night(story, failures, {})
        first = poll()
        night(story, failures, {RING: LOST_PEER})
        news, _, spent = poll(), poll(), story.hub.quota.spent
        idle, paid = poll(), story.hub.quota.spent - spent
    [comment] = story.comments
    assert RING in comment
    print(f"| {failures:,} | {first} | {news} | {idle}, {paid} paid | {len(story.issue.body):,} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--failures", type=int, nargs="+", default=[500, 5000])
    counts = parser.parse_args().failures
    print("| Failures | First start | A new night | Idle | Characters |\n|---|---|---|---|---|")
    for failures in counts:
        with staged() as story:
            measure(story, failures)


if __name__ == "__main__":
    main()
