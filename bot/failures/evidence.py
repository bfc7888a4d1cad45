"""What is wrong with a watch in detail: each failure, its cause, and what changed before it."""

from dataclasses import dataclass, field

from bot.changes.records import Range
from bot.core.privacy import Public
from bot.core.runs import Job
from bot.failures.records import Failure
from bot.health.records import Ending
from bot.logs.records import Diagnosis


@dataclass(frozen=True)
class Finding:
    """One cause in the deciding run, and the jobs that share it."""

    jobs: Public[tuple[Job, ...]]  # each with only its failed step
    ending: Ending
    guessed: bool = False
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    unread: Public[str] = ""  # as in LogReport; also "later", for a log that waits for spare quota
    blocked_host: Public[str] = ""  # the storage host that the network keeps the bot from


@dataclass(frozen=True)
class FailurePattern:
    """What the failed jobs have in common."""

    matrix: Public[tuple[str, ...]] = ()  # values that every failed leg has and no passing leg has
    runner: Public[str] = ""  # the runner that the failures follow
    skipped: Public[tuple[str, ...]] = ()  # jobs skipped as a result
    flipping_jobs: Public[tuple[str, ...]] = ()
    flipping_tests: tuple[str, ...] = ()


@dataclass(frozen=True)
class Evidence:
    findings: Public[tuple[Finding, ...]] = ()
    pattern: FailurePattern = field(default_factory=FailurePattern)
    failures: Public[tuple[Failure, ...]] = ()
    ranges: Public[tuple[Range, ...]] = ()  # of the open failures, the newest first
    missing: Public[tuple[str, ...]] = ()  # what could not be read: jobs, earlier_jobs or commits
    report_problems: tuple[str, ...] = ()  # a sentence for each test report that was not used
    rules: Public[str] = ""  # the fingerprint of the rules behind the causes
    basis: Public[str] = (
        ""  # a digest of all else that it was made from; it is made anew when that changes
    )
    unfinished: bool = False  # more remains to be read, so it is made anew in the next pass
    awaited: bool = False  # among that are logs or reports of the deciding run

    @property
    def leading_range(self) -> Range | None:
        """What changed before the newest failure."""
        return self.ranges[0] if self.ranges else None

    @property
    def rests_on(self) -> list[int]:
        """The numbers of the oldest runs that the open failures need."""
        return [(one.last_good or one.first).number for one in self.failures if one.is_open]

    @property
    def signatures(self) -> tuple[str, ...]:
        return tuple(f.diagnosis.signature for f in self.findings if f.diagnosis.signature)

    @property
    def transient(self) -> bool:
        """Whether a retry could help. Every cause must say so, as one lasting fault fails it."""
        return bool(self.findings) and all(f.diagnosis.transient for f in self.findings)
