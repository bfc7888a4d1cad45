"""Reads all that an experiment's plan needs. It writes no record, and sends nothing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from bot.core.errors import BadInput, Refused
from bot.database.connection import Database
from bot.experiments.answers import TrialReader
from bot.experiments.authority import Consent, confirmed
from bot.experiments.commits import read_commits
from bot.experiments.copies import later_copy, public_copy
from bot.experiments.guards import Guards
from bot.experiments.plan import ExperimentFacts, plan_experiment
from bot.experiments.proposal import Choices, propose
from bot.experiments.records import Experiment, latest
from bot.experiments.store import ExperimentStore
from bot.experiments.targets import automatic_target
from bot.github import pulls
from bot.github.errors import Rejected, Unanswered
from bot.health.snapshot import Snapshot
from bot.issues.lifecycle import why_not_writable
from bot.issues.records import Marker
from bot.launches.launch import Launch
from bot.logs.diagnosis.rules import Rules
from bot.render.reasons import Hold, public_words


def latest_experiment(
    snapshot: Snapshot, marker: Marker | None, database: Database
) -> Experiment | None:
    """The stored record, or the marker's if that is later."""
    stored = ExperimentStore(database).get(snapshot.watch.name)
    found = later_copy(snapshot.watch, marker, stored) or stored
    return public_copy(snapshot.watch, found) if found else None


def read_experiment(
    guards: Guards,
    rules: Rules,
    find_consent: Callable[[Experiment], Consent | None],
    *,
    may_launch: bool,
) -> tuple[ExperimentFacts, Launch | None]:
    """The facts, and the next trial if it is ready to send."""
    assessment, api = guards.assessment, guards.api
    facts, launch = ExperimentFacts(latest(assessment)), None
    try:
        if (record := facts.record) and record.unconfirmed and record.is_running:
            facts = ExperimentFacts(confirmed(record, assessment, find_consent(record)))
        if facts.record and facts.record.under_way:
            reader = TrialReader(assessment, api, guards.database, guards.preparer.catalog, rules)
            facts = reader.follow(facts.record)
        facts = _with_automatic(facts, guards)
        if not (experiment := facts.proposed or facts.record):
            return facts, None
        facts = replace(facts, commits=())
        with suppress(Refused, Rejected):  # without its commits, the plan stops it
            if experiment.is_running:
                facts = replace(facts, commits=read_commits(api, experiment.good, experiment.bad))
        while (plan := plan_experiment(facts, assessment)).unchecked and may_launch:
            check, launch = guards.check(experiment, plan.unchecked)
            facts = replace(facts, checks={**facts.checks, plan.unchecked: check})
        if experiment.is_running and plan.record and (culprit := plan.record.culprit):
            facts = replace(facts, pull_request=pulls.number_for_commit(api, culprit.sha))
    except (Unanswered, Rejected) as error:  # the issue matters more than the experiment
        waiting = facts.proposed or facts.record
        hold = Hold(
            "experiment_waits", {"kind": waiting.kind if waiting else "bisect", "why": error}
        )
        return replace(facts, commits=None, holds=(hold,)), None
    return facts, launch


def _with_automatic(facts: ExperimentFacts, guards: Guards) -> ExperimentFacts:
    assessment = guards.assessment
    target = automatic_target(assessment)
    if not target or why_not_writable(assessment.snapshot.repository, assessment.tracker):
        return facts
    try:
        proposal = propose(guards, f"auto:{target.bad.id}", Choices(), target)
        return replace(facts, proposed=proposal.agreed(yes=False))
    except (BadInput, Refused, Rejected) as error:
        why = public_words(error, assessment.watch).partition("\n")[0]
        return replace(facts, holds=(Hold("not_started", {"kind": "bisect", "why": why}),))
