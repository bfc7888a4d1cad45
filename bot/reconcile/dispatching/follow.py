"""Follows a run that the bot has started, through GitHub's passing faults."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from bot.decide.retry import possible_runs
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import BadCredentials, NotFound, NotSent, RateLimited, Unanswered
from bot.model.runs import Run
from bot.model.writes import Write
from bot.reconcile.bot import Bot
from bot.reconcile.spending import identify

PATIENCE = timedelta(minutes=15)  # with faults in a row
SLOWEST_POLL = 15  # seconds
_PAUSES_FOR_A_NEW_RUN = (1, 1, 2, 3, 5, 8)


def find_run(bot: Bot, api: Api, write: Write) -> Write:
    """For a dispatch whose run GitHub did not name. Comes back as it was if that stays unclear."""
    for pause in _PAUSES_FOR_A_NEW_RUN if write.kind == "dispatch" else ():
        bot.clock.sleep(pause)  # first, so that a rival dispatch has had time to show too
        try:
            listed = runs.newest(api, write.workflow or 0)
        except (Unanswered, NotSent):
            continue
        if possible_runs(write, listed, bot.github.identity):
            return identify(bot, write, listed)
    return write


def follow(
    bot: Bot, api: Api, run_id: int, attempt: int, on_fault: Callable[[Exception], None]
) -> Iterator[Run]:
    """The run with its jobs, again and again until that attempt has finished."""
    pause, last_seen = 1.0, bot.clock.now()
    while True:
        try:
            if not (run := runs.run(api, run_id)):
                raise NotFound(f"{api.repo} has no run {run_id}; it may have been deleted")
            if run.attempt >= attempt:  # right after a re-run, the old attempt may still show
                yield (run := runs.with_jobs(api, run))
                if run.finished:
                    return
            elif bot.clock.now() - last_seen > PATIENCE:
                raise Unanswered("the re-run has not started")
            last_seen = bot.clock.now() if run.attempt >= attempt else last_seen
        except RateLimited as error:
            on_fault(error)
            bot.clock.sleep(max(0, (error.until - bot.clock.now()).total_seconds()))
            last_seen = bot.clock.now()
        except (Unanswered, NotSent, NotFound) as error:
            if isinstance(error, BadCredentials) or bot.clock.now() - last_seen > PATIENCE:
                raise
            on_fault(error)
        bot.clock.sleep(pause)
        pause = min(pause * 1.5, SLOWEST_POLL)
