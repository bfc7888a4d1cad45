"""Which copy of a watch's one experiment holds: the store's or the marker's."""

from dataclasses import replace

from bot.config.watch import Watch
from bot.experiments.kinds import KINDS
from bot.experiments.records import Experiment, experiment_in
from bot.issues.records import Marker
from bot.render.reasons import Refusal


def later_copy(watch: Watch, marker: Marker | None, stored: Experiment | None) -> Experiment | None:
    """The marker's copy if it is ahead of the stored one, as after a lost database."""
    marked = experiment_in(marker.bisect) if marker else None
    if not marked or marked.kind not in KINDS:
        return None
    if stored and (
        shown(watch, stored) == shown(watch, marked)
        or (stored.started_at, stored.revision) > (marked.started_at, marked.revision)
    ):
        return None
    # A marker can be edited, so it lifts no limit, and gives no claim to just any branch.
    options = KINDS[marked.kind].options(watch)
    configured = options.max_runs if options else 0
    allowed = stored.max_runs if stored and stored.key == marked.key else configured
    placed = marked.placed if options and marked.ref == options.branch else ()
    return replace(marked, max_runs=min(marked.max_runs, allowed), placed=placed)


def shown(watch: Watch, experiment: Experiment) -> Experiment:
    """The record as a marker may hold it. It may have begun while logs could be quoted."""
    return replace(experiment, sought=watch.shown(experiment.sought))


def refuse_a_second(last: Experiment | None) -> None:
    """Raises Refused unless the watch's last experiment is over."""
    if last and not last.wound_up:
        raise Refusal("experiment_running" if last.is_running else "experiment_ending")
