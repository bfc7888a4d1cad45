"""What the detector is told about a series, and what it remembers of it between runs."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import AliasChoices, Field

from bot.config.metrics import DEFAULT_TOLERANCE, Better
from bot.numbers.levels import USUAL
from bot.numbers.records import Shift

MEMORY = 60  # points kept of a series


@dataclass(frozen=True, slots=True)
class Criteria:
    """What the config and the reader say about a series."""

    better: Better | None
    tolerance: float = DEFAULT_TOLERANCE
    limit: float | None = None
    is_time_or_rate: bool = False  # which cannot be zero if it was really measured

    def is_worse(self, value: float, than: float) -> bool:
        return value < than if self.better == "higher" else bool(self.better) and value > than

    def is_past_limit(self, value: float) -> bool:
        return self.limit is not None and self.is_worse(value, self.limit)


@dataclass(frozen=True, slots=True)
class DetectorState:
    """All that the detector remembers of a series. A series begins as `DetectorState()`."""

    runs: tuple[int, ...] = ()
    values: tuple[float, ...] = ()
    """The latest points."""
    age: int = 0
    """How many points the series has had at its current level."""
    origin: tuple[float, ...] = ()
    """The first points of the current level, against which a slide adds up."""
    origin_run: int | None = None
    """The run of the last point in `origin`."""
    earlier_noise: float | None = None
    """The noise of the level before, which serves until this one has enough points."""
    fall: Shift | None = None
    """The lasting shift for the worse that is not yet undone or accepted."""
    evidence: float = 0.0
    """The most standard errors that `fall` has measured."""
    alarm: Shift | None = None
    """A sudden drop or a passed limit, which holds only while the latest value is that bad."""
    again: Shift | None = None
    """The latest shift for the worse that came while the series was already regressed."""
    limit_accepted: bool = False
    """A person has accepted a value past the limit, and none has been within it since."""

    @property
    def level(self) -> tuple[float, ...]:
        """The latest points of the current level."""
        return self.values[-self.age :]

    @property
    def regression(self) -> Shift | None:
        """What is wrong now: from the last good level to the present one."""
        if self.fall and self.alarm:
            return replace(self.fall, after=self.alarm.after, kind=self.alarm.kind)
        return self.fall or self.alarm

    def points_since(self, shift: Shift) -> int:
        return sum(run >= shift.since for run in self.runs)

    def with_point(self, run: int, value: float) -> "DetectorState":
        runs, values = (*self.runs[1 - MEMORY :], run), (*self.values[1 - MEMORY :], value)
        age = self.age + 1
        if age > USUAL:
            return replace(self, runs=runs, values=values, age=age)
        return replace(
            self, runs=runs, values=values, age=age, origin=values[-age:], origin_run=run
        )


@dataclass(frozen=True)
class SeriesSummary:
    """What is stored of a series beside its points, so that a new run needs none of them."""

    shifts: tuple[Shift, ...]
    """Every shift that was told, for better or worse, oldest first."""
    state: Annotated[DetectorState, Field(validation_alias=AliasChoices("state", "track"))]
    back_in: int = 0
    """The run whose value ended its latest regression, if one did."""
