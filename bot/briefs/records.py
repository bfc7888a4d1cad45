"""What a brief is made from."""

from dataclasses import dataclass, field

from bot.changes.records import Range
from bot.config.watch import Watch
from bot.core.runs import Job
from bot.failures.records import Leg
from bot.failures.reproduction import Reproduction, StepSettings, reproduction
from bot.logs.records import Cause, LogReport
from bot.render.templates import Data


@dataclass(frozen=True)
class LoggedJob:
    """A job in one run, and what its log says. Either is None if it is not stored."""

    job: Job | None = None
    log: LogReport | None = None


@dataclass(frozen=True)
class Quote:
    """Numbered lines of a log."""

    lines: tuple[Cause, ...] = ()
    is_own: bool = False  # they are the test's own report, and not just the lines near its error


@dataclass(frozen=True)
class Brief:
    """One failure in one of its jobs. All but the last three fields comes from the database."""

    watch: Watch
    failure_id: str
    leg: Leg
    entry: Data  # as in `bot failures --json`, with that leg as the lead
    latest: LoggedJob  # where it last failed
    first: LoggedJob
    good: LoggedJob
    changes: Range | None = None
    experiments: tuple[Data, ...] = ()  # about this failure, oldest first
    issue_url: str | None = None
    quote: Quote = Quote()
    settings: StepSettings = field(default_factory=StepSettings)
    gaps: tuple[str, ...] = ()  # a sentence for each log or file that could not be read just now

    @property
    def reproduction(self) -> Reproduction:
        latest = self.latest
        return reproduction(self.failure_id, self.leg, latest.job, latest.log, self.settings)
