"""Plays nights of a large test suite, and checks what the bot says against what happened.

Usage: python -m benchmarks.failures [--seeds 3] [--first-seed 0] [--nights 90] [--tests 2000]

The seeds take turns in what names the tests that passed: nothing, the log, or JUnit reports.
It exits with 1 if the bot said anything wrong.
"""

import argparse
import random
import re
import sys
from collections import Counter
from contextlib import ExitStack

from benchmarks.failures.stage import staged
from benchmarks.failures.suite import STYLES, Night, Suite
from tests.story import Story

FAULTS = ("missed", "repeated", "wrongly fixed", "wrongly dated")
LOSE_DATABASE = 0.03  # the chance each night


def play(story: Story, seed: int, nights: int, tests: int) -> Counter[str]:
    dice, style = random.Random(seed), STYLES[seed % len(STYLES)]
    suite, tally = Suite(tests, style, dice), Counter[str]()
    story.watch(**{"tests": {"artifacts": "junit-*"}} if style == "junit" else {})
    past: list[Night] = []
    failing_since: dict[str, int] = {}
    with ExitStack() as running:
        bot = running.enter_context(story.bot())
        for number in range(1, nights + 1):
            if dice.random() < LOSE_DATABASE:
                running.close()
                story.lose_database()
                bot = running.enter_context(story.bot())
                tally["lost databases"] += 1
            past.append(night := suite.next_night())
            story.repo.commit(f"Change {number}", files=[f"src/m{dice.randrange(40)}.py"])
            run = story.night(jobs=night.jobs)
            for name, report in night.reports.items():
                run.upload(name, {"report.xml": report})
            new = night.failed - suite.flaky - set(failing_since)
            failing_since = {t: n for t, n in failing_since.items() if t not in night.seen_to_pass}
            failing_since |= dict.fromkeys(new, number)

            found = judge_the_news(news_of_a_pass(story, bot), new, night.failed & suite.flaky)
            for one in bot.store.evidence.get("nightly").failures:
                test = one.symptom.test
                if one.fixed_in and test:
                    found["wrongly fixed"] += test not in past[one.fixed_in.number - 1].passed
                elif test in failing_since:
                    found["wrongly dated"] += one.first.number != failing_since[test]
            for fault in filter(found.get, FAULTS):
                print(f"seed {seed}, run {number}: {found[fault]} {fault}", file=sys.stderr)
            tally.update(found)
    return tally


def news_of_a_pass(story: Story, bot) -> list[str]:
    """The comments that one poll made, and the top of an issue that it opened."""
    before = len(story.hub.writes)
    [status] = bot.poll(bot.config.watches)
    if status.error:
        sys.exit(status.error)
    posts = [write for write in story.hub.writes[before:] if write.method == "POST"]
    bodies = (post.json["body"] for post in posts if post.path.endswith(("/issues", "/comments")))
    return [re.split(r"<details>|Red for", body)[0] for body in bodies]


def judge_the_news(texts: list[str], new: set[str], flakes: set[str]) -> Counter[str]:
    """A long list is cut short, so the tests that it does not name are checked by their count."""
    text = "\n".join(texts)
    named = set(re.findall(r"- `(tests/\S+)`", text))
    count = max(map(int, re.findall(r"\((\d+) failures\)", text)), default=len(named))
    unnamed = count - len(named)
    too_many = max(0, unnamed - len((new | flakes) - named))
    return Counter(
        {
            "new failures": len(new),
            "nights with one": bool(new),
            "missed": max(0, len(new - named) - unnamed),
            "repeated": len(named - new - flakes) + too_many + len(texts[1:]),
            "comments": len(texts),
            "for a flake alone": bool(named) and named <= flakes and not new,
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--nights", type=int, default=90)
    parser.add_argument("--tests", type=int, default=2000)
    options, total = parser.parse_args(), Counter[str]()
    columns = (
        "new failures",
        "nights with one",
        "lost databases",
        *FAULTS,
        "comments",
        "for a flake alone",
    )
    print(f"| seed | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        with staged() as story:
            tally = play(story, seed, options.nights, options.tests)
        figures = " | ".join(str(tally[name]) for name in columns)
        print(f"| {seed}, {STYLES[seed % len(STYLES)]} | {figures} |", flush=True)
        total.update(tally)
    weeks = options.seeds * options.nights / 7
    print(f"\nComments and new issues per week: {total['comments'] / weeks:.1f}")
    sys.exit(any(total[fault] for fault in FAULTS))


if __name__ == "__main__":
    main()
