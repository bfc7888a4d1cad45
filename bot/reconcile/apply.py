"""The writing half of a pass's round. Each write goes to the feature that knows how."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bot.commands.answer import Responder
from bot.core.errors import Refused
from bot.core.writes import Purpose
from bot.experiments.apply import send_trial, wind_up
from bot.experiments.fixing import Fixer, rehearse_a_fix
from bot.experiments.writer import RecordWriter
from bot.github.catalog import Catalog
from bot.github.errors import GitHubError, Unanswered
from bot.github.posting import Poster
from bot.health.status import Action, Status
from bot.issues import apply as issue_plans
from bot.issues import listing
from bot.issues.collect import belongs, creation_key
from bot.issues.records import PassNotes
from bot.issues.writer import IssueWriter
from bot.launches.launch import Sender
from bot.launches.prepare import Preparer
from bot.launches.records import PlannedLaunch
from bot.logs.diagnosis.rules import Rules
from bot.notify.news import notice_of
from bot.reconcile.rounds import Round
from bot.reconcile.store import Store
from bot.reconcile.watch_store import StoredWatch
from bot.render.templates import Templates


class Applier:
    """Carries out one round's plan, for as long as the poster's lock is held.

    Each method yields an action once it is done, so that an error loses none from the record.
    """

    def __init__(
        self,
        this: Round,
        poster: Poster,
        store: Store,
        catalog: Catalog,
        templates: Templates,
        preparer: Preparer,
        rules: Rules,
    ) -> None:
        collected, tracker = this.collected, this.plan.issue.tracker
        self._round, self._collected, self._plan = this, collected, this.plan
        self._store, self._catalog = store, catalog
        self._sender, self._record_writer = (
            Sender(poster, store),
            RecordWriter(collected, store, poster.lease),
        )
        self._fixer = Fixer(
            collected, collected.api, catalog, templates, poster, self._record_writer
        )
        self._page_of = templates.failure_page
        self._writer = IssueWriter(collected.issue_api, tracker, poster, store, catalog, templates)
        self._responder = Responder(
            collected, collected.api, preparer, self._sender, self._writer, rules
        )

    def keep_findings(self) -> None:
        """Stores what the look has found out about earlier writes, so that it is read once."""
        for write in self._plan.settled:
            self._store.journal.record(write)
        if (facts := self._round.facts.experiment).record:
            self._record_writer.save(facts.record, facts.settled)

    def answer_commands(self) -> Iterator[Action]:
        for request in self._plan.requests:
            yield from self._responder.answer(request)

    def show_results(self) -> Iterator[Action]:
        for result in self._plan.results:
            yield from self._responder.show(result)

    def write_issue(self) -> Iterator[Action]:
        """Stores the experiment's record, and then writes the issue, whose marker has it too."""
        if experiment := self._plan.experiment.record:
            self._record_writer.save(experiment)
        if self._plan.may_write:
            yield from issue_plans.apply(self._plan.issue, self._writer)

    def launch(self, planned: PlannedLaunch) -> Iterator[Action]:
        launch, experiment, sent = (
            self._round.ready[planned.key],
            self._plan.experiment.record,
            False,
        )
        if planned.purpose is Purpose.TRIAL and experiment:
            sent = send_trial(experiment, launch, self._sender, self._catalog, self._record_writer)
        else:
            with suppress(Unanswered, Refused):  # the journal has it, and the issue will tell
                sent = self._sender.send_retry(launch, planned.key)
        if sent:
            yield Action(planned.kind, planned.reason)

    def advance_the_fix(self) -> Iterator[Action]:
        """Makes the commit for a trial, opens a draft, or closes the needless ones."""
        plan = self._plan.experiment
        assert plan.record
        if plan.makes:
            yield from self._fixer.make_commit(plan.record, plan.makes)
        elif plan.proposes:
            yield from self._fixer.propose(plan.record)
        else:
            for draft in plan.closes:
                yield from self._fixer.close(plan.record, draft)

    def wind_up(self) -> Iterator[Action]:
        issue, result = self._plan.issue.tracker.issue, self._plan.experiment_result

        def tell() -> bool:
            return bool(
                issue and result and self._writer.comment_once(issue, result.key, result.text)
            )

        if experiment := self._plan.experiment.record:
            yield from wind_up(experiment, self._collected.api, self._record_writer, tell)

    def notes_after(self) -> PassNotes:
        """The notes, with the issue as it stands now that the plan is written."""
        plan, notes, name = self._plan.issue, self._collected.notes, self._collected.watch.name
        if not self._plan.may_write or not (plan.move or plan.remark):
            return notes
        number = plan.tracker.issue.number if plan.tracker.issue else None
        if plan.move and plan.move.kind == "open":
            key = creation_key(plan.tracker.repository, name, plan.tracker.last_issue)
            if created := self._store.journal.get(key):
                number = created.made
        with suppress(GitHubError):  # the next pass finds it all the same
            issue = listing.issue(self._collected.issue_api, number) if number else None
            if issue and belongs(issue, name):
                return replace(notes, issue=issue, last_issue=max(issue.number, notes.last_issue))
        return notes

    def tell_chat(self, before: StoredWatch, status: Status, notes: PassNotes) -> None:
        """Queues a notice, if the issue has had news since the last pass."""
        issues = before.notes.issue, notes.issue
        if notice := notice_of(self._collected, *issues, before.status, status, self._page_of):
            self._store.notices.add(notice)


def rehearse(this: Round) -> Iterator[Action]:
    """The actions that applying the plan would take, with their text."""
    for launch in this.plan.launches:
        yield Action(launch.kind, launch.reason, body=this.ready[launch.key].request())
    yield from rehearse_a_fix(this.plan.experiment)
    yield from issue_plans.rehearse(this.plan.issue, may_write=this.plan.may_write)
