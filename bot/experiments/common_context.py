"""The template variables that every kind of experiment has."""

from dataclasses import asdict
from urllib.parse import quote

from markupsafe import Markup

from bot.experiments.records import Answer, CandidateCommit, Experiment, Sought, Trial
from bot.health.snapshot import Snapshot
from bot.render.markdown import quiet_link
from bot.render.templates import Data


def standing_data(experiment: Experiment, snapshot: Snapshot) -> Data:
    return sought_data(snapshot.watch.public(experiment.sought)) | {
        "kind": experiment.kind,
        "state": experiment.state.value,
        "runs": experiment.runs,
        "max_runs": experiment.max_runs,
        "obstacle": experiment.obstacle.value if experiment.obstacle else None,
        "stop": experiment.stop.value if experiment.stop else None,
        "note": experiment.note,
    }


def sought_data(sought: Sought) -> Data:
    return {"name": sought.name, "job": sought.job, "is_number": sought.is_number}


def trial_data(trial: Trial, home: str) -> Data:
    is_absent = trial.answer is Answer.ABSENT
    return commit_data(home, trial.commit) | {
        "answer": "good" if is_absent else trial.answer and trial.answer.value,
        "absent": is_absent,
        "run_url": run_url(home, trial.run),
    }


def run_url(home: str, run_id: int | None) -> Markup:
    return Markup(f"{home}/actions/runs/{run_id}" if run_id else "")


def commit_data(home: str, sha: str) -> Data:
    """A marker can be edited, so a commit's name is made safe for the link."""
    return {"sha": sha, "url": Markup(f"{home}/commit/{quote(sha, safe='')}")}


def candidate_data(home: str, one: CandidateCommit) -> Data:
    pull = quiet_link(f"{home}/pull/{one.pull_request}") if one.pull_request else ""
    return asdict(one) | commit_data(home, one.sha) | {"pull_request_url": Markup(pull)}
