"""Works out the experiment that a person or `auto` asks for, or refuses it. This only reads."""

import re
from dataclasses import dataclass, replace

from bot.core.serialization import digest
from bot.experiments import scratch
from bot.experiments.copies import refuse_a_second
from bot.experiments.drafts import left_behind, refuse_a_second_draft, refuse_what_is_mended
from bot.experiments.guards import Guards
from bot.experiments.kinds import KINDS
from bot.experiments.permissions import check_may_experiment
from bot.experiments.reading import RunReader
from bot.experiments.records import EarlierExperiments, Experiment, Sought, latest
from bot.experiments.targets import ends_of, with_flakes
from bot.experiments.terms import TERMS, Choices, Terms
from bot.logs.diagnosis.rules import Rules
from bot.render.reasons import Mistake, Refusal
from bot.workflow import WorkflowFile

# Words in the name of an input that takes a commit, the surest first.
_COMMIT_WORDS = ("commit", "sha", "revision", "rev", "ref")


@dataclass(frozen=True)
class Proposal:
    """An experiment that nothing stands in the way of, unless it is the watch's `confirm`."""

    experiment: Experiment
    terms: Terms
    confirm: str | None

    def agreed(self, *, yes: bool) -> Experiment:
        """The record to start with. Raises Refused if it needs a yes, and has none."""
        if self.confirm and not yes:
            raise Refusal("unconfirmed", confirm=self.confirm, max_runs=self.experiment.max_runs)
        return replace(self.experiment, agreed=yes)


def propose(guards: Guards, rules: Rules, name: str, key: str, choices: Choices) -> Proposal:
    """The first record of an experiment of that kind. Raises BadInput or Refused."""
    assessment, api, kind = guards.assessment, guards.api, KINDS[name]
    snapshot, last = assessment.snapshot, latest(assessment)
    if not getattr(snapshot.watch, kind.section):
        raise _lacks_options(guards, name)
    refuse_a_second(last)
    if snapshot.snoozed_until:
        raise Refusal("snoozed")
    reader, drafts = RunReader(assessment, api, rules), last.drafts if last else ()
    terms = TERMS[name](reader, choices)
    target, fix = terms.target, terms.fix
    sought = target.sought if target else Sought("", digest(name, *(fix.packages if fix else ())))
    way, commit = kind.way(snapshot.watch, sought), fix.base if fix else terms.bad
    assert way
    guards.check_origin(target, commit)
    check_may_experiment(guards.preparer.github, api, way)
    placed: tuple[str, ...] = ()
    if way.branch and kind.proposes:
        refuse_a_second_draft(api, way.branch)
        waiting = (one for one in drafts if one.state == "open")
        if any(one.branch == way.branch and not one.number for one in waiting):
            raise Refusal("has_a_branch", branch=way.branch)
        if target:
            refuse_what_is_mended(reader, drafts, target)
        placed = left_behind(api, way.branch, snapshot.identity)
    if way.branch:
        scratch.check_branch(api, way.branch, placed or guards.placed_by_others(way.branch))
    theirs = fix.asked[0] if fix and not way.branch else None
    launch = guards.launch(way, target, commit, forced=choices.force, ref=theirs)
    experiment = Experiment(
        key,
        snapshot.now,
        snapshot.watch.public(sought),
        terms.good,
        terms.bad,
        began_in=target.bad.number if target else 0,
        total=len(terms.commits or terms.packages),
        workflow=launch.workflow_id,
        ref=launch.ref,
        kind=name,
        scratch=bool(way.branch),
        max_runs=choices.max_runs or way.max_runs,
        fix=fix,
        forced=choices.force,
        earlier=last.as_earlier() if last else EarlierExperiments(),
        revision=last.revision + 1 if last else 0,
        placed=placed,
        candidates=len(terms.commits),
        drafts=tuple(one for one in drafts if one.is_followed and one.branch != way.branch),
    )
    if target:
        experiment = with_flakes(experiment, target)
    if target and kind.searches_commits:
        experiment = replace(
            experiment,
            weights=target.weights,
            failed_at=ends_of(assessment, target)[1],
            good_by_luck=target.may_have_hidden_at(terms.good),
        )
    if kind.proposes and (needed := kind.fewest_runs(experiment)) > experiment.max_runs:
        raise Refusal("too_few_runs", needed=needed, flaky=experiment.flaky)
    return Proposal(experiment, terms, launch.confirm)


def likely_commit_input(file: WorkflowFile | None) -> str | None:
    """The input whose name sounds most as if it takes a commit."""
    texts = [name for name, spec in file.inputs.items() if spec.type == "string"] if file else []
    words = {name: {w.lower() for w in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)} for name in texts}
    return next((name for word in _COMMIT_WORDS for name in texts if word in words[name]), None)


def _lacks_options(guards: Guards, kind: str) -> Mistake:
    """The error for a watch whose config does not allow the kind, with what to add."""
    snapshot, catalog = guards.assessment.snapshot, guards.preparer.catalog
    if KINDS[kind].section == "fix":
        return Mistake("no_fix_options", watch=snapshot.watch.name)
    file = snapshot.file
    if other := snapshot.watch.dispatch.workflow:
        workflow = catalog.workflow(guards.api, other)
        parsed = workflow and catalog.file(guards.api, workflow.path, snapshot.branch)
        file = parsed.file if parsed else None
    return Mistake(
        "no_bisect_options",
        watch=snapshot.watch.name,
        commit_input=likely_commit_input(file),
        lacks_trigger=bool(file and not file.dispatchable),
    )
