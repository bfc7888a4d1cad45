"""The template variables for a watch's experiment."""

from dataclasses import asdict
from urllib.parse import quote

from markupsafe import Markup

from bot.experiments.bisect import usual_runs
from bot.experiments.kinds import KINDS
from bot.experiments.records import Answer, CandidateCommit, Experiment, experiment_in, latest
from bot.experiments.targets import ranges, targets
from bot.health.snapshot import Snapshot
from bot.issues.assessment import Assessment
from bot.issues.records import Marker
from bot.render.markdown import quiet_link
from bot.render.templates import Data


def experiment_context(assessment: Assessment, marker: Marker) -> Data:
    """A variable for each kind, and the offer. An experiment of earlier trouble is left out."""
    found, variables = experiment_in(marker.bisect), dict.fromkeys(KINDS)
    earlier = found and found.wound_up and marker.since and found.started_at < marker.since
    if found and found.kind in KINDS and not earlier:
        variables[found.kind] = _experiment_data(found, assessment)
    return variables | {"bisect_offer": bisect_offer(assessment)}


def _experiment_data(experiment: Experiment, assessment: Assessment) -> Data:
    snapshot, home = assessment.snapshot, assessment.snapshot.repository.url
    trials = [
        _commit(home, trial.commit)
        | {
            "answer": "good"
            if trial.answer is Answer.ABSENT
            else trial.answer and trial.answer.value,
            "absent": trial.answer is Answer.ABSENT,
            "run_url": Markup(f"{home}/actions/runs/{trial.run}" if trial.run else ""),
        }
        for trial in experiment.trials
    ]

    def last(sha: str, answer: Answer) -> Data | None:
        return next((p for p in trials[::-1] if (p["sha"], p["answer"]) == (sha, answer)), None)

    began = (one for one in ranges(assessment) if one.bad.number == experiment.began_in)
    moved = next(((*one.packages, *one.platform) for one in began), ())
    culprit = experiment.culprit
    return opening_data(experiment, snapshot) | {
        "state": experiment.state.value,
        "candidates": experiment.candidates,
        "runs": experiment.runs,
        "probes": trials,
        "left": [_candidate(home, one) for one in experiment.left],
        "failed": last(culprit.sha if culprit else experiment.good, Answer.BAD),
        "passed": last(experiment.parent, Answer.GOOD),
        "moved": [asdict(change) for change in moved],
        "obstacle": experiment.obstacle.value if experiment.obstacle else None,
        "stop": experiment.stop.value if experiment.stop else None,
        "note": experiment.note,
    }


def opening_data(experiment: Experiment, snapshot: Snapshot) -> Data:
    """What is known of an experiment from its start. The reply to `/bot bisect` has just this."""
    return {
        "name": snapshot.watch.public(experiment.sought).name,
        "job": experiment.sought.job,
        "is_number": experiment.sought.is_number,
        "good": _commit(snapshot.repository.url, experiment.good),
        "bad": _commit(snapshot.repository.url, experiment.bad),
        "total": experiment.total,
        "max_runs": experiment.max_runs,
    }


def bisect_offer(assessment: Assessment) -> Data | None:
    """What a bare `/bot bisect` would take. None if it is not worth offering."""
    options = assessment.watch.bisect
    target = next(iter(targets(assessment)), None) if options else None
    if not (options and target and target.is_open):
        return None
    last = latest(assessment)
    if last and (last.is_running or (last.began_in == target.bad.number and not last.stop)):
        return None
    ends = (target.good, target.bad)
    commits = next(
        (one.comparison for one in ranges(assessment) if (one.good, one.bad) == ends), None
    )
    if not commits or commits.status != "ahead":
        return None
    runs = usual_runs(commits.total)
    return (
        {"runs": runs, "is_number": target.sought.is_number} if runs <= options.max_runs else None
    )


def _commit(home: str, sha: str) -> Data:
    """A marker can be edited, so a commit's name is made safe for the link."""
    return {"sha": sha, "url": Markup(f"{home}/commit/{quote(sha, safe='')}")}


def _candidate(home: str, one: CandidateCommit) -> Data:
    pull = quiet_link(f"{home}/pull/{one.pull_request}") if one.pull_request else ""
    return asdict(one) | _commit(home, one.sha) | {"pull_request_url": Markup(pull)}
