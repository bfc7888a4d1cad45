"""The times at which a workflow's schedules are due."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from bot.workflow.specs import Schedule

_FIELDS = ("minute", "hour", "day of month", "month", "day of week")
_MINUTE = timedelta(minutes=1)
_LONGEST_CLOCK_CHANGE = timedelta(hours=2)
_SOME_DAY = datetime(2000, 1, 1, tzinfo=UTC)
_EXTENSIONS = re.compile(r"#|(?<![A-Z])L", re.IGNORECASE)  # cronsim has them; GitHub does not


def slots_before(schedules: Iterable[Schedule], moment: datetime) -> Iterator[datetime]:
    """Slots at or before the moment, newest first, in UTC."""
    schedules, moment = tuple(schedules), _whole_minute(moment)
    while slots := [slot for each in schedules if (slot := _previous(each, moment))]:
        yield max(slots)
        moment = max(slots) - _MINUTE


def slots_after(schedules: Iterable[Schedule], moment: datetime) -> Iterator[datetime]:
    """Slots strictly after the moment, oldest first, in UTC."""
    schedules, moment = tuple(schedules), _whole_minute(moment)
    while slots := [slot for each in schedules if (slot := _following(each, moment))]:
        yield (moment := min(slots))


def explain(schedule: Schedule) -> str:
    try:
        return f"{_cronsim(schedule.cron, _SOME_DAY).explain()} ({schedule.timezone})"
    except CronSimError:
        return "Never: there is no such date"


def cron_problem(cron: str) -> str | None:
    fields = cron.split()
    if len(fields) != 5:
        return "it needs five fields: " + ", ".join(_FIELDS)
    if _EXTENSIONS.search(cron):
        return "GitHub has no L or #"
    try:
        # One field at a time, because cronsim rejects 30 February and GitHub does not.
        for index, field in enumerate(fields):
            _cronsim("* " * index + field + " *" * (4 - index), _SOME_DAY)
    except (CronSimError, ValueError, RecursionError):
        return f"{field!r} is not a valid {_FIELDS[index]}"
    return None


def is_timezone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError, RecursionError):
        return False
    return True


def _whole_minute(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(second=0, microsecond=0)


@lru_cache(maxsize=16_384)
def _previous(schedule: Schedule, moment: datetime) -> datetime | None:
    local = moment.astimezone(ZoneInfo(schedule.timezone))
    # In a repeated hour, later times on the clock have already been passed once.
    start = local + (_LONGEST_CLOCK_CHANGE if local.fold else _MINUTE)
    return next((slot for slot in _walk(schedule, start, reverse=True) if slot <= moment), None)


@lru_cache(maxsize=4_096)
def _following(schedule: Schedule, moment: datetime) -> datetime | None:
    start = moment.astimezone(ZoneInfo(schedule.timezone))
    return next((slot for slot in _walk(schedule, start, reverse=False) if slot > moment), None)


def _walk(schedule: Schedule, start: datetime, *, reverse: bool) -> Iterator[datetime]:
    """Yields a schedule's slots from `start` on, in either direction.

    It goes by the wall clock, so that both directions agree about daylight saving. A skipped time
    moves to the next valid one. GitHub does not say what a repeated time does; counting it once
    cannot raise a false alarm.
    """
    zone = ZoneInfo(schedule.timezone)
    try:
        times = _cronsim(schedule.cron, start.replace(tzinfo=None, fold=0), reverse)
    except CronSimError:  # a date that never comes
        return
    for time in times:
        local = time.replace(tzinfo=zone)
        while local.astimezone(UTC).astimezone(zone) != local:
            local += _MINUTE
        yield local.astimezone(UTC)


def _cronsim(cron: str, start: datetime, reverse: bool = False) -> CronSim:
    *fields, weekdays = cron.split()
    # GitHub's week ends at 6, so `1/2` must not reach cronsim's second Sunday, 7.
    weekdays = re.sub(r"(?<![^,])([0-6]|[A-Za-z]{3})/", r"\1-6/", weekdays)
    return CronSim(" ".join([*fields, weekdays]), start, reverse=reverse)
