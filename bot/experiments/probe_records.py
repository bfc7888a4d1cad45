"""The probes of a bisect, and what follows from them. A probe is one run at one commit."""

from dataclasses import dataclass, field
from enum import StrEnum

DEFAULT_MAX_RUNS = 12


@dataclass(frozen=True)
class Search:
    """What a bisect is to search, and what is known before it starts."""

    good: str  # the last good commit
    commits: tuple[str, ...]  # those after it along first parents, oldest first, up to the bad one
    weights: dict[str, float] = field(default_factory=dict)  # the scores of any suspects, by commit
    max_runs: int = DEFAULT_MAX_RUNS
    flaky: bool = False  # the failure is known to come and go, so that one pass proves little


class Answer(StrEnum):
    """What a probe says about the failure that is sought, whatever the colour of its run."""

    GOOD = "good"
    BAD = "bad"
    NO_ANSWER = "no_answer"  # a run was spent, but the test or step did not run in it
    NOT_SENT = "not_sent"  # the commit cannot be dispatched, so no run was spent
    LOST = "lost"  # a run may have been spent, but what ended it says nothing of the commit


@dataclass(frozen=True)
class Probe:
    commit: str
    answer: Answer


class SearchState(StrEnum):
    RUNNING = "running"
    FOUND = "found"
    ENVIRONMENT = "environment"  # the last good commit fails today
    INCONCLUSIVE = "inconclusive"
    STOPPED = "stopped"


class Obstacle(StrEnum):
    """Why a search ended with no result."""

    OUT_OF_RUNS = "out_of_runs"
    UNTESTABLE = "untestable"  # the commits that would decide it give no answer
    NOT_REPRODUCED = "not_reproduced"  # the bad commit passes today


@dataclass(frozen=True)
class Progress:
    """Where a search stands after its probes so far."""

    state: SearchState
    candidates: tuple[str, ...]  # the commits that may still be the culprit, oldest first
    runs: int  # spent so far
    probe: str | None = None  # the commit to run next, while the search is running
    culprit: str | None = None
    obstacle: Obstacle | None = None
