"""All that the bot has found out about one watch. Every decision of a pass is made from this."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from bot.config.watch import Watch
from bot.decisions.in_force import InForce
from bot.decisions.news import Ended, untold_endings
from bot.decisions.records import Decision, Offer
from bot.decisions.subjects import Subject, subjects_of
from bot.failures.evidence import Evidence
from bot.fleet.causes.records import Common, OpenCause
from bot.health.records import Verdict
from bot.health.snapshot import Snapshot
from bot.issues.records import IssueTracker
from bot.numbers.records import Numbers


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """One watch at one moment: its runs, its state, what is wrong in detail, and its issue."""

    snapshot: Snapshot
    verdict: Verdict
    tracker: IssueTracker
    evidence: Evidence = field(default_factory=Evidence)
    numbers: Numbers = field(default_factory=Numbers)
    causes: tuple[OpenCause, ...] = ()  # those that other watches may have too
    common: Common | None = None  # what it does have in common with them
    experiment: dict[str, Any] | None = None  # the latest, in the form that a marker holds
    decisions: tuple[Decision, ...] = ()  # also those that have lapsed, until the issue has told so
    offers: tuple[Offer, ...] = ()
    waits_its_turn: bool = False  # its trouble is of the backlog, and may not be filed yet
    draft_starts: tuple[str, ...] = ()  # the workflows that a draft pull request would start
    tip: str = ""  # of the watched branch, which is read only where a fix may be offered
    only_watch: bool = True  # the bot has no other
    watched_since: datetime | None = None  # the first pass with this database that 0.3 did not make

    @property
    def watch(self) -> Watch:
        return self.snapshot.watch

    @cached_property
    def in_force(self) -> InForce:
        snapshot = self.snapshot
        return InForce(self.decisions, snapshot.now, snapshot.repository, self.tracker.repository)

    @property
    def subjects(self) -> list[Subject]:
        """All that people can decide about: the failures' legs, and jobs that get no runner."""
        return list(subjects_of(self.evidence.failures, self.verdict.waits))

    @cached_property
    def ended_decisions(self) -> list[Ended]:
        """Those that have ended while their failures go on, until the issue has told so."""
        subjects = self.subjects if self.decisions else []
        return list(untold_endings(self.decisions, subjects, self.snapshot.now))

    @cached_property
    def public(self) -> Self:
        """The same, with only what an issue, a comment or chat may say. Word them from this."""
        show = self.watch.public
        return replace(self, evidence=show(self.evidence), numbers=show(self.numbers))


def for_a_marker(experiment: Any) -> Any:
    """An experiment's record without its notes of `hearsay`, which differ with the database."""
    if isinstance(experiment, dict):
        return {key: for_a_marker(held) for key, held in experiment.items() if key != "hearsay"}
    return list(map(for_a_marker, experiment)) if isinstance(experiment, list) else experiment
