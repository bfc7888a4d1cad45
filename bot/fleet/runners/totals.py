"""Gives each runner's record, from the jobs that it took."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from bot.fleet.records import ExcessFailures, RunnerJob, RunnerRecord, RunnerTotals
from bot.fleet.runners.peers import worse_than_peers

# GitHub's own runners and those of a Kubernetes scale set, whose names identify no machine.
_THROWAWAY = re.compile(r"(?:GitHub Actions \d+|Hosted Agent|.+-[a-z0-9]{5}-runner-[a-z0-9]{5})")


def runner_records(
    results: Iterable[RunnerJob],
    earlier: Iterable[RunnerTotals] = (),
    before: Iterable[RunnerTotals] = (),
) -> tuple[RunnerRecord, ...]:
    """Each runner's record: the suspect ones first, then by their number of failures.

    Runners are judged by `results`, in any order. `earlier` only adds to the counts and waits, so
    that a long period need not be read job by job. `before` only helps to tell pools from machines.
    """
    started, called_off = [], defaultdict[str, float](float)
    for result in results:
        if result.failed is None:
            called_off[result.runner] = max(result.ended, called_off[result.runner])
        elif result.runner:
            started.append(result)
    totals = [*_totals(started), *(each for each in earlier if each.runner and each.jobs)]
    pools = _pools([*totals, *before])
    pooled = (
        one._replace(runner=pool) if (pool := pools.get((one.runner, one.labels))) else one
        for one in started
    )
    suspects = worse_than_peers(pooled if pools else started)
    grouped = defaultdict(list)
    for each in totals:
        if called_off[each.runner] > each.last_seen:
            each = replace(each, last_seen=called_off[each.runner])
        grouped[pools.get((each.runner, each.labels), each.runner)].append(each)
    records = (
        _record(name, parts, suspects.get(name), pool=(parts[0].runner, parts[0].labels) in pools)
        for name, parts in grouped.items()
    )
    return tuple(sorted(records, key=lambda one: (not one.suspect, -one.failed, one.name)))


def record_of(
    records: Sequence[RunnerRecord], runner: str, labels: Sequence[str]
) -> RunnerRecord | None:
    """The record that covers a job: that of its runner, or else that of its pool."""
    by_name = {(record.name, record.pool): record for record in records}
    pool = by_name.get((pool_name(labels), True)) if runner else None
    return by_name.get((runner, False), pool)


def _totals(results: Iterable[RunnerJob]) -> list[RunnerTotals]:
    by_runner = defaultdict(list)
    for result in results:
        by_runner[result.runner, result.labels].append(result)
    return [
        RunnerTotals(
            *key,
            jobs=len(own),
            failed=sum(bool(one.failed) for one in own),
            total_wait=sum(one.wait for one in own),
            longest_wait=max(one.wait for one in own),
            last_seen=max(one.ended for one in own),
        )
        for key, own in by_runner.items()
    ]


def _pools(totals: Sequence[RunnerTotals]) -> dict[tuple[str, tuple[str, ...]], str]:
    """The pool of each runner that takes only one job, by its name and that job's labels.

    A machine that happened to get one job keeps its name, if most of its like got more.
    """
    jobs: dict[str, int] = defaultdict(int)
    names = {labels: pool_name(labels) for labels in {each.labels for each in totals}}
    alike = defaultdict(set)
    for each in totals:
        jobs[each.runner] += each.jobs
        alike[names[each.labels]].add(each.runner)
    disposable = {
        pool
        for pool, runners in alike.items()
        if sum(jobs[runner] == 1 for runner in runners) > max(1, len(runners) / 2)
    }
    return {
        (each.runner, each.labels): names[each.labels]
        for each in totals
        if (jobs[each.runner] == 1 and names[each.labels] in disposable)
        or _THROWAWAY.fullmatch(each.runner)
    }


def pool_name(labels: Iterable[str]) -> str:
    """GitHub matches labels in any order and letter case."""
    return ", ".join(sorted({label.lower() for label in labels})) or "(no labels)"


def _record(
    name: str, parts: Sequence[RunnerTotals], excess: ExcessFailures | None, *, pool: bool
) -> RunnerRecord:
    jobs = sum(part.jobs for part in parts)
    return RunnerRecord(
        name=name,
        jobs=jobs,
        failed=sum(part.failed for part in parts),
        suspect=excess is not None,
        why=_why(excess) if excess else "",
        labels=tuple(sorted({label for part in parts for label in part.labels})),
        pool=pool,
        mean_wait=sum(part.total_wait for part in parts) / jobs,
        longest_wait=max(part.longest_wait for part in parts),
        excess=excess,
        last_seen=datetime.fromtimestamp(max(part.last_seen for part in parts), UTC),
    )


def _why(excess: ExcessFailures) -> str:
    return (
        f"{excess.failed} of {excess.jobs} comparable jobs failed on it"
        f" ({excess.failed / excess.jobs:.0%}), against {excess.peer_rate:.0%}"
        " of the same jobs on other runners"
    )
