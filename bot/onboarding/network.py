"""Checks what an answering API does not prove: log storage, the host's clock, and commands."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import timedelta
from itertools import islice

from bot.core.durations import format_duration
from bot.core.runs import Run
from bot.github import logs, repos
from bot.github.api import Api
from bot.github.errors import Forbidden, NotFound, Rejected, StorageBlocked, Unanswered
from bot.onboarding.results import CheckResult, fault

LOGS_TO_TRY = 3  # some may have expired, or not be uploaded yet


def check_log_storage(api: Api, opened: Iterable[Run]) -> Iterator[CheckResult]:
    """Downloads the start of one log from `opened`, which are runs with their jobs."""
    jobs = (job for run in opened for job in run.jobs or ())
    ran = (job for job in jobs if job.status == "completed" and job.conclusion != "skipped")
    for job in islice(ran, LOGS_TO_TRY):
        try:
            with closing(logs.stream(api, job.id, api.transport.seconds)) as chunks:
                next(chunks, None)
        except NotFound:
            continue
        except StorageBlocked as error:
            yield fault(error)
        except (Rejected, Unanswered) as error:
            yield CheckResult(
                "warning", f"a log could not be read, so issues may lack a cause: {error}"
            )
        else:
            yield CheckResult("ok", "logs can be downloaded")
        return
    yield CheckResult(
        "note", "there is no log to download yet, so the way to log storage is untested"
    )


def check_clock(api: Api) -> Iterator[CheckResult]:
    """Reports how far the host's clock is from GitHub's."""
    repos.repository(api)  # every reply sets the clock
    correction = api.transport.clock.correction
    if abs(correction) < timedelta(seconds=30):
        yield CheckResult("ok", "this host's clock agrees with GitHub's")
        return
    minutes = timedelta(minutes=max(1, round(abs(correction) / timedelta(minutes=1))))
    side = "behind" if correction > timedelta() else "ahead of"
    yield CheckResult(
        "warning",
        f"this host's clock is about {format_duration(minutes)} {side} GitHub's. The bot goes by"
        " GitHub's time, but the times in its log are the host's; turn on NTP to mend them",
    )


def check_commands(api: Api, login: str) -> Iterator[CheckResult]:
    """Whether the bot may look up a commenter's role in the repository where issues are filed.

    `login` is anyone's, such as the bot's own: the refusal does not depend on who is asked about.
    """
    try:
        repos.may_write(api, login)
    except Forbidden as error:
        advice = "; give its owner the write role there" if error.lacks_a_permission else ""
        yield CheckResult(
            "warning",
            f"`/bot` commands cannot be authorised in {api.repo}, because the token may not look up"
            f" people's roles (GitHub: {error.said}){advice}",
        )
    else:
        yield CheckResult("ok", f"`/bot` commands can be authorised in {api.repo}")
