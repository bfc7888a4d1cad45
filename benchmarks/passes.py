"""What one pass costs, by the length of the history and the width of a run.

Usage: python -m benchmarks.passes. Exits 1 if a target is missed.
"""

import sys
import time
from statistics import median

from benchmarks.stage import new_story
from benchmarks.table import report
from bot.demo.standin import Job
from bot.github.budget import Budget, Detail
from tests import workflows
from tests.story import broken

STEPS = {f"Step {number}": "success" for number in range(10)}


def legs(name, count, **how):
    return [Job(f"{name} ({leg})", **how) for leg in range(count)]


def timed_pass(bot):
    """The CPU seconds of one pass. The stand-in answers in other threads, and is not counted."""
    [watch] = bot.config.watches
    bot.store.watches.start([watch.name])
    began = time.thread_time()
    result = bot.runner.pass_if_due(watch, Budget(seconds=dict.fromkeys(Detail, 600)))
    seconds = time.thread_time() - began
    if result.status.error:
        sys.exit(result.status.error)
    return seconds


def idle_pass(story, bot):
    def once():
        story.wait(minutes=2)
        return timed_pass(bot)

    return median(once() for _ in range(15))


def history(width):
    """By day: an idle pass while green, one while red, and the database's size in MiB."""
    green = legs("test", width, steps=STEPS)
    red = [*green[1:], broken(green[0].name)]
    with new_story() as story, story.bot() as bot:
        for day in range(1, 181):
            story.night(jobs=red if day % 18 == 0 else green)
            timed_pass(bot)
            if day in (17, 179):
                while_green = idle_pass(story, bot)
            if day in (18, 180):
                bot.store.prune(bot.config.history)
                bot.store.compact()
                yield while_green, idle_pass(story, bot), story.database.stat().st_size / 2**20


def red_run(story, width):
    story.night(jobs=legs("test", width, steps=STEPS))
    failed = [broken(f"test ({leg})") for leg in range(width) if leg % 20 == 0]
    passed = [job for leg, job in enumerate(legs("test", width, steps=STEPS)) if leg % 20]
    story.night(jobs=[*failed, *passed])


def live_run(story, width):
    story.night()
    story.until(3, 30)
    story.nightly.start([*legs("build", width // 2), *legs("test", width // 2, status="queued")])
    story.wait(hours=4)


def first_pass(arrange, width):
    with new_story() as story, story.bot() as bot:
        story.nightly.edit(workflows.STAGED)
        arrange(story, width)
        return timed_pass(bot)


def rows():
    first_pass(red_run, 20)  # so that nothing measured is done for the first time
    short, long = history(200)
    for place, colour in enumerate(("green", "red")):
        before, after = short[place] * 1000, long[place] * 1000
        yield (
            f"An idle pass, 200 jobs a run, {colour}: 18 → 180 days",
            "under 60 ms, and within 1.5 times",
            f"{before:.0f} → {after:.0f} ms",
            after < 60 and after < 1.5 * before,
        )
    for width, size in ((200, long[2]), (3, list(history(3))[1][2])):
        yield f"One watch's database at 180 days, {width} jobs a run", "", f"{size:.2f} MiB", True
    for subject, arrange in (
        ("The pass that files a red run, a twentieth of its jobs failed", red_run),
        ("The pass that finds a live run stuck, half its jobs needing the rest", live_run),
    ):
        seconds = [first_pass(arrange, width) for width in (200, 800, 2000)]
        yield (
            f"{subject}: 200 → 800 → 2,000 jobs",
            "at most 10 times",
            " → ".join(f"{one:.2f}" for one in seconds) + " s",
            seconds[-1] <= 10 * seconds[0],
        )


if __name__ == "__main__":
    sys.exit(report(rows()))
