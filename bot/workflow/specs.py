"""The parts of a workflow file. They are stored as JSON, so they hold no scripts or env values."""

from dataclasses import dataclass, field

DEFAULT_TIMEOUT_MINUTES = 360


@dataclass(frozen=True)
class Schedule:
    cron: str
    timezone: str = "UTC"


@dataclass(frozen=True)
class Input:
    """A `workflow_dispatch` input. Values are strings, whatever the type."""

    type: str = "string"
    required: bool = False
    default: str | None = None
    options: tuple[str, ...] = ()
    description: str = ""


@dataclass(frozen=True)
class Concurrency:
    """Each field is as written, and may hold expressions."""

    group: str
    cancel_in_progress: str = "false"
    queue: str = "single"


@dataclass(frozen=True)
class JobSpec:
    key: str
    name: str  # as written; the key when there is no name
    needs: tuple[str, ...] = ()
    concurrency: Concurrency | None = None
    timeout_minutes: int | None = DEFAULT_TIMEOUT_MINUTES  # None: the file does not tell
    throttled: bool = False  # by max-parallel
    gated: bool = False  # it may wait for an approval, or in a concurrency group of its own
    calls: str = ""
    matrix: dict[str, tuple[str, ...]] = field(default_factory=dict)  # wholly literal keys only
    only_on: tuple[str, ...] = ()  # the `cron` lines to which its `if:` ties it
    on_demand: bool = False  # its `if:` waits for another job's failure or output
    may_fail: str = ""  # its `continue-on-error`, as written
    passes: dict[str, str] = field(default_factory=dict)  # its `with`, by names in lower case
    legs: tuple[str, ...] = ()  # of a literal matrix, as JSON, if it has either of those two
    retries_tests: bool = False  # one of its commands tells a test runner to try failed tests again
    cancelling_steps: tuple[str, ...] = ()  # the names of those that cancel their own run


@dataclass(frozen=True)
class DispatchStep:
    """A step that starts another workflow when this one runs on its schedule."""

    workflow: str  # its file or display name, as written
    repo: str = ""  # empty for the same repository
    ref: str = ""  # empty for the default branch, or where the file does not tell
    always: bool = True  # no condition can keep a scheduled run from it


@dataclass(frozen=True)
class RunTrigger:
    """A `workflow_run` trigger, by which a run of another workflow starts this one."""

    workflows: tuple[str, ...] = ()  # their display names, or filter patterns
    branches: tuple[str, ...] = ()
    branches_ignored: tuple[str, ...] = ()
    skips_dispatches: bool = False  # each job's `if:` leaves out a run that was dispatched


@dataclass(frozen=True)
class PullTrigger:
    """A `pull_request` or `pull_request_target` trigger. Its branches are those merged into."""

    types: tuple[str, ...] = ()  # none means the usual ones, which include `opened`
    branches: tuple[str, ...] = ()
    branches_ignored: tuple[str, ...] = ()


@dataclass(frozen=True)
class IssueStep:
    """A step that uses JasonEtco/create-an-issue."""

    filename: str
    env: tuple[str, ...] = ()  # names only
