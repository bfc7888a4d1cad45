"""What each run shows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from bot.decide.endings import casualties, starved
from bot.decide.facts import Facts
from bot.decide.jobs import INTERRUPTIONS, decides, is_fault, needs, not_run, root_faults
from bot.model.runs import FAILED, Job, Run
from bot.model.verdict import Casualty, Ending, Outcome, State, Wait
from bot.workflow import stands_for


def history(facts: Facts) -> tuple[Outcome, ...]:
    """Newest first. A green run proves nothing about failed or starved jobs that it skipped."""
    outcomes = []
    owed: list[str] = []
    in_vain: dict[str, list[Wait]] = {}
    for run in reversed(facts.runs):
        attempts = [judge(attempt, facts) for attempt in (run, *run.earlier)]
        outcome = next((attempt for attempt in attempts if attempt.state), attempts[0])
        if outcome.detail == "cancelled":
            waits = _superseded_waits(outcome.run, facts)
            in_vain = {wait.job.name: [*in_vain.get(wait.job.name, ()), wait] for wait in waits}
            outcome = _starved_in_turn(outcome, in_vain.values(), facts) or outcome
        elif outcome.state:
            in_vain = {}
        if outcome.state is State.PASSING or outcome.detail == "absent":
            outcome = _against(owed, outcome)
        if outcome.state:
            failed = [fault.job.name for fault in root_faults(outcome.casualties, facts.file)]
            owed = [*_skipped(owed, outcome.run), *failed, *(w.job.name for w in outcome.waits)]
        outcomes.append(outcome)
    return tuple(reversed(outcomes))


def is_flaky(outcome: Outcome, facts: Facts) -> bool:
    earlier = (judge(attempt, facts).state for attempt in outcome.run.earlier)
    return outcome.state is State.PASSING and State.FAILING in earlier


def judge(run: Run, facts: Facts) -> Outcome:
    """One attempt, by itself."""
    if not run.finished:
        return Outcome(run, None, "live")
    if run.jobs is None:
        return _by_conclusion(run)
    if not run.jobs and run.conclusion in FAILED:
        return Outcome(run, State.FAILING, "no_jobs")
    watch = facts.watch
    selective = bool(watch.jobs or watch.ignore_jobs)
    chosen = [job for job in run.jobs if decides(watch, job)]
    hurt = _hurt(run, facts)
    own = [casualty for casualty in hurt if decides(watch, casualty.job)]
    others = [casualty for casualty in hurt if not decides(watch, casualty.job)]
    blocking = [casualty for casualty in others if _blocks(casualty, chosen, own, run, facts)]
    blamed = (*own, *blocking)
    waits = tuple(filter(None, (starved(c, run, facts.file, watch.queued_limit) for c in blamed)))
    if waits:
        return Outcome(run, State.STUCK, "starved", blamed, waits)
    if any(map(is_fault, blamed)):
        return Outcome(run, State.FAILING, "jobs" if any(map(is_fault, own)) else "blocked", blamed)
    outcome = _by_chosen(run, chosen, bool(own)) if selective else _by_conclusion(run)
    green = outcome.state is State.PASSING or (run.conclusion == "skipped" and not selective)
    if green and (lacking := not_run(watch, run.jobs)):
        return Outcome(run, State.HOLLOW, "lacking", lacking=lacking)
    return outcome


def _hurt(run: Run, facts: Facts) -> Sequence[Casualty]:
    if run.conclusion == "success" and not facts.watch.jobs:
        return ()  # a failed job in a green run has continue-on-error
    hurt = casualties(run, facts.file, [other.created_at for other in facts.runs])
    if run.conclusion == "cancelled" and all(
        casualty.ending in (*INTERRUPTIONS, Ending.FAILED) for casualty in hurt
    ):
        # `if: always()` jobs outlive a cancel, and then fail because of it.
        return [casualty for casualty in hurt if casualty.ending is not Ending.FAILED]
    return hurt


def _superseded_waits(run: Run, facts: Facts) -> list[Wait]:
    """Its jobs that lacked only a runner when a newer run cancelled them."""
    older = (other for other in facts.runs if other.number < run.number)
    if any(other.is_live(facts.now) or other.updated_at > run.updated_at for other in older):
        return []  # it may have waited for that one
    hurt = (c for c in _hurt(run, facts) if c.ending is Ending.SUPERSEDED)
    waits = (starved(c, run, facts.file, timedelta()) for c in hurt if decides(facts.watch, c.job))
    return [wait for wait in waits if wait]


def _starved_in_turn(last: Outcome, series: Iterable[list[Wait]], facts: Facts) -> Outcome | None:
    """On a busy branch no one run waits long for an offline runner, but their waits add up."""

    def length(wait: Wait) -> timedelta:
        return (wait.job.completed_at or wait.since) - wait.since

    waits = tuple(
        Wait(turns[-1].job, turns[0].since)
        for turns in series
        if sum(map(length, turns), timedelta()) >= facts.watch.queued_limit
    )
    return replace(last, state=State.STUCK, detail="starved", waits=waits) if waits else None


def _blocks(hurt: Casualty, chosen: list[Job], own: list[Casualty], run: Run, facts: Facts) -> bool:
    """Whether a job that does not decide kept those that do from running."""
    if not is_fault(hurt) and not starved(hurt, run, facts.file, facts.watch.queued_limit):
        return False
    if any(casualty.ending is Ending.FAIL_FAST for casualty in own):
        return True
    if not chosen:  # a skipped caller or matrix is listed under another name than its jobs
        return run.conclusion != "success"
    skipped = [job for job in chosen if job.conclusion == "skipped"]
    links = {needs(facts.file, job, hurt.job) for job in skipped}
    return True in links or (None in links and len(skipped) == len(chosen))


def _by_conclusion(run: Run) -> Outcome:
    if run.conclusion == "success":
        return Outcome(run, State.PASSING)
    if run.conclusion in FAILED:
        return Outcome(run, State.FAILING, "jobs")
    return Outcome(run, None, "skipped" if run.conclusion == "skipped" else "cancelled")


def _by_chosen(run: Run, chosen: list[Job], interrupted: bool) -> Outcome:
    passed = [job.conclusion == "success" for job in chosen]
    if interrupted or (run.conclusion == "cancelled" and not (passed and all(passed))):
        return Outcome(run, None, "cancelled")
    if any(passed):
        return Outcome(run, State.PASSING)
    return Outcome(run, None, "skipped" if chosen else "absent")


def _against(owed: list[str], green: Outcome) -> Outcome:
    if not owed or not green.run.jobs:
        return green
    if unproven := _skipped(owed, green.run):
        return Outcome(green.run, None, "unproven", lacking=unproven)
    present = {job.name for job in green.run.jobs}
    removed = tuple(name for name in owed if name not in present)
    return replace(green, state=State.PASSING, removed=removed) if removed else green


def _skipped(names: list[str], run: Run) -> tuple[str, ...]:
    ran = {job.name for job in run.jobs or () if job.conclusion != "skipped"}
    skipped = [job.name for job in run.jobs or () if job.conclusion == "skipped"]
    return tuple(n for n in names if n not in ran and any(stands_for(s, n) for s in skipped))
