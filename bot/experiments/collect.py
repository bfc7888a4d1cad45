"""Reads all that an experiment's plan needs. It writes no record, and sends nothing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from bot.core.errors import BadInput, Refused
from bot.database.connection import Database
from bot.experiments.answers import TrialReader
from bot.experiments.authority import Consent, confirmed, unauthorised
from bot.experiments.automatic import automatic_key, automatic_targets
from bot.experiments.commits import read_commits
from bot.experiments.copies import later_copy, public_copy
from bot.experiments.drafts import follow_drafts
from bot.experiments.effects import read_effects
from bot.experiments.guards import Guards
from bot.experiments.kinds import KINDS
from bot.experiments.packages import packages_of
from bot.experiments.plan import ExperimentFacts, plan_experiment
from bot.experiments.proposal import propose
from bot.experiments.reading import LogUnread, NotYet, RunReader
from bot.experiments.records import Effects, Experiment, Stop, latest
from bot.experiments.stopping import stopped_if_never_read
from bot.experiments.store import ExperimentStore
from bot.experiments.targets import find_target, is_unread
from bot.experiments.terms import TERMS, Choices
from bot.github import pulls
from bot.github.budget import Budget
from bot.github.errors import Rejected, Unanswered
from bot.github.spare_reads import NoSpareQuota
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
    budget: Budget,
    find_consent: Callable[[Experiment], Consent | None],
    *,
    may_launch: bool,
) -> tuple[ExperimentFacts, Launch | None]:
    """The facts, and the next trial if it is ready to send."""
    assessment, api = guards.assessment, guards.api
    reader, facts = RunReader(assessment, api, rules, budget), ExperimentFacts(latest(assessment))
    try:
        if (record := facts.record) and record.unconfirmed and record.is_running:
            facts = ExperimentFacts(_confirmed(record, reader, find_consent(record)))
        if record := facts.record:
            trials = TrialReader(reader, guards.database, guards.preparer.catalog)
            record = trials.without_hearsay(record)
            facts = trials.follow(record) if record.under_way else ExperimentFacts(record)
            record, needless = follow_drafts(facts.record or record, assessment, api)
            facts = replace(facts, record=record, needless=needless)
        facts = _with_automatic(facts, guards, rules)
        return _with_what_its_plan_asks(facts, guards, reader, may_launch=may_launch)
    except LogUnread as error:
        assert facts.record
        ended = facts.record.stopped(Stop.TROUBLE, str(error)).revised()
        return replace(facts, record=ended, commits=()), None
    except (Unanswered, Rejected, NotYet, NoSpareQuota) as error:  # the issue matters more
        waiting, quota = facts.proposed or facts.record, api.credential.quota
        is_spent = isinstance(error, NoSpareQuota) and not budget.leaves_a_second_pass(quota)
        if is_spent and waiting and (stopped := stopped_if_never_read(waiting, assessment)):
            return replace(facts, record=stopped, commits=()), None
        about = {"kind": waiting.kind if waiting else "experiment", "why": error}
        return replace(facts, commits=None, holds=(Hold("experiment_waits", about),)), None


def _confirmed(record: Experiment, reader: RunReader, consent: Consent | None) -> Experiment:
    """A fix goes on only if its comment, or `auto`, would choose the very same change again."""
    assessment = reader.assessment
    if packages_of(record, assessment) is None:
        return record  # the plan waits for their logs, or stops it and says why
    found = confirmed(record, assessment, consent)
    if not (told := found.fix) or found.unconfirmed or not found.is_running:
        return found
    target, names = find_target(assessment, found.sought), consent.names if consent else ()
    with suppress(BadInput, Refused):
        if not KINDS[found.kind].way(assessment.watch, found.sought):
            return found  # the plan stops it, and says why
        fix = TERMS[found.kind](reader, Choices(names=names, target=target, base=told.base)).fix
        is_its_branch = found.scratch or (found.ref,) == names
        if fix and is_its_branch and replace(fix, base_run=told.base_run) == told:
            return found if fix.base_run else replace(found, fix=fix)
    is_early = is_unread(assessment, found.sought) or assessment.numbers.unfinished
    return record if is_early else unauthorised(found, "terms")


def _with_what_its_plan_asks(
    facts: ExperimentFacts, guards: Guards, reader: RunReader, *, may_launch: bool
) -> tuple[ExperimentFacts, Launch | None]:
    api, launch = guards.api, None
    if not (experiment := facts.proposed or facts.record):
        return facts, None
    facts = replace(facts, commits=())
    with suppress(Refused, Rejected):  # without its commits, the plan stops it
        if experiment.is_running and KINDS[experiment.kind].searches_commits:
            facts = replace(facts, commits=read_commits(api, experiment.good, experiment.bad))
    while (plan := plan_experiment(facts, guards.assessment)).record:
        if plan.unchecked and may_launch:
            check, launch = guards.check(experiment, plan.unchecked)
            facts = replace(facts, checks={**facts.checks, plan.unchecked: check})
        elif plan.uncompared and facts.record:
            read = read_effects(facts.record, plan.uncompared, reader, guards.database)
            facts = (
                replace(facts, effects=read)
                if isinstance(read, Effects)
                else replace(facts, record=read)
            )
        else:
            break
    if experiment.is_running and plan.record and (culprit := plan.record.culprit):
        facts = replace(facts, pull_request=pulls.number_for_commit(api, culprit.sha))
    return facts, launch


def _with_automatic(facts: ExperimentFacts, guards: Guards, rules: Rules) -> ExperimentFacts:
    assessment = guards.assessment
    if facts.needless or why_not_writable(assessment.snapshot.repository, assessment.tracker):
        return facts
    for kind, target in automatic_targets(assessment):
        try:
            key = automatic_key(kind, target)
            proposed = propose(guards, rules, kind, key, Choices(target=target)).agreed(yes=False)
        except (BadInput, Refused, Rejected) as error:
            why = public_words(error, assessment.watch).partition("\n")[0]
            about = {"kind": kind, "section": KINDS[kind].section, "why": why}
            facts = replace(facts, holds=(*facts.holds, Hold("not_started", about)))
        else:
            return replace(facts, proposed=proposed)
    return facts
