"""The reading half of a pass's round: looks at the watch, asks the guards, and makes the plan."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from bot.commands.collect import waiting_requests
from bot.commands.consent import find_consent
from bot.commands.records import Request
from bot.commands.replies import results_to_show
from bot.core.errors import BotError
from bot.experiments.collect import read_experiment
from bot.experiments.guards import Guards
from bot.github.budget import Budget
from bot.github.errors import Unanswered
from bot.launches.launch import Launch
from bot.launches.prepare import Preparer
from bot.launches.records import PlannedLaunch
from bot.launches.retries import prepare_retry
from bot.launches.retry_rules import Withheld, plan_retry
from bot.reconcile.collect import Collector
from bot.reconcile.collected import Collected
from bot.reconcile.plan import Plan, PlanFacts, make_plan
from bot.render.templates import Templates


@dataclass(frozen=True)
class Round:
    """One look at a watch, and the plan that was made from it."""

    collected: Collected
    facts: PlanFacts
    plan: Plan
    ready: Mapping[str, Launch]  # the plan's launches by their keys, checked and ready to send
    setback: BotError | None = None  # an error that does not stop the pass


def plan_round(
    collected: Collected,
    collector: Collector,
    preparer: Preparer,
    templates: Templates,
    budget: Budget,
    *,
    with_commands: bool,
    with_trial: bool,
) -> Round:
    """Reads what the features need beyond the assessment, and plans. It writes nothing."""
    api, issue_api, store = collected.api, collected.issue_api, collector.store
    requests: tuple[Request, ...] = ()
    setback, objection, ready = None, None, {}
    try:
        if with_commands:
            requests = waiting_requests(collected, api, issue_api, store.journal)
    except Unanswered as error:  # the commands wait, and the issue does not
        setback = error
    if isinstance(retry := plan_retry(collected), PlannedLaunch):
        prepared = prepare_retry(retry, collected, api, preparer, store.journal)
        if isinstance(prepared, Withheld):
            objection = prepared
        else:
            ready[retry.key] = prepared
    guards = Guards(collected, api, store, preparer)
    consent = partial(find_consent, collected, api, issue_api)
    experiment, trial = read_experiment(
        guards, collector.rules, budget, consent, may_launch=with_trial
    )
    facts = PlanFacts(requests, results_to_show(collected, api, issue_api), objection, experiment)
    plan = make_plan(templates, collected, facts)
    if trial and plan.experiment.trial:
        ready[plan.experiment.trial.key] = trial
    return Round(collected, facts, plan, ready, setback)
