"""One experiment: its terms, and how far it has come."""

import json
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from bot.core.privacy import without_log_text
from bot.core.redact import clean
from bot.core.runs import Run
from bot.core.serialization import to_json, unless_damaged
from bot.core.writes import Write
from bot.experiments.records.earlier import (
    EARLIER_RUNS_REMEMBERED,
    RESULTS_REMEMBERED,
    EarlierExperiments,
    Result,
    TriedRevert,
)
from bot.experiments.records.fixes import Effects, Fix, OwnDraft, Package
from bot.experiments.records.trials import (
    Answer,
    CandidateCommit,
    ExperimentState,
    Obstacle,
    Parts,
    Sought,
    Stop,
    Trial,
)
from bot.experiments.reverts.records import Scope
from bot.health.status import ExperimentStatus, FixStatus
from bot.issues.assessment import Assessment

DEFAULT_MAX_RUNS = 12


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
    has_flaked: bool = False  # it is no flaky failure now, but a pass of it may be luck
    has_little_history: bool = False  # too few runs have shown how steady a fix's target is
    rate: float = 1  # the share of runs in which a flaky failure shows
    fix: Fix | None = None
    failed_at: str = ""  # the commit of the first bad run, which counts as one failure there
    good_by_luck: bool = False  # the failure may only have hidden in the run of `good`
    agreed: bool = False  # to the watch's `confirm`
    forced: bool = False  # trials and the scratch branch may start other workflows
    unconfirmed: bool = False  # only a marker tells that it was asked for, so it may start no run
    hearsay: bool = False  # a bisect's result, or a trial's commit, is only a marker's word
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
    def passes_of_the_parent(self) -> int:
        """How often what is sought has passed at the culprit's parent."""
        return sum((one.commit, one.answer) == (self.parent, Answer.GOOD) for one in self.trials)

    @property
    def results(self) -> tuple[Result, ...]:
        """Its result, if it has one, after those of the experiments before it."""
        if not self.culprit and self.state is not ExperimentState.ENVIRONMENT:
            return self.earlier.results
        on_one_pass = self.passes_of_the_parent == 1
        own = Result(self.sought, self.began_in, self.good, self.culprit, self.hearsay, on_one_pass)
        return (*self.earlier.results, own)

    @property
    def reverts(self) -> tuple[TriedRevert, ...]:
        """The earlier reverts, and itself if it is one that has come to its end."""
        if not (self.fix and self.fix.commit) or self.is_running or self.stop:
            return self.earlier.reverts
        was_vain = any(one.parts and one.answer is Answer.BAD for one in self.trials)
        own = TriedRevert(self.fix.commit.sha, self.sought.digest, self.began_in, was_vain)
        return (*self.earlier.reverts, own)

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
    def mended(self) -> set[int]:
        """The numbers of the first bad runs for which a draft is open or has been merged."""
        return {one.began_in for one in self.drafts if one.state != "closed"}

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
            reverts=self.reverts[-RESULTS_REMEMBERED:],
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
