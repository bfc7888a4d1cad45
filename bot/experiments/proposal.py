"""Works out the bisect that a person or `bisect.auto` asks for, or refuses it. This only reads."""

import re
from dataclasses import dataclass, replace

from bot.core.repos import Commit
from bot.experiments import scratch
from bot.experiments.commits import read_commits
from bot.experiments.copies import refuse_a_second
from bot.experiments.guards import Guards
from bot.experiments.permissions import check_may_experiment
from bot.experiments.records import EarlierExperiments, Experiment, latest
from bot.experiments.targets import Target, choose_target
from bot.github import repos
from bot.github.api import Api
from bot.render.reasons import Mistake, Refusal
from bot.workflow import WorkflowFile

# Words in the name of an input that takes a commit, the surest first.
_COMMIT_WORDS = ("commit", "sha", "revision", "rev", "ref")


@dataclass(frozen=True)
class Choices:
    """What a person has chosen in place of the defaults."""

    job: str | None = None
    test: str | None = None
    good: str | None = None
    bad: str | None = None
    max_runs: int | None = None
    force: bool = False


@dataclass(frozen=True)
class Proposal:
    """An experiment that nothing stands in the way of, unless it is the watch's `confirm`."""

    experiment: Experiment
    commits: tuple[Commit, ...]
    confirm: str | None

    def agreed(self, *, yes: bool) -> Experiment:
        """The record to start with. Raises Refused if it needs a yes, and has none."""
        if self.confirm and not yes:
            raise Refusal("unconfirmed", confirm=self.confirm, max_runs=self.experiment.max_runs)
        return replace(self.experiment, agreed=yes)


def propose(guards: Guards, key: str, choices: Choices, target: Target | None = None) -> Proposal:
    """The bisect's first record. Raises BadInput or Refused, which say what to do."""
    assessment, api = guards.assessment, guards.api
    snapshot, last = assessment.snapshot, latest(assessment)
    if not (options := snapshot.watch.bisect):
        raise _lacks_options(guards)
    refuse_a_second(last)
    target = target or choose_target(assessment, choices.job, choices.test)
    if snapshot.snoozed_until:
        raise Refusal("snoozed")
    good = _commit(api, choices.good) or (target.good.sha if target.good else None)
    bad = _commit(api, choices.bad) or target.bad.sha
    if not good:
        raise Refusal("no_good_run")
    commits = read_commits(api, good, bad)
    guards.check_origin(target, bad)
    check_may_experiment(guards.preparer.github, api, options)
    if options.branch:
        scratch.check_branch(api, options.branch, guards.placed_by_others(options.branch))
    launch = guards.launch(options, target, bad, forced=choices.force)
    experiment = Experiment(
        key,
        snapshot.now,
        snapshot.watch.public(target.sought),
        good,
        bad,
        began_in=target.bad.number,
        total=len(commits),
        workflow=launch.workflow_id,
        ref=launch.ref,
        scratch=bool(options.branch),
        weights=target.weights,
        max_runs=choices.max_runs or options.max_runs,
        flaky=target.flaky,
        has_flaked=target.has_flaked,
        failed_at=target.bad.sha,
        forced=choices.force,
        earlier=last.as_earlier() if last else EarlierExperiments(),
        revision=last.revision + 1 if last else 0,
        candidates=len(commits),
    )
    return Proposal(experiment, commits, launch.confirm)


def likely_commit_input(file: WorkflowFile | None) -> str | None:
    """The input whose name sounds most as if it takes a commit."""
    texts = [name for name, spec in file.inputs.items() if spec.type == "string"] if file else []
    words = {name: {w.lower() for w in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)} for name in texts}
    return next((name for word in _COMMIT_WORDS for name in texts if word in words[name]), None)


def _lacks_options(guards: Guards) -> Mistake:
    """The error for a watch without `bisect`, with what to add for its workflow."""
    snapshot, catalog = guards.assessment.snapshot, guards.preparer.catalog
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


def _commit(api: Api, typed: str | None) -> str | None:
    if typed is None:
        return None
    if not typed.strip() or not (sha := repos.head(api, typed.strip())):
        raise Mistake("no_such_commit", repo=api.repo, typed=typed)
    return sha
