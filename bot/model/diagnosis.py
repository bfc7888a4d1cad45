"""What a job's log says: why it failed, and what it ran on."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from bot.model.environment import Environment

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
    kind: str = "unknown"
    transient: bool = False  # a retry could help
    signature: str = ""  # the same for the same fault on another night; empty with no cause
    failed_tests: tuple[str, ...] = ()
    excerpt: str = ""
    files: tuple[str, ...] = ()  # source files that the error names
    context: tuple[str, ...] = ()  # the log lines that complete the cause: up to two, or four


@dataclass(frozen=True)
class LogReport:
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    environment: Environment = field(default_factory=Environment)
    # Why some or all of the log was not read: size, time, binary, broken, missing, expired,
    # forbidden, unavailable or jobs. Empty if it was read to its end.
    unread: str = ""
