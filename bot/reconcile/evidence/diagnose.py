"""Gathers the evidence on a failed run: its causes, their pattern, and what has changed."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from bot.decide.jobs import passed_jobs, root_faults
from bot.decide.pattern import earlier_failure, find_pattern, results
from bot.diagnosis import changed, changed_platform
from bot.github import repos
from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered
from bot.model.diagnosis import Diagnosis, LogReport
from bot.model.environment import Change
from bot.model.evidence import Evidence, Finding
from bot.model.repos import Comparison
from bot.model.runs import Job, Run
from bot.model.verdict import Casualty, Ending, State, Verdict
from bot.reconcile.bot import Bot
from bot.reconcile.evidence.reports import KEEP, Reports
from bot.workflow import WorkflowFile

MAX_LOGS = 20  # of failed jobs, in one run
MAX_COMPARED = 3  # causes whose jobs are held against their earlier logs
MAX_FILES = 4  # whose commits are looked up
MAX_COMMITS = 20  # kept, besides those that touch such a file
WITH_A_LOG = (Ending.FAILED, Ending.TIMEOUT)

# Where GitHub itself says why a job ended: its kind, and whether a retry could help.
_BY_ENDING = {
    Ending.TIMEOUT: ("timeout", False),
    Ending.RUNNER_LOST: ("runner", True),
    Ending.GITHUB_FAULT: ("runner", True),
    Ending.BILLING: ("config", False),
    Ending.NO_RUNNER: ("runner", False),
}


def diagnose(
    bot: Bot, api: Api, verdict: Verdict, file: WorkflowFile | None, reports: Reports
) -> Evidence:
    if verdict.state is not State.FAILING or not verdict.deciding:
        return Evidence()
    run, green = verdict.deciding.run, verdict.last_green
    faults = root_faults(verdict.deciding.casualties, file)
    findings = _findings(faults, run, reports)
    leading = [f.jobs[0] for f in findings if f.ending is Ending.FAILED and not f.unread]
    leading = leading[:MAX_COMPARED]
    pattern = find_pattern([fault.job for fault in faults], verdict, file)
    flipping = [test for job in leading for test in _flipping_tests(job, verdict, reports)]
    evidence = Evidence(findings, replace(pattern, flipping_tests=tuple(dict.fromkeys(flipping))))
    if not green:
        return evidence
    packages, platform = _drift(leading, verdict, run, green, reports)
    named = [name for finding in findings for name in finding.diagnosis.files]
    comparison = _comparison(bot, api, green, run, named)
    return replace(evidence, comparison=comparison, packages=packages, platform=platform)


def _findings(faults: Sequence[Casualty], run: Run, reports: Reports) -> tuple[Finding, ...]:
    grouped: dict[str, Finding] = {}
    for position, fault in enumerate(faults):
        if fault.ending not in WITH_A_LOG:
            report = LogReport()
        elif position < MAX_LOGS:
            report = reports.of(fault.job, run)
        else:
            report = LogReport(unread="jobs")
        diagnosis = with_ending(fault, report)
        finding = Finding((), fault.ending, fault.guessed, diagnosis, report.unread)
        key = diagnosis.signature or report.unread
        first = grouped.get(key, finding)
        grouped[key] = replace(first, jobs=(*first.jobs, fault.job))
    return tuple(sorted(grouped.values(), key=lambda f: (not f.diagnosis.signature, -len(f.jobs))))


def with_ending(fault: Casualty, report: LogReport) -> Diagnosis:
    found = report.diagnosis
    if fault.ending in _BY_ENDING:
        kind, transient = _BY_ENDING[fault.ending]
        return Diagnosis(None, kind, transient, fault.ending.value, excerpt=found.excerpt)
    if not found.cause and not report.unread:  # then the step is all that tells faults apart
        step = (fault.job.failed_step or "").encode()
        return replace(found, signature=hashlib.sha256(step).hexdigest()[:12])
    return found


def _flipping_tests(job: Job, verdict: Verdict, reports: Reports) -> list[str]:
    """Those that failed, passed and failed again; or differ between attempts at one commit."""
    assert verdict.run
    now = reports.of(job, verdict.run).diagnosis.failed_tests
    if not now:
        return []
    if flip := earlier_failure(job, verdict):
        return [test for test in now if test in reports.of(flip).diagnosis.failed_tests]
    for attempt in verdict.run.earlier[:1]:
        for other in attempt.jobs or ():
            if (other.name, other.conclusion) == (job.name, "failure"):
                before = reports.of(other, attempt).diagnosis.failed_tests
                return sorted(set(now) ^ set(before)) if before else []
    return []


def _drift(
    jobs: Sequence[Job], verdict: Verdict, run: Run, green: Run, reports: Reports
) -> tuple[tuple[Change, ...], tuple[Change, ...]]:
    passed = passed_jobs(green)
    packages: list[Change] = []
    platform: list[Change] = []
    for job in jobs:
        if before := passed.get(job.name):
            old, new = reports.of(before, green).environment, reports.of(job, run).environment
            packages += changed(old, new)
            platform += changed_platform(old, new)
            runners = [past.runner for past in results(job.name, verdict)]
            if before.runner != job.runner and len(set(runners)) < len(runners):  # not throwaways
                platform.append(Change("runner", before.runner, job.runner))
    return tuple(dict.fromkeys(packages)), tuple(dict.fromkeys(platform))


def _comparison(
    bot: Bot, api: Api, green: Run, run: Run, named: Sequence[str]
) -> Comparison | None:
    if green.sha == run.sha:
        return Comparison("", 0, ())
    key = f"commits:{api.repo}:{green.sha}:{run.sha}:{run.path}:{','.join(named)[:500]}"
    if known := bot.store.cache.get(key, Comparison, KEEP):
        return known
    try:
        comparison = repos.compare(api, green.sha, run.sha)
        paths = [
            path
            for path in comparison.files
            if path == run.path or any(_same_file(path, name) for name in named)
        ]
        touching = {
            path: {commit.sha for commit in repos.commits(api, run.sha, path, 100)}
            for path in sorted(paths, key=lambda path: path != run.path)[:MAX_FILES]
        }
    except (Rejected, Unanswered):  # after a force push, say; the issue can do without
        return None
    commits = tuple(
        replace(commit, touches=tuple(path for path in touching if commit.sha in touching[path]))
        for commit in comparison.commits
    )
    shown = tuple(c for position, c in enumerate(commits) if position < MAX_COMMITS or c.touches)
    comparison = replace(comparison, commits=shown, files=())
    bot.store.cache.put(key, Comparison, comparison, KEEP)
    return comparison


def _same_file(one: str, other: str) -> bool:
    """A log names a file by some other root, so its tail is what is compared."""
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")
