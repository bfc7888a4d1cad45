"""What `bot bisect` prints: the search that it would make, each probe, and the result."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from bot.cli.output import counted
from bot.core.durations import format_duration
from bot.experiments.kinds.bisect import advance, expected_runs, search_of
from bot.experiments.proposal import Proposal
from bot.experiments.records import Answer, Experiment, ExperimentState, Obstacle, Stop
from bot.experiments.slots import usual_duration
from bot.issues.assessment import Assessment

Show = Callable[[str], None]

_ANSWERS = {
    None: "under way",
    Answer.GOOD: "good",
    Answer.ABSENT: "good, since it is not there yet",
    Answer.BAD: "bad",
    Answer.NO_ANSWER: "no answer, since the test or step did not run",
    Answer.NOT_SENT: "cannot be dispatched",
    Answer.LOST: "cancelled or lost",
}
_ANSWERS_TO_A_FIX = _ANSWERS | {Answer.ABSENT: "the test is gone"}
_ENDINGS = {
    Obstacle.OUT_OF_RUNS: "it has used all its runs",
    Obstacle.UNTESTABLE: "the commits that would decide it give no answer",
    Obstacle.BEGAN_EARLIER: "the good commit probably passed by luck; name an earlier --good",
    Obstacle.NOT_REPRODUCED: "even the bad commit passes today",
    Stop.ASKED: "a person asked it to",
    Stop.FIXED: "what it sought has been fixed",
    Stop.CLOSED: "a person closed the issue",
    Stop.TROUBLE: "it cannot go on",
}


def print_proposal(
    proposal: Proposal, assessment: Assessment, show: Show, *, agreed: bool
) -> dict[str, Any]:
    """Shows the search and its likely cost, and returns the same as `--dry-run --json` has it.

    The cost is that of runs like the latest, if a commit is to blame and no result is flaky.
    """
    bisect = proposal.experiment
    search = search_of(bisect, proposal.terms.commits)
    first, runs = advance(search).commit or bisect.good, round(expected_runs(search))
    subject = next((one.subject for one in proposal.terms.commits if one.sha == first), "")
    way = "the scratch branch" if bisect.scratch else "an input, on"
    show(f"Sought:       {sought_words(bisect)}")
    show(f"Range:        {bisect.good[:7]}..{bisect.bad[:7]}, {counted(bisect.total, 'commit')}")
    show(f"First probe:  {first[:7]} {subject} (by {way} {bisect.ref})")
    cost = {"first_probe": first} | print_cost(proposal, assessment, runs, show, agreed=agreed)
    assert bisect.status
    return bisect.status.as_json() | {"good": bisect.good, "bad": bisect.bad} | cost


def print_cost(
    proposal: Proposal, assessment: Assessment, runs: int, show: Show, *, agreed: bool
) -> dict[str, Any]:
    """Shows what so many runs of any experiment would cost, and returns that for `--json`."""
    took, run = usual_duration(assessment.snapshot), assessment.verdict.run
    jobs = (job.duration for job in (run.jobs or () if run else ()) if job.started)
    hours = runs * (sum(jobs, timedelta()) or took) / timedelta(hours=1)
    show(f"Runs:         about {runs}, and at most {proposal.experiment.max_runs}")
    show(f"Cost:         about {hours:.1f} runner hours, over {format_duration(runs * took)}")
    if proposal.confirm and not agreed:
        show(f"Needs --yes: this workflow {proposal.confirm}.")
    return {"expected_runs": runs, "runner_hours": round(hours, 1)}


def progress_lines(bisect: Experiment) -> Iterator[str]:
    word, answers = ("trial", _ANSWERS_TO_A_FIX) if bisect.fix else ("probe", _ANSWERS)
    for number, trial in enumerate(bisect.trials, 1):
        run = f" (run id {trial.run})" if trial.run else ""
        base = " (the base)" if bisect.fix and not trial.parts else ""
        yield f"{word} {number} at {trial.commit[:7]}{base}: {answers[trial.answer]}{run}"
    if bisect.is_running and not bisect.fix:
        yield f"candidates left: {bisect.candidates} of {bisect.total}"


def print_result(bisect: Experiment, show: Show) -> None:
    runs = counted(bisect.runs, "run")
    if bisect.is_running:
        show(
            f"Searching for {sought_words(bisect)}: {counted(bisect.candidates, 'commit')} left,"
            f" {runs} of at most {bisect.max_runs} started."
        )
        show("`bot serve` or each `bot poll` takes it further, and --wait follows it here.")
    elif culprit := bisect.culprit:
        pull = f" (pull request {culprit.pull_request})" if culprit.pull_request else ""
        show(f"Found in {runs}: {culprit.sha} {culprit.subject}{pull}")
        if bisect.passes_of_the_parent == 1:
            show("Its parent ran once, so if the trouble sometimes hides, it may be older.")
    elif bisect.state is ExperimentState.ENVIRONMENT:
        show(f"The environment is to blame: the last good commit, {bisect.good[:7]}, is bad today.")
    else:
        why = _ENDINGS[bisect.obstacle or bisect.stop or Stop.TROUBLE]
        show(f"{bisect.state.title()} after {runs}: {': '.join(filter(None, (why, bisect.note)))}.")
        for one in bisect.left:
            show(f"  {one.sha[:7]} {one.subject}")
        if bisect.left and bisect.candidates > len(bisect.left):
            show(f"  and {bisect.candidates - len(bisect.left)} more")


def sought_words(bisect: Experiment) -> str:
    sought = bisect.sought
    return " in ".join(filter(None, (sought.name or "the failure", sought.job)))
