"""Draws what happens each night from a seed. It knows nothing of the bot."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from random import Random
from zoneinfo import ZoneInfo

HOUR = timedelta(hours=1)
RECENT_RUNS = 14  # green nights before the bot is started
CALM = 3  # green nights at the end, so that every incident has an end
LONGEST_DELAY = 19.0  # hours
CLOCK_CHANGES = (date(2026, 3, 8), date(2026, 11, 1))  # in the United States

# What can befall a night: how often it begins, for how many nights, and the state that it is.
TROUBLES = {
    "regression": (0.035, (1, 6), "failing"),
    "timeout": (0.015, (1, 3), "failing"),
    "lost runner": (0.01, (1, 2), "failing"),
    "re-run": (0.02, (1, 1), "failing"),  # it fails, and passes when a person runs it again
    "outage": (0.02, (1, 4), "stuck"),  # no runner ever comes
    "long queue": (0.01, (1, 1), "stuck"),  # one comes after many hours
    "dropped": (0.03, (1, 3), "missed"),
    "skipped test": (0.02, (1, 4), "hollow"),
}


@dataclass(frozen=True)
class Habits:
    minutes: int  # that a run takes
    hour: int | None = None  # of its cron line; None if people's pushes start it
    zone: str = "UTC"
    cancels: bool = False  # a new run cancels the live one
    can_skip: bool = False  # it can be green without its test


HABITS = {
    "deepspeed-mi200": Habits(35, hour=0, cancels=True),
    "mori-nightly": Habits(90, hour=2, cancels=True),
    "torchcomms": Habits(40),
    "torchcomms-wheels": Habits(45, hour=11),  # another repository's cron, as late as any
    "atom-mmstar": Habits(240, hour=5, zone="America/Los_Angeles"),
    "rccl-multi-node": Habits(200, can_skip=True),
}


@dataclass(frozen=True)
class Night:
    kind: str  # a trouble, or one of the harmless: "green", "cancelled", "overtaken"
    due: datetime
    created: datetime  # of a dropped slot: when its run would have been
    started: datetime  # when a runner took it
    ended: datetime
    passed: datetime | None

    @property
    def state(self) -> str | None:
        return TROUBLES[self.kind][2] if self.kind in TROUBLES else None

    @property
    def bad_from(self) -> datetime:
        """The first moment at which one who knew everything could have told."""
        return {"missed": self.due, "stuck": self.created}.get(self.state, self.ended)


@dataclass(frozen=True)
class Script:
    watch: str
    nights: list[Night]
    jumps: int  # abrupt rises of the delay
    stale: list[tuple[datetime, datetime]]  # while filtered run listings stand still

    @property
    def watched_from(self) -> datetime:
        return self.nights[RECENT_RUNS - 1].ended + HOUR


def draw(seed: int, watch: str, count: int) -> Script:
    habits, random = HABITS[watch], Random(f"{seed} {watch}")
    levels, jumps = delay_levels(Random(seed), count)
    first = CLOCK_CHANGES[seed % 2] - timedelta(days=RECENT_RUNS + count // 2)
    dues = [_due(first + timedelta(days=n), habits, random) for n in range(len(levels))]
    created = dues
    if habits.hour is not None:
        created = [due + _delay(level, random) for due, level in zip(dues, levels, strict=True)]
    kinds = ["green"] * RECENT_RUNS + _kinds(count - CALM, habits, random) + ["green"] * CALM
    following = [*created[1:], created[-1] + 24 * HOUR]
    nights = [
        _night(*entry, habits, random)
        for entry in zip(kinds, dues, created, following, strict=True)
    ]
    starts = [due for due in dues[RECENT_RUNS:-CALM:3] if random.random() < 0.15]
    stale = [(start, start + _hours(random.uniform(6, 60))) for start in starts]
    return Script(watch, nights, 0 if habits.hour is None else jumps, stale)


def delay_levels(random: Random, count: int) -> tuple[list[float], int]:
    """GitHub's usual delay on each day, in hours, and how often it rose abruptly.

    It drifts from one extreme to the other within some weeks, and jumps about twice in 90 days.
    """
    level, slope = random.uniform(0.2, 8), random.uniform(0.2, 0.6)
    levels, rises = [level] * RECENT_RUNS, 0
    for _ in range(count):
        before, jump = level, random.random() < 2 / 90
        level += random.choice((-1, 1)) * random.uniform(4, 10) if jump else slope
        if not 0.2 <= level <= 16:
            slope = random.uniform(0.2, 0.6) * (1 if level < 0.2 else -1)
            level = min(max(level, 0.2), 16)
        rises += level - before >= 2
        levels.append(level)
    return levels, rises


def _delay(level: float, random: Random) -> timedelta:
    """The spread is that of users' reports: from 3 to 6.5 hours, and from 13 to 19."""
    spread = min(level, 1.2 + 0.113 * level)
    return _hours(min(LONGEST_DELAY, level + random.uniform(-spread, spread)))


def _due(day: date, habits: Habits, random: Random) -> datetime:
    if habits.hour is None:
        return datetime.combine(day, time(9), UTC) + _hours(random.uniform(0, 9))
    return datetime.combine(day, time(habits.hour), ZoneInfo(habits.zone)).astimezone(UTC)


def _kinds(count: int, habits: Habits, random: Random) -> list[str]:
    odds = {kind: odds for kind, (odds, _, _) in TROUBLES.items()} | {"cancelled": 0.02}
    if habits.hour is None:
        odds |= {"dropped": 0, "overtaken": 0.04}
    if not habits.can_skip:
        odds["skipped test"] = 0
    odds["green"] = 1 - sum(odds.values())
    kinds: list[str] = []
    while len(kinds) < count:
        [kind] = random.choices(list(odds), list(odds.values()))
        if kind in TROUBLES:
            kinds += [kind] * random.randint(*TROUBLES[kind][1])
        else:  # a person's cancel is harmless only if the nightly does give results
            kinds.append(kind if kinds[-1:] == ["green"] else "green")
    return kinds[:count]


def _night(
    kind: str, due: datetime, created: datetime, following: datetime, habits: Habits, random: Random
) -> Night:
    took = timedelta(minutes=habits.minutes)
    room = following - created - took - HOUR / 6  # it is over before the next one comes
    waited = _hours(random.uniform(4, 15) if kind == "long queue" else 2.5 * random.random() ** 4)
    started = created + min(waited, room)
    ended = started + {"timeout": 5 * HOUR, "cancelled": took / 2}.get(kind, took)
    if kind == "outage":
        ended = min(created + 24 * HOUR, following) if habits.cancels else created + 24 * HOUR
    passed = ended if kind in ("green", "overtaken", "long queue") else None
    if kind == "re-run":
        again = min(ended + _hours(random.uniform(0.5, 8)), created + room)
        passed = max(again, ended + HOUR / 6) + took
    return Night(kind, due, created, started, ended, passed)


def _hours(count: float) -> timedelta:
    return timedelta(minutes=round(count * 60))
