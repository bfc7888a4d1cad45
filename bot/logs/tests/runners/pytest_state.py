"""What the reader of pytest's output keeps of the session that it is in."""

from collections import defaultdict
from dataclasses import dataclass, field

from bot.logs.tests.records import FailedTest
from bot.logs.tests.runners.pytest_names import Failures


@dataclass
class State:
    """Where in its output a session is, and what it has said about its failures."""

    section: str = ""  # the last title between rows of `=`; empty while the tests run
    failures: dict[str, Failures] = field(default_factory=lambda: defaultdict(Failures))
    heading: tuple[str, int] | None = None  # of the traceback being printed, and its place
    phase: str = ""  # as its heading names it: "setup" or "teardown"
    reports: list[tuple[str, int, int]] = field(default_factory=list)  # by their headings
    awaits_stderr: list[FailedTest] | None = None  # the last of these tracebacks blames a child
    stderr_start: int | None = None  # where that one's captured stderr begins
    running: str = ""  # the test that has begun and has no outcome yet
    death: tuple[str, int] | None = None  # how the process may have died, and where it said so
    root: str = ""
    planned: int = 0  # known only under xdist
    processes: int = 1  # ranks that run the same tests side by side
    lone_process: bool = True
    may_fork: bool = False  # each test may have had a process of its own
    inner_sessions: int = 0  # those that a test ran, shown in its captured output
    is_excerpt: bool = False  # a failure was named before any header
    progressed: bool = False
    reached_end: bool = False  # it has printed 100%
    killed_before: str = ""  # the test that was running when this session began
    file: str = ""  # whose dots are being printed
    partial_files: set[str] = field(default_factory=set)  # in which a test was skipped
