"""A watch's series of numbers, their regressions, and the levels that people have accepted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from bot.changes.records import Range, Suspect
from bot.config.metrics import Better, MetricSource
from bot.core.privacy import Public, wholly_public
from bot.core.runs import RunRef
from bot.core.serialization import digest
from bot.core.sparkline import sparkline

ShiftKind = Literal["step", "slide", "collapse", "limit", "missing", "unread"]
"""`missing` is a series that is no longer measured. `unread` is a regression that only the issue
remembers, since its points can no longer be read."""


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
    kind: Public[ShiftKind] = "step"
    or_later: bool = False
    """It began in some run from `since` to `noticed`. A marker of 0.3 does not tell in which."""

    @property
    def measured_before(self) -> float | None:
        """The old level. A series that begins past its limit has none: `before` is the limit."""
        has_none = self.kind == "unread" or (self.kind == "limit" and self.last_before is None)
        return None if has_none else self.before

    @property
    def measured_after(self) -> float | None:
        return None if self.kind in ("missing", "unread") else self.after

    @property
    def percent(self) -> float | None:
        """The change in percent of the old level. None if a level is absent or next to zero."""
        if self.measured_before is None or self.measured_after is None:
            return None
        change = self.after - self.before
        return 100 * (change / abs(self.before)) if abs(change) < 1e9 * abs(self.before) else None


@dataclass(frozen=True, slots=True)
class SeriesOrigin:
    """What gave a series its latest point. It keeps anything else out of the series."""

    place: str  # the stable name of the job or the artifact
    exact: str = ""  # a digest of the exact names, if they are not the stable ones
    method: str = ""  # the source's `method_of`
    is_shared: bool = False  # as in Naming
    stands_for: str = ""  # the id that its name gives, if it was stored under a former name
    unnamed: str = ""  # the id that it would have without its source's `name`, if that is another


@dataclass(frozen=True, slots=True)
class Series:
    """One name in one job or artifact, from run to run."""

    id: Public[str]
    source: Public[str]  # the `source_key` of the config entry that read it last
    place: Public[str]  # the job's name, or the artifact's without dates and run ids
    name: str
    unit: str | None = None  # every point is stored in this one
    better: Public[Better | None] = None
    earlier_sources: Public[tuple[str, ...]] = ()  # other entries that have read it
    origin: SeriesOrigin | None = None  # None until a version after 0.3 has read a point

    @property
    def label(self) -> str:
        return f"{self.place}: {self.name}"

    @property
    def file(self) -> str:
        """The path with which the name of a value from an artifact begins."""
        return self.name.partition(": ")[0]

    @property
    def spellings(self) -> tuple[str, ...]:
        """What a person may call it: by its name, by that without the file, or by its place."""
        return tuple(filter(None, (self.name, self.name.partition(": ")[2], self.place)))

    @property
    def source_keys(self) -> tuple[str, ...]:
        return (self.source, *self.earlier_sources)


@dataclass(frozen=True)
class Regression:
    """A shift for the worse that has been neither undone nor accepted."""

    series: Series
    shift: Shift  # from the last good level to the present one
    first: RunRef  # the first run at the worse level
    last_good: RunRef | None  # the last at the old level, from which a bisect can start
    latest: int  # the number of the last run that gave a value
    recent: tuple[float, ...] = ()  # values for a small plot, oldest first
    suspects: Public[tuple[Suspect, ...]] = ()
    job: Public[str] = ""  # the job that measures it, once that is known
    last_seen: RunRef | None = None  # in place of `last_good`, where there is no level to compare
    again: "Regression | None" = None  # its latest further fall, or that it has gone missing since
    settled_in: int = 0  # the run of the third point before it, from which a level can have held
    # These two follow from the rest, and may be shown where the values may not.
    percent: Public[float | None] = None
    plot: Public[str] = ""

    def __post_init__(self) -> None:
        if self.recent:
            object.__setattr__(self, "percent", self.shift.percent)
            object.__setattr__(self, "plot", sparkline(self.recent))

    @property
    def or_earlier(self) -> bool:
        """Whether `first` only stands in for an older run, which is no longer kept."""
        return self.first.number > self.shift.since

    @property
    def or_later(self) -> bool:
        return self.shift.or_later and not self.or_earlier

    @property
    def run_before(self) -> RunRef | None:
        """The run after which to look for the cause."""
        return self.last_good or self.last_seen

    @property
    def falls(self) -> tuple["Regression", ...]:
        """Itself and its further fall, each of which has its own first run and suspects."""
        return (self, self.again) if self.again else (self,)


@wholly_public
@dataclass(frozen=True)
class Acceptance:
    """A person's word that the levels as of one run are the new baseline."""

    run: int  # the number of the latest measured run at the time
    series: tuple[str, ...] = ()  # ids
    everything: bool = False  # then `series` has only those that were past their limit
    began_by: int = 0  # the newest run in which an accepted regression began
    subject: str = ""  # as in Numbers
    # These change no judgement, so they stay out of the repr, of which `basis_of` is a digest.
    by: str = field(default="", repr=False)
    reason: str = field(default="", repr=False)
    was_answered: bool = field(default=False, repr=False)  # by a reply in the issue

    def covers(self, series: str, worse: Shift) -> bool:
        """Whether it is about this regression. `everything` is all that could be known by then."""
        known = worse.noticed <= self.run or worse.since <= self.began_by
        return worse.since <= self.run and (series in self.series or (self.everything and known))


@dataclass(frozen=True)
class RememberedRegression:
    """What a marker keeps of one regression, to follow it when its early points are gone."""

    series: Public[str]  # the id
    shift: Shift
    place: Public[str] = ""
    name: str = ""

    @property
    def known_shift(self) -> Shift:
        """The shift, which is `unread` if `issue.logs: false` has kept its levels out."""
        shift = self.shift
        is_withheld = shift.before == shift.after == 0 and shift.kind != "missing"
        return replace(shift, kind="unread") if is_withheld else shift


@dataclass(frozen=True)
class RegressionsTold:
    """Which regressions an issue has told of. It is part of the issue's marker."""

    through: int  # the number of the latest measured run
    since: Public[tuple[int, ...]]  # the runs in which they began
    series: Public[tuple[str, ...]]  # the ids of the worst
    rests_on: int  # as in Numbers
    worst: Public[tuple[RememberedRegression, ...]] = ()
    subject: Public[str] = ""  # as in Numbers
    began: Public[tuple[int, ...]] = ()  # the first run of each of `series`, or 0 if unknown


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
    subject: Public[str] = ""  # a digest of the workflow and the branch
    sources: Public[tuple[str, ...]] = ()  # the `source_key` of each entry of the config
    counted_by: Public[str] = ""  # a digest of all that decides which runs count
    allowed_in: int = 0  # `latest` when an edit of the config last ended a regression
    back_in: int = 0  # the run whose values ended the latest regression, if a run's did
    unjudged: bool = False  # the past has yet to be read, so nothing can be said
    unfinished: bool = False  # commits or logs of a range remain to be read

    @property
    def turned_in(self) -> int:
        """The run that showed them to be regressed, or back. 0 if none did."""
        return min((one.shift.noticed for one in self.regressions), default=self.back_in)


def source_key(source: MetricSource) -> str:
    """A digest of what decides a source's values. A new limit or tolerance leaves it the same."""
    return digest(source.model_dump(exclude={"limit", "tolerance"}))


def method_of(source: MetricSource) -> str:
    """How a source finds its numbers. Two methods may give one name to different things."""
    return digest(source.match) if source.match else "duration" if source.duration else ""


def basis_of(sources: Iterable[MetricSource], accepted: Sequence[Acceptance]) -> str:
    """A digest of all that a judgement is made from, besides the points."""
    return digest([one.model_dump() for one in sources], tuple(accepted))


def source_name(source: MetricSource) -> str:
    return f"the job {source.job}" if source.job else f"the artifact {source.artifact}"
