"""The template variables for the deciding run's failed jobs and their causes."""

from dataclasses import asdict

from bot.changes.context import leading_changes
from bot.core.runs import FAILED, Run
from bot.failures.evidence import Evidence, Finding
from bot.health.context import job_data
from bot.health.jobs import is_fault
from bot.health.records import Ending, State, Verdict
from bot.health.runs_to_read import shown_runs
from bot.render.templates import Data


def failed_run_data(verdict: Verdict, evidence: Evidence) -> Data:
    """The variables for the deciding run's failed jobs and their causes."""
    failing = verdict.state is State.FAILING
    endings = verdict.deciding.endings if failing and verdict.deciding else ()
    runs = shown_runs(verdict)
    return {
        "jobs": [
            job_data(ended.job) | {"history": [_result(run, ended.job.name) for run in runs]}
            for ended in endings
            if is_fault(ended)
        ],
        "failed_fast": sum(ended.ending is Ending.FAIL_FAST for ended in endings),
        "findings": [_finding(finding) for finding in evidence.findings],
        "later_findings": [_finding(finding) for finding in evidence.later_findings],
        "pattern": asdict(evidence.pattern),
        **leading_changes(evidence.leading_range if failing else None),
    }


def _result(run: Run, name: str) -> str:
    conclusions = {job.conclusion for job in run.jobs or () if job.name == name}
    if not conclusions.isdisjoint(FAILED):
        return "failed"
    return next((c for c in ("cancelled", "success") if c in conclusions), "absent")


def _finding(finding: Finding) -> Data:
    diagnosis = finding.diagnosis
    return {
        "jobs": [job_data(job) for job in finding.jobs],
        "ending": finding.ending.value,
        "guessed": finding.guessed,
        "kind": diagnosis.kind,
        "transient": diagnosis.transient,
        "unread": finding.unread,
        "cause": diagnosis.cause.text or None if diagnosis.cause else None,
        "context": diagnosis.context,
        "blocked_host": finding.blocked_host,
        "other_causes": [{"line": one.line, "text": one.text} for one in diagnosis.other_causes],
        "excerpt": diagnosis.excerpt,
        "failed_tests": diagnosis.failed_tests,
    }
