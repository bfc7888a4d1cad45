"""The failed jobs of a run or a watch, each with what its log says."""

from collections.abc import Iterator
from dataclasses import replace

from bot.decide.endings import casualties
from bot.decide.jobs import is_fault, passed_jobs
from bot.github import runs
from bot.github.api import Api
from bot.model.diagnosis import LogReport
from bot.model.environment import Environment
from bot.model.errors import BadInput
from bot.model.names import RunAddress, run_address
from bot.model.runs import Job, Run
from bot.reconcile.bot import Bot
from bot.reconcile.evidence.diagnose import WITH_A_LOG, with_ending
from bot.reconcile.evidence.reports import Reports
from bot.reconcile.observe import observe_now


def failed_jobs(bot: Bot, target: str) -> Iterator[tuple[Job, LogReport, Environment | None]]:
    """The third is what the same job ran on when it last passed."""
    if address := run_address(target):
        api, _ = bot.catalog.repository(bot.github.repo(address.repo))
        run, green = _run_and_green(api, address)
        hurt = tuple(c for c in casualties(run, None) if address.job in (None, c.job.id))
    else:
        view = observe_now(bot, bot.config.watch(target))
        if not view.verdict.deciding:
            return
        api, run, green = view.api, view.verdict.deciding.run, view.verdict.last_green
        hurt = view.verdict.deciding.casualties
    passed = passed_jobs(green) if green else {}
    for fault in filter(is_fault, hurt):
        reports = Reports(bot, api, stored=False)  # one for each job, so that none runs out of time
        has_log = fault.ending in WITH_A_LOG
        report = reports.of(fault.job, run) if has_log else LogReport()
        before = passed.get(fault.job.name) if has_log else None
        yield (
            fault.job,
            replace(report, diagnosis=with_ending(fault, report)),
            reports.of(before, green).environment if before else None,
        )


def _run_and_green(api: Api, address: RunAddress) -> tuple[Run, Run | None]:
    latest = runs.named_run(api, address.run)
    run = _attempt(runs.with_jobs(api, runs.with_earlier_attempts(api, latest)), address)
    listed = next(runs.pages(api, run.workflow_id, branch=run.branch, status="success")).value
    green = next((r for r in listed if r.number < run.number and not r.from_fork), None)
    return run, runs.with_jobs(api, green) if green else None


def _attempt(latest: Run, address: RunAddress) -> Run:
    """The newest that the URL can mean. A job's URL does not say which attempt it is from."""
    for run in (latest, *latest.earlier):
        job_ids = (job.id for job in run.jobs or ())
        if address.attempt in (None, run.attempt) and address.job in (None, *job_ids):
            return run
    raise BadInput(f"{latest.url} has no such {'job' if address.job else 'attempt'}")
