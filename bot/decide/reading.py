"""Which runs' jobs a verdict rests on. Each costs a request, so the rest wait for spare quota."""

from bot.decide.facts import Facts
from bot.model.runs import Run
from bot.model.verdict import State, Verdict

SHOWN = 7  # runs in each job's history in the issue


def runs_to_open(facts: Facts, verdict: Verdict) -> list[Run]:
    """Ask again after reading them, until there are none: each may move the verdict."""
    finished = [run for run in facts.runs if run.finished]
    issue = facts.tracker.issue
    reported = not verdict.state.healthy or bool(issue and issue.is_open)
    watch = facts.watch
    by_jobs = bool(watch.jobs or watch.ignore_jobs or watch.must_run)
    # A report reaches back to the last green run, or through the greens that may close it.
    wanted = min(SHOWN, len(finished)) if reported else 0
    anchor = verdict.last_green if reported else verdict.run
    depth = next((n for n, run in enumerate(finished, 1) if anchor and run.id == anchor.id), None)
    depth = max(wanted, depth or len(finished))
    if verdict.state is State.PASSING and reported:
        depth = max(depth, min(len(verdict.streak), watch.close_after) + 1)
    while depth < len(finished) and _may_hide_a_failure(finished[depth - 1 :]):
        depth += 1
    needed = finished[:depth]
    plainly_green = all(run.conclusion == "success" and run.attempt == 1 for run in needed)
    if plainly_green and not reported and not by_jobs:
        return []
    return [run for run in needed if run.jobs is None]


def _may_hide_a_failure(runs: list[Run]) -> bool:
    """Whether the first may have skipped jobs that failed before it."""
    first, *older = runs
    if first.jobs is None:
        return first.conclusion == "success" and older[0].conclusion != "success"
    skipped = any(job.conclusion == "skipped" for job in first.jobs)
    return skipped and any(run.conclusion != "success" for run in older)
