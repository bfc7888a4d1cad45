"""A watch's series of numbers, their regressions, and the levels that people have accepted."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from bot.model.failures import Sighting
from bot.model.metrics import Better, MetricSource, Reading, Shift
from bot.model.records import digest
from bot.model.reports import Download
from bot.model.suspects import Suspect


@dataclass(frozen=True, slots=True)
class Series:
    """One name in one job or artifact, from run to run."""

    id: str
    source: str  # the `source_key` of the config entry that reads it
    place: str  # the job's name, or the artifact's without dates and run ids
    name: str
    unit: str | None = None  # every point is stored in this one
    better: Better | None = None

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
    first: Sighting  # the first run at the worse level
    last_good: Sighting | None
    latest: int  # the number of the last run that gave a value
    recent: tuple[float, ...] = ()  # values for a small plot, oldest first
    suspects: tuple[Suspect, ...] = ()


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
