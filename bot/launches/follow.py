"""Follows a run that the bot has started, through GitHub's passing faults."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from bot.core.clock import Clock
from bot.core.runs import Run
from bot.core.writes import Write
from bot.database.journal import Journal
from bot.github import runs
from bot.github.api import Api
from bot.github.errors import BadCredentials, NotFound, NotSent, RateLimited, Unanswered
from bot.launches.retry_rules import possible_runs
from bot.launches.spending import identify

PATIENCE = timedelta(minutes=15)  # with faults in a row
SLOWEST_POLL = 15  # seconds
_PAUSES_FOR_A_NEW_RUN = (1, 1, 2, 3, 5, 8)


def find_run(api: Api, write: Write, identity: str, journal: Journal, clock: Clock) -> Write:
    """Looks for a dispatch's run, which GitHub did not name. It may stay unknown."""
    for pause in _PAUSES_FOR_A_NEW_RUN if write.kind == "dispatch" else ():
        clock.sleep(pause)  # first, so that a rival dispatch has had time to show too
        try:
            listed = runs.newest(api, write.workflow or 0)
        except (Unanswered, NotSent):
            continue
        if found := identify(write, listed, identity):
            journal.record(found)
            return found
        if possible_runs(write, listed, identity):
            break
    return write


def follow(
    api: Api, run_id: int, attempt: int, clock: Clock, on_fault: Callable[[Exception], None]
) -> Iterator[Run]:
    """The run with its jobs, again and again until that attempt has finished."""
    pause, last_seen = 1.0, clock.now()
    while True:
        try:
            if not (run := runs.run(api, run_id)):
                raise NotFound(f"{api.repo} has no run {run_id}; it may have been deleted")
            if run.attempt >= attempt:  # right after a re-run, the old attempt may still show
                yield (run := runs.with_jobs(api, run))
                if run.finished:
                    return
            elif clock.now() - last_seen > PATIENCE:
                raise Unanswered("the re-run has not started")
            last_seen = clock.now() if run.attempt >= attempt else last_seen
        except RateLimited as error:
            on_fault(error)
            clock.sleep(max(0, (error.until - clock.now()).total_seconds()))
            last_seen = clock.now()
        except (Unanswered, NotSent, NotFound) as error:
            if isinstance(error, BadCredentials) or clock.now() - last_seen > PATIENCE:
                raise
            on_fault(error)
        clock.sleep(pause)
        pause = min(pause * 1.5, SLOWEST_POLL)
