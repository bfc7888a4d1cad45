"""Gathers a watch's runs from listings that may be stale, and from what is stored."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice

from bot.decide.facts import Facts, counts
from bot.decide.reading import runs_to_open
from bot.decide.verdict import assess, live_runs
from bot.github import runs
from bot.github.api import Api, Page
from bot.github.errors import NotFound
from bot.model.runs import Run
from bot.model.verdict import Verdict
from bot.model.watch import HISTORY
from bot.model.writes import SETTLING_TIME

MAX_UNFILTERED_PAGES = 10


def gather(
    api: Api,
    facts: Facts,
    first: Page[list[Run]],
    more: Iterator[Page[list[Run]]] | None,
    stored: Collection[Run],
    pinned: Collection[int],
) -> tuple[Run, ...]:
    """The runs that count, newest first.

    `first` is the unfiltered listing's first page. If `more` of it is given, it is followed back to
    the newest run that counts. `pinned` runs are kept even when they are past the history.
    """
    assert facts.workflow
    workflow_id = facts.workflow.id
    known = {run.id: run for run in stored}

    def counted() -> list[Run]:
        chosen = (r for r in known.values() if r.workflow_id == workflow_id and counts(r, facts))
        return sorted(chosen, key=lambda run: run.number, reverse=True)

    def reaches_back(page: Page[list[Run]]) -> bool:
        newest = counted()[:1]
        return bool(newest) and any(run.number <= newest[0].number + 1 for run in page.value)

    joins_up = reaches_back(first)
    current = _merge(known, first.value)
    if first.next and (not joins_up or len(counted()) < HISTORY):
        only_these = len(counted()) >= HISTORY and all(counts(run, facts) for run in first.value)
        for event in () if only_these else _events(facts):
            _merge(
                known, next(runs.pages(api, workflow_id, branch=facts.branch, event=event)).value
            )
    if more and not reaches_back(first):
        for page in islice(more, MAX_UNFILTERED_PAGES):
            current |= _merge(known, page.value)
            if reaches_back(page):
                break
    # What could have changed out of sight: a live run may have ended, the newest been re-run.
    doubtful = [run for run in counted() if run.is_live(facts.now)]
    doubtful += [run for run in counted() if run.finished][:1]
    for run_id in {run.id for run in doubtful} - current | set(pinned) - set(known):
        if run := runs.run(api, run_id):
            _merge(known, [run])
        elif run_id in known and not known[run_id].finished:
            del known[run_id]
    return tuple(run for n, run in enumerate(counted()) if n < HISTORY or run.id in pinned)


def with_jobs(api: Api, facts: Facts) -> tuple[Facts, Verdict]:
    """Reads as many runs' jobs as the verdict turns out to need."""
    rerunning = [run for run in facts.runs if not run.finished and run.attempt > 1]
    facts = _with(facts, rerunning, lambda run: runs.with_earlier_attempts(api, run))
    verdict = assess(facts)
    while wanted := runs_to_open(facts, verdict):
        facts = opened(api, facts, wanted[:5])
        verdict = assess(facts)
    # No job can have waited longer than its run has existed.
    limit = facts.watch.queued_limit
    if old := [run for run in live_runs(facts, verdict) if facts.now - run.started_at > limit]:
        facts = _with(facts, old[:3], lambda run: runs.with_jobs(api, run))
        verdict = assess(facts)
    return facts, verdict


def opened(api: Api, facts: Facts, wanted: Iterable[Run]) -> Facts:
    return _with(facts, wanted, lambda r: runs.with_jobs(api, runs.with_earlier_attempts(api, r)))


def storable(run: Run, now: datetime) -> Run:
    """Without its jobs while they may still change: their list can trail the run's end."""
    complete = bool(run.jobs) and all(job.status == "completed" for job in run.jobs or ())
    settled = run.finished and (complete or now - run.updated_at > SETTLING_TIME)
    return run if settled or run.jobs is None else replace(run, jobs=None)


def _events(facts: Facts) -> list[str]:
    manual = facts.file and facts.file.dispatchable and (facts.own or not facts.file.inputs)
    return list(dict.fromkeys([*facts.events, *(["workflow_dispatch"] if manual else [])]))


def _merge(known: dict[int, Run], listed: Iterable[Run]) -> set[int]:
    seen = set()
    for run in listed:
        seen.add(run.id)
        if not (old := known.get(run.id)):
            known[run.id] = run
        elif run.progress > old.progress or (run.progress == old.progress and not run.finished):
            known[run.id] = replace(run, earlier=old.earlier if old.attempt == run.attempt else ())
    return seen


def _with(facts: Facts, wanted: Iterable[Run], read: Callable[[Run], Run]) -> Facts:
    """Runs get deleted, by people and by retention; one that is gone is dropped."""
    by_id = {run.id: run for run in facts.runs}
    for run in wanted:
        try:
            by_id[run.id] = read(run)
        except NotFound:
            del by_id[run.id]
    return replace(facts, runs=tuple(by_id.values()))
