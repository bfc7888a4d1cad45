"""What `bot bisect` prints: the search that it would make, each probe, and the result."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from bot.core.durations import format_duration
from bot.experiments.probe_records import Answer, Obstacle, SearchState
from bot.experiments.records import Bisect, Stop
from bot.reconcile.proposals import Forecast, Proposal

Show = Callable[[str], None]

_ANSWERS = {
    None: "under way",
    Answer.GOOD: "good",
    Answer.BAD: "bad",
    Answer.NO_ANSWER: "no answer, since the test or step did not run",
    Answer.NOT_SENT: "cannot be dispatched",
    Answer.LOST: "cancelled or lost",
}
_ENDINGS = {
    Obstacle.OUT_OF_RUNS: "it has used all its runs",
    Obstacle.UNTESTABLE: "the commits that would decide it give no answer",
    Obstacle.NOT_REPRODUCED: "even the bad commit passes today",
    Stop.ASKED: "a person asked it to",
    Stop.FIXED: "what it sought has been fixed",
    Stop.CLOSED: "a person closed the issue",
    Stop.TROUBLE: "it cannot go on",
}


def print_proposal(proposal: Proposal, forecast: Forecast, show: Show) -> None:
    bisect, first = proposal.bisect, forecast.first_probe
    way = "the scratch branch" if bisect.scratch else "an input, on"
    hours = forecast.runner_time / timedelta(hours=1)
    show(f"Sought:       {_sought(bisect)}")
    show(f"Range:        {bisect.good[:7]}..{bisect.bad[:7]}, {_count(bisect.total, 'commit')}")
    show(f"First probe:  {first.sha[:7]} {first.subject} (by {way} {bisect.ref})")
    show(f"Runs:         about {forecast.runs}, and at most {bisect.max_runs}")
    show(f"Cost:         about {hours:.1f} runner hours, over {format_duration(forecast.duration)}")
    if proposal.confirm and not bisect.agreed:
        show(f"Needs --yes: this workflow {proposal.confirm}.")


def progress_lines(bisect: Bisect) -> Iterator[str]:
    for number, probe in enumerate(bisect.probes, 1):
        run = f" (run id {probe.run})" if probe.run else ""
        yield f"probe {number} at {probe.commit[:7]}: {_ANSWERS[probe.answer]}{run}"
    if bisect.is_running:
        yield f"candidates left: {bisect.candidates} of {bisect.total}"


def print_result(bisect: Bisect, show: Show) -> None:
    runs = _count(bisect.runs, "run")
    if bisect.is_running:
        show(
            f"Searching for {_sought(bisect)}: {_count(bisect.candidates, 'commit')} left,"
            f" {runs} of at most {bisect.max_runs} started."
        )
        show("`bot serve` or each `bot poll` takes it further, and --wait follows it here.")
    elif culprit := bisect.culprit:
        pull = f" (pull request {culprit.pull_request})" if culprit.pull_request else ""
        show(f"Found in {runs}: {culprit.sha} {culprit.subject}{pull}")
    elif bisect.state is SearchState.ENVIRONMENT:
        show(f"The environment is to blame: the last good commit, {bisect.good[:7]}, is bad today.")
    else:
        why = _ENDINGS[bisect.obstacle or bisect.stop or Stop.TROUBLE]
        show(f"{bisect.state.title()} after {runs}: {': '.join(filter(None, (why, bisect.note)))}.")
        for one in bisect.left:
            show(f"  {one.sha[:7]} {one.subject}")
        if bisect.left and bisect.candidates > len(bisect.left):
            show(f"  and {bisect.candidates - len(bisect.left)} more")


def _sought(bisect: Bisect) -> str:
    sought = bisect.sought
    return " in ".join(filter(None, (sought.name or "the failure", sought.job)))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
