"""Carries out a plan. It is the only part of a pass that writes: issues, replies, runs and chat."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.core.errors import Refused
from bot.experiments import scratch
from bot.experiments.probes import cancel_probe, send_probe
from bot.experiments.records import Bisect
from bot.experiments.steps import wound_up
from bot.github.catalog import Catalog
from bot.github.errors import GitHubError, Unanswered
from bot.github.posting import Poster
from bot.health.status import Action, Status
from bot.issues import apply as issue_plans
from bot.issues import listing
from bot.issues.collect import belongs, creation_key
from bot.issues.records import PassNotes
from bot.issues.writer import IssueWriter
from bot.launches.launch import Launch, Sender
from bot.launches.prepare import Preparer
from bot.notify.news import notice_of
from bot.reconcile.collect import Collected
from bot.reconcile.orders import OrderDesk
from bot.reconcile.plan import Plan
from bot.reconcile.store import Store
from bot.reconcile.watch_store import Stored
from bot.render.templates import Templates


@dataclass(frozen=True)
class Look:
    """One look at a watch, and the plan that was made from it."""

    collected: Collected
    plan: Plan
    retry: Launch | None = None  # the plan's retry, ready to send
    probe: Launch | None = None  # likewise, its probe


@dataclass(frozen=True)
class Applier:
    """Writes for one watch, for as long as the poster's lock is held.

    Each step yields an action once it is done, so that an error loses none from the record.
    """

    poster: Poster
    store: Store
    catalog: Catalog
    templates: Templates
    preparer: Preparer

    def settle_journal(self, look: Look) -> None:
        for write in look.plan.settled:
            self.poster.journal.record(write)

    def answer_orders(self, look: Look) -> Iterator[Action]:
        for order in look.plan.orders:
            yield from self._desk(look).answer(order)

    def show_results(self, look: Look) -> Iterator[Action]:
        for result in look.plan.results:
            yield from self._desk(look).show(result)

    def send_retry(self, look: Look) -> Iterator[Action]:
        retry, sent = look.plan.retry, False
        with suppress(Unanswered, Refused):  # the journal has it, and the issue will tell
            if retry and look.retry:
                sent = Sender(self.poster, self.store).send_retry(look.retry, retry.key)
        if retry and sent:
            yield Action(retry.kind, retry.reason)

    def write_issue(self, look: Look) -> Iterator[Action]:
        if look.plan.may_write:
            yield from issue_plans.apply(look.plan.issue, self._writer(look))

    def note_step(self, look: Look) -> None:
        """Stores the bisect's record. The issue gets it next, and only then is a probe sent."""
        step = look.plan.step
        if step and step.bisect.as_marker() != look.collected.experiment:
            self.poster.lease.check()
            self.store.bisects.put(look.collected.watch.name, step.bisect)

    def take_step(self, look: Look) -> Iterator[Action]:
        step, name = look.plan.step, look.collected.watch.name
        if step and step.probe and look.probe:
            sender = Sender(self.poster, self.store)
            after = send_probe(sender, self.catalog, look.probe, step.bisect)
            if after != step.bisect:
                self.store.bisects.put(name, after.revised())
            else:
                yield Action("probe", f"run {after.runs} of the bisect, at {step.probe[:7]}")
        elif step and step.winds_up:
            yield from self._wind_up(look, step.bisect)

    def notes_after(self, look: Look) -> PassNotes:
        """The notes, with the issue as it stands now that the plan is written."""
        plan, notes, name = look.plan.issue, look.collected.notes, look.collected.watch.name
        if not look.plan.may_write or not (plan.move or plan.remark):
            return notes
        number = plan.tracker.issue.number if plan.tracker.issue else None
        if plan.move and plan.move.kind == "open":
            key = creation_key(plan.tracker.repository, name, plan.tracker.last_issue)
            if created := self.poster.journal.get(key):
                number = created.made
        with suppress(GitHubError):  # the next pass finds it all the same
            issue = listing.issue(look.collected.issue_api, number) if number else None
            if issue and belongs(issue, name):
                return replace(notes, issue=issue, last_issue=max(issue.number, notes.last_issue))
        return notes

    def tell_chat(self, look: Look, before: Stored, status: Status, notes: PassNotes) -> None:
        """Queues a notice, if the issue has had news since the last pass."""
        if notice := notice_of(
            look.collected, before.notes.issue, notes.issue, before.status, status
        ):
            self.store.notices.add(notice)

    def _wind_up(self, look: Look, bisect: Bisect) -> Iterator[Action]:
        """Each part is safe to repeat, so the record is stored only when all are done."""
        api, issue, result = look.collected.api, look.plan.issue.tracker.issue, look.plan.ending
        self.poster.lease.check()
        if cancel_probe(api, bisect):
            yield Action("cancel", "the bisect has stopped")
        try:
            if scratch.remove(api, bisect):
                yield Action("delete_branch", f"the bisect no longer needs {bisect.ref}")
        finally:  # a branch that will not go must not hold up the result
            told = (
                issue and result and self._writer(look).comment_once(issue, result.key, result.text)
            )
        if told:
            yield Action("comment", f"the bisect has ended: {bisect.state}")
        self.store.bisects.put(look.collected.watch.name, wound_up(bisect).revised())

    def _desk(self, look: Look) -> OrderDesk:
        sender, writer = Sender(self.poster, self.store), self._writer(look)
        return OrderDesk(look.collected, self.store, self.templates, self.preparer, sender, writer)

    def _writer(self, look: Look) -> IssueWriter:
        api, tracker = look.collected.issue_api, look.plan.issue.tracker
        return IssueWriter(api, tracker, self.poster, self.store, self.catalog, self.templates)


def rehearse(look: Look) -> Iterator[Action]:
    """The actions that applying the plan would take, with their text."""
    if look.plan.retry and look.retry:
        yield Action(look.plan.retry.kind, look.plan.retry.reason, body=look.retry.request())
    if (step := look.plan.step) and step.probe and look.probe:
        yield Action("probe", f"at {step.probe[:7]}", body=look.probe.request())
    yield from issue_plans.rehearse(look.plan.issue, may_write=look.plan.may_write)
