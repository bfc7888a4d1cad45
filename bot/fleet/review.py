"""A period in review: what is red, what broke and was repaired, and what that cost."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from bot.config.watch import Watch
from bot.core.sparkline import percent
from bot.database.connection import Database
from bot.failures.listing import WatchFailure, list_failures
from bot.fleet.breakages import Breakage, each_once, find_breakages
from bot.fleet.records import PeriodCoverage, RunnerRecord
from bot.fleet.runners.listing import USUAL_PERIOD, list_runners
from bot.fleet.spending import Spending, spending
from bot.fleet.store import FleetStore
from bot.health.own_history import with_own_history
from bot.health.records import State
from bot.health.status import Overview, Trouble
from bot.health.status_store import StatusStore
from bot.numbers.listing import list_regressions
from bot.numbers.records import Regression
from bot.render.templates import Templates

WEEK = timedelta(days=7)
HOUR = 3600


@dataclass(frozen=True)
class Unhealthy:
    """A watch that is not well now."""

    watch: str
    state: State
    reason: str
    since: datetime | None
    since_or_earlier: bool
    issue_url: str | None
    open_failures: int
    unhealthy_since: datetime | None = None  # if it had another trouble before this state
    unhealthy_or_earlier: bool = False
    also: tuple[Trouble, ...] = ()  # what else is wrong or, if it is unknown, was last known to be

    @property
    def began(self) -> datetime | None:
        return self.unhealthy_since or self.since


@dataclass(frozen=True)
class Regressed:
    """A number that is worse than it was. Only a watch that may quote logs gives its figures."""

    watch: str
    job: str  # or the artifact
    since: int  # the run's number
    percent: float | None
    name: str | None = None
    before: float | None = None
    after: float | None = None
    unit: str | None = None
    or_later: bool = False  # these two are as in Regression
    or_earlier: bool = False


@dataclass(frozen=True)
class Pinned:
    """A pin of the bot's. Only a watch that may quote logs gives its package."""

    watch: str
    file: str
    name: str | None
    version: str | None
    since: str  # a date
    days: int


@dataclass(frozen=True)
class Review:
    """All that `bot report` says about one period."""

    since: datetime
    until: datetime
    watches: int
    runs: int  # those with a result
    green_runs: int
    unhealthy: list[Unhealthy]  # the longest first
    broke: list[Breakage]  # those that began in the period, the latest first
    repaired: list[Breakage]  # those that ended in it, the slowest first
    new_failures: list[WatchFailure]  # those that began in the period and still fail
    fixed_failures: list[WatchFailure]
    flaky: list[WatchFailure]  # the flakiest first
    decided: list[WatchFailure]  # those that are quarantined or tracked, by when that ends
    regressions: list[Regressed]  # those that are open, the newest first
    pins: list[Pinned]  # the oldest first
    suspect_runners: list[RunnerRecord]
    runner_hours: float
    lost_hours: float  # in jobs that failed
    spending: Spending
    coverage: PeriodCoverage
    suspects_period: timedelta = USUAL_PERIOD  # runners are judged over this, whatever the period

    @property
    def green_percent(self) -> int:
        return percent(self.green_runs, self.runs)

    @property
    def breakages_begun(self) -> int:
        return len(each_once(self.broke))

    @property
    def breakages_ended(self) -> int:
        return len(each_once(self.repaired))

    @property
    def time_to_repair(self) -> timedelta | None:
        """The median, over the repaired breakages whose beginning is known."""
        dated = each_once(one for one in self.repaired if not one.or_earlier)
        spans = [one.lasted for one in dated if one.lasted]
        return timedelta(seconds=median(one.total_seconds() for one in spans)) if spans else None

    def as_json(self) -> dict[str, Any]:
        """The output of `bot report --json`."""
        repair = self.time_to_repair
        return {
            "since": self.since.isoformat(),
            "until": self.until.isoformat(),
            "watches": self.watches,
            "runs": self.runs,
            "green_runs": self.green_runs,
            "unhealthy": [
                _with_times(one) | {"also": list(map(_with_times, one.also))}
                for one in self.unhealthy
            ],
            "broke": [_with_times(one) for one in self.broke],
            "repaired": [_with_times(one) for one in self.repaired],
            "breakages_begun": self.breakages_begun,
            "breakages_ended": self.breakages_ended,
            "median_hours_to_repair": round(repair.total_seconds() / HOUR, 1) if repair else None,
            "new_failures": [one.as_json() for one in self.new_failures],
            "fixed_failures": [one.as_json() for one in self.fixed_failures],
            "flaky": [one.as_json() for one in self.flaky],
            "decided": [one.as_json() for one in self.decided],
            "regressions": [vars(one) for one in self.regressions],
            "pins": [vars(one) for one in self.pins],
            "suspect_runners": [one.as_json() for one in self.suspect_runners],
            "suspect_runners_since": (self.until - self.suspects_period).isoformat(),
            "coverage": vars(self.coverage),
            "runner_hours": round(self.runner_hours, 1),
            "lost_hours": round(self.lost_hours, 1),
            "spending": vars(self.spending) | {"hours": round(self.spending.hours, 1)},
        }


def review(
    database: Database, watches: Sequence[Watch], now: datetime, period: timedelta = WEEK
) -> Review:
    """Reviews the period that ends now."""
    since, fleet, own = now - period, FleetStore(database), with_own_history(database, watches)
    names = [watch.name for watch in own]
    failures = list_failures(database, watches, now, fixed_within=period)
    troubles = [one for one in failures if one.lead.is_trouble]
    breakages = list(find_breakages(fleet.result_changes(names, since)))
    broke = (one for one in breakages if one.began >= since)
    repaired = (one for one in breakages if one.ended and one.ended >= since)
    seconds, lost = fleet.seconds_on_runners(names, since)
    return Review(
        since,
        now,
        len(watches),
        *fleet.run_counts(names, since),
        unhealthy=sorted(_unhealthy(database, watches, troubles), key=lambda one: one.began or now),
        broke=sorted(broke, key=lambda one: one.began, reverse=True),
        repaired=sorted(repaired, key=lambda one: one.lasted or timedelta(), reverse=True),
        new_failures=[one for one in troubles if _began_after(one, since)],
        fixed_failures=[one for one in failures if one.lead.status == "fixed"],
        flaky=[one for one in failures if one.lead.status == "flaky"],
        decided=sorted(filter(_is_decided, failures), key=lambda one: _ends(one, now)),
        regressions=[_regressed(*pair) for pair in list_regressions(database, own)],
        pins=sorted(_pins(database, watches, now), key=lambda one: one.since),
        suspect_runners=[
            record for record in list_runners(database, watches, now) if record.suspect
        ],
        runner_hours=seconds / HOUR,
        lost_hours=lost / HOUR,
        spending=spending(database, names, since),
        coverage=fleet.coverage(own, since, now),
    )


def as_markdown(found: Review, templates: Templates) -> str:
    return re.sub(r"\n{3,}", "\n\n", templates.part("report.md", {"report": found}))


def _is_decided(one: WatchFailure) -> bool:
    return any(leg.quarantine or leg.tracking for leg in one.group.legs)


def _ends(one: WatchFailure, now: datetime) -> timedelta:
    """How long it is until its first quarantine ends."""
    left = (leg.quarantine.until - now for leg in one.group.legs if leg.quarantine)
    return min(left, default=timedelta.max)


def _regressed(watch: Watch, regression: Regression) -> Regressed:
    shown = watch.public(regression)
    series, shift = shown.series, shown.shift
    levels = (shift.measured_before, shift.measured_after)
    quoted = (series.name, *levels, series.unit) if series.name else ()
    found = Regressed(watch.name, series.place, shown.first.number, shown.percent, *quoted)
    return replace(found, or_later=shown.or_later, or_earlier=shown.or_earlier)


def _pins(database: Database, watches: Sequence[Watch], now: datetime) -> Iterator[Pinned]:
    pinning = [watch for watch in watches if watch.fix and watch.fix.pins]
    overviews = StatusStore(database).overviews(pinning, runs=False)
    for watch, overview in zip(pinning, overviews, strict=True):
        for one in watch.public(overview.pins):
            age = one.since.isoformat(), (now.date() - one.since).days
            yield Pinned(watch.name, one.file, one.name or None, one.version or None, *age)


def _began_after(failure: WatchFailure, since: datetime) -> bool:
    lead = failure.lead
    return lead.failing_since.at >= since and bool(lead.first_is_certain or lead.last_good)


def _unhealthy(
    database: Database, watches: Sequence[Watch], troubles: Sequence[WatchFailure]
) -> Iterator[Unhealthy]:
    counts = Counter(one.watch for one in troubles)
    for status, overview in StatusStore(database).for_others(watches):
        if status.state.healthy:
            continue
        shown = overview if overview.state is status.state else _as_last_known(overview)
        yield Unhealthy(
            watch=status.name,
            state=status.state,
            reason=status.reason,
            since=shown.since,
            since_or_earlier=shown.since_or_earlier,
            issue_url=status.issue_url,
            open_failures=counts[status.name],
            unhealthy_since=shown.unhealthy_since,
            unhealthy_or_earlier=shown.unhealthy_or_earlier,
            also=shown.also,
        )


def _as_last_known(last: Overview) -> Overview:
    """The overview of a watch that cannot be read now, with the troubles that it last had."""
    if last.state.healthy or last.state is State.UNKNOWN:
        return Overview()
    own = Trouble(last.state, last.reason, last.since, last.since_or_earlier)
    or_earlier = last.unhealthy_or_earlier if last.unhealthy_since else last.since_or_earlier
    return Overview(
        unhealthy_since=last.unhealthy_since or last.since,
        unhealthy_or_earlier=or_earlier,
        also=(own, *last.also),
    )


def _with_times(record: Unhealthy | Breakage | Trouble) -> dict[str, Any]:
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in asdict(record).items()
    }
