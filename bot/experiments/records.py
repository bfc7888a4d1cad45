"""The record of a watch's latest bisect. The store and the issue's marker each hold a copy."""

import json
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from bot.core.privacy import Public
from bot.core.serialization import to_json, unless_damaged
from bot.core.writes import Write
from bot.experiments.probe_records import DEFAULT_MAX_RUNS, Answer, Obstacle, SearchState
from bot.health.status import ExperimentStatus
from bot.issues.assessment import Assessment

PROBE_RUNS_REMEMBERED = 100  # of earlier searches; the journal has the rest


@dataclass(frozen=True)
class Sought:
    """The failure or regressed number that a search is for."""

    job: Public[str]
    digest: Public[
        str
    ]  # of the failure's key or the series' id, since a marker may not quote a log
    name: str = ""  # the test or series; empty for a failed job, or where logs may not be quoted
    is_number: bool = False
    levels: tuple[float, float] | None = None  # its good and its bad one, where they may be quoted


@dataclass(frozen=True)
class ProbeRun:
    """One probe. It is entered before it is sent, so that it is never sent twice."""

    commit: str
    at: datetime
    after: int = 0  # the newest run id beforehand
    run: int | None = None  # the id of its run, once that is known
    answer: Answer | None = None  # None while it is under way


class Stop(StrEnum):
    """Why a search was stopped before its end."""

    ASKED = "asked"
    FIXED = "fixed"  # what it sought has been fixed meanwhile
    CLOSED = "closed"  # a person closed the issue
    TROUBLE = "trouble"  # it cannot go on; the record's `note` says why


@dataclass(frozen=True)
class Candidate:
    sha: str
    subject: str
    pull_request: int | None = None  # read for the culprit alone


@dataclass(frozen=True)
class EarlierSearches:
    """What must outlast the watch's earlier searches."""

    runs: tuple[int, ...] = ()  # the ids of their probes' runs, which never count
    through: int = 0  # the number of the last run whose new failure was searched for
    automatic_at: datetime | None = None  # when `bisect.auto` last started one


@dataclass(frozen=True)
class Bisect:
    """A search. Its commits are read from GitHub, as those between `good` and `bad`."""

    key: str  # names what started it: "command:ID", "cli:ID" or "auto:RUN"
    started_at: datetime
    sought: Sought
    good: str
    bad: str
    began_in: int  # the number of the first bad run
    total: int  # how many commits it began with
    workflow: int  # the id of the workflow that probes run
    ref: str  # the branch that they are dispatched on
    scratch: bool = False  # `ref` is a scratch branch; otherwise an input takes the commit
    weights: dict[str, float] = field(default_factory=dict)  # the suspects' scores
    max_runs: int = DEFAULT_MAX_RUNS
    flaky: bool = False
    agreed: bool = False  # to the watch's `confirm`
    forced: bool = False  # the scratch branch may start other workflows
    earlier: EarlierSearches = field(default_factory=EarlierSearches)
    revision: int = 0  # raised with each change, so that the later of two copies is known
    probes: tuple[ProbeRun, ...] = ()
    placed: tuple[str, ...] = ()  # the scratch branch is the bot's if it is at one of these
    state: SearchState = SearchState.RUNNING
    candidates: int = 0
    left: tuple[Candidate, ...] = ()  # once it has ended: the culprit, or the first candidates
    parent: str = ""  # of the culprit
    obstacle: Obstacle | None = None
    stop: Stop | None = None
    note: str = ""  # why it cannot go on, or why a commit was last stepped around
    wound_up: bool = False  # it has ended, told its result, and left no run or branch behind

    @property
    def is_running(self) -> bool:
        return self.state is SearchState.RUNNING

    @property
    def version(self) -> tuple[datetime, int]:
        """A key that orders two copies of a watch's record."""
        return self.started_at, self.revision

    @property
    def under_way(self) -> ProbeRun | None:
        """The probe that has no answer yet. Only the last can be."""
        return self.probes[-1] if self.probes and not self.probes[-1].answer else None

    @property
    def runs(self) -> int:
        """How many runs it has started, or may have."""
        return sum(probe.answer is not Answer.NOT_SENT for probe in self.probes)

    @property
    def run_ids(self) -> tuple[int, ...]:
        """The runs of its probes, and of those of the searches before it."""
        return (*self.earlier.runs, *(probe.run for probe in self.probes if probe.run))

    @property
    def culprit(self) -> Candidate | None:
        return self.left[0] if self.state is SearchState.FOUND and self.left else None

    @property
    def standing(self) -> ExperimentStatus:
        culprit = self.culprit.sha if self.culprit else None
        return ExperimentStatus(self.state.value, culprit, self.candidates, self.runs)

    def as_marker(self) -> dict[str, Any]:
        return dict(json.loads(to_json(Bisect, self)))

    def revised(self) -> "Bisect":
        """The same, marked as later than any copy from before a change."""
        return replace(self, revision=self.revision + 1)

    def as_earlier(self) -> EarlierSearches:
        """What the watch's next search takes over from this one."""
        return EarlierSearches(
            self.run_ids[-PROBE_RUNS_REMEMBERED:],
            max(self.earlier.through, self.began_in),
            self.started_at if self.key.startswith("auto:") else self.earlier.automatic_at,
        )

    def last_write(self, repository_id: int) -> Write:
        """The journal's entry for the last probe, as it is before GitHub has answered."""
        probe = self.probes[-1]
        return Write(
            f"probe:{repository_id}:{self.key}:{len(self.probes)}",
            "dispatch",
            probe.at,
            probe=True,
            workflow=self.workflow,
            branch=self.ref,
            after=probe.after,
        )


def bisect_in(data: dict[str, Any] | None) -> Bisect | None:
    """The record as a marker holds it, or None if someone has spoilt it."""
    if not data or not (found := unless_damaged(Bisect, json.dumps(data))):
        return None
    times = (found.started_at, found.earlier.automatic_at, *(one.at for one in found.probes))
    return found if all(time.tzinfo for time in times if time) else None


def latest(assessment: Assessment) -> Bisect | None:
    return bisect_in(assessment.experiment)
