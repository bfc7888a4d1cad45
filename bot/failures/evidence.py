"""What is wrong with a watch in detail: each failure, its cause, and what changed before it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from bot.changes.records import Range
from bot.core.privacy import Public
from bot.core.runs import Job
from bot.failures.records import Failure, Leg, Mark
from bot.failures.reproduction import Reproduction
from bot.health.records import Ending
from bot.logs.records import Diagnosis


@dataclass(frozen=True)
class Finding:
    """One cause in a run, and the jobs that share it."""

    jobs: Public[tuple[Job, ...]]  # each with only its failed step
    ending: Ending
    guessed: bool = False
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    unread: Public[str] = ""  # as in LogReport; also "later", for a log that waits for spare quota
    blocked_host: Public[str] = ""  # the storage host that the network keeps the bot from
    has_unnamed_failures: bool = False  # more tests may have failed in its jobs than they name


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
    later_findings: Public[tuple[Finding, ...]] = ()  # of a later run in which the lead began
    pattern: FailurePattern = field(default_factory=FailurePattern)
    failures: Public[tuple[Failure, ...]] = ()
    ranges: Public[tuple[Range, ...]] = ()  # of the open failures, the newest first
    ended_ranges: Public[tuple[Range, ...]] = ()  # of those that have passed since
    reproduction: Reproduction | None = None  # of the leading leg
    missing: Public[tuple[str, ...]] = ()  # what could not be read: jobs, earlier_jobs or commits
    report_problems: tuple[str, ...] = ()  # a sentence for each test report that was not used
    dropped_tests: tuple[str, ...] = ()  # those that held the issue open, and now count as gone
    rules: Public[str] = ""  # the fingerprint of the rules behind the causes
    basis: Public[str] = (
        ""  # a digest of all else that it was made from; it is made anew when that changes
    )
    newest: Public[tuple[int, int]] = (0, 0)  # the number and attempt of the newest run in it
    unfinished: bool = False  # more remains to be read, so it is made anew in the next pass
    awaited: bool = False  # among that are logs or reports of the deciding run
    flakes_in_doubt: bool = False  # or commits that may show a flake to be a breakage

    @cached_property
    def lead(self) -> Leg | None:
        """The leg that the issue is about: the freshest trouble, or else a flake of this run."""
        legs = [leg for failure in self.failures for leg in failure.legs]
        troubles = [leg for leg in legs if leg.calls_for_an_issue and not leg.is_echo]
        flakes = (leg for leg in legs if leg.is_flaking)
        return max(
            troubles or flakes, key=lambda leg: (leg.prominence, bool(leg.suspects)), default=None
        )

    @property
    def all_ranges(self) -> tuple[Range, ...]:
        return self.ranges + self.ended_ranges

    @property
    def leading_range(self) -> Range | None:
        """What changed before the leading leg began, or before the streak if that is not known."""
        if (lead := self.lead) and lead.last_good and lead.dated:
            return next(
                (r for r in self.ranges if (r.good, r.bad) == (lead.last_good, lead.first)), None
            )
        dated = any(
            leg.is_open and leg.dated and leg.last_good for f in self.failures for leg in f.legs
        )
        return self.ranges[0] if self.ranges and not dated else None

    @property
    def rests_on(self) -> list[int]:
        """The numbers of the oldest runs that the open legs need."""
        legs = (leg for failure in self.failures for leg in failure.legs if leg.is_open)
        return [(leg.last_good or leg.first).number for leg in legs]

    @property
    def missing_jobs(self) -> tuple[str, ...]:
        """The jobs with open failures that the latest run lacks, and that are not yet gone."""
        return tuple(dict.fromkeys(leg.job for leg in self._troubles() if leg.job_missing))

    @property
    def missing_tests(self) -> tuple[Leg, ...]:
        """The open tests that the latest run's job skipped or lacks, and that are not yet gone."""
        legs = self._troubles()
        return tuple(leg for leg in legs if leg.marks.endswith(Mark.ABSENT) and not leg.job_missing)

    @property
    def signatures(self) -> tuple[str, ...]:
        return tuple(f.diagnosis.signature for f in self.findings if f.diagnosis.signature)

    @property
    def transient(self) -> bool:
        """Whether a retry could help. Every cause must say so, as one lasting fault fails it."""
        return bool(self.findings) and all(f.diagnosis.transient for f in self.findings)

    def _troubles(self) -> Iterator[Leg]:
        return (leg for failure in self.failures for leg in failure.legs if leg.calls_for_an_issue)
