"""The jobs that runners took, and each runner's record."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class RunnerJob(NamedTuple):
    """One attempt of a job that passed or failed. A tuple, since a fleet has very many."""

    watch: str
    job: str
    runner: str
    labels: tuple[str, ...]
    failed: bool
    run: int  # the same for all attempts of one run
    commit: str
    wait: float  # seconds from being queued to being started
    started: float  # in seconds since the epoch


@dataclass(frozen=True)
class RunnerTotals:
    """Sums over some of a runner's jobs, as a database gives them."""

    runner: str
    labels: tuple[str, ...]
    jobs: int
    failed: int
    total_wait: float  # seconds
    longest_wait: float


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
        }
