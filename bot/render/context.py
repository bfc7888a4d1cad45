"""The variables that templates see: plain data, listed in docs/templates.md.

URLs that GitHub made and values that the operator wrote are Markup. All else is escaped.
"""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from bot.decide.facts import Facts
from bot.decide.jobs import is_fault
from bot.decide.news import owners_of
from bot.decide.pattern import shown_runs
from bot.decide.regressions import untold
from bot.decide.retry import Withheld
from bot.decide.watch_issue import failure_news, greens
from bot.model.common import Common, OtherIssue
from bot.model.evidence import Evidence, Finding, Numbers
from bot.model.issues import Marker
from bot.model.numbers import Regression
from bot.model.repos import Comparison
from bot.model.runs import FAILED, Job, Run
from bot.model.verdict import Ending, State, Verdict
from bot.model.watch import Watch
from bot.model.writes import Write
from bot.render.bisects import bisect_data, bisect_offer
from bot.render.create_an_issue import action_context
from bot.render.failures import FailureData, sighting_data
from bot.render.regressions import regression_data

Data = dict[str, Any]


def issue_context(
    facts: Facts, verdict: Verdict, evidence: Evidence, marker: Marker, withheld: Withheld | None
) -> Data:
    watch, deciding = facts.watch, verdict.deciding
    file_name = facts.workflow.file_name if facts.workflow else watch.workflow
    seen, needed = greens(facts, verdict, marker)
    undecided = takewhile(lambda outcome: not outcome.state, verdict.history)
    unproven = next((outcome.run for outcome in undecided if outcome.detail == "unproven"), None)
    retry = marker.retry
    return action_context(facts, verdict, marker) | {
        "watch": {
            "name": watch.name,
            "alone": _is_alone(facts),
            "repo": facts.repository.name,
            "file": file_name,
            "branch": facts.branch,
            "url": Markup(f"{facts.repository.url}/actions/workflows/{quote(file_name)}"),
            "dispatchable": bool(
                watch.dispatch.workflow or (facts.file and facts.file.dispatchable)
            ),
            "confirm": watch.confirm,
            "expect_every": watch.expect_every,
            "running_limit": watch.running_limit,
            "schedules": [asdict(schedule) for schedule in facts.schedules],
        },
        "state": verdict.state.value,
        "detail": verdict.detail,
        "reason": verdict.reason,
        "since": marker.since,
        "run": run_data(verdict.run),
        "last_green": run_data(verdict.last_green),
        "stuck_run": run_data(verdict.stuck_run),
        "streak": verdict.streak_length,
        "streak_is_longer": verdict.streak_is_longer,
        "flaky": verdict.flaky,
        "greens": seen,
        "greens_needed": needed,
        "recovered": marker.phase == "recovered",
        "previous_issue": marker.previous,
        "file_problem": facts.file_problem,
        "successor": facts.successor,
        "lacking": deciding.lacking if deciding else (),
        "removed": [name for outcome in verdict.streak[:seen] for name in outcome.removed],
        "unproven": run_data(unproven),
        "waits": [
            _job(wait.job) | {"since": wait.since, "guessed": wait.guessed}
            for wait in verdict.waits
        ],
        **_failure(facts, verdict, evidence),
        "failures": failure_data(facts, evidence).of_the_issue(facts.now),
        "regressions": _regressions(facts, evidence, evidence.numbers.regressions),
        "number_problems": _number_problems(watch, evidence.numbers),
        "was_regressed": marker.state == State.REGRESSED,
        **_common(facts, evidence),
        "owners": [Markup(owner) for owner in marker.owners if owner in _configured(watch)],
        "bisect": bisect_data(facts, evidence, marker),
        "bisect_offer": bisect_offer(facts, evidence),
        "missing": evidence.missing,
        "report_problems": evidence.report_problems,
        "retry": write_data(retry) if retry and retry.at >= (marker.since or retry.at) else None,
        "withheld": asdict(withheld) if withheld else None,
    }


def news_context(facts: Facts, verdict: Verdict, evidence: Evidence, marker: Marker) -> Data:
    """The variables that a comment has besides the issue's."""
    news, old = failure_news(facts, verdict, evidence), facts.tracker.marker
    return {
        "news": marker.news,
        "same_state": bool(old and (old.state, old.phase) == (marker.state, marker.phase)),
        "new_failures": failure_data(facts, evidence).of_the_news(news),
        "new_regressions": _regressions(facts, evidence, untold(evidence.numbers, old)),
        "mentions": [Markup(owner) for owner in owners_of(news, facts.watch)],
    }


def failure_data(facts: Facts, evidence: Evidence, share: float = 1) -> FailureData:
    return FailureData(evidence, facts.repository.url, quoting=facts.watch.issue.logs, share=share)


def run_data(run: Run | None) -> Data | None:
    if not run:
        return None
    return {
        "id": run.id,
        "number": run.number,
        "attempt": run.attempt,
        "url": Markup(run.url),
        "sha": run.sha,
        "branch": run.branch,
        "event": run.event,
        "started_at": run.started_at,
        "ended_at": run.updated_at if run.finished else None,
    }


def write_data(write: Write) -> Data:
    return {
        "kind": write.kind,
        "at": write.at,
        "outcome": write.outcome,
        "url": Markup(write.url),
        "refusal": write.refusal,
        "automatic": write.automatic,
    }


def _regressions(facts: Facts, evidence: Evidence, found: Sequence[Regression]) -> Data | None:
    words, quoting = failure_data(facts, evidence), facts.watch.issue.logs
    return regression_data(found, evidence.numbers, words, quoting=quoting)


def _common(facts: Facts, evidence: Evidence) -> Data:
    common, texts = evidence.common or Common(), {one.key: one.text for one in evidence.causes}
    site = facts.repository.url.rsplit("/", 2)[0]

    def linked(other: OtherIssue) -> Data:
        # These may come from the marker, which people can edit.
        url = f"{site}/{quote(other.repo)}/issues/{other.number}"
        return {"watch": other.watch, "url": Markup(url)}

    return {
        "shared_causes": [
            asdict(one) | {"text": texts[one.key][:200], "others": [*map(linked, one.others)]}
            for one in common.causes
            if one.key in texts
        ],
        "suspect_runners": common.suspect_runners,
    }


def _number_problems(watch: Watch, numbers: Numbers) -> Sequence[str]:
    """A problem may quote what could not be read, which `issue.logs` can forbid."""
    return numbers.problems if watch.issue.logs else [f"{one} gave none" for one in numbers.silent]


def _is_alone(facts: Facts) -> bool:
    """Whether the default title needs no watch's name. For adoption, it must stay as it was."""
    at_home = facts.repository.id == facts.tracker.repository.id
    return at_home and (facts.only_watch or facts.watch.issue.adopt)


def _configured(watch: Watch) -> set[str]:
    """The owners in the config. A marker can be edited, so no other is ever mentioned."""
    return {owner for owners in watch.owners.values() for owner in owners}


def _failure(facts: Facts, verdict: Verdict, evidence: Evidence) -> Data:
    failing = verdict.state is State.FAILING
    endings = verdict.deciding.endings if failing and verdict.deciding else ()
    runs = shown_runs(verdict)
    quoting = facts.watch.issue.logs
    return {
        "jobs": [
            _job(ended.job) | {"history": [_result(run, ended.job.name) for run in runs]}
            for ended in endings
            if is_fault(ended)
        ],
        "failed_fast": sum(ended.ending is Ending.FAIL_FAST for ended in endings),
        "findings": [_finding(finding, quoting) for finding in evidence.findings],
        "pattern": asdict(evidence.pattern) | ({} if quoting else {"flipping_tests": ()}),
        "packages": [asdict(change) for change in evidence.packages if quoting],
        "platform": [asdict(change) for change in evidence.platform if quoting],
        "changes": _changes(evidence.comparison) if evidence.comparison else None,
        "changes_from": sighting_data(evidence.ranges[0].good) if evidence.ranges else None,
        "changes_to": sighting_data(evidence.ranges[0].bad) if evidence.ranges else None,
    }


def _changes(comparison: Comparison) -> Data:
    return {
        "url": Markup(comparison.url),
        "total": comparison.total,
        "commits": [asdict(commit) | {"url": Markup(commit.url)} for commit in comparison.commits],
    }


def _job(job: Job) -> Data:
    return {
        "name": job.name,
        "url": Markup(job.url),
        "step": job.failed_step,
        "runner": job.runner,
        "labels": job.labels,
    }


def _result(run: Run, name: str) -> str:
    conclusions = {job.conclusion for job in run.jobs or () if job.name == name}
    if not conclusions.isdisjoint(FAILED):
        return "failed"
    return next((c for c in ("cancelled", "success") if c in conclusions), "absent")


def _finding(finding: Finding, quoting: bool) -> Data:
    diagnosis = finding.diagnosis
    return {
        "jobs": [_job(job) for job in finding.jobs],
        "ending": finding.ending.value,
        "guessed": finding.guessed,
        "kind": diagnosis.kind,
        "transient": diagnosis.transient,
        "unread": finding.unread,
        "cause": diagnosis.cause.text if quoting and diagnosis.cause else None,
        "context": diagnosis.context if quoting else (),
        "blocked_host": finding.blocked_host,
        "excerpt": diagnosis.excerpt if quoting else "",
        "failed_tests": diagnosis.failed_tests if quoting else (),
    }
