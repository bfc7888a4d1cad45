"""What an experiment seeks, its trials, and the ways in which it can end."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from bot.core.privacy import Public

# The parts of a fix that a trial has, by their places in `Fix.packages`. A revert and a person's
# branch are one part, and the base has none.
Parts = tuple[int, ...]


class Answer(StrEnum):
    """What a trial says about the failure that is sought, whatever the colour of its run."""

    GOOD = "good"
    ABSENT = "absent"  # good as well: the test or its job has yet to be added or turned on
    BAD = "bad"
    NO_ANSWER = "no_answer"  # a run was spent, but the test or step did not run in it
    NOT_SENT = "not_sent"  # the commit cannot be dispatched, so no run was spent
    LOST = "lost"  # a run may have been spent, but what ended it says nothing of the commit


class ExperimentState(StrEnum):
    RUNNING = "running"
    FOUND = "found"
    ENVIRONMENT = "environment"  # the last good commit fails today
    PROVEN = "proven"
    DISPROVED = "disproved"  # the change does not mend the failure, or it breaks something else
    CONFLICT = "conflict"  # later work keeps a commit from being reverted
    INCONCLUSIVE = "inconclusive"
    STOPPED = "stopped"


class Obstacle(StrEnum):
    """Why an experiment is inconclusive."""

    OUT_OF_RUNS = "out_of_runs"
    UNTESTABLE = "untestable"  # the commits that would decide it give no answer
    BEGAN_EARLIER = "began_earlier"  # the good commit fails, and had probably passed by luck
    NOT_REPRODUCED = "not_reproduced"  # the bad commit, or a change's base, passes today
    IGNORED = "ignored"  # the log does not show that the pin, or its removal, took effect
    LEFT_OUT = "left_out"  # jobs or tests that run without the change did not run with it


class Stop(StrEnum):
    """Why an experiment was stopped before its end."""

    ASKED = "asked"
    FIXED = "fixed"  # what it sought has been fixed meanwhile
    CLOSED = "closed"  # a person closed the issue
    TROUBLE = "trouble"  # it cannot go on; the record's `note` says why


@dataclass(frozen=True)
class Sought:
    """The failure or regressed number that an experiment is about."""

    job: Public[str]
    digest: Public[str]  # of the failure's key or the series' id
    name: str = ""  # the test or series; empty for a failed job
    is_number: bool = False
    levels: tuple[float, float] | None = None  # a number's good one and its bad one


@dataclass(frozen=True)
class Trial:
    """One run at one commit. It is entered before it is sent, so that it is never sent twice."""

    commit: str
    at: datetime
    after: int = 0  # the newest run id beforehand
    run: int | None = None  # the id of its run, once that is known
    answer: Answer | None = None  # None while it is under way
    parts: Parts = ()
    ignored: Parts = ()  # those of its pins that its log does not bear out
    hearsay: bool = False  # its answer is a marker's, and has yet to be read from its run
    subject: str = ""  # of its commit, in a bisect


@dataclass(frozen=True)
class CandidateCommit:
    sha: str
    subject: str
    pull_request: int | None = None  # read for the culprit alone


@dataclass(frozen=True)
class Decision:
    """What a kind makes of the trials so far: what to run next, or else its result."""

    state: ExperimentState
    candidates: tuple[str, ...] = ()  # the commits that may still be to blame, oldest first
    commit: str | None = None  # to run next
    obstacle: Obstacle | None = None
    parts: Parts = ()  # of the next trial, whose commit may have yet to be made, or of the result

    @property
    def culprit(self) -> str | None:
        return next(iter(self.candidates), None) if self.state is ExperimentState.FOUND else None
