"""The dispatches and re-runs that the bot has made. Several watches can share a workflow."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from bot.decide.facts import Facts
from bot.decide.retry import possible_runs
from bot.github import runs
from bot.github.api import Api
from bot.model.repos import Repository
from bot.model.runs import Run
from bot.model.writes import Purpose, Write
from bot.store.journal import Journal

REMEMBERED = timedelta(days=90)
LOOK_FOR_RUN = timedelta(days=1)


def spending_scope(repository: Repository) -> str:
    return f"spending:{repository.id}"


def with_spends(facts: Facts, journal: Journal, api: Api) -> Facts:
    """Adds the watch's launches: from the journal, and from the marker in case that was lost."""
    marker, name = facts.tracker.marker, facts.watch.name.casefold()
    spends = {marker.retry.key: marker.retry} if marker and marker.retry else {}
    for write in journal.since(spending_scope(facts.repository), facts.now - REMEMBERED):
        concerns_it = name in (write.watch, *write.counts_for) and write.purpose != Purpose.PROBE
        if concerns_it and (write.purpose == Purpose.RETRY or write.outcome != "refused"):
            spends[write.key] = write
    identified = []
    for key, write in spends.items():
        unnamed = write.kind == "dispatch" and not write.made and write.outcome != "refused"
        if unnamed and write.workflow and facts.now - write.at < LOOK_FOR_RUN:
            taken = {other.made for other in spends.values()}
            unclaimed = [run for run in runs.newest(api, write.workflow) if run.id not in taken]
            if found := identify(write, unclaimed, facts.tracker.identity):
                spends[key] = found
                identified.append(found)
    own = {write.made for write in spends.values() if name in write.counts_for and write.made}
    charged = (write for write in spends.values() if write.watch == name)
    return replace(
        facts,
        spends=tuple(sorted(charged, key=lambda write: write.at)),
        own=frozenset(own.union(marker.own if marker else ())),
        identified=tuple(identified),
    )


def identify(write: Write, listed: Sequence[Run], identity: str) -> Write | None:
    """The dispatch with its run, if exactly one of those listed can be it."""
    match possible_runs(write, listed, identity):
        case [run]:
            return replace(write, outcome="done", made=run.id, url=run.url)
    return None
