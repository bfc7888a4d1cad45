"""Plays one history with the real bot, and scores it."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from benchmarks.failures.history import History
from benchmarks.failures.jobs import work_of
from benchmarks.failures.nightly import perform
from benchmarks.failures.said import Post, Said
from benchmarks.failures.score import Score
from benchmarks.failures.truth import Truth
from benchmarks.stage import new_story
from tests.story import Story

SLOW_ANSWER = 0.06  # seconds


def play(history: History, show: Callable[[Truth, Said], None]) -> Score:
    truth = Truth()
    score = Score(truth)
    with new_story() as story, ExitStack() as running:
        story.watch(**{"tests": {"artifacts": "test-results*"}} if history.style == "junit" else {})
        bot = running.enter_context(story.bot())
        for night in history.until(history.length):
            work = work_of(history, night)
            truth.observe(night, work)
            moments = perform(story, history, night, work)
            if night.number < history.first_start:
                list(moments)
                continue
            if night.database_lost:
                running.close()
                story.lose_database()
                bot = running.enter_context(story.bot())
            if night.number == history.first_start > 1:
                story.hub.before("GET", "*", lambda _: time.sleep(SLOW_ANSWER), times=None)
            said = _listen(story, bot, moments)
            story.hub.heal()
            show(truth, said)
            score.judge(said)
    return score


def poll(bot) -> None:
    """Makes one pass, and stops the benchmark if that fails."""
    [status] = bot.poll(bot.config.watches)
    if status.error:
        raise RuntimeError(status.error)


def _listen(story: Story, bot, moments: Iterator[None]) -> Said:
    """Polls at each moment of a night, and gathers what the bot says."""
    said, before = Said(), len(story.hub.writes)
    for _ in moments:
        poll(bot)
    for write in story.hub.writes[before:]:
        if write.method == "POST" and write.path.endswith(("/issues", "/comments")):
            said.posts.append(Post(write.json["body"], write.path.endswith("/issues")))
        elif write.method == "PATCH" and write.json.get("state") == "closed":
            said.closed = True
    said.is_open = bool(story.repo.open_issues)
    said.entries = story.cli("failures", "--json").json["failures"]
    return said
