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
from bot.core.names import repo_name, stem, subject_of, workflow_name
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
    """The file with the title and the opening text. The bot looks in `templates`, among the bundled
    files, and then beside the config."""
    labels: Words[Annotated[str, Field(min_length=1, max_length=50)]] = ()
    """Added to the template's labels when the issue is created."""
    assignees: Words[Login] = ()
    """Added to the template's assignees when the issue is created."""
    env: dict[str, Text] = {}
    """More values for the template's `env`. They may be templates themselves."""
    adopt: bool = False
    """Take over an open issue with the very same title from `github-actions[bot]`."""
    logs: bool = True
    """Whether issues, comments, chat and reports may quote logs, tests and numbers. The commands in
    a terminal always do."""
    previous_authors: Words[Login] = ()
    """Logins that the bot ran as before. Their issues are still its own."""


class DispatchOptions(Section):
    workflow: WorkflowName | None = None
    """The workflow that a dispatch starts. Default: the watched one."""
    ref: Branch | None = None
    """The branch or tag that it runs on. Default: the watched branch."""
    inputs: dict[str, Text] = {}
    """Its inputs. They may be templates over `run` (the deciding run) and `last_green`, in which an
    undefined name is an error."""
    presets: dict[str, dict[str, Text]] = {}
    """Named sets of inputs, laid over `inputs`."""


class TestOptions(Section):
    __test__ = False  # pytest would take this class for a group of tests

    artifacts: Annotated[OneOrMore[str], Field(min_length=1)]
    """Globs over the names of the artifacts that hold JUnit reports."""
    files: OneOrMore[str] = ("**/*.xml",)
    """Globs over the paths inside them. Default: `**/*.xml`."""


class BisectOptions(Section):
    commit_input: str | None = None
    """The workflow's input that takes the commit to test. Set either this or `branch`."""
    branch: Branch | None = None
    """A scratch branch, which the bot creates, moves to each commit, and deletes."""
    inputs: dict[str, Text] = {}
    """Laid over `dispatch.inputs`. Templates may use `failure.job` and `failure.test`, which is
    empty unless a test is sought."""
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
    """The most dispatches and re-runs in any 24 hours."""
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
    """How the bot knows the watch's issue, so a renamed watch gets a new one. It is made of
    letters, digits, `.`, `_` and `-`, and is unique in any letter case. Default:
    `owner-repo-filestem`."""
    events: Words[AnyCase[Event]] = ()
    """The events whose runs count. Default: `schedule` if the file has one, else `push`, else
    `workflow_dispatch`."""
    jobs: OneOrMore[str] = ()
    """Globs over the jobs that decide whether a run passed. Default: all."""
    ignore_jobs: OneOrMore[str] = ()
    """Globs over jobs that decide nothing."""
    must_run: OneOrMore[Needed] = ()
    """Globs over jobs, or `{job: GLOB, step: GLOB}`. A green run in which one of these did not pass
    is `hollow`."""
    open_after: Count = 1
    """How many bad runs in a row open an issue."""
    close_after: Count = 1
    """How many green runs in a row close it."""
    grace: Duration = timedelta(hours=6)
    """How late a run may be before it is `missed`. The bot widens this by the delays that it has
    seen."""
    expect_every: Duration | None = None
    """How often a run is due, where something other than the workflow's schedule starts it."""
    queued_limit: Duration = timedelta(hours=3)
    """How long a job may wait for a runner before the watch is `stuck`."""
    running_limit: Duration = timedelta(hours=12)
    """How long a run may take before the watch is `stuck`, unless only ignored jobs are left."""
    issue: IssueOptions = IssueOptions()
    """Where the issue goes, and what it says."""
    dispatch: DispatchOptions = DispatchOptions()
    """How to start a new run."""
    confirm: Annotated[str, AfterValidator(_check_consequence)] | None = None
    """A consequence of running the workflow, such as `publishes to PyPI`. A person must agree to
    each run, so it cannot go with `retry`, `bisect.auto` or `fix.auto`."""
    retry: RetryOptions = RetryOptions()
    """What the bot may start unasked. Default: nothing."""
    tests: TestOptions | None = None
    """Where the JUnit reports are. Default: tests are read from the logs alone."""
    owners: dict[str, Words[Owner]] = {}
    """Globs over tests and jobs, each with the logins or teams to mention for a new failure."""
    remind_after: Duration | None = None
    """Remind people when none has commented on the issue for this long, and wait twice as long each
    time. Default: no reminders."""
    bisect: BisectOptions | None = None
    """How to run the workflow at an older commit. Default: no search is possible."""
    fix: FixOptions | None = None
    """How to try reverts and pins, and propose them. `fix: {}` is enough for reverts. Default: the
    bot writes no code."""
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
    def subject(self) -> str:
        return subject_of(self.repo, self.workflow, self.branch)

    def owns(self, subjects: tuple[str, ...]) -> bool:
        """Whether a record under its name is about what it watches. An old one does not say."""
        return not subjects or self.subject in subjects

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
