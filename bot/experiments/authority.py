"""Confirms that an experiment which only a marker knows of was really asked for. This is pure.

The authority is the config's `auto`, or a comment by someone who may write. The command line leaves
nothing on GitHub, so only the database can vouch for that.
"""

from dataclasses import dataclass, replace

from bot.experiments.records import Experiment, Stop
from bot.experiments.targets import Target, auto_allows, find_target, is_unread
from bot.issues.assessment import Assessment
from bot.render.reasons import Reason


@dataclass(frozen=True)
class Consent:
    """What the comment that asked for an experiment allows, and how much of that is used."""

    yes: bool = False
    force: bool = False
    runs_since: int = 0  # the bot's dispatches that GitHub shows since then, on the trials' branch


def confirmed(
    experiment: Experiment, assessment: Assessment, consent: Consent | None
) -> Experiment:
    """The record within the bounds of its authority, or stopped if it has none.

    It stays unconfirmed while what it seeks has not been read.
    """

    def stopped(why: str) -> Experiment:
        words = Reason("only_in_marker", {"why": why}).words()
        return replace(experiment, unconfirmed=False).stopped(Stop.TROUBLE, words).revised()

    automatic = experiment.asked_by == "auto"
    if not automatic and not consent:
        return stopped(experiment.asked_by)
    if not (target := find_target(assessment, experiment.sought)):
        return experiment
    ran = (target.good, target.bad, *assessment.snapshot.runs)
    known_range = {experiment.good, experiment.bad} <= {run.sha for run in ran if run}
    if not known_range or (automatic and not _auto_would_start(experiment, target, assessment)):
        unread = is_unread(assessment, experiment.sought)
        return experiment if unread else stopped("auto" if known_range else "range")
    consent, options = consent or Consent(), assessment.watch.bisect
    # Trials can be struck from a marker, but their runs stay on GitHub.
    unlisted = max(0, consent.runs_since - experiment.runs)
    return replace(
        experiment,
        unconfirmed=False,
        agreed=experiment.agreed and consent.yes,
        forced=experiment.forced and consent.force,
        max_runs=min(experiment.max_runs, max(0, options.max_runs - unlisted) if options else 0),
    )


def _auto_would_start(experiment: Experiment, target: Target, assessment: Assessment) -> bool:
    its_own = (f"auto:{target.bad.id}", target.bad.number) == (experiment.key, experiment.began_in)
    return its_own and auto_allows(
        assessment.watch, target, experiment.earlier, assessment.snapshot.now
    )
