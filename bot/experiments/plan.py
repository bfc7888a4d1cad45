"""What an experiment of any kind does now: start a trial, wait, or end. This is pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from statistics import median

from bot.core.repos import Commit
from bot.core.writes import SETTLING_TIME, Purpose, Write
from bot.experiments.kinds import KINDS
from bot.experiments.records import CandidateCommit, Decision, Experiment, Obstacle, Stop, Trial
from bot.experiments.targets import find_target, is_unread
from bot.health.snapshot import Snapshot
from bot.issues.assessment import Assessment
from bot.launches.records import PlannedLaunch
from bot.render.reasons import Hold, Reason
from bot.workflow import slots_after, slots_before

LONGEST_EXPERIMENT = timedelta(days=30)
MOST_SKIPPED = 40  # commits that cannot be dispatched, in one experiment
CANDIDATES_NAMED = 10
LATE_START = timedelta(hours=1)  # for how long after a slot its run is waited for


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
    holds: tuple[Hold, ...] = ()


@dataclass(frozen=True)
class ExperimentPlan:
    record: Experiment | None = None  # as it is to be stored, with any new trial entered
    trial: PlannedLaunch | None = None
    unchecked: str | None = None  # the commit that it would run, once the guards have been asked
    winds_up: bool = False  # it has ended: cancel its run, remove its branch and tell the result
    hold: Hold | None = None


def plan_experiment(facts: ExperimentFacts, assessment: Assessment) -> ExperimentPlan:
    before = facts.proposed or facts.record
    if not before or facts.commits is None:
        return ExperimentPlan(before)
    plan = _plan(_stopped_if_pointless(before, facts.commits, assessment), facts, assessment)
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
    decision = decide(experiment, facts.commits or ())
    experiment = replace(experiment, candidates=len(decision.candidates))
    if experiment.under_way:
        return ExperimentPlan(experiment)
    if snapshot.snoozed_until:
        return ExperimentPlan(experiment, hold=Hold("experiment_snoozed", about))
    if not (commit := decision.commit) and not experiment.unconfirmed:
        return _plan(_ended(experiment, decision, facts), facts, assessment)
    if not commit or experiment.unconfirmed or not find_target(assessment, experiment.sought):
        return ExperimentPlan(experiment, hold=Hold("target_unread", about))
    if hold := yields_to_a_slot(snapshot):
        return ExperimentPlan(experiment, hold=hold)
    if not (check := facts.checks.get(commit)):
        return ExperimentPlan(experiment, unchecked=commit)
    if check.wait:
        return ExperimentPlan(experiment, hold=check.wait)
    if check.stop:
        return _plan(experiment.stopped(Stop.TROUBLE, check.stop), facts, assessment)
    newest = max((run.id for run in (*snapshot.recent, *snapshot.runs)), default=0)
    experiment = experiment.with_trials(*experiment.trials, Trial(commit, snapshot.now, newest))
    if check.skip:
        return _plan(experiment.skipped(check.skip), facts, assessment)
    placed = tuple(filter(None, (check.tip, commit))) if experiment.scratch else ()
    reason = f"run {experiment.runs} of the {experiment.kind}, at {commit[:7]}"
    launch = PlannedLaunch(
        "probe", experiment.trial_key(snapshot.repository.id), reason, Purpose.TRIAL
    )
    return ExperimentPlan(replace(experiment, placed=placed), launch)


def decide(experiment: Experiment, commits: Sequence[Commit]) -> Decision:
    """The kind's decision. After too many commits that cannot be run, it has to conclude."""
    kind = KINDS[experiment.kind]
    if len(experiment.trials) - experiment.runs < MOST_SKIPPED:
        return kind.decide(experiment, commits)
    last = kind.decide(replace(experiment, max_runs=0), commits)
    return replace(last, obstacle=Obstacle.UNTESTABLE) if last.obstacle else last


def yields_to_a_slot(snapshot: Snapshot) -> Hold | None:
    """Why a trial should wait for a scheduled run, which needs the same runners."""
    now, took = snapshot.now, usual_duration(snapshot)
    last = next(slots_before(snapshot.schedules, now), None)
    slot = next(slots_after(snapshot.schedules, now), None)
    # Where a run barely fits between two slots, no time would be better than now.
    if not last or not slot or slot - last < 2 * (took + LATE_START):
        return None
    if now - last < LATE_START and all(run.created_at < last for run in snapshot.runs):
        slot = last
    elif now + took < slot:
        return None
    return Hold("trial_yields", {"slot": slot})


def usual_duration(snapshot: Snapshot) -> timedelta:
    """How long the watch's runs have lately taken."""
    ended = [run for run in snapshot.runs if run.finished][:5]
    seconds = [(run.updated_at - run.started_at).total_seconds() for run in ended]
    return timedelta(seconds=median(seconds or [0]))


def _stopped_if_pointless(
    experiment: Experiment, commits: Sequence[Commit], assessment: Assessment
) -> Experiment:
    def given_up(code: str, **data: object) -> Experiment:
        return experiment.stopped(Stop.TROUBLE, Reason(code, data).words())

    if not experiment.is_running:
        return experiment
    snapshot, issue, sought = assessment.snapshot, assessment.tracker.issue, experiment.sought
    if not snapshot.workflow:
        return given_up("workflow_gone")
    target = find_target(assessment, sought)
    if not (target.is_open or experiment.flaky if target else is_unread(assessment, sought)):
        return experiment.stopped(Stop.FIXED)
    if issue and issue.closed_by_a_person and issue.ended_at > experiment.started_at:
        return experiment.stopped(Stop.CLOSED)
    options = KINDS[experiment.kind].options(snapshot.watch)
    if not options or options.branch != (experiment.ref if experiment.scratch else None):
        return given_up("config_changed", key=experiment.kind)
    if not commits:
        return given_up("commits_gone")
    if snapshot.now - experiment.started_at > LONGEST_EXPERIMENT:
        return given_up("took_too_long", days=LONGEST_EXPERIMENT.days)
    return experiment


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
