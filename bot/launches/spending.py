"""The dispatches and re-runs that the bot has made. Several watches can share a workflow."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.core.repos import Repository
from bot.core.runs import Run
from bot.core.writes import Purpose, Write
from bot.database.journal import Journal
from bot.github import runs
from bot.github.api import Api
from bot.health.snapshot import Snapshot
from bot.issues.records import Marker
from bot.launches.retry_rules import possible_runs

REMEMBERED = timedelta(days=90)
LOOK_FOR_RUN = timedelta(days=1)


def spending_scope(repository: Repository) -> str:
    return f"spending:{repository.id}"


def with_spends(
    snapshot: Snapshot,
    marker: Marker | None,
    trials: Collection[int],
    awaited: Write | None,
    journal: Journal,
    api: Api,
) -> Snapshot:
    """Adds the watch's launches: from the journal, and from the marker in case that was lost.

    `trials` are the runs that the watch's experiments are known to have started, and
    `awaited` is a trial whose run is not known. After a lost database, the journal lacks both.
    """
    name = snapshot.watch.name.casefold()
    spends = {marker.retry.key: marker.retry} if marker and marker.retry else {}
    journalled = journal.since(spending_scope(snapshot.repository), snapshot.now - REMEMBERED)
    if awaited and all(write.key != awaited.key for write in journalled):
        journalled = [*journalled, awaited]
    for write in journalled:
        concerns_it = name in (write.watch, *write.counts_for) and write.purpose != Purpose.TRIAL
        if concerns_it and (write.purpose == Purpose.RETRY or write.outcome != "refused"):
            spends[write.key] = write
    identified = []
    named_trials = {*trials, *(write.made for write in journalled if write.probe and write.made)}
    for key, write in spends.items():
        if write.workflow and _awaits_its_run(write, snapshot.now):
            taken = {other.made for other in spends.values()} | named_trials
            unclaimed = [run for run in runs.newest(api, write.workflow) if run.id not in taken]
            if found := identify(write, unclaimed, snapshot.identity):
                spends[key] = found
                identified.append(found)
    possible_trials = {
        run.id
        for write in journalled
        if write.probe and write.workflow and _awaits_its_run(write, snapshot.now)
        for run in possible_runs(write, runs.newest(api, write.workflow), snapshot.identity)
    } - {write.made for write in spends.values()}
    own = {write.made for write in spends.values() if name in write.counts_for and write.made}
    charged = (write for write in spends.values() if write.watch == name)
    return replace(
        snapshot,
        spends=tuple(sorted(charged, key=lambda write: write.at)),
        own=frozenset(own.union(marker.own if marker else ())),
        identified=tuple(identified),
        probes=frozenset(named_trials | possible_trials),
    )


def identify(write: Write, listed: Sequence[Run], identity: str) -> Write | None:
    """The dispatch with its run, if exactly one of those listed can be it."""
    match possible_runs(write, listed, identity):
        case [run]:
            return replace(write, outcome="done", made=run.id, url=run.url)
    return None


def _awaits_its_run(write: Write, now: datetime) -> bool:
    unnamed = write.kind == "dispatch" and not write.made and write.outcome != "refused"
    return unnamed and now - write.at < LOOK_FOR_RUN
