"""Which copy of a watch's one experiment holds: the store's or the marker's.

Whoever may edit the issue can edit its marker. So a marker can tell how far an experiment has come,
or end it, but it cannot give it runs.
"""

from dataclasses import replace
from itertools import zip_longest

from bot.config.watch import Watch
from bot.experiments.kinds import KINDS
from bot.experiments.records import Answer, Experiment, Trial, experiment_in
from bot.issues.records import Marker
from bot.render.reasons import Refusal

# What a marker may tell of a stored experiment, besides its trials. The rest are its terms.
_PROGRESS = ("state", "candidates", "left", "parent", "obstacle", "stop", "note")


def later_copy(watch: Watch, marker: Marker | None, stored: Experiment | None) -> Experiment | None:
    """The record with what the marker adds, if that is ahead, as after a lost database."""
    marked = experiment_in(marker.bisect) if marker else None
    if not marked or marked.kind not in KINDS:
        return None
    options = KINDS[marked.kind].options(watch)
    if not options or marked.ref != options.branch:  # it has no claim to just any branch
        marked = replace(marked, placed=())
    if stored and stored.key == marked.key:
        return _caught_up(watch, stored, marked) if marked.revision > stored.revision else None
    if stored and (stored.started_at, stored.revision) > (marked.started_at, marked.revision):
        return None
    return replace(
        marked,
        max_runs=min(marked.max_runs, options.max_runs if options else 0),
        unconfirmed=marked.is_running,
        earlier=marked.earlier.joined(stored.as_earlier()) if stored else marked.earlier,
    )


def _caught_up(watch: Watch, stored: Experiment, marked: Experiment) -> Experiment:
    """The stored record, with what a process with another database has done since."""
    progress = {name: getattr(marked if stored.is_running else stored, name) for name in _PROGRESS}
    merged = replace(
        stored,
        **progress,
        probes=tuple(_trial(*pair) for pair in zip_longest(stored.trials, marked.trials)),
        placed=marked.placed if marked.ref == stored.ref else stored.placed,
        wound_up=marked.wound_up and not marked.is_running,
        revision=marked.revision,
    )
    return merged if public_copy(watch, merged) == public_copy(watch, marked) else merged.revised()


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
    return replace(experiment, sought=sought, note=note.replace(name, sought.name))


def refuse_a_second(last: Experiment | None) -> None:
    """Raises Refused unless the watch's last experiment is over."""
    if last and not last.wound_up:
        raise Refusal("experiment_running" if last.is_running else "experiment_ending")
