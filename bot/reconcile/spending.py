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
from bot.model.writes import SETTLING_TIME, Write
from bot.reconcile.bot import Bot

REMEMBERED = timedelta(days=90)
LOOK_FOR_RUN = timedelta(days=1)


def spending_scope(repository: Repository) -> str:
    return f"spending:{repository.id}"


def read_spends(bot: Bot, api: Api, facts: Facts) -> Facts:
    """From the journal, and from the issue's marker in case the journal was lost."""
    marker, name = facts.tracker.marker, facts.watch.name.casefold()
    spends = {marker.retry.key: marker.retry} if marker and marker.retry else {}
    for write in bot.store.journal.since(spending_scope(facts.repository), facts.now - REMEMBERED):
        concerns_it = name in (write.watch, *write.counts_for)
        if concerns_it and (write.automatic or write.outcome != "refused"):
            spends[write.key] = write
    for key, write in spends.items():
        unnamed = write.kind == "dispatch" and not write.made and write.outcome != "refused"
        if unnamed and write.workflow and facts.now - write.at < LOOK_FOR_RUN:
            taken = {other.made for other in spends.values()}
            unclaimed = [run for run in runs.newest(api, write.workflow) if run.id not in taken]
            spends[key] = identify(bot, write, unclaimed)
    own = {write.made for write in spends.values() if name in write.counts_for and write.made}
    charged = (write for write in spends.values() if write.watch == name)
    return replace(
        facts,
        spends=tuple(sorted(charged, key=lambda write: write.at)),
        own=frozenset(own.union(marker.own if marker else ())),
    )


def just_started(bot: Bot, repository: Repository, workflow_id: int, branch: str) -> bool:
    """Whether any watch has started a run there that GitHub may not list yet."""
    lately = bot.store.journal.since(spending_scope(repository), bot.clock.now() - SETTLING_TIME)
    return any(
        (w.workflow, w.branch) == (workflow_id, branch) for w in lately if w.outcome != "refused"
    )


def identify(bot: Bot, write: Write, listed: Sequence[Run]) -> Write:
    """With its run, if exactly one of those listed can be it."""
    match possible_runs(write, listed, bot.github.identity):
        case [run]:
            write = replace(write, outcome="done", made=run.id, url=run.url)
            bot.store.journal.record(write)
    return write
