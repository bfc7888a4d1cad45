"""Confirms that an experiment which only a marker knows of was really asked for. This is pure.

The authority is the config's `auto`, or a comment by someone who may write. The command line leaves
nothing on GitHub, so only the database can vouch for that.
"""

from dataclasses import dataclass, replace

from bot.experiments.automatic import auto_allows, automatic_key
from bot.experiments.kinds import KINDS
from bot.experiments.records import Experiment, Stop
from bot.experiments.targets import Target, find_target, is_unread
from bot.issues.assessment import Assessment
from bot.render.reasons import Reason


@dataclass(frozen=True)
class Consent:
    """What the comment that asked for an experiment allows, and how much of that is used."""

    yes: bool = False
    force: bool = False
    names: tuple[str, ...] = ()  # the commit, the packages or the branch that it names
    runs_since: int = 0  # the bot's dispatches that GitHub shows since then, on the trials' branch


def confirmed(
    experiment: Experiment, assessment: Assessment, consent: Consent | None
) -> Experiment:
    """The record within the bounds of its authority, or stopped if it has none.

    It stays unconfirmed while what it seeks has not been read.
    """
    kind, automatic = KINDS[experiment.kind], experiment.asked_by == "auto"
    if not automatic and not consent:
        return unauthorised(experiment, experiment.asked_by)
    if not (target := find_target(assessment, experiment.sought)) and kind.seeks:
        return experiment
    ran = (*((target.good, target.bad) if target else ()), *assessment.snapshot.runs)
    ends = {experiment.good, experiment.bad} if kind.searches_commits else set()
    known_range = ends <= {run.sha for run in ran if run}
    if not known_range or (automatic and not _auto_would_start(experiment, target, assessment)):
        unread = is_unread(assessment, experiment.sought)
        return (
            experiment if unread else unauthorised(experiment, "auto" if known_range else "range")
        )
    consent, way = consent or Consent(), kind.way(assessment.watch, experiment.sought)
    # Trials can be struck from a marker, but their runs stay on GitHub.
    unlisted = max(0, consent.runs_since - experiment.runs)
    return replace(
        experiment,
        unconfirmed=False,
        agreed=experiment.agreed and consent.yes,
        forced=experiment.forced and consent.force,
        max_runs=min(experiment.max_runs, max(0, way.max_runs - unlisted) if way else 0),
    )


def unauthorised(experiment: Experiment, why: str) -> Experiment:
    data = {"why": why, "kind": experiment.kind, "section": KINDS[experiment.kind].section}
    words = Reason("only_in_marker", data).words()
    return replace(experiment, unconfirmed=False).stopped(Stop.TROUBLE, words).revised()


def _auto_would_start(
    experiment: Experiment, target: Target | None, assessment: Assessment
) -> bool:
    if not target:
        return False
    key = automatic_key(experiment.kind, target)
    its_own = (key, target.bad.number) == (experiment.key, experiment.began_in)
    return its_own and auto_allows(experiment.kind, assessment, target, experiment.earlier)
