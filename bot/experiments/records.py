"""The record of a watch's latest experiment. The store and the issue's marker each hold a copy."""

import json
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from bot.core.privacy import Public, without_log_text
from bot.core.redact import clean
from bot.core.runs import Run
from bot.core.serialization import digest, to_json, unless_damaged
from bot.core.writes import Write
from bot.experiments.reverts.records import Scope
from bot.health.status import ExperimentStatus, FixStatus
from bot.issues.assessment import Assessment

DEFAULT_MAX_RUNS = 12
EARLIER_RUNS_REMEMBERED = 100  # the journal has the rest
RESULTS_REMEMBERED = 10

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
    NOT_REPRODUCED = "not_reproduced"  # the bad commit, or a change's base, passes today
    IGNORED = "ignored"  # the log does not show that the pin, or its removal, took effect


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


@dataclass(frozen=True)
class CandidateCommit:
    sha: str
    subject: str
    pull_request: int | None = None  # read for the culprit alone


@dataclass(frozen=True)
class Result:
    """What a bisect has shown of a failure or a number."""

    sought: Sought
    began_in: int  # the number of the first bad run
    good: str
    culprit: CandidateCommit | None  # None if the good commit is bad today too


@dataclass(frozen=True)
class Package:
    """A package, and the version at which it is or would be pinned."""

    name: str
    version: str

    @property
    def id(self) -> str:
        """Stands for it in the record, since its name and version may come from a log."""
        return digest(self.name, self.version)[:8]


@dataclass(frozen=True)
class Fix:
    """The terms of an experiment that tests a change, which is any but a bisect."""

    base: str  # the watched branch's tip when it began
    base_run: int | None = None  # a run of the watch's own that can stand for a trial of the base
    asked: tuple[str, ...] = ()  # the commit, the packages or the branch that a person named
    commit: CandidateCommit | None = None  # to revert
    packages: tuple[str, ...] = ()  # the ids of those to pin or unpin, the likeliest first
    pointed: bool = False  # the error points to the first of them
    pinned_at: str = ""  # the version that an unpin sets free
    has_numbers: bool = False  # so that even a green run without the pin must be compared


@dataclass(frozen=True)
class Some:
    """A number of failures, and the first few of them."""

    count: int = 0
    first: Public[tuple[Sought, ...]] = ()


@dataclass(frozen=True)
class Effects:
    """What a changed commit's run shows, beside a run without the change."""

    run: int
    base_run: int | None = None
    broken: Some = Some()
    mended: Some = Some()  # this and the next two share the watch's open failures among them
    failing: Some = Some()
    not_run: Some = Some()


@dataclass(frozen=True)
class OwnDraft:
    """A proven change on a branch of the bot's."""

    kind: str
    sought: Sought
    began_in: int
    branch: str
    commit: str
    number: int | None = None  # of its pull request; None if the bot may not open one
    state: str = "open"  # or "merged" or "closed"


@dataclass(frozen=True)
class EarlierExperiments:
    """What must outlast the watch's earlier experiments."""

    runs: tuple[int, ...] = ()  # the ids of their trials' runs, which never count
    through: int = 0  # the number of the last run whose new failure had a bisect
    automatic_at: datetime | None = None  # when `bisect.auto` last started one
    results: tuple[Result, ...] = ()  # the last few, oldest first
    tried: tuple[tuple[str, int], ...] = ()  # the last few fixes' kinds and first bad runs
    automatic_fix_at: datetime | None = None  # when `fix.auto` last started one
    bisect: ExperimentStatus | None = None  # how the last bisect ended
    fix: FixStatus | None = None  # and the last experiment of another kind

    def joined(self, other: "EarlierExperiments") -> "EarlierExperiments":
        """All that either of the two remembers."""
        return EarlierExperiments(
            tuple(dict.fromkeys((*other.runs, *self.runs)))[-EARLIER_RUNS_REMEMBERED:],
            max(self.through, other.through),
            max(filter(None, (self.automatic_at, other.automatic_at)), default=None),
            tuple(dict.fromkeys((*other.results, *self.results)))[-RESULTS_REMEMBERED:],
            tuple(dict.fromkeys((*other.tried, *self.tried)))[-RESULTS_REMEMBERED:],
            max(filter(None, (self.automatic_fix_at, other.automatic_fix_at)), default=None),
            self.bisect or other.bisect,
            self.fix or other.fix,
        )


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


@dataclass(frozen=True)
class Experiment:
    """One experiment: its terms, and from `revision` on how far it has come."""

    key: str  # names what started it: "command:ID", "cli:ID" or "auto:RUN", with a fix's kind
    started_at: datetime
    sought: Sought
    good: str  # a bisect searches the commits after this one, up to `bad`
    bad: str
    began_in: int  # the number of the first bad run
    total: int  # how many candidates it began with
    workflow: int  # the id of the workflow that trials run
    ref: str  # the branch that they are dispatched on
    kind: str = "bisect"
    scratch: bool = False  # `ref` is a scratch branch; otherwise an input takes the commit
    weights: dict[str, float] = field(default_factory=dict)  # the suspects' scores
    max_runs: int = DEFAULT_MAX_RUNS
    flaky: bool = False  # the failure is known to come and go
    has_flaked: bool = False  # it is no flaky failure now, but its results have varied
    rate: float = 1  # the share of runs in which a flaky failure shows
    fix: Fix | None = None
    failed_at: str = ""  # the commit of the first bad run, which counts as one failure there
    agreed: bool = False  # to the watch's `confirm`
    forced: bool = False  # trials and the scratch branch may start other workflows
    unconfirmed: bool = False  # only a marker tells that it was asked for, so it may start no run
    earlier: EarlierExperiments = field(default_factory=EarlierExperiments)
    revision: int = 0  # raised with each change, so that the later of two copies is known
    probes: tuple[Trial, ...] = ()  # the trials, under the name by which they are stored
    placed: tuple[str, ...] = ()  # the scratch branch is the bot's if it is at one of these
    state: ExperimentState = ExperimentState.RUNNING
    candidates: int = 0
    left: tuple[CandidateCommit, ...] = ()  # at its end: the culprit, or the first candidates
    ready: tuple[Parts, str] | None = None  # the commit last made; never taken from a marker
    pins: tuple[Package, ...] = ()  # those of its latest trial, or of its result
    reverted: Scope | None = None  # what a revert's commit undoes
    effects: Effects | None = None
    drafts: tuple[OwnDraft, ...] = ()  # its own, after those of earlier experiments that are open
    parent: str = ""  # of the culprit
    obstacle: Obstacle | None = None
    stop: Stop | None = None
    note: str = ""  # why it cannot go on, or why a commit was last skipped; anyone may see it
    wound_up: bool = False  # it has ended, told its result, and left no run or branch behind

    @property
    def trials(self) -> tuple[Trial, ...]:
        return self.probes

    @property
    def is_running(self) -> bool:
        return self.state is ExperimentState.RUNNING

    @property
    def under_way(self) -> Trial | None:
        """The trial that has no answer yet. Only the last can be."""
        return self.trials[-1] if self.trials and not self.trials[-1].answer else None

    @property
    def runs(self) -> int:
        """How many runs it has started, or may have."""
        return sum(trial.answer is not Answer.NOT_SENT for trial in self.trials)

    @property
    def run_ids(self) -> tuple[int, ...]:
        """The runs of its trials, and of those of the experiments before it."""
        return (*self.earlier.runs, *(trial.run for trial in self.trials if trial.run))

    @property
    def culprit(self) -> CandidateCommit | None:
        return self.left[0] if self.state is ExperimentState.FOUND and self.left else None

    @property
    def results(self) -> tuple[Result, ...]:
        """Its result, if it has one, after those of the experiments before it."""
        if not self.culprit and self.state is not ExperimentState.ENVIRONMENT:
            return self.earlier.results
        return (*self.earlier.results, Result(self.sought, self.began_in, self.good, self.culprit))

    @property
    def status(self) -> ExperimentStatus | None:
        """That of the watch's latest bisect."""
        if self.fix:
            return self.earlier.bisect
        culprit = self.culprit.sha if self.culprit else None
        return ExperimentStatus(self.state.value, culprit, self.candidates, self.runs)

    @property
    def draft(self) -> OwnDraft | None:
        """The one that this experiment has made."""
        own = {trial.commit for trial in self.trials if trial.parts}
        return next((one for one in self.drafts if one.commit in own), None)

    @property
    def fix_status(self) -> FixStatus | None:
        """That of the watch's latest experiment other than a bisect."""
        if not self.fix:
            return self.earlier.fix
        return FixStatus(
            self.kind,
            self.state.value,
            self.runs,
            self.fix.commit.sha if self.fix.commit else None,
            tuple((one.name, one.version) for one in self.pins if one.name),
            self.draft.number if self.draft else None,
        )

    @property
    def asked_by(self) -> str:
        """What started it: "command", "cli" or "auto"."""
        return self.key.partition(":")[0]

    def judged(self, parts: Parts) -> list[Trial]:
        """The trials of these parts that have passed or failed."""
        told = (Answer.GOOD, Answer.ABSENT, Answer.BAD)
        return [trial for trial in self.trials if trial.parts == parts and trial.answer in told]

    def may_have_started(self, run: Run, identity: str) -> bool:
        """Whether the run is a dispatch of the bot's, of the trials' workflow and branch."""
        ours = (self.workflow, self.ref, "workflow_dispatch", identity.casefold())
        return (run.workflow_id, run.branch, run.event, run.actor.casefold()) == ours

    def as_marker(self) -> dict[str, Any]:
        return dict(json.loads(to_json(Experiment, self)))

    def as_earlier(self) -> EarlierExperiments:
        """What the watch's next experiment takes over from this one."""
        results, automatic = self.results[-RESULTS_REMEMBERED:], self.asked_by == "auto"
        earlier = replace(
            self.earlier,
            runs=self.run_ids[-EARLIER_RUNS_REMEMBERED:],
            # A name is not kept, since `issue.logs` may be turned off later.
            results=tuple(replace(one, sought=without_log_text(one.sought)) for one in results),
            bisect=self.status,
            fix=self.fix_status,
        )
        if self.fix:
            tried = (*earlier.tried, (self.kind, self.began_in))[-RESULTS_REMEMBERED:]
            at = self.started_at if automatic else earlier.automatic_fix_at
            return replace(earlier, tried=tried, automatic_fix_at=at)
        at = self.started_at if automatic else earlier.automatic_at
        return replace(earlier, through=max(earlier.through, self.began_in), automatic_at=at)

    def trial_key(self, repository_id: int) -> str:
        """The journal's key for the last trial."""
        return f"probe:{repository_id}:{self.key}:{len(self.trials)}"

    def awaited_write(self, repository_id: int) -> Write | None:
        """The journal's entry for a trial whose run is not known, before GitHub has answered."""
        if not (trial := self.under_way) or trial.run:
            return None
        write = Write(self.trial_key(repository_id), "dispatch", trial.at, probe=True)
        return replace(write, workflow=self.workflow, branch=self.ref, after=trial.after)

    def revised(self) -> Self:
        """The same, marked as later than any copy from before a change."""
        return replace(self, revision=self.revision + 1)

    def with_trials(self, *trials: Trial) -> Self:
        return replace(self, probes=trials)

    def answered(self, answer: Answer) -> Self:
        """The same, with this answer to its last trial."""
        return self.with_trials(*self.trials[:-1], replace(self.trials[-1], answer=answer))

    def with_draft(self, draft: OwnDraft) -> Self:
        """The same, with this in place of any draft on the same branch."""
        others = (one for one in self.drafts if one.branch != draft.branch)
        return replace(self, drafts=(*others, draft))

    def skipped(self, why: str) -> Self:
        """The same, with its last trial noted as one that cannot be dispatched."""
        return replace(self.answered(Answer.NOT_SENT), note=_first_line(why))

    def stopped(self, stop: Stop, why: str = "") -> Self:
        """The same, stopped, unless it has ended already."""
        stopped = replace(self, state=ExperimentState.STOPPED, stop=stop, note=_first_line(why))
        return stopped if self.is_running else self


def experiment_in(data: dict[str, Any] | None) -> Experiment | None:
    """The record as a marker holds it, or None if someone has spoilt it."""
    if not data or not (found := unless_damaged(Experiment, json.dumps(data))):
        return None
    times = (found.started_at, found.earlier.automatic_at, found.earlier.automatic_fix_at)
    if not all(time.tzinfo for time in (*times, *(one.at for one in found.trials)) if time):
        return None
    parts = range(max(1, len(found.fix.packages)) if found.fix else 0)
    fits = all(part in parts for one in found.trials for part in (*one.parts, *one.ignored))
    has_its_terms = bool(found.fix) is (found.kind != "bisect")
    has_its_proof = found.effects or found.state is not ExperimentState.PROVEN
    return found if fits and has_its_terms and has_its_proof else None


def latest(assessment: Assessment) -> Experiment | None:
    return experiment_in(assessment.experiment)


def _first_line(text: str) -> str:
    return clean(text).partition("\n")[0].removesuffix(".")[:300]
