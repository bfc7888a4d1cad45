"""What one attempt of a run shows by itself."""

from collections.abc import Sequence
from datetime import timedelta

from bot.core.runs import FAILED, Job, Run
from bot.health.endings import Queue, cancelled_by_a_workflow, job_endings
from bot.health.jobs import INTERRUPTIONS, decides, is_fault, needs, not_run, spec_of
from bot.health.occasional import is_off_schedule
from bot.health.records import Ending, JobEnding, Outcome, State, Wait
from bot.health.self_cancels import TIME_TO_CANCEL
from bot.health.snapshot import Snapshot


def judge(run: Run, snapshot: Snapshot) -> Outcome:
    """An attempt's outcome: by its jobs if they are known, and else by its conclusion."""
    if not run.finished:
        return Outcome(run, None, "live")
    if run.outdated:
        return Outcome(run, None, "outdated")
    if _dropped_while_pending(run, snapshot):
        return Outcome(run, None, "dropped")
    if run.jobs is None:
        return _by_conclusion(run)
    if not run.jobs and run.conclusion in FAILED:
        return Outcome(run, State.FAILING, "no_jobs")
    return _by_jobs(run, run.jobs, snapshot)


def faults_that_stand(run: Run, snapshot: Snapshot) -> list[JobEnding]:
    """The deciding jobs of a live or cancelled run that failed, and not from the cancel."""
    return [ended for ended in _own_faults(run, snapshot) if decides(snapshot.watch, ended.job)]


def _own_faults(run: Run, snapshot: Snapshot) -> list[JobEnding]:
    """The jobs that failed by themselves, and were not allowed to."""
    endings = job_endings(run, snapshot.file, [other.created_at for other in snapshot.runs])
    cancelled = [ended.job for ended in endings if ended.ending in INTERRUPTIONS]
    legs = {spec.key if (spec := spec_of(job, snapshot.file)) else None: job for job in cancelled}
    at = min((job.completed_at for job in cancelled if job.completed_at), default=None)

    def follows_the_cancel(job: Job) -> bool:
        links = {needs(snapshot.file, job, other) for other in legs.values()}
        return True in links or bool(at and run.started_at < at <= job.started_at)

    return [
        ended
        for ended in endings
        if is_fault(ended) and not follows_the_cancel(ended.job)
        if not snapshot.may_fail(ended.job, run)
    ]


def superseded_waits(run: Run, snapshot: Snapshot) -> list[Wait]:
    """The run's jobs that lacked only a runner when a newer run cancelled them."""
    if not run.jobs or _outlived_by_an_older_run(run, snapshot):
        return []  # it may have waited for that one
    queue, watch = Queue(run, snapshot.file), snapshot.watch
    superseded = (e for e in _endings(run, snapshot) if e.ending is Ending.SUPERSEDED)
    waits = (queue.starved(ended, timedelta()) for ended in superseded if decides(watch, ended.job))
    return [wait for wait in waits if wait]


def _by_jobs(run: Run, jobs: Sequence[Job], snapshot: Snapshot) -> Outcome:
    watch, queue = snapshot.watch, Queue(run, snapshot.file)
    selective = bool(watch.jobs or watch.ignore_jobs)
    chosen = [job for job in jobs if decides(watch, job)]
    endings = _endings(run, snapshot)
    own = [ended for ended in endings if decides(watch, ended.job)]
    troubled = [
        ended
        for ended in endings
        if not decides(watch, ended.job)
        and (is_fault(ended) or queue.starved(ended, watch.queued_limit))
    ]
    blamed = (*own, *_blocking(troubled, chosen, own, run, snapshot))
    if waits := tuple(filter(None, (queue.starved(e, watch.queued_limit) for e in blamed))):
        return Outcome(run, State.STUCK, "starved", blamed, waits)
    if any(map(is_fault, blamed)):
        return Outcome(run, State.FAILING, "jobs" if any(map(is_fault, own)) else "blocked", blamed)
    outcome = _by_chosen(run, chosen, bool(own), snapshot) if selective else _by_conclusion(run)
    if outcome.detail == "cancelled" and _cancelled_itself(run, snapshot):
        return Outcome(run, None, "needless")
    green = outcome.state is State.PASSING or (run.conclusion == "skipped" and not selective)
    excused = {job.name for job in jobs if is_off_schedule(job, snapshot)}
    if green and (lacking := tuple(name for name in not_run(watch, jobs) if name not in excused)):
        return Outcome(run, State.HOLLOW, "lacking", lacking=lacking)
    return outcome


def _endings(run: Run, snapshot: Snapshot) -> Sequence[JobEnding]:
    """The jobs that did not pass, less those whose failure does not count."""
    if run.conclusion == "success" and not snapshot.watch.jobs:
        return ()  # a failed job in a green run has continue-on-error
    endings = job_endings(run, snapshot.file, [other.created_at for other in snapshot.runs])
    if run.conclusion == "cancelled" and all(
        ended.ending in (*INTERRUPTIONS, Ending.FAILED) for ended in endings
    ):
        # `if: always()` jobs outlive a cancel, and then fail because of it.
        called_off = [ended for ended in endings if ended.ending is not Ending.FAILED]
        # But a workflow may cancel its own run to save the rest of it, once a job has failed.
        if cancelled_by_a_workflow(run, snapshot.file):
            return [*_own_faults(run, snapshot), *called_off]
        only_others = called_off and not any(decides(snapshot.watch, e.job) for e in called_off)
        return [*faults_that_stand(run, snapshot), *called_off] if only_others else called_off
    strict = [ended for ended in endings if not snapshot.may_fail(ended.job, run)]
    return strict if not snapshot.watch.jobs and any(map(is_fault, strict)) else endings


def _cancelled_itself(run: Run, snapshot: Snapshot) -> bool:
    """Whether the workflow called its own run off, with no failure to make it do so."""
    endings = {ended.ending for ended in job_endings(run, snapshot.file)}
    return endings == {Ending.WORKFLOW}


def _dropped_while_pending(run: Run, snapshot: Snapshot) -> bool:
    """Whether the run lost its place in a concurrency group while an older run was at work.

    A group holds one waiting run, so this is the lot of most runs of a frequent schedule.
    """
    if run.conclusion != "cancelled" or any(job.started for job in run.jobs or ()):
        return False
    starved = any(ended.ending is Ending.NO_RUNNER for ended in job_endings(run, snapshot.file))
    return not starved and _outlived_by_an_older_run(run, snapshot)


def _outlived_by_an_older_run(run: Run, snapshot: Snapshot) -> bool:
    older = (other for other in snapshot.runs if other.number < run.number)
    return any(other.is_live(snapshot.now) or other.updated_at > run.updated_at for other in older)


def _blocking(
    troubled: list[JobEnding], chosen: list[Job], own: list[JobEnding], run: Run, snapshot: Snapshot
) -> list[JobEnding]:
    """Those of the jobs that do not decide which kept the deciding ones from running."""
    if any(ended.ending is Ending.FAIL_FAST for ended in own):
        return troubled
    if ends := [e.job.completed_at or run.updated_at for e in own if e.ending is Ending.WORKFLOW]:
        since = min(ends) - TIME_TO_CANCEL  # what failed long before did not cause the cancel
        if recent := [ended for ended in troubled if (ended.job.completed_at or since) >= since]:
            return recent
    if not chosen:  # a skipped caller or matrix is listed under another name than its jobs
        return troubled if run.conclusion != "success" else []
    skipped = [job for job in chosen if job.conclusion == "skipped"]
    # One leg stands for its whole matrix, since only `needs` matters here.
    legs = {spec.key if (spec := spec_of(job, snapshot.file)) else None: job for job in skipped}

    def blocks(job: Job) -> bool:
        links = {needs(snapshot.file, leg, job) for leg in legs.values()}
        return True in links or (None in links and len(skipped) == len(chosen))

    return [ended for ended in troubled if blocks(ended.job)]


def _by_conclusion(run: Run) -> Outcome:
    if run.conclusion == "success":
        return Outcome(run, State.PASSING)
    if run.conclusion in FAILED:
        return Outcome(run, State.FAILING, "jobs")
    return Outcome(run, None, "skipped" if run.conclusion == "skipped" else "cancelled")


def _skipped_by_its_if(job: Job, run: Run, snapshot: Snapshot) -> bool:
    """Whether it was skipped well before any cancel, and no job that it needs has failed."""
    if job.conclusion != "skipped" or not job.completed_at:
        return False
    failed = (one for one in run.jobs or () if one.conclusion in FAILED)
    if any(needs(snapshot.file, job, one) is not False for one in failed):
        return False
    cancels = (one.completed_at for one in run.jobs or () if one.conclusion == "cancelled")
    return min(filter(None, cancels), default=job.completed_at) - job.completed_at > TIME_TO_CANCEL


def _by_chosen(run: Run, chosen: list[Job], interrupted: bool, snapshot: Snapshot) -> Outcome:
    others = [job for job in chosen if job.conclusion != "success"]
    any_passed = len(others) < len(chosen)
    if run.conclusion == "cancelled":
        had_ended = any_passed and all(_skipped_by_its_if(job, run, snapshot) for job in others)
        interrupted |= not had_ended
    if interrupted:
        return Outcome(run, None, "cancelled")
    if any_passed:
        return Outcome(run, State.PASSING)
    return Outcome(run, None, "skipped" if chosen else "absent")
