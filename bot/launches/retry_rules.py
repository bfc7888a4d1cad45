"""Whether to spend runner time on a retry, and if not, why not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.core.runs import Run
from bot.core.writes import SETTLING_TIME, Write
from bot.failures.evidence import Evidence
from bot.health.endings import job_endings
from bot.health.jobs import root_faults
from bot.health.records import State, Verdict
from bot.health.snapshot import Snapshot
from bot.issues.assessment import Assessment
from bot.issues.dismissal import dismissal
from bot.issues.lifecycle import DAILY_CAP
from bot.issues.quarantined import state_is_quarantined
from bot.issues.watch_issue import is_behind
from bot.launches.records import PlannedLaunch

DAY = timedelta(days=1)
# A dispatched run exists within seconds. Clocks differ, so its creation may even seem earlier.
_APPEARS_WITHIN = (timedelta(minutes=-2), timedelta(minutes=5))


@dataclass(frozen=True)
class Withheld:
    code: str  # withheld.md has the words for each
    detail: str = ""


def wants_retry(snapshot: Snapshot, verdict: Verdict) -> bool:
    options = snapshot.watch.retry
    rerun = verdict.state is State.FAILING and options.rerun != "never"
    return rerun or verdict.state.value in options.dispatch


def plan_retry(assessment: Assessment) -> PlannedLaunch | Withheld | None:
    """The retry that is due, or why it is withheld. None if the watch asks for none."""
    snapshot, verdict = assessment.snapshot, assessment.verdict
    if not wants_retry(snapshot, verdict) or is_behind(snapshot, verdict):
        return None
    known = (*snapshot.dispatch_target_runs, *snapshot.recent, *snapshot.runs)
    runs = list({run.id: run for run in known if run.id not in snapshot.probes}.values())
    if verdict.state is State.FAILING and verdict.run:
        subject, at = f"run:{verdict.run.id}", verdict.run.updated_at
    else:
        at = verdict.latest_at or snapshot.now
        subject = f"slot:{at:%Y%m%dT%H%MZ}"
    key = f"retry:{snapshot.watch.name}:{subject}"
    if any(spend.key == key for spend in snapshot.spends):
        return None
    retry = _choose(snapshot, verdict, assessment.evidence, key)
    if isinstance(retry, Withheld):
        return retry
    return _objection(assessment, runs, at) or retry


def waits_for_its_retry(snapshot: Snapshot, verdict: Verdict, due: PlannedLaunch | None) -> bool:
    """Whether `retry.before_issue` holds the issue back, for a retry that is due or running."""
    if (
        not snapshot.watch.retry.before_issue
        or verdict.state is not State.FAILING
        or not verdict.run
    ):
        return False
    key = f"retry:{snapshot.watch.name}:run:{verdict.run.id}"
    sent = next((spend for spend in snapshot.spends if spend.key == key), None)
    tries = [
        run
        for run in snapshot.runs
        if _by_bot(run, snapshot) and run.started_at >= verdict.run.updated_at
    ]
    if tries:
        return any(run.is_live(snapshot.now) for run in tries)
    if sent:  # it has not shown yet; if it never does, it could not start
        return sent.outcome != "refused" and snapshot.now - sent.at < SETTLING_TIME
    return due is not None


def possible_runs(write: Write, runs: Sequence[Run], identity: str) -> list[Run]:
    """The runs that a dispatch could have started. It is known only if there is just one."""
    early, late = _APPEARS_WITHIN
    return [
        run
        for run in runs
        if run.id > write.after
        and (run.workflow_id, run.event) == (write.workflow, "workflow_dispatch")
        and (run.branch, run.actor.casefold()) == (write.branch, identity.casefold())
        and early <= run.created_at - write.at <= late
    ]


def _choose(
    snapshot: Snapshot, verdict: Verdict, evidence: Evidence, key: str
) -> PlannedLaunch | Withheld:
    options, run = snapshot.watch.retry, verdict.run
    if verdict.state is not State.FAILING or not run:
        return PlannedLaunch("dispatch", key, verdict.reason)
    if _by_bot(run, snapshot):
        return Withheld("own_run")
    if verdict.detail == "no_jobs":
        return Withheld("no_jobs")
    may_rerun = options.rerun == "always" or (options.rerun == "transient" and evidence.transient)
    # The deciding attempt is not the latest if a person has re-run it and cancelled that.
    first_try = all(other.attempt == 1 for other in snapshot.runs if other.id == run.id)
    if may_rerun and first_try and _only_watched_jobs_failed(run, snapshot, verdict):
        return PlannedLaunch("rerun", key, verdict.reason)
    if "failing" in options.dispatch:
        return PlannedLaunch("dispatch", key, verdict.reason)
    if may_rerun:
        return Withheld("other_jobs" if first_try else "rerun_already")
    lasting = (f.diagnosis.kind for f in evidence.findings if not f.diagnosis.transient)
    return Withheld("lasting", next(lasting, "unknown"))


def _only_watched_jobs_failed(run: Run, snapshot: Snapshot, verdict: Verdict) -> bool:
    """Whether a re-run would start only jobs that the watch follows; it starts all that failed."""
    blamed = verdict.deciding.endings if verdict.deciding else ()
    failed = root_faults(job_endings(run, snapshot.file), snapshot.file)
    return {fault.job.id for fault in failed} <= {ended.job.id for ended in blamed}


def _objection(assessment: Assessment, runs: list[Run], at: datetime) -> Withheld | None:
    snapshot, tracker = assessment.snapshot, assessment.tracker
    watch, issue = snapshot.watch, tracker.issue
    branches = (snapshot.branch, watch.dispatch.ref)
    here = [run for run in runs if run.branch in branches and not run.from_fork]
    if snapshot.snoozed_until:
        return Withheld("snoozed")
    if state_is_quarantined(assessment):
        return Withheld("quarantined")
    if issue and dismissal(assessment, issue):
        return Withheld("dismissed")
    if snapshot.now - at > DAY:
        return Withheld("too_old")
    if any(run.is_live(snapshot.now) for run in here):
        return Withheld("live")
    if any(_by_bot(run, snapshot) and run.started_at > at for run in here):
        return Withheld("answered")
    if tracker.summary_open or len(tracker.counted(old=False)) >= DAILY_CAP:
        return Withheld("summary")
    if _spent(snapshot, runs) >= watch.retry.max_per_day:
        return Withheld("budget", str(watch.retry.max_per_day))
    return None


def _spent(snapshot: Snapshot, runs: list[Run]) -> int:
    """The launches of the last day, by the journal or by GitHub, whichever knows of more."""
    since = snapshot.now - DAY
    journalled = sum(spend.at > since and spend.outcome != "refused" for spend in snapshot.spends)
    shown = sum(_by_bot(run, snapshot) and run.started_at > since for run in runs)
    return max(journalled, shown)


def _by_bot(run: Run, snapshot: Snapshot) -> bool:
    logins = (snapshot.identity, *snapshot.watch.issue.previous_authors)
    askers = {
        run.actor.casefold() if run.event == "workflow_dispatch" else None,
        run.triggering_actor.casefold() if run.attempt > 1 else None,
    }
    return run.id in snapshot.own or not askers.isdisjoint(map(str.casefold, logins))
