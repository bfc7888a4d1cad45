"""What is wrong with a watch in detail: each failure, its cause, and what changed before it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.model.common import Common, OpenCause
from bot.model.diagnosis import Diagnosis
from bot.model.environment import Change
from bot.model.failures import Failure, Sighting
from bot.model.numbers import Acceptance, Regression
from bot.model.repos import Comparison
from bot.model.runs import Job
from bot.model.verdict import Ending


@dataclass(frozen=True)
class Finding:
    """One cause in the deciding run, and the jobs that share it."""

    jobs: tuple[Job, ...]  # each with only its failed step
    ending: Ending
    guessed: bool = False
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    unread: str = ""  # as in LogReport; also "later", for a log that waits for spare quota
    blocked_host: str = ""  # the storage host that the network keeps the bot from


@dataclass(frozen=True)
class Pattern:
    """What the failed jobs have in common."""

    matrix: tuple[str, ...] = ()  # values that every failed leg has and no passing leg has
    runner: str = ""  # the runner that the failures follow
    skipped: tuple[str, ...] = ()  # jobs skipped as a result
    flipping_jobs: tuple[str, ...] = ()
    flipping_tests: tuple[str, ...] = ()


@dataclass(frozen=True)
class Range:
    """What changed between a failure's last good run and its first bad one."""

    good: Sighting
    bad: Sighting
    comparison: Comparison | None = None  # None if it has not been read
    packages: tuple[Change, ...] = ()
    platform: tuple[Change, ...] = ()  # images and the runner
    files_read: int | None = None  # of how many commits, if that is not all of them


@dataclass(frozen=True)
class Numbers:
    """How a watch's numbers stand."""

    regressions: tuple[Regression, ...] = ()  # worst first
    ranges: tuple[Range, ...] = ()  # of the newest regressions
    accepted: tuple[Acceptance, ...] = ()  # oldest first
    latest: int = 0  # the number of the newest run that was measured
    silent: tuple[str, ...] = ()  # the sources that gave no value in it
    problems: tuple[str, ...] = ()  # a sentence for each thing that could not be read in it
    rests_on: int | None = None  # the number of the oldest run that the regressions need
    basis: str = ""  # a digest of the config and the accepted levels
    subject: str = ""  # a digest of the workflow and branch, within which run numbers compare
    unjudged: bool = False  # the past has yet to be read, so nothing can be said
    unfinished: bool = False  # commits remain to be read


@dataclass(frozen=True)
class Evidence:
    numbers: Numbers = field(default_factory=Numbers)  # stored apart from the rest
    causes: tuple[OpenCause, ...] = ()  # the specific ones; not stored with the rest either
    common: Common | None = None  # looked up in each pass
    findings: tuple[Finding, ...] = ()
    pattern: Pattern = field(default_factory=Pattern)
    failures: tuple[Failure, ...] = ()
    ranges: tuple[Range, ...] = ()  # of the open failures, the newest first
    # The changes before the leading failure: those of the first range.
    comparison: Comparison | None = None
    packages: tuple[Change, ...] = ()
    platform: tuple[Change, ...] = ()
    missing: tuple[str, ...] = ()  # what could not be read: jobs, earlier_jobs or commits
    report_problems: tuple[str, ...] = ()  # a sentence for each test report that was not used
    rules: str = ""  # the fingerprint of the rules behind the causes
    basis: str = ""  # a digest of all else that it was made from; it is made anew when that changes
    unfinished: bool = False  # more remains to be read, so it is made anew in the next pass
    awaited: bool = False  # among that are logs or reports of the deciding run

    def led_by(self, ranges: Sequence[Range]) -> "Evidence":
        """The same with these ranges, the first of which gives the leading changes."""
        if not ranges:
            return self
        first = ranges[0]
        return replace(
            self,
            ranges=tuple(ranges),
            comparison=first.comparison,
            packages=first.packages,
            platform=first.platform,
        )

    @property
    def rests_on(self) -> list[int]:
        """The numbers of the oldest runs that the open failures and regressions need."""
        oldest = [(one.last_good or one.first).number for one in self.failures if one.is_open]
        return oldest if self.numbers.rests_on is None else [*oldest, self.numbers.rests_on]

    @property
    def signatures(self) -> tuple[str, ...]:
        return tuple(f.diagnosis.signature for f in self.findings if f.diagnosis.signature)

    @property
    def transient(self) -> bool:
        """Whether a retry could help. Every cause must say so, as one lasting fault fails it."""
        return bool(self.findings) and all(f.diagnosis.transient for f in self.findings)
