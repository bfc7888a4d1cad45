"""What an experiment of any kind does now: start a trial, wait, propose, or end. This is pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.core.repos import Commit
from bot.core.writes import SETTLING_TIME, Purpose, Write
from bot.experiments.kinds import KINDS
from bot.experiments.packages import packages_of
from bot.experiments.records import (
    CandidateCommit,
    Decision,
    Effects,
    Experiment,
    ExperimentState,
    Obstacle,
    OwnDraft,
    Parts,
    Stop,
    Trial,
)
from bot.experiments.slots import yields_to_a_slot
from bot.experiments.stopping import stopped_if_pointless
from bot.experiments.targets import find_target, with_flakes
from bot.issues.assessment import Assessment
from bot.launches.records import PlannedLaunch
from bot.render.reasons import Hold

MOST_SKIPPED = 40  # commits that cannot be dispatched, in one experiment
CANDIDATES_NAMED = 10


@dataclass(frozen=True)
class TrialCheck:
    """What the guards say of a trial at one commit. If none objects, it may be sent."""

    wait: Hold | None = None
    skip: str = ""  # why this commit cannot be run, though others may
    stop: str = ""  # why the experiment cannot go on
    tip: str | None = None  # where the scratch branch is now


@dataclass(frozen=True)
class ExperimentFacts:
    """All that has been read about a watch's experiment."""

    record: Experiment | None = None  # with its trial's run and answer, as far as they are known
    settled: tuple[Write, ...] = ()  # that trial's journal entry, if more is known of it now
    proposed: Experiment | None = None  # a new one, which `auto` starts
    commits: tuple[Commit, ...] | None = None  # None if GitHub did not answer
    checks: Mapping[str, TrialCheck] = field(default_factory=dict)  # by commit
    pull_request: int | None = None  # of a culprit that has just been found
    effects: Effects | None = None  # of a change that its trials have just proven
    needless: tuple[OwnDraft, ...] = ()  # untouched drafts whose failures have been fixed otherwise
    holds: tuple[Hold, ...] = ()


@dataclass(frozen=True)
class ExperimentPlan:
    record: Experiment | None = None  # as it is to be stored, with any new trial entered
    trial: PlannedLaunch | None = None
    unchecked: str | None = None  # the commit that it would run, once the guards have been asked
    uncompared: Parts | None = None  # a change that has passed, whose effects must be read
    makes: Parts | None = None  # the change whose commit its next trial needs
    proposes: bool = False  # the commit last placed is proven, and gets its pull request
    closes: tuple[OwnDraft, ...] = ()
    winds_up: bool = False  # it has ended: cancel its run, remove its branch and tell the result
    hold: Hold | None = None

    @property
    def advances_a_fix(self) -> bool:
        return bool(self.makes or self.proposes or self.closes)

    @property
    def writes(self) -> bool:
        """Whether it has anything to write besides a trial."""
        return self.advances_a_fix or self.winds_up


def plan_experiment(facts: ExperimentFacts, assessment: Assessment) -> ExperimentPlan:
    before = facts.proposed or facts.record
    if not before or facts.commits is None:
        return ExperimentPlan(before)
    plan = _plan(stopped_if_pointless(before, facts.commits, assessment), facts, assessment)
    if not assessment.snapshot.snoozed_until:
        plan = replace(plan, closes=facts.needless)
    return (
        replace(plan, record=plan.record.revised())
        if plan.record and plan.record != before
        else plan
    )


def _plan(experiment: Experiment, facts: ExperimentFacts, assessment: Assessment) -> ExperimentPlan:
    snapshot, about = assessment.snapshot, {"kind": experiment.kind}
    if not experiment.is_running:
        # A run that has yet to show could not be cancelled.
        trial = experiment.under_way
        unseen = trial and not trial.run and snapshot.now - trial.at < SETTLING_TIME
        return ExperimentPlan(experiment, winds_up=not experiment.wound_up and not unseen)
    if target := find_target(assessment, experiment.sought):
        experiment = with_flakes(experiment, target)
    decision = decide(experiment, facts.commits or ())
    experiment = replace(experiment, candidates=len(decision.candidates))
    if experiment.under_way:
        return ExperimentPlan(experiment)
    if snapshot.snoozed_until:
        return ExperimentPlan(experiment, hold=Hold("experiment_snoozed", about))
    waiting = ExperimentPlan(experiment, hold=Hold("target_unread", about))
    packages = packages_of(experiment, assessment)
    if experiment.unconfirmed or packages is None or any(t.hearsay for t in experiment.trials):
        return waiting
    if packages and (decision.parts or decision.state is not ExperimentState.RUNNING):
        pins = tuple(packages[part] for part in decision.parts)
        experiment = replace(experiment, pins=snapshot.watch.public(pins))
    if decision.state not in (ExperimentState.RUNNING, ExperimentState.PROVEN):
        return _plan(_ended(experiment, decision, facts), facts, assessment)
    if KINDS[experiment.kind].seeks and not target:
        return waiting
    if decision.state is ExperimentState.PROVEN:
        return _conclude(experiment, decision.parts, facts, assessment)
    return _next_trial(experiment, decision, facts, assessment)


def _next_trial(
    experiment: Experiment, decision: Decision, facts: ExperimentFacts, assessment: Assessment
) -> ExperimentPlan:
    snapshot, made = assessment.snapshot, decision.commit or _commit_of(experiment, decision.parts)
    if hold := yields_to_a_slot(snapshot):
        return ExperimentPlan(experiment, hold=hold)
    # No commit is made until the guards would let its base run.
    commit = made or (experiment.fix.base if experiment.fix else "")
    if not (check := facts.checks.get(commit)):
        return ExperimentPlan(experiment, unchecked=commit)
    if check.wait:
        return ExperimentPlan(experiment, hold=check.wait)
    if check.stop:
        return _plan(experiment.stopped(Stop.TROUBLE, check.stop), facts, assessment)
    if not made:
        return ExperimentPlan(experiment, makes=decision.parts)
    newest = max((run.id for run in (*snapshot.recent, *snapshot.runs)), default=0)
    subject = next((one.subject[:72] for one in facts.commits or () if one.sha == commit), "")
    trial = Trial(commit, snapshot.now, newest, parts=decision.parts, subject=subject)
    experiment = replace(experiment.with_trials(*experiment.trials, trial), ready=None)
    if check.skip:
        return _plan(experiment.skipped(check.skip), facts, assessment)
    placed = tuple(filter(None, (check.tip, commit))) if experiment.scratch else ()
    reason = f"run {experiment.runs} of the {experiment.kind}, at {commit[:7]}"
    launch = PlannedLaunch(
        "probe", experiment.trial_key(snapshot.repository.id), reason, Purpose.TRIAL
    )
    return ExperimentPlan(replace(experiment, placed=placed), launch)


def _commit_of(experiment: Experiment, parts: Parts) -> str | None:
    """The commit that has been made for these parts. Only a run vouches for a trial's."""
    if experiment.ready and experiment.ready[0] == parts:
        return experiment.ready[1]
    return next((trial.commit for trial in experiment.judged(parts)[::-1]), None)


def _conclude(
    experiment: Experiment, parts: Parts, facts: ExperimentFacts, assessment: Assessment
) -> ExperimentPlan:
    """A change that has passed is proposed, unless it breaks something else.

    The record says "proven" only afterwards, so that no marker's word can open a pull request.
    """
    if not (effects := facts.effects):
        return ExperimentPlan(experiment, uncompared=parts)
    trial, proposes = experiment.judged(parts)[-1], KINDS[experiment.kind].proposes
    experiment = replace(experiment, effects=assessment.watch.public(effects))
    if effects.unread.count and not effects.broken.count:
        ended = replace(
            experiment, state=ExperimentState.INCONCLUSIVE, obstacle=Obstacle.UNTESTABLE
        )
    elif effects.broken.count or not (proposes or effects.mended.count):
        ended = replace(experiment, state=ExperimentState.DISPROVED)
    elif trial.ignored:
        ended = replace(experiment, state=ExperimentState.INCONCLUSIVE, obstacle=Obstacle.IGNORED)
    elif effects.left_out.count:
        ended = replace(experiment, state=ExperimentState.INCONCLUSIVE, obstacle=Obstacle.LEFT_OUT)
    elif not proposes:
        ended = replace(experiment, state=ExperimentState.PROVEN)
    elif decide(experiment, ()).state is not ExperimentState.PROVEN:  # its kind now wants more
        return _plan(experiment, facts, assessment)
    else:
        placed = (*dict.fromkeys((*experiment.placed, trial.commit)), trial.commit)
        return ExperimentPlan(replace(experiment, placed=placed), proposes=True)
    return _plan(ended, facts, assessment)


def decide(experiment: Experiment, commits: Sequence[Commit]) -> Decision:
    """The kind's decision. After too many commits that cannot be run, it has to conclude."""
    kind = KINDS[experiment.kind]
    if len(experiment.trials) - experiment.runs < MOST_SKIPPED:
        return kind.decide(experiment, commits)
    last = kind.decide(replace(experiment, max_runs=0), commits)
    return replace(last, obstacle=Obstacle.UNTESTABLE) if last.obstacle else last


def _ended(experiment: Experiment, decision: Decision, facts: ExperimentFacts) -> Experiment:
    named = [
        one for one in facts.commits or () if one.sha in decision.candidates[:CANDIDATES_NAMED]
    ]
    return replace(
        experiment,
        state=decision.state,
        obstacle=decision.obstacle,
        left=tuple(
            CandidateCommit(one.sha, one.subject[:100], facts.pull_request) for one in named
        ),
        parent=next((one.parents[0] for one in named if one.sha == decision.culprit), ""),
        note=experiment.note if decision.obstacle is Obstacle.UNTESTABLE else "",
    )
