"""Which runs' jobs to read. Each costs a request, so those that no verdict rests on can wait."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import takewhile

from bot.core.runs import RECENT_RUNS, Run
from bot.health.history import skipped_again
from bot.health.occasional import occasional_work
from bot.health.records import Outcome, State, Verdict
from bot.health.self_cancels import TIME_TO_CANCEL
from bot.health.snapshot import Snapshot

SHOWN = 7  # runs in each job's history in the issue
# The most runs whose jobs one verdict may need. A day and its grace hold 360 runs of `*/5`.
MOST_RUNS_OPENED = 400


def runs_that_decide(snapshot: Snapshot, verdict: Verdict) -> list[Run]:
    """The runs whose jobs are unread and could change the verdict, newest first.

    Ask again after reading some, until there are none: each may move the verdict.
    """
    finished = [o for o in verdict.history if o.run.finished][:MOST_RUNS_OPENED]
    watch = snapshot.watch
    reported = not verdict.state.healthy or snapshot.reported.is_open
    selective = watch.jobs or watch.ignore_jobs or watch.must_run or any(occasional_work(snapshot))
    always = bool(reported or selective)
    undecided = list(takewhile(lambda outcome: not outcome.state, finished))
    decided = finished[len(undecided) :]
    needed = list(_not_plainly_superseded(undecided, snapshot))
    if decided and (always or undecided or not _plainly_green(decided[:2])):
        enough = watch.open_after if decided[0].state is not State.PASSING else watch.close_after
        needed += [outcome for outcome in decided if outcome.state][: enough if reported else 1]
        needed += _behind_a_green_run(decided) if decided[0].state is State.PASSING else []
    ids = {outcome.run.id for outcome in needed} - snapshot.opened
    return [run for run in snapshot.runs if run.id in ids]


def runs_to_show(snapshot: Snapshot, verdict: Verdict) -> list[Run]:
    """The runs whose jobs are unread and would appear in an unhealthy watch's issue."""
    shown = [run for run in snapshot.runs if run.finished][:SHOWN]
    wanted = {run.id: run for run in (verdict.last_green, *shown) if run}
    return (
        [] if verdict.state.healthy else [r for r in wanted.values() if r.id not in snapshot.opened]
    )


def _plainly_green(outcomes: Sequence[Outcome]) -> bool:
    return all(
        o.run.conclusion == "success" and o.run.attempt == 1 and not o.carryover.unproven
        for o in outcomes
    )


def _not_plainly_superseded(undecided: Sequence[Outcome], snapshot: Snapshot) -> Iterator[Outcome]:
    """The recent ones, and older ones unless they were cancelled just as a newer run began."""
    yield from undecided[:RECENT_RUNS]
    newer = {older.id: run for run, older in zip(snapshot.runs, snapshot.runs[1:], strict=False)}
    for outcome in undecided[RECENT_RUNS:]:
        run = outcome.run
        gap = abs(run.updated_at - newer[run.id].created_at) if run.id in newer else timedelta.max
        if run.conclusion != "cancelled" or gap > TIME_TO_CANCEL:
            yield outcome


def _behind_a_green_run(decided: Sequence[Outcome]) -> list[Outcome]:
    """The older runs that it takes to tell whether the first skipped a job that had failed."""
    green = decided[0].run
    if green.jobs is None or not any(job.skipped_something for job in green.jobs):
        return []
    needed: list[Outcome] = []
    for position, outcome in enumerate(decided[1:], 1):
        if skipped_again(outcome.carryover.unproven, green):
            return [*needed, *decided[1:position]]  # one of these may have run it
        if outcome.state is State.FAILING or outcome.detail == "cancelled":
            needed.append(outcome)
        if len(needed) == SHOWN:
            break
    return needed


def shown_runs(verdict: Verdict) -> list[Run]:
    """The last few finished runs, oldest first."""
    return [outcome.run for outcome in verdict.history if outcome.run.finished][:SHOWN][::-1]
