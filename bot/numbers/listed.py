"""A series as `bot metrics` and the API give it, whether it comes from a file or a watch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bot.numbers.courses import Course
    from bot.numbers.readings import Value
    from bot.numbers.records import Shift


@dataclass(frozen=True)
class ListedSeries:
    """One series. A file of one run has no history and no shifts."""

    latest: "Value"
    history: Sequence[float | None] = ()
    shifts: Sequence["Shift"] = ()
    regression: "Shift | None" = None
    place: str = ""  # a watch's job or artifact
    courses: Mapping["Shift", "Course"] = field(default_factory=dict)  # of a watch's shifts


def as_data(source: str, series: Sequence[ListedSeries]) -> dict[str, Any]:
    """The JSON for one source."""
    return {
        "source": source,
        "values": [_value(one.latest) | _place(one) for one in series],
        "changes": [
            {"name": one.latest.name} | _change(shift) | _place(one) | _course(one, shift)
            for one in series
            for shift in one.shifts
        ],
    }


def _value(value: "Value") -> dict[str, Any]:
    return {"name": value.name, "value": value.value, "unit": value.unit, "better": value.better}


def _change(shift: "Shift") -> dict[str, Any]:
    levels = {"before": shift.measured_before, "after": shift.measured_after}
    return {"since": shift.since, "noticed": shift.noticed, **levels, "worse": shift.worse}


def _course(one: ListedSeries, shift: "Shift") -> dict[str, str]:
    return {"course": one.courses[shift]} if shift in one.courses else {}


def _place(one: ListedSeries) -> dict[str, str]:
    return {"job": one.place} if one.place else {}
