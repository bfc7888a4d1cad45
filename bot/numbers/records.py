"""A watch's series of numbers, their regressions, and the levels that people have accepted."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from bot.changes.records import Range, Suspect
from bot.config.metrics import Better, MetricSource
from bot.core.privacy import Public, wholly_public
from bot.core.runs import RunRef
from bot.core.serialization import digest
from bot.core.sparkline import sparkline
from bot.logs.reports import Download


@dataclass(frozen=True, slots=True)
class Value:
    """One number from one run. It is always finite: what could not be read is left out."""

    name: str
    value: float
    unit: str | None = None
    better: Better | None = None
    """Which way is good. A series with no direction is plotted and never alarms."""


@dataclass(frozen=True)
class Reading:
    """What one source gave in one run. No two of its values have the same name."""

    values: tuple[Value, ...] = ()
    problems: tuple[str, ...] = ()
    """Sentences that say what could not be read. There is at least one if there are no values."""


@dataclass(frozen=True, slots=True)
class Shift:
    """A change in the level of a series. Runs are given by number, or by position in a file."""

    since: int
    """The first run at the new level."""
    noticed: int
    """The run after which the bot could tell."""
    last_before: int | None
    """The last run at the old level, if there was one."""
    before: float
    after: float
    worse: bool
    kind: Public[Literal["step", "slide", "collapse", "limit"]] = "step"

    @property
    def percent(self) -> float | None:
        """The change in percent of the old level, or None if that was next to zero."""
        change = self.after - self.before
        return 100 * (change / abs(self.before)) if abs(change) < 1e9 * abs(self.before) else None


@dataclass(frozen=True, slots=True)
class Series:
    """One name in one job or artifact, from run to run."""

    id: Public[str]
    source: Public[str]  # the `source_key` of the config entry that reads it
    place: Public[str]  # the job's name, or the artifact's without dates and run ids
    name: str
    unit: str | None = None  # every point is stored in this one
    better: Public[Better | None] = None

    @property
    def label(self) -> str:
        return f"{self.place}: {self.name}"


@dataclass(frozen=True)
class Found:
    """What one source gave in one job or artifact of a run."""

    source: MetricSource
    part: int  # the id of the job or the artifact
    place: str  # as in Series
    reading: Reading


@dataclass(frozen=True)
class Measured:
    """The record that a source was read in a job, an artifact, or a whole attempt of a run."""

    count: int = 0  # of the values
    problems: tuple[str, ...] = ()
    attempt: int = 1
    download: Download = field(default_factory=Download)
    relist_at: datetime | None = None  # no artifact was listed, but the run had only just ended


@dataclass(frozen=True)
class Regression:
    """A shift for the worse that has been neither undone nor accepted."""

    series: Series
    shift: Shift  # from the last good level to the present one
    first: RunRef  # the first run at the worse level
    last_good: RunRef | None
    latest: int  # the number of the last run that gave a value
    recent: tuple[float, ...] = ()  # values for a small plot, oldest first
    suspects: Public[tuple[Suspect, ...]] = ()
    # These two follow from the rest, and may be shown where the values may not.
    percent: Public[float | None] = None
    plot: Public[str] = ""

    def __post_init__(self) -> None:
        if self.recent:
            object.__setattr__(self, "percent", self.shift.percent)
            object.__setattr__(self, "plot", sparkline(self.recent))


@wholly_public
@dataclass(frozen=True)
class Acceptance:
    """A person's word that the levels as of one run are the new baseline."""

    run: int  # the number of the latest measured run at the time
    series: tuple[str, ...] = ()  # ids
    everything: bool = False  # then `series` has only those that were past their limit
    began_by: int = 0  # the newest run in which an accepted regression began
    subject: str = ""  # as in Numbers

    def covers(self, series: str, worse: Shift) -> bool:
        """Whether it is about this regression. `everything` is all that could be known by then."""
        known = worse.noticed <= self.run or worse.since <= self.began_by
        return worse.since <= self.run and (series in self.series or (self.everything and known))


@dataclass(frozen=True)
class RegressionsTold:
    """Which regressions an issue has told of. It is part of the issue's marker."""

    through: int  # the number of the latest measured run
    since: tuple[int, ...]  # the runs in which they began
    series: tuple[str, ...]  # the ids of the worst
    rests_on: int  # as in Numbers


def series_id(place: str, key: str) -> str:
    whole = hashlib.sha256(f"{place}\n{key}".encode(errors="replace")).digest()
    return base64.b32encode(whole).decode().lower()[:8]


def source_key(source: MetricSource) -> str:
    """A digest of what decides a source's values. A new limit or tolerance leaves it the same."""
    return digest(source.model_dump(exclude={"limit", "tolerance"}))


def basis_of(sources: Iterable[MetricSource], accepted: Sequence[Acceptance]) -> str:
    """A digest of all that a judgement is made from, besides the points."""
    return digest([one.model_dump() for one in sources], tuple(accepted))


def source_name(source: MetricSource) -> str:
    return f"the job {source.job}" if source.job else f"the artifact {source.artifact}"


@dataclass(frozen=True)
class Numbers:
    """How a watch's numbers stand."""

    regressions: Public[tuple[Regression, ...]] = ()  # worst first
    ranges: Public[tuple[Range, ...]] = ()  # of the newest regressions
    accepted: Public[tuple[Acceptance, ...]] = ()  # oldest first
    latest: int = 0  # the number of the newest run that was measured
    silent: Public[tuple[str, ...]] = ()  # the sources that gave no value in it
    problems: tuple[str, ...] = ()  # a sentence for each thing that could not be read in it
    rests_on: int | None = None  # the number of the oldest run that the regressions need
    basis: Public[str] = ""  # a digest of the config and the accepted levels
    subject: Public[str] = (
        ""  # a digest of the workflow and branch, within which run numbers compare
    )
    unjudged: bool = False  # the past has yet to be read, so nothing can be said
    unfinished: bool = False  # commits remain to be read
