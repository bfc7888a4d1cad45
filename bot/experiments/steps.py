"""What a bisect does next: send a probe, wait, or end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from statistics import median

from bot.core.redact import clean
from bot.core.repos import Commit
from bot.core.writes import SETTLING_TIME
from bot.experiments.bisect import advance
from bot.experiments.probe_records import Answer, Obstacle, Probe, Progress, Search, SearchState
from bot.experiments.records import Bisect, Candidate, ProbeRun, Stop
from bot.experiments.targets import find_target
from bot.health.snapshot import Snapshot
from bot.issues.assessment import Assessment
from bot.render.reasons import Hold
from bot.workflow import slots_after, slots_before

LONGEST_SEARCH = timedelta(days=30)
MOST_STEPPED_AROUND = 40  # commits that cannot be dispatched, in one search
CANDIDATES_NAMED = 10
LATE_START = timedelta(hours=1)  # for how long after a slot its run is waited for


@dataclass(frozen=True)
class Step:
    """What a search does in this pass."""

    bisect: Bisect  # its record as it stands then
    probe: str | None = None  # the commit to run now
    winds_up: bool = False  # it has ended: cancel its run, remove its branch and tell the result
    hold: Hold | None = None

    @property
    def writes(self) -> bool:
        return bool(self.probe or self.winds_up)


def plan_step(bisect: Bisect, line: Sequence[Commit], assessment: Assessment) -> Step:
    """The next step. `line` has the commits after the good one, oldest first."""
    snapshot = assessment.snapshot
    if bisect.is_running:
        bisect = _stopped_if_pointless(bisect, line, assessment)
    if not bisect.is_running:
        return winding_up(bisect, snapshot)
    progress = progress_of(bisect, line)
    bisect = replace(bisect, candidates=len(progress.candidates))
    if bisect.under_way:
        return Step(bisect)
    if snapshot.snoozed_until:
        return Step(bisect, hold=Hold("experiment_snoozed", {"kind": "bisect"}))
    if not progress.probe:
        return winding_up(_ended(bisect, progress, line), snapshot)
    if not find_target(assessment, bisect.sought):
        return Step(bisect, hold=Hold("target_unread", {"kind": "bisect"}))
    if hold := makes_way_for_a_slot(snapshot):
        return Step(bisect, hold=hold)
    return Step(bisect, probe=progress.probe)


def winding_up(bisect: Bisect, snapshot: Snapshot) -> Step:
    """The step of a search that has ended. A run that has yet to show could not be cancelled."""
    probe = bisect.under_way
    unseen = probe and not probe.run and snapshot.now - probe.at < SETTLING_TIME
    return Step(bisect, winds_up=not bisect.wound_up and not unseen)


def search_of(bisect: Bisect, line: Sequence[Commit]) -> Search:
    commits = tuple(commit.sha for commit in line)
    return Search(bisect.good, commits, bisect.weights, bisect.max_runs, bisect.flaky)


def progress_of(bisect: Bisect, line: Sequence[Commit]) -> Progress:
    """Where the search stands by the probes that have an answer."""
    search = search_of(bisect, line)
    probes = [Probe(one.commit, one.answer) for one in bisect.probes if one.answer]
    if len(bisect.probes) - bisect.runs < MOST_STEPPED_AROUND:
        return advance(search, probes)
    last = advance(replace(search, max_runs=0), probes)
    return replace(last, obstacle=Obstacle.UNTESTABLE) if last.obstacle else last


def with_probe(bisect: Bisect, commit: str, snapshot: Snapshot, tip: str | None) -> Bisect:
    """Enters a probe that is about to be sent. `tip` is where the scratch branch is now."""
    newest = max((run.id for run in (*snapshot.recent, *snapshot.runs)), default=0)
    placed = tuple(filter(None, (tip, commit))) if bisect.scratch else ()
    return replace(
        bisect, probes=(*bisect.probes, ProbeRun(commit, snapshot.now, newest)), placed=placed
    )


def with_answer(bisect: Bisect, answer: Answer) -> Bisect:
    """Gives the last probe its answer."""
    return replace(bisect, probes=(*bisect.probes[:-1], replace(bisect.probes[-1], answer=answer)))


def stepped_around(bisect: Bisect, why: str) -> Bisect:
    """Notes that the last probe's commit cannot be dispatched."""
    return replace(with_answer(bisect, Answer.NOT_SENT), note=_first_line(why))


def stopped(bisect: Bisect, stop: Stop, why: str = "") -> Bisect:
    """The search, stopped, unless it has ended already."""
    if not bisect.is_running:
        return bisect
    return replace(bisect, state=SearchState.STOPPED, stop=stop, note=_first_line(why))


def wound_up(bisect: Bisect) -> Bisect:
    """The record once its run is cancelled, its branch is gone and its result is told."""
    closed = with_answer(bisect, Answer.LOST) if bisect.under_way else bisect
    return replace(closed, placed=(), wound_up=True)


def makes_way_for_a_slot(snapshot: Snapshot) -> Hold | None:
    """Why a probe should wait for a scheduled run, which needs the same runners."""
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


def _stopped_if_pointless(bisect: Bisect, line: Sequence[Commit], assessment: Assessment) -> Bisect:
    target, issue = find_target(assessment, bisect.sought), assessment.tracker.issue
    snapshot, evidence = assessment.snapshot, assessment.evidence
    if not snapshot.workflow:
        return stopped(bisect, Stop.TROUBLE, "the workflow is gone")
    unread = assessment.numbers.unjudged if bisect.sought.is_number else evidence.unfinished
    if not (target.is_open or bisect.flaky if target else unread):
        return stopped(bisect, Stop.FIXED)
    if issue and issue.closed_by_a_person and issue.ended_at > bisect.started_at:
        return stopped(bisect, Stop.CLOSED)
    options = snapshot.watch.bisect
    if not options or options.branch != (bisect.ref if bisect.scratch else None):
        return stopped(bisect, Stop.TROUBLE, "the watch's `bisect` has changed in the config")
    if not line:
        return stopped(bisect, Stop.TROUBLE, "GitHub no longer has its commits")
    if snapshot.now - bisect.started_at > LONGEST_SEARCH:
        return stopped(bisect, Stop.TROUBLE, f"it has taken {LONGEST_SEARCH.days} days")
    return bisect


def _ended(bisect: Bisect, progress: Progress, line: Sequence[Commit]) -> Bisect:
    named = progress.candidates[:CANDIDATES_NAMED]
    left = tuple(Candidate(one.sha, one.subject[:100]) for one in line if one.sha in named)
    note = bisect.note if progress.obstacle is Obstacle.UNTESTABLE else ""
    parent = next((one.parents[0] for one in line if one.sha == progress.culprit), "")
    return replace(
        bisect,
        state=progress.state,
        obstacle=progress.obstacle,
        left=left,
        parent=parent,
        note=note,
    )


def _first_line(text: str) -> str:
    return clean(text).partition("\n")[0].removesuffix(".")[:300]
