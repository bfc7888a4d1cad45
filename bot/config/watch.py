"""A watch: one workflow on one branch, and what to do about it.

The docstrings here become the descriptions in the config's JSON Schema.
"""

import re
from datetime import timedelta
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from bot.config.fields import (
    AnyCase,
    Branch,
    Duration,
    Login,
    OneOrMore,
    RepoName,
    Section,
    Text,
    Words,
    WorkflowName,
)
from bot.config.fix import FixOptions
from bot.config.metrics import MetricSource
from bot.core.errors import did_you_mean
from bot.core.names import repo_name, stem, workflow_name
from bot.core.privacy import without_log_text
from bot.core.runs import RECENT_RUNS

T = TypeVar("T")

MAX_NAME = 200
_OFF = ("false", "no", "off")
EVENTS = (
    "schedule",
    "push",
    "workflow_dispatch",
    "workflow_run",
    "repository_dispatch",
    "release",
    "create",
    "deployment",
    "deployment_status",
    "merge_group",
    "page_build",
    "registry_package",
)


def _check_event(event: str) -> str:
    if event not in EVENTS:
        hint = did_you_mean(event, EVENTS) or f"; choose from {', '.join(EVENTS)}"
        raise ValueError(f"{event!r} is not an event that a watch can follow{hint}")
    return event


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,199}", name):
        raise ValueError(f"{name!r} cannot name a watch; use letters, digits, '.', '_' and '-'")
    return name


def default_name(repo: str, workflow: str) -> str:
    words = f"{repo_name(repo)}-{stem(workflow_name(workflow))}".lower()
    return re.sub(r"[^a-z0-9._-]+", "-", words)[:MAX_NAME]


def _off_is_never(value: Any) -> Any:
    return "never" if value in _OFF else value


def _check_consequence(text: str) -> str | None:
    if text.strip().lower() in ("true", "yes", "on"):
        raise ValueError("should name the consequence, like `publishes to PyPI`")
    return None if text.strip().lower() in ("", *_OFF) else text.strip()


def _job_alone(value: Any) -> Any:
    return {"job": value} if isinstance(value, str) else value


def _check_owner(owner: str) -> str:
    name = owner.strip().removeprefix("@")
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,38}(/[\w.-]{1,100})?", name, re.ASCII):
        raise ValueError(f"{owner!r} is not a login or a team; write @login or @org/team")
    return f"@{name}"


Owner = Annotated[str, AfterValidator(_check_owner)]
Count = Annotated[int, Field(ge=1, le=RECENT_RUNS)]
Event = Annotated[
    str, AfterValidator(_check_event), WithJsonSchema({"type": "string", "examples": [*EVENTS]})
]
Rerun = Literal["never", "transient", "always"]


class MustRun(Section):
    job: str = "*"
    """A glob over job names."""
    step: str | None = None
    """A glob over the names of that job's steps."""


Needed = Annotated[MustRun, BeforeValidator(_job_alone, json_schema_input_type=MustRun | str)]


class IssueOptions(Section):
    repo: RepoName | None = None
    """Where the issue is filed. Default: the watched repository."""
    template: str = "failure.md"
    """The title and the text above the evidence."""
    labels: Words[Annotated[str, Field(min_length=1, max_length=50)]] = ()
    """Added to the template's labels."""
    assignees: Words[Login] = ()
    """Added to the template's assignees."""
    env: dict[str, Text] = {}
    """Extra values for the template's `env`."""
    adopt: bool = False
    """Take over an open issue with the same title from github-actions[bot]."""
    logs: bool = True
    """Whether the issue may quote logs."""
    previous_authors: Words[Login] = ()
    """Logins that the bot ran as before. Their issues are still its own."""


class DispatchOptions(Section):
    workflow: WorkflowName | None = None
    """Default: the watched workflow."""
    ref: Branch | None = None
    """Default: the watched branch."""
    inputs: dict[str, Text] = {}
    """Templates over `run` (the deciding run) and `last_green`."""
    presets: dict[str, dict[str, Text]] = {}
    """Named sets of inputs, laid over `inputs`."""


class TestOptions(Section):
    __test__ = False  # pytest would take this class for a group of tests

    artifacts: Annotated[OneOrMore[str], Field(min_length=1)]
    """Globs over the names of the artifacts that hold JUnit reports."""
    files: OneOrMore[str] = ("**/*.xml",)
    """Globs over the paths inside them."""


class BisectOptions(Section):
    commit_input: str | None = None
    """The workflow's input that takes the commit to test."""
    branch: Branch | None = None
    """A scratch branch, which the bot creates, moves to each commit, and deletes."""
    inputs: dict[str, Text] = {}
    """Laid over `dispatch.inputs`. Templates may use `failure.test` and `failure.job`."""
    max_runs: Annotated[int, Field(ge=1, le=100)] = 12
    """The most runs that one search may start."""
    auto: bool = False
    """Search for each new failure that is not transient or flaky, at most once a day."""

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if bool(self.commit_input) == bool(self.branch):
            raise ValueError("name either the `commit_input` or a scratch `branch`, and not both")
        return self


class PullRequestOptions(Section):
    comment: bool = False
    """Say on each pull request that fails this workflow whether the watched branch fails alike."""


class RetryOptions(Section):
    rerun: AnyCase[
        Annotated[Rerun, BeforeValidator(_off_is_never, json_schema_input_type=Rerun | bool)]
    ] = "never"
    """When to re-run the failed jobs of a run, once."""
    dispatch: Words[AnyCase[Literal["missed", "failing"]]] = ()
    """The states that start a new run."""
    max_per_day: Annotated[int, Field(ge=0, le=100)] = 1
    """Dispatches and re-runs in any 24 hours."""
    before_issue: bool = False
    """Open no issue until the bot's own retry has failed too."""

    @model_validator(mode="after")
    def _has_a_retry_to_wait_for(self) -> Self:
        if self.before_issue and self.rerun == "never" and "failing" not in self.dispatch:
            raise ValueError("`before_issue` waits for a retry; set `rerun` too")
        return self

    @property
    def enabled(self) -> bool:
        return self.rerun != "never" or bool(self.dispatch)


class WatchOptions(Section):
    """The keys that a watch and a pattern have in common."""

    name: Annotated[str, AfterValidator(_check_name)] = ""
    """The issue's identity. Default: owner-repo-filestem."""
    events: Words[AnyCase[Event]] = ()
    """Default: schedule if the file has one, else push, else workflow_dispatch."""
    jobs: OneOrMore[str] = ()
    """Globs. Only these jobs decide."""
    ignore_jobs: OneOrMore[str] = ()
    """Globs. These jobs decide nothing."""
    must_run: OneOrMore[Needed] = ()
    """Jobs or steps without which a green run is hollow."""
    open_after: Count = 1
    """Bad runs in a row before an issue opens."""
    close_after: Count = 1
    """Green runs in a row before it closes."""
    grace: Duration = timedelta(hours=6)
    """How late a run may be. Widened by the delays that the bot has seen."""
    expect_every: Duration | None = None
    """For a workflow that something other than its own schedule starts."""
    queued_limit: Duration = timedelta(hours=3)
    """How long a job may wait for a runner."""
    running_limit: Duration = timedelta(hours=12)
    """How long a run may take."""
    issue: IssueOptions = IssueOptions()
    """Where the issue goes, and what it says."""
    dispatch: DispatchOptions = DispatchOptions()
    """How to start a new run."""
    confirm: Annotated[str, AfterValidator(_check_consequence)] | None = None
    """A consequence of running the workflow, to which a person must agree."""
    retry: RetryOptions = RetryOptions()
    """What the bot may start unasked. Default: nothing."""
    tests: TestOptions | None = None
    """Where the JUnit reports are. Default: tests are read from the logs alone."""
    owners: dict[str, Words[Owner]] = {}
    """Globs over tests and jobs, each with the logins or teams to mention for a new failure."""
    remind_after: Duration | None = None
    """Comment when no person has for this long, and wait twice as long each time."""
    bisect: BisectOptions | None = None
    """How to run the workflow at an older commit. Default: no search is possible."""
    fix: FixOptions | None = None
    """How to try reverts and pins, and propose them. Default: the bot writes no code."""
    pull_requests: PullRequestOptions = PullRequestOptions()
    """What the bot does on pull requests. Default: nothing."""
    metrics: OneOrMore[MetricSource] = ()
    """Where the numbers are that should not get worse."""

    @model_validator(mode="after")
    def _confirm_has_a_person(self) -> Self:
        if self.confirm and self.retry.enabled:
            raise ValueError("`confirm` needs a person and `retry` runs without one; remove either")
        if self.confirm and self.bisect and self.bisect.auto:
            raise ValueError("`confirm` needs a person and `bisect.auto` has none; remove either")
        if self.confirm and self.fix and self.fix.auto:
            raise ValueError("`confirm` needs a person and `fix.auto` has none; remove either")
        return self


class Watch(WatchOptions):
    repo: RepoName
    """owner/repo."""
    workflow: WorkflowName
    """The workflow's file name."""
    branch: Branch | None = None
    """Default: the repository's default branch."""

    @property
    def issue_repo(self) -> str:
        return self.issue.repo or self.repo

    @property
    def quotes_logs(self) -> bool:
        """Whether others may see what its logs say. Where there is a record, use `public`."""
        return self.issue.logs

    def public(self, record: T) -> T:
        """The record as others may see it. This is where `issue.logs: false` takes effect."""
        return record if self.quotes_logs else without_log_text(record)

    @model_validator(mode="after")
    def _has_a_name(self) -> Self:
        if not self.name:
            object.__setattr__(self, "name", default_name(self.repo, self.workflow))
        return self
