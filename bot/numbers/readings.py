"""The values that a source gives in one log or artifact, and the stored note that it was read."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from bot.config.metrics import Better, MetricSource
from bot.logs.reports import Download


@dataclass(frozen=True, slots=True)
class Naming:
    """The two names of a job, an artifact or a value. Its own may hold a date or a hash."""

    stable: str  # without any date, id or hash
    exact: str  # with those that may tell it from another, such as the date of a model
    is_shared: bool = False  # something else in the same run has the same stable name
    inherits: bool = True  # of those, it goes on with a series that was stored with no `origin`

    @property
    def shown(self) -> str:
        return self.exact if self.is_shared else self.stable


@dataclass(frozen=True, slots=True)
class Value:
    """One number from one run. NaN stands for a failed measurement, which no `Reading` holds."""

    name: str
    value: float
    unit: str | None = None
    better: Better | None = None
    """Which way is good. With no direction, no change of level is a regression."""
    naming: Naming | None = field(default=None, compare=False)
    """It is left out where both names are `name`."""
    former_name: str = field(default="", compare=False)
    """The name under which 0.3 stored its series, if the reader has changed it since."""
    is_total: bool = field(default=False, compare=False)
    """Its row sums up the other rows of its table."""


@dataclass(frozen=True)
class Reading:
    """What one source gave in one log or artifact. No two of its values have the same name."""

    values: tuple[Value, ...] = ()
    problems: tuple[str, ...] = ()
    """Sentences that say what could not be read. There is at least one if there are no values."""
    is_whole: bool = True
    """False if something had expired or was refused, so that an absent value proves nothing."""
    totals: tuple[Value, ...] = ()
    """The values that sum up others, unless `only` names them. They begin no series."""


@dataclass(frozen=True)
class PlacedReading:
    """A reading, with the source that made it and the job or artifact that it is from."""

    source: MetricSource
    part: int  # the id of the job or the artifact
    naming: Naming  # of the job or the artifact
    reading: Reading
    sources: tuple[MetricSource, ...] = ()  # all that read this job or artifact

    @property
    def place(self) -> str:
        return self.naming.shown


@dataclass(frozen=True)
class ReadingRecord:
    """The stored note that a source was read in a job, an artifact, or a whole attempt of a run."""

    count: int = 0  # of the values
    problems: tuple[str, ...] = ()
    attempt: int = 1
    download: Download = field(default_factory=Download)
    relist_at: datetime | None = None  # when to look for artifacts that GitHub lists late
    read: tuple[str, ...] = ()  # the stable names of the places that should have had their values
    excused: tuple[str, ...] = ()  # and of those that were skipped, failed or could not be read
    is_complete: bool = False  # any other place is absent, and should not have been
    age: timedelta = timedelta()  # of the run, when its artifacts were first listed
    # For the artifacts of a red run, the names of its jobs that did and did not succeed.
    green_jobs: tuple[str, ...] = ()
    other_jobs: tuple[str, ...] = ()
