"""The template variables for a watch's experiment."""

from dataclasses import asdict

from bot.experiments.common_context import (
    candidate_data,
    commit_data,
    sought_data,
    standing_data,
    trial_data,
)
from bot.experiments.fix_context import drafts_data, fix_data
from bot.experiments.kinds import KINDS
from bot.experiments.kinds.bisect import usual_runs
from bot.experiments.offers import fix_offer, trials_skip
from bot.experiments.records import Answer, Experiment, experiment_in, latest
from bot.experiments.targets import Target, find_target, range_of, ranges, targets
from bot.health.snapshot import Snapshot
from bot.issues.assessment import Assessment
from bot.issues.records import Marker
from bot.render.templates import Data


def experiment_context(assessment: Assessment, marker: Marker) -> Data:
    """The variables `bisect`, `fix` and `drafts`, and the offers.

    An experiment of earlier trouble is left out.
    """
    found = experiment_in(marker.bisect)
    earlier = found and found.wound_up and marker.since and found.started_at < marker.since
    shown = found if found and found.kind in KINDS and not earlier else None
    return {
        "bisect": _bisect_data(shown, assessment) if shown and not shown.fix else None,
        "fix": fix_data(shown, assessment) if shown and shown.fix else None,
        "drafts": drafts_data(found, assessment) if found else [],
        "bisect_offer": bisect_offer(assessment),
        "fix_offer": fix_offer(assessment),
    }


def _bisect_data(experiment: Experiment, assessment: Assessment) -> Data:
    snapshot, home = assessment.snapshot, assessment.snapshot.repository.url
    trials = [trial_data(trial, home) for trial in experiment.trials]

    def last(sha: str, answer: Answer) -> Data | None:
        return next((p for p in trials[::-1] if (p["sha"], p["answer"]) == (sha, answer)), None)

    began = (one for one in ranges(assessment) if one.bad.number == experiment.began_in)
    moved = next(((*one.packages, *one.platform) for one in began), ())
    culprit, target = experiment.culprit, find_target(assessment, experiment.sought)
    has_flaked = bool(target and target.has_flaked_since(experiment.began_in))
    return (
        standing_data(experiment, snapshot)
        | opening_data(experiment, snapshot)
        | {
            "candidates": experiment.candidates,
            "probes": trials,
            "left": [candidate_data(home, one) for one in experiment.left],
            "failed": last(culprit.sha if culprit else experiment.good, Answer.BAD),
            "passed": last(experiment.parent, Answer.GOOD),
            "passes": experiment.passes_of_the_parent,
            "flaked_since": has_flaked and not experiment.has_flaked,
            "moved": [asdict(change) for change in moved],
        }
    )


def opening_data(experiment: Experiment, snapshot: Snapshot) -> Data:
    """What is known of a bisect from its start. The reply to `/bot bisect` has just this."""
    return {
        **sought_data(snapshot.watch.public(experiment.sought)),
        "good": commit_data(snapshot.repository.url, experiment.good),
        "bad": commit_data(snapshot.repository.url, experiment.bad),
        "total": experiment.total,
        "max_runs": experiment.max_runs,
    }


def bisect_offer(assessment: Assessment) -> Data | None:
    """What a bare `/bot bisect` would take. None if it is not worth offering."""
    options = assessment.watch.bisect
    target = next(iter(targets(assessment)), None) if options else None
    if not (options and target and target.is_open):
        return None
    if trials_skip(assessment, [target.job], options.branch):
        return None
    last = latest(assessment)
    if last and (last.is_running or _has_settled(last, target)):
        return None
    commits = found.comparison if (found := range_of(assessment, target)) else None
    if not commits or commits.status != "ahead":
        return None
    runs = usual_runs(commits.total, has_flaked=target.may_mislead_a_bisect)
    return (
        {"runs": runs, "is_number": target.sought.is_number} if runs <= options.max_runs else None
    )


def _has_settled(last: Experiment, target: Target) -> bool:
    """Whether a bisect has settled it, or a draft mends it."""
    number = target.bad.number
    if any(one.began_in == number and one.state != "closed" for one in last.drafts):
        return True
    if target.is_in_doubt:
        return False
    if last.fix:
        return any(one.began_in == number for one in last.results)
    return last.began_in == number and not last.stop
