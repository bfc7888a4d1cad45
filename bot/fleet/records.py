"""The jobs that runners took, and each runner's record."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple


class RunnerJob(NamedTuple):
    """One attempt of a job that ended on a runner. A tuple, since a fleet has very many."""

    watch: str
    job: str
    runner: str
    labels: tuple[str, ...]
    failed: bool | None  # None if it was called off, which shows only that its runner was there
    run: int  # the same for all attempts of one run
    commit: str
    wait: float  # seconds from being queued to being started
    started: float  # in seconds since the epoch
    ended: float = 0


class JobTimes(NamedTuple):
    """One attempt of a job that was not skipped. Times are in seconds since the epoch."""

    had_a_runner: bool
    waited: float  # seconds; without a runner, up to its end
    started: float
    ended: float


@dataclass(frozen=True)
class TakenJob:
    """A job that a runner took, as its page lists it."""

    watch: str
    run: int  # its number
    name: str
    url: str
    runner: str
    failed: bool
    started_at: datetime
    waited: float  # seconds
    took: float


@dataclass(frozen=True)
class PeriodCoverage:
    """How much of a period the bot has read. Figures about it are short by what it has not."""

    runs: int = 0  # that ended
    runs_with_jobs: int = 0
    late_watches: int = 0  # those whose stored runs begin after the period does, and not with run 1
    stale_watches: int = 0  # those that have not been read for a day

    @property
    def lacks_jobs(self) -> bool:
        return self.runs_with_jobs < self.runs


@dataclass(frozen=True)
class RunnerTotals:
    """Sums over some of a runner's jobs, as a database gives them."""

    runner: str
    labels: tuple[str, ...]
    jobs: int
    failed: int
    total_wait: float  # seconds
    longest_wait: float
    last_seen: float = 0  # when the latest of them ended, in seconds since the epoch


@dataclass(frozen=True)
class ExcessFailures:
    """How often a runner's jobs failed, next to the same jobs on other runners.

    Failures that may have one cause count as one, and those that other runners had too as none.
    """

    failed: int
    jobs: int
    peer_rate: float  # the share that failed elsewhere, for this runner's mix of jobs


@dataclass(frozen=True)
class RunnerRecord:
    """One runner's or pool's jobs, failures and waits, and whether it is suspect."""

    name: str  # for a pool, its labels
    jobs: int
    failed: int
    suspect: bool
    why: str  # empty unless it is suspect; it names no watch or job, which may be private
    labels: tuple[str, ...] = ()
    pool: bool = False  # it stands for all the runners with these labels that take one job each
    mean_wait: float = 0  # seconds
    longest_wait: float = 0
    excess: ExcessFailures | None = None  # the figures behind `why`
    last_seen: datetime | None = None  # when its latest job ended
    # Since when a job has waited for its labels, if it has taken none in that time.
    awaited_since: datetime | None = None

    def as_json(self) -> dict[str, Any]:
        """An entry of `bot runners --json`."""
        return {
            "name": self.name,
            "jobs": self.jobs,
            "failed": self.failed,
            "suspect": self.suspect,
            "why": self.why or None,
            "labels": list(self.labels),
            "pool": self.pool,
            "mean_wait_seconds": round(self.mean_wait),
            "longest_wait_seconds": round(self.longest_wait),
            "last_seen": self.last_seen and self.last_seen.isoformat(),
            "awaited_since": self.awaited_since and self.awaited_since.isoformat(),
        }
