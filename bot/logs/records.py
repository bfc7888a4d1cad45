"""What a job's log says: why it failed, and what it ran on."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from bot.core.privacy import Public

Kind = Literal[
    "test", "compile", "link", "dependency", "gpu", "runner", "network", "timeout",
    "disk", "memory", "crash", "accuracy", "lint", "config", "error", "unknown",
]  # fmt: skip
KINDS: tuple[str, ...] = get_args(Kind)
MAX_WEIGHT = 100  # of a rule that settles the cause


@dataclass(frozen=True)
class Cause:
    line: int  # counted from 1
    text: str  # one log line, at most 500 characters


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause | None = None
    kind: Public[str] = "unknown"
    transient: bool = False  # a retry could help
    signature: Public[str] = ""  # the same for the same fault on another night; empty with no cause
    failed_tests: tuple[str, ...] = ()
    excerpt: str = ""
    files: tuple[str, ...] = ()  # source files that the error names
    context: tuple[str, ...] = ()  # the log lines that complete the cause: up to two, or four
    other_causes: tuple[Cause, ...] = ()  # up to two lines that came close, each another error
    is_clear: bool = False  # the cause calls itself an error, and does not just pass one on


@dataclass(frozen=True)
class Environment:
    """The packages, images and runner that one job's log mentions."""

    packages: dict[str, str] = field(default_factory=dict)  # name: version
    images: dict[str, str] = field(default_factory=dict)  # name: digest
    runner: dict[str, str] = field(default_factory=dict)  # "runner version", "runner image", ...
    listed: bool = False  # `packages` holds a whole listing, so an absent one is not installed
    # name: {an earlier version: the step that replaced it}. Steps are counted from 1.
    replaced: dict[str, dict[str, int]] = field(default_factory=dict)
    failed_in: int | None = None  # the first step that failed
    own: tuple[str, ...] = ()  # the packages that were built from the project's checkout
    # For each repository that was cloned or installed: {a commit as printed: its step}, in order.
    commits: dict[str, dict[str, int]] = field(default_factory=dict)
    built: dict[str, str] = field(default_factory=dict)  # repository: its package, if named apart
    # "CPU" or "GPU": {the tool that printed them: the models}
    hardware: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    container: str = ""  # the image of the job's `container:`


@dataclass(frozen=True)
class RunnerFailures:
    """The tests that failed under one test runner, by the very names that it printed."""

    runner: str  # the name of its module in `tests/runners`
    names: str  # as checksums
    home: str = ""  # as in Session


@dataclass(frozen=True)
class FailedStep:
    """A step in which the job or some tests failed, as GitHub echoed it when it began."""

    script: str = ""
    is_cut: bool = False  # the script is longer than what is kept
    shell: str = ""
    action: str = ""  # what it `uses`, if it has no script
    has_the_cause: bool = False
    runners: tuple[RunnerFailures, ...] = ()
    variables: tuple[str, ...] = ()  # the names in its `env:`
    place: int = 0  # of its echo, in bytes from the log's start


@dataclass(frozen=True)
class Complaints:
    """Checksums of the lines in which a job's failed steps may say what is wrong.

    Of a green job, they are the error lines of all its steps.
    """

    lines: str = ""
    exits: str = ""  # those that only pass on that some command failed
    is_cut: bool = False  # there was more output than was read for this


@dataclass(frozen=True)
class LogReport:
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    environment: Environment = field(default_factory=Environment)
    # Why some or all of the log was not read: size, time, binary, broken, missing, expired,
    # forbidden, unavailable or jobs. Empty if it was read to its end.
    unread: str = ""
    failed_steps: tuple[FailedStep, ...] = ()
    before_tests: tuple[Diagnosis, ...] = ()  # faults, or mere noise, printed before failed tests
    after_tests: Diagnosis | None = None  # another fault, printed once some tests had failed
    of_other_ranks: tuple[Diagnosis, ...] = ()  # beside the cause, or the fault after the tests
    steps_failed: int = 0  # how many, by the runner's reports
    of_an_earlier_step: Diagnosis | None = None  # why the first did, before any failed test
    of_a_later_step: Diagnosis | None = None  # why the last step to fail did, after failed tests
    deadly_exit: Diagnosis | None = None  # an exit code that tells of a timeout, kill or crash
    complaints: Complaints = Complaints()
    hosts: tuple[str, ...] = ()  # the names of the job's runner and its machine
