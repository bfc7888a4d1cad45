"""The bisect: which commit brought the failure? `search` does its arithmetic."""

from collections.abc import Sequence

from bot.core.repos import Commit
from bot.experiments.records import Candidate, Decision, Experiment
from bot.experiments.search import Search, advance

CANDIDATES_NAMED = 10


def decide(experiment: Experiment, commits: Sequence[Commit]) -> Decision:
    """The commit to run next, or the result, by the trials that have an answer."""
    answers = [(trial.commit, trial.answer) for trial in experiment.trials if trial.answer]
    progress = advance(search_of(experiment, commits), answers)
    if progress.commit:
        return Decision(len(progress.candidates), progress.commit)
    named = progress.candidates[:CANDIDATES_NAMED]
    return Decision(
        len(progress.candidates),
        state=progress.state,
        obstacle=progress.obstacle,
        left=tuple(Candidate(one.sha, one.subject[:100]) for one in commits if one.sha in named),
        parent=next((one.parents[0] for one in commits if one.sha == progress.culprit), ""),
    )


def search_of(experiment: Experiment, commits: Sequence[Commit]) -> Search:
    shas = tuple(commit.sha for commit in commits)
    return Search(experiment.good, shas, experiment.weights, experiment.max_runs, experiment.flaky)
