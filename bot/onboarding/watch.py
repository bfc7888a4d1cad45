"""Checks one watch against its repository, its workflow file and its runs."""

import json
from collections.abc import Iterator, Sequence

from bot.config.file import ConfigReading
from bot.config.watch import EVENTS, Watch
from bot.core.errors import BadInput, did_you_mean
from bot.core.globs import matches
from bot.core.runs import Run
from bot.github import runs
from bot.github.budget import no_details
from bot.github.catalog import Catalog
from bot.health.snapshot import Snapshot
from bot.issues.collect import Depth
from bot.issues.lifecycle import why_kept_elsewhere
from bot.onboarding import access, network
from bot.onboarding.bisects import check_bisect
from bot.onboarding.callers import find_callers
from bot.onboarding.fixes import check_fix
from bot.onboarding.inputs import check_dispatch
from bot.onboarding.numbers import check_numbers
from bot.onboarding.pull_requests import check_pull_requests
from bot.onboarding.reports import check_reports
from bot.onboarding.results import CheckResult, caught, fault
from bot.onboarding.templates import check_sample, render_sample
from bot.reconcile.collect import Collector
from bot.reconcile.collected import Collected
from bot.reconcile.scratch import sparing_the_history
from bot.render.inputs import syntax_problem
from bot.render.templates import Templates
from bot.workflow.triggers import started_by_push

RUNS_SAMPLED = 3


def check_watch(
    collector: Collector, templates: Templates, reading: ConfigReading, watch: Watch
) -> Iterator[CheckResult]:
    github, catalog, key = collector.github, collector.catalog, "repo"
    try:
        catalog.repository(github.watched(watch))
        key = "issue"
        yield from access.check_access(github, catalog, watch)
        if lacking := access.unreadable(github, catalog, watch):
            yield from lacking
            return
        key = "workflow"
        with sparing_the_history(collector, watch) as sparing:
            collected = sparing.look_now(watch, Depth.THOROUGH, no_details())
    except BadInput as error:
        yield fault(reading.fault(watch, (key,), str(error)))
        return
    if collected.snapshot.ended:
        yield CheckResult("warning", f"{collected.verdict.reason}; remove the watch")
        return
    if not collected.snapshot.workflow:
        problem = f"{watch.workflow} is gone from {collected.snapshot.branch}; name its successor"
        yield fault(reading.fault(watch, ("workflow",), problem))
        return
    yield CheckResult(
        "ok", f"read from GitHub as {collected.verdict.state}: {collected.verdict.reason}"
    )
    if elsewhere := why_kept_elsewhere(collected.tracker):
        yield CheckResult("warning", elsewhere.words())
    yield from _check_events(reading, collected.snapshot)
    yield from caught(_check_callers(catalog, reading, collected))
    yield from caught(_check_runs(reading, collected))
    yield from caught(check_numbers(collected, collector.rules))
    yield from caught(check_reports(reading, collected))
    yield from caught(check_dispatch(catalog, reading, collected))
    yield from caught(check_bisect(collector.github, catalog, reading, collected))
    yield from caught(check_fix(collector.github, catalog, reading, collected))
    yield from caught(check_pull_requests(collector.github, reading, collected.snapshot))
    yield from caught(_check_issue(templates, reading, collected))


def _check_events(reading: ConfigReading, snapshot: Snapshot) -> Iterator[CheckResult]:
    watch, file = snapshot.watch, snapshot.file
    if not file:
        if snapshot.file_problem:
            yield CheckResult(
                "warning", f"missed slots go unseen until this is mended: {snapshot.file_problem}"
            )
        return
    triggers = f"{file.path} runs on {', '.join(file.events)}"
    for event in (event for event in snapshot.events if event not in file.events):
        if usable := [other for other in file.events if other in EVENTS]:
            advice = f"not on {event}; set `events` to {' or '.join(usable)}"
        elif "workflow_call" in file.events:
            advice = "and has no runs of its own; watch its caller, and choose `jobs`"
        else:
            advice = "which a watch cannot follow; give it a schedule"
        yield fault(reading.fault(watch, ("events",), f"{triggers}, {advice}"))
    default = snapshot.repository.default_branch
    if snapshot.events == ("schedule",) and snapshot.branch != default:
        problem = f"schedules run on {default} only; remove `branch`, or set `events`"
        error = reading.fault(watch, ("branch",), problem)
        matched = reading.config.entry_of(watch) is not watch  # other matches may need the branch
        yield CheckResult("warning", str(error)) if matched else fault(error)
    pushed = "push" not in file.events or started_by_push(file, snapshot.branch)
    if "push" in snapshot.events and not pushed:
        branches = ", ".join(file.push_branches) or "other branches or tags"
        yield CheckResult(
            "warning", f"it runs on pushes to {branches}, not {snapshot.branch}; set `branch`"
        )
    if file.publishes and watch.retry.enabled:
        text = (
            f"a retry may publish ({', '.join(file.publishes)}); if so, use `confirm` in its place"
        )
        yield CheckResult("warning", text)


def _check_callers(
    catalog: Catalog, reading: ConfigReading, collected: Collected
) -> Iterator[CheckResult]:
    """A called workflow's jobs belong to its caller's runs, so a watch on it never sees them."""
    watch, snapshot = collected.watch, collected.snapshot
    if not snapshot.file or watch.expect_every:  # then its dispatches are what is meant
        return
    for caller in find_callers(catalog, collected.api, snapshot.file, snapshot.branch)[:1]:
        problem = (
            f"{watch.workflow} runs as a part of {caller.file_name}, and this watch never sees"
            f" those runs; set `workflow: {caller.file_name}` and `jobs: {json.dumps(caller.jobs)}`"
        )
        error = reading.fault(watch, ("workflow",), problem)
        is_matched = reading.config.entry_of(watch) is not watch
        yield CheckResult("warning", str(error)) if snapshot.runs or is_matched else fault(error)


def _check_runs(reading: ConfigReading, collected: Collected) -> Iterator[CheckResult]:
    watch = collected.watch
    finished = [run for run in collected.snapshot.runs if run.finished]
    chosen = bool(watch.jobs or watch.ignore_jobs or watch.must_run)
    green = [run for run in finished if run.conclusion == "success"]
    sample = [*finished[:RUNS_SAMPLED], *green[:1]] if chosen else finished[:1]
    opened = [
        run if run.jobs is not None else runs.with_jobs(collected.api, run)
        for run in {run.id: run for run in sample}.values()
    ]
    yield from access.check_annotations(collected.api, opened)
    yield from network.check_log_storage(collected.api, opened)
    if chosen and not any(run.jobs for run in opened):
        yield CheckResult("note", "the job globs cannot be tried until a run has finished")
    elif chosen:
        yield from _check_globs(reading, watch, opened)


def _check_globs(
    reading: ConfigReading, watch: Watch, opened: Sequence[Run]
) -> Iterator[CheckResult]:
    jobs = [job for run in opened for job in run.jobs or ()]

    def unmatched(
        keys: tuple[str | int, ...], glob: str, names: list[str]
    ) -> Iterator[CheckResult]:
        if any(matches(name, [glob]) for name in names):
            return
        known = list(dict.fromkeys(names))
        hint = did_you_mean(glob, known) or f"; there are: {'; '.join(known[:8]) or 'none'}"
        error = reading.fault(watch, keys, f"{glob!r} matches nothing in the last runs{hint}")
        # A job that was skipped shows neither its matrix values nor its steps.
        hidden = all(any(j.conclusion == "skipped" for j in run.jobs or ()) for run in opened)
        yield (
            CheckResult("warning", str(error)) if hidden or "ignore_jobs" in keys else fault(error)
        )

    names = [job.name for job in jobs]
    for key, globs in (("jobs", watch.jobs), ("ignore_jobs", watch.ignore_jobs)):
        for index, glob in enumerate(globs):
            yield from unmatched((key, index), glob, names)
    for index, wanted in enumerate(watch.must_run):
        yield from unmatched(("must_run", index, "job"), wanted.job, names)
        if wanted.step and (found := [job for job in jobs if matches(job.name, [wanted.job])]):
            steps = [step.name for job in found for step in job.steps]
            yield from unmatched(("must_run", index, "step"), wanted.step, steps)
    kept = [name for name in names if matches(name, watch.jobs or ["*"])]
    if kept and all(matches(name, watch.ignore_jobs) for name in kept):
        yield fault(reading.fault(watch, ("ignore_jobs",), "leaves no job to decide; narrow it"))


def _check_issue(
    templates: Templates, reading: ConfigReading, collected: Collected
) -> Iterator[CheckResult]:
    options = collected.watch.issue
    unsound = any(map(syntax_problem, options.env.values()))
    if unsound or any(templates.faults([options.template])):
        return  # it has been reported with the templates
    tried = render_sample(templates, collected)
    yield from check_sample(reading, collected, tried)
    yield from access.check_assignees(collected.issue_api, tried.assignees)
