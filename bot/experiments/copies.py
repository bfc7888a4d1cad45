"""Which copy of a watch's one experiment holds: the store's or the marker's.

Whoever may edit the issue can edit its marker. So a marker can tell how far an experiment has come,
or stop it, but it cannot give it runs. An answer that only a marker has is hearsay until it has
been read from its run again. A bisect's result that cannot be checked so stays hearsay.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from bot.config.watch import Watch
from bot.experiments.kinds import KINDS
from bot.experiments.records import (
    Answer,
    EarlierExperiments,
    Experiment,
    ExperimentState,
    OwnDraft,
    Trial,
    experiment_in,
)
from bot.issues.assessment import for_a_marker
from bot.issues.records import Marker
from bot.render.reasons import Refusal


def later_copy(watch: Watch, marker: Marker | None, stored: Experiment | None) -> Experiment | None:
    """The record with what the marker adds, if that is ahead, as after a lost database."""
    marked = experiment_in(marker.bisect) if marker else None
    if not marked or marked.kind not in KINDS:
        return None
    way = KINDS[marked.kind].way(watch, marked.sought)
    if not way or marked.ref != way.branch:  # it has no claim to just any branch
        marked = replace(marked, placed=())
    if stored and stored.key == marked.key:
        return _caught_up(watch, stored, marked) if marked.revision > stored.revision else None
    if stored and (stored.started_at, stored.revision) > (marked.started_at, marked.revision):
        return None
    if not marked.wound_up:  # a result is told only once it follows again
        state = ExperimentState.STOPPED if marked.stop else ExperimentState.RUNNING
        marked = replace(marked, state=state, obstacle=None, left=())
    earlier = _with_doubted_results(marked.earlier, stored)
    has_a_result = marked.results != marked.earlier.results
    return replace(
        marked,
        hearsay=has_a_result or (marked.is_running and _has_unchecked_commits(marked, ())),
        max_runs=min(marked.max_runs, way.max_runs if way else 0),
        probes=tuple(_as_hearsay(one) if marked.is_running else one for one in marked.trials),
        ready=None,
        unconfirmed=marked.is_running,
        earlier=earlier.joined(stored.as_earlier()) if stored else earlier,
        drafts=_joined(stored.drafts if stored else (), marked.drafts),
    )


def _caught_up(watch: Watch, stored: Experiment, marked: Experiment) -> Experiment:
    """The stored record, with what a process with another database has done since.

    A result is not taken over. It follows again from the trials, once their runs have been read.
    """
    trials = tuple(_trial(*pair) for pair in zip_longest(stored.trials, marked.trials))
    merged = stored.stopped(marked.stop, marked.note) if marked.stop else stored
    wound_up = marked.wound_up and not merged.is_running
    placed = marked.placed if marked.ref == stored.ref and marked.placed else stored.placed
    merged = replace(
        merged,
        probes=trials,
        hearsay=stored.hearsay
        or _has_unchecked_commits(stored.with_trials(*trials), stored.trials),
        candidates=marked.candidates if stored.is_running else stored.candidates,
        placed=() if wound_up else placed,
        wound_up=wound_up,
        revision=marked.revision,
    )
    ours, theirs = (for_a_marker(public_copy(watch, one).as_marker()) for one in (merged, marked))
    if ours != theirs:
        merged = merged.revised()
    if not merged.is_running:
        return merged
    pairs = zip_longest(trials, stored.trials)
    return merged.with_trials(*(one if one == known else _as_hearsay(one) for one, known in pairs))


def _has_unchecked_commits(experiment: Experiment, known: Sequence[Trial]) -> bool:
    """Whether only the marker names a trial's commit. GitHub does not tell a run's inputs."""
    by_input = not experiment.fix and not experiment.scratch
    return by_input and len(experiment.trials) > len(known)


def _with_doubted_results(
    marked: EarlierExperiments, stored: Experiment | None
) -> EarlierExperiments:
    """What a marker remembers, with each result that the database lacks as hearsay."""
    known = stored.as_earlier().results if stored else ()
    results = (one if one in known else replace(one, hearsay=True) for one in marked.results)
    return replace(marked, results=tuple(results))


def _as_hearsay(trial: Trial) -> Trial:
    return replace(
        trial, hearsay=bool(trial.run) or trial.answer not in (Answer.LOST, Answer.NOT_SENT)
    )


def _joined(stored: tuple[OwnDraft, ...], marked: tuple[OwnDraft, ...]) -> tuple[OwnDraft, ...]:
    followed = (one for one in stored if one.is_followed)
    return tuple({one.branch: one for one in (*followed, *marked)}.values())


def _trial(stored: Trial | None, marked: Trial | None) -> Trial:
    """A marker may add a trial or an answer, but takes back no run that may have been spent."""
    if not stored:
        assert marked
        return marked
    if not marked or stored.answer or stored.commit != marked.commit:
        return stored
    answer = Answer.LOST if marked.answer is Answer.NOT_SENT else marked.answer
    return replace(stored, run=stored.run or marked.run, answer=answer)


def public_copy(watch: Watch, experiment: Experiment) -> Experiment:
    """The record as a marker may hold it. It may have begun while logs could be quoted."""
    sought, name, note = watch.public(experiment.sought), experiment.sought.name, experiment.note
    return replace(
        experiment,
        sought=sought,
        note=note.replace(name, sought.name),
        pins=watch.public(experiment.pins),
        effects=watch.public(experiment.effects),
        drafts=tuple(replace(one, sought=watch.public(one.sought)) for one in experiment.drafts),
        earlier=replace(experiment.earlier, fix=watch.public(experiment.earlier.fix)),
    )


def refuse_a_second(last: Experiment | None) -> None:
    """Raises Refused unless the watch's last experiment is over."""
    if last and not last.wound_up:
        raise Refusal("experiment_running" if last.is_running else "experiment_ending")
