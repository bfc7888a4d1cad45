"""Replays watches: the bot's own passes, on a simulated clock, against GitHub as it then stood.

Two bots take part. The real one only reads, through `Source`. The replayed one has a temporary
database, no credentials and no connection: all its requests go to `PastGitHub`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from bot.config.watch import Watch
from bot.core.clock import SimulatedClock
from bot.core.errors import BadInput
from bot.github import repos
from bot.github.budget import Budget, Detail
from bot.github.client import GitHub
from bot.github.credentials import Token
from bot.github.errors import NotSent, Rejected, Unanswered
from bot.github.transport import Transport
from bot.issues.collect import DAY
from bot.reconcile.store import Store
from bot.replay import cost, moments
from bot.replay.past import PastGitHub
from bot.replay.records import Cost, Replay, WatchSummary
from bot.replay.source import Source
from bot.replay.subjects import Subject, SubjectFinder, passive
from bot.service.assembly import Bot

MOST_FAILED_PASSES = 3  # in a row, before a watch is given up
SECONDS_PER_ANSWER = 300  # one answer can take many requests to the real GitHub

Period = Callable[[datetime], timedelta]  # how far back to go, given the present


class _PatientBudget(Budget):
    """Lets a pass read all that it wants, so that the result does not depend on the network."""

    def hurry(self) -> None:
        """Changes nothing, since nobody waits for the issue."""


class Player:
    """One replay. Making it lists the runs, which is cheap, and `play` reads the rest."""

    def __init__(self, real: Bot, source: Source, watches: Sequence[Watch], period: Period) -> None:
        """Raises BotError if none of the watches can be replayed."""
        self._real, self._source = real, source
        with suppress(BadInput, Rejected, Unanswered):  # any reply sets the clock by GitHub's
            repos.repository(replace(real.github.watched(watches[0]), transport=source))
        self.until = real.clock.now().replace(microsecond=0)
        self.since = self.until - period(self.until)
        self._past = PastGitHub(source, self.since)
        self._summaries = {w.name: WatchSummary(w.name, self.since) for w in watches}
        self._subjects = {one.watch.name: one for one in self._find(list(map(passive, watches)))}
        self._due = {name: subject.begins for name, subject in self._subjects.items()}
        self._failed_passes = dict.fromkeys(self._due, 0)

    def cost(self) -> Cost:
        return cost.estimate(list(self._subjects.values()))

    @property
    def requests(self) -> int:
        """How many it has made so far."""
        return self._source.requests

    def play(self, on_progress: Callable[[datetime], None]) -> Replay:
        """Makes the passes in the order of time, as far as the quota and the user allow."""
        past, clock = self._past, SimulatedClock(self.since)
        reached, events, stopped = self.since, 0, ""
        with self._replayed_bot(clock) as bot:
            try:
                while self._due:
                    name = min(self._due, key=self._due.__getitem__)
                    past.moment = min(self._due[name], self.until)
                    clock.advance_to(past.moment)
                    if past.moment.date() != reached.date():
                        bot.prune()
                    self._step(bot, self._subjects[name])
                    if past.moment not in self._due.values():
                        self._give_turns(bot)
                    reached, events = past.moment, len(past.issues.events)
                    on_progress(reached)
            except NotSent as error:
                stopped = str(error)
            except KeyboardInterrupt:
                stopped = "it was interrupted"
        written = tuple(past.issues.events[:events])  # a pass that was cut short may be wrong
        summaries, requests = tuple(self._summaries.values()), self.requests
        unread = past.downloads.unread
        return Replay(self.since, reached, written, unread, summaries, requests, stopped)

    def _step(self, bot: Bot, subject: Subject) -> None:
        """Makes one pass, as the daemon does after a webhook, and sets the watch's next moment."""
        name, now = subject.watch.name, self._past.moment
        bot.store.watches.wake([name])
        budget = _PatientBudget(seconds=dict.fromkeys(Detail, math.inf))
        result = bot.runner.pass_if_due(subject.watch, budget)
        bot.runner.update_summaries()
        if self._source.stopped_by:
            raise self._source.stopped_by
        assert result
        status = result.status
        self._note(name, state=status.state.value, held=status.held, error=status.error)
        self._failed_passes[name] = self._failed_passes[name] + 1 if status.error else 0
        if now >= self.until or self._failed_passes[name] >= MOST_FAILED_PASSES:
            del self._due[name]
        elif status.error or not result.collected:
            self._due[name] = max(now + moments.TICK, status.due_at or now)
        else:
            seen, issue = result.collected, result.notes.issue
            seen = replace(seen, snapshot=replace(seen.snapshot, now=now))
            found = [*moments.moments(seen, issue, subject.attempts, subject.history)]
            if status.held:  # a daily cap has room again a day after an issue was opened
                found += [e.at + DAY for e in self._past.issues.events if e.action == "open"]
            self._due[name] = moments.first_after(now, [*found, *subject.changes])

    def _give_turns(self, bot: Bot) -> None:
        """Wakes the watches that may leave the backlog, as the daemon does between passes."""
        bot.runner.give_turns()
        for name, due in self._due.items():
            if self._summaries[name].held and bot.store.watches.get(name).woken:
                self._due[name] = min(due, self._past.moment + moments.TICK)

    def _find(self, watches: Sequence[Watch]) -> list[Subject]:
        """The watches that can be replayed. The others' summaries say why not."""
        real, errors, found = self._real, [], []
        finder = SubjectFinder(real.github, real.catalog, self._source, self._past, self.since)
        for watch in watches:
            with suppress(BadInput, Rejected, Unanswered):  # `read` raises it again
                finder.add(watch)
        for watch in watches:
            try:
                found.append(finder.read(watch, self.until))
                self._note(watch.name, since=found[-1].begins)
            except (BadInput, Rejected, Unanswered) as error:
                errors.append(error)
                self._note(watch.name, error=str(error))
        if errors and not found:
            raise errors[0]
        return found

    def _note(self, name: str, **changes: Any) -> None:
        self._summaries[name] = replace(self._summaries[name], **changes)

    @contextmanager
    def _replayed_bot(self, clock: SimulatedClock) -> Iterator[Bot]:
        real = self._real
        transport = Transport(
            self._source.api_url, SECONDS_PER_ANSWER, network=real.settings.network, clock=clock
        )
        transport.http = httpx.Client(transport=self._past, headers=self._source.http.headers)
        with (
            TemporaryDirectory(prefix="bot-replay-") as folder,
            closing(Store(f"sqlite:///{folder}/bot.db", clock)) as store,
        ):
            github = GitHub(transport, Token("none", clock), store.cache)
            bot = Bot(real.settings, clock, store, github)
            config = real.config.model_copy()
            config.hold_entries([passive(watch) for watch in real.config.watches])
            bot.configure(config, real.templates, real.rules)
            yield bot
