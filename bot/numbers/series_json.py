"""A series as `bot metrics` and the API give it, whether it comes from a file or a watch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bot.numbers.records import Shift, Value


@dataclass(frozen=True)
class Shown:
    """One series. A file of one run has no history and no shifts."""

    latest: "Value"
    history: Sequence[float | None] = ()
    shifts: Sequence["Shift"] = ()
    regression: "Shift | None" = None
    place: str = ""  # a watch's job or artifact


def as_data(source: str, series: Sequence[Shown]) -> dict[str, Any]:
    """The JSON for one source."""
    fields = ("since", "noticed", "before", "after", "worse")
    return {
        "source": source,
        "values": [asdict(one.latest) | _place(one) for one in series],
        "changes": [
            {"name": one.latest.name}
            | {field: getattr(shift, field) for field in fields}
            | _place(one)
            for one in series
            for shift in one.shifts
        ],
    }


def _place(one: Shown) -> dict[str, str]:
    return {"job": one.place} if one.place else {}
