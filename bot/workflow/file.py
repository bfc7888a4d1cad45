"""What the bot knows of one workflow file."""

from dataclasses import dataclass, field
from functools import cached_property

from bot.workflow.names import best_match
from bot.workflow.specs import (
    Concurrency,
    DispatchStep,
    Input,
    IssueStep,
    JobSpec,
    PullTrigger,
    RunTrigger,
    Schedule,
)


@dataclass(frozen=True)
class WorkflowFile:
    path: str
    name: str
    events: tuple[str, ...] = ()
    schedules: tuple[Schedule, ...] = ()
    inputs: dict[str, Input] = field(default_factory=dict)
    concurrency: Concurrency | None = None
    jobs: dict[str, JobSpec] = field(default_factory=dict)
    push_branches: tuple[str, ...] = ()
    issue_step: IssueStep | None = None
    publishes: tuple[str, ...] = ()  # jobs and steps that look as if they do
    push_branches_ignored: tuple[str, ...] = ()
    pushes_of_tags_only: bool = False
    dispatches: tuple[DispatchStep, ...] = ()
    switches: tuple[str, ...] = ()  # inputs that are off by default, and seem to turn all work off
    follows: RunTrigger | None = None
    dispatch_starts: tuple[str, ...] = ()  # the workflows that a dispatched run's steps start
    dispatch_callers: tuple[str, ...] = ()  # the keys of the jobs that may make a call in that run
    pull_triggers: dict[str, PullTrigger] = field(default_factory=dict)  # by their events
    runs_only_the_bot: bool = False  # as a GitHub Action
    call_inputs: dict[str, Input] = field(default_factory=dict)  # by their names in lower case
    conditions: dict[str, str] = field(default_factory=dict)  # each job's `if:`, by the job's key

    @property
    def dispatchable(self) -> bool:
        return "workflow_dispatch" in self.events

    def job_for(self, display_name: str) -> JobSpec | None:
        """The job behind a name from the API; None if there is none, or two fit equally well."""
        if display_name not in self._matched:
            self._matched[display_name] = best_match(self.jobs.values(), display_name)
        return self._matched[display_name]

    @cached_property
    def _matched(self) -> dict[str, JobSpec | None]:
        """The answers of `job_for` so far. Matching is slow, and each leg is asked about often."""
        return {}

    def upstream(self, key: str) -> frozenset[str]:
        """The keys of every job that this one needs, directly or not."""
        if key not in self._upstream:
            self._upstream[key] = self._find_upstream(key)
        return self._upstream[key]

    @cached_property
    def _upstream(self) -> dict[str, frozenset[str]]:
        return {}

    def _find_upstream(self, key: str) -> frozenset[str]:
        found: set[str] = set()
        pending = [key]
        while pending:
            if job := self.jobs.get(pending.pop()):
                pending += set(job.needs) - found
                found.update(job.needs)
        return frozenset(found)


# The workflows that a run calls at any depth, by their callers' `uses`. None cannot be read.
Called = dict[str, WorkflowFile | None]
