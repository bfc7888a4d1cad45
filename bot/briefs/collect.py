"""Adds to a brief what only GitHub has: the traceback, the step's settings and unread logs."""

import mmap
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from tempfile import TemporaryFile

from bot.briefs.quotes import quote_of
from bot.briefs.records import Brief, LoggedJob
from bot.briefs.step_settings import step_settings
from bot.core.errors import BotError
from bot.core.runs import Job
from bot.failures.reproduction import step_and_command
from bot.github import logs, repos
from bot.github.api import Api
from bot.logs.collect import SECONDS_PER_LOG
from bot.logs.diagnosis.rules import Rules
from bot.logs.failed_steps import printed_variables
from bot.logs.read import read_log
from bot.logs.tests.log import LogTests
from bot.workflow.scripts import scripts_of

MAX_BYTES = 1024**3  # of the failed job's log, which is held in a temporary file


def with_live_logs(brief: Brief, api: Api, rules: Rules) -> Brief:
    """The same brief, with a gap for each log that cannot be read. Nothing is stored."""
    if job := brief.latest.job:
        try:
            brief = _with_a_quote(brief, job, api, rules)
        except BotError as error:
            brief = _with_a_gap(brief, "The failed job's log", error)
    if (job := brief.good.job) and job.started and not brief.good.log:
        try:
            brief = replace(brief, good=_read(job, api, rules))
        except BotError as error:
            brief = _with_a_gap(brief, "The last good run's log", error)
    return brief


def _with_a_quote(brief: Brief, job: Job, api: Api, rules: Rules) -> Brief:
    if not job.started:
        return brief
    with TemporaryFile() as held:

        def hold(block: bytes) -> None:
            held.write(block)

        read = _read(job, api, rules, [hold], tests := LogTests())
        if not (read.log and held.tell()):
            return brief
        held.flush()
        with mmap.mmap(held.fileno(), 0, access=mmap.ACCESS_READ) as text:
            quote = quote_of(brief.leg.symptom, text, read.log.diagnosis, tests.outcomes())
            step, command = step_and_command(brief.leg, read.log)
            variables = printed_variables(text, step)
    if not read.log.unread:
        brief = replace(brief, quote=quote, latest=read)
        return _with_settings(brief, step.script, variables, api) if command else brief
    brief = replace(brief, quote=quote, latest=brief.latest if brief.latest.log else read)
    return _with_a_gap(brief, "The end of the failed job's log", read.log.unread)


def _with_settings(brief: Brief, script: str, variables: dict[str, str] | None, api: Api) -> Brief:
    """Reads the workflow file as it was in the run that failed."""

    def read(path: str) -> str:
        if not (found := repos.file(api, path, brief.leg.latest.sha)):
            raise BotError(f"the run's commit has no {path}")
        return found[1].decode(errors="replace")

    try:
        scripts = scripts_of(brief.leg.job, f"{repos.WORKFLOWS}/{brief.watch.workflow}", read)
        return replace(brief, settings=step_settings(script, variables, scripts))
    except BotError as error:
        return _with_a_gap(brief, "The workflow file", error)


def _read(
    job: Job,
    api: Api,
    rules: Rules,
    readers: Iterable[Callable[[bytes], None]] = (),
    tests: LogTests | None = None,
) -> LoggedJob:
    with closing(logs.stream(api, job.id)) as chunks:
        log = read_log(
            chunks,
            rules,
            failed_step=None if job.conclusion == "success" else job.failed_step or "",
            max_bytes=MAX_BYTES,
            seconds=SECONDS_PER_LOG,
            readers=readers,
            tests=tests,
        )
    return LoggedJob(job, log)


def _with_a_gap(brief: Brief, what: str, why: object) -> Brief:
    return replace(brief, gaps=(*brief.gaps, f"{what} could not be read: {why}"))
