"""One run of the action: the guards, a poll, and the job summary."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, field, replace
from io import StringIO
from pathlib import Path

from pydantic import SecretStr

from bot.action.job import Job, read_job, why_not_to_wake
from bot.action.other_issues import kept_elsewhere, left_behind
from bot.action.privacy import refuse_private, refuse_what_was_read
from bot.action.state import State, prepare_state
from bot.action.watches import config_of
from bot.cli import session
from bot.cli.logs import configure_logging
from bot.cli.output import say
from bot.cli.status import print_statuses
from bot.config import Config, Settings, load_settings
from bot.core.errors import BadInput, BotError
from bot.core.redact import clean
from bot.github import repos
from bot.github.api import Api
from bot.github.credentials import Token
from bot.health.status import Status
from bot.issues import section
from bot.onboarding.check import bare_bot
from bot.render.markdown import fit
from bot.render.templates import Templates
from bot.service.assembly import Bot, open_bot
from bot.service.matching import unmatched_patterns

MAX_SUMMARY = 250_000  # characters; GitHub drops a summary of over 1 MiB


@dataclass
class Report:
    """What the job summary tells."""

    skipped: str = ""  # why there was no poll
    dry_run: bool = False
    statuses: list[Status] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[BotError] = field(default_factory=list)
    log: StringIO = field(default_factory=StringIO)  # held back until it is known to be harmless

    def forget(self) -> None:
        """Drops all that the poll has found."""
        self.statuses, self.warnings, self.errors, self.log = [], [], [], StringIO()


def main() -> int:
    """Runs the action, and returns its exit code."""
    report, job = Report(), None
    with _printing_only_text(), redirect_stderr(report.log):
        configure_logging(daemon=False)
        try:
            job = read_job()
            report.skipped = why_not_to_wake(job.github_event_name, job.event, job.workflow_path)
            if not report.skipped:
                _poll(job, report)
        except BotError as error:
            report.errors.append(error)
        print(report.log.getvalue(), end="")
        print_statuses(report.statuses, dry_run=report.dry_run)
        say(report.skipped)
    failures = dict.fromkeys(one.error for one in report.statuses if one.error)
    for level, texts in (("warning", report.warnings), ("error", [*report.errors, *failures])):
        for text in texts:
            print(f"::{level}::{' '.join(clean(str(text)).split()).replace('%', '%25')}")
    if job:
        job.github_step_summary.write_text(_summary(report), encoding="utf-8")
    return max([0, *(e.exit_code for e in report.errors), *(s.exit_code for s in report.statuses)])


@contextmanager
def _printing_only_text() -> Iterator[None]:
    """Stops the runner from obeying commands in what is printed. A job's name could hold one.

    The runner keeps no order between the two streams, so all must go to stdout. After a crash the
    commands stay off, for the traceback.
    """
    resume = secrets.token_hex()
    print(f"::stop-commands::{resume}", flush=True)
    yield
    print(f"::{resume}::")


def _poll(job: Job, report: Report) -> None:
    settings = load_settings(Path(os.devnull))  # a `.env` in the workspace is the project's own
    config, state, is_public = _prepare(job, settings, report)
    if state:
        settings = settings.model_copy(update={"bot_database_url": SecretStr(state.url)})
    with open_bot(settings, config, session.clock) as bot:
        try:
            _poll_watches(bot, report)
        finally:  # a failed poll may have read and written too
            try:
                if is_public:
                    refuse_what_was_read(report.statuses, bot.store if state else None)
                    if not all(one.read_at for one in report.statuses):
                        refuse_private(bot.github, config, job.github_repository)
            except BotError:
                report.forget()
                raise
            if state and state.may_be_saved and not report.dry_run:
                job.set_output("save", "true")


def _poll_watches(bot: Bot, report: Report) -> None:
    report.errors += bot.discover()
    for pattern in () if report.errors else unmatched_patterns(bot.config, bot.store):
        report.warnings.append(f"{pattern.label} matches nothing")
    if not bot.config.watches and not report.errors:
        raise BadInput("there is nothing to watch; name the workflows' files in `workflows`")
    for status in bot.poll(bot.config.watches, dry_run=report.dry_run):
        if advice := kept_elsewhere(bot.store, status.name):
            report.warnings.append(f"{status.name}: {advice}")
        report.statuses.append(replace(status, held=(advice,)) if advice else status)
    if not report.errors:  # a watch that could not be looked up only seems to have left
        report.warnings += left_behind(bot)


def _prepare(job: Job, settings: Settings, report: Report) -> tuple[Config, State | None, bool]:
    """Makes the checks that come before a poll, in a database that is thrown away.

    Returns the config, the cached database unless another is set, and whether all this is public.
    """
    clock = session.clock
    with bare_bot(settings, clock, scratch=True) as scout:
        token = Token(job.job_token.get_secret_value(), clock)
        api = Api(scout.github.transport, token, scout.store.cache, job.github_repository)
        home = repos.repository(api)
        config = config_of(job)
        if not home.private:
            refuse_private(scout.github, config, job.github_repository)
        # Another branch has a cache of its own, which the default branch's runs would never see.
        is_elsewhere = job.github_ref != f"refs/heads/{home.default_branch}"
        if is_elsewhere and not job.input_dry_run:
            report.warnings.append(f"only a run on {home.default_branch} writes; this is a dry run")
        report.dry_run = job.input_dry_run or is_elsewhere
        if settings.bot_database_url:
            return config, None, not home.private
        state = prepare_state(job, api, clock, is_public=not home.private)
    report.warnings += filter(None, [state.warning])
    return config, state, not home.private


def _summary(report: Report) -> str:
    statuses = sorted(report.statuses, key=lambda one: (one.state.healthy, one.name))
    text = Templates().part("job_summary.md", vars(report) | {"statuses": statuses})
    previews = [
        (section.split(action.body).text or action.body).strip()
        for status in statuses
        for action in status.actions
        if action.title
    ]
    return fit("\n\n---\n\n".join([text, *previews]), MAX_SUMMARY) + "\n"
