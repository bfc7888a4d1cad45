"""The runner time that the bot itself has spent."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from bot.core.writes import Purpose
from bot.database.connection import Database
from bot.database.journal import Journal
from bot.fleet.store import FleetStore

_CLOCK_SLACK = 60  # seconds by which GitHub's clock may be behind the bot's


@dataclass(frozen=True)
class Spending:
    """The runs and re-runs that the bot started, by their purpose."""

    requests: int
    retries: int
    probes: int
    hours: float
    unmeasured: int  # how many of them are missing from `hours`, since their jobs are not stored

    @property
    def runs(self) -> int:
        return self.requests + self.retries + self.probes


def spending(database: Database, watches: Collection[str], since: datetime) -> Spending:
    names = {name.casefold() for name in watches}
    launches = [
        write
        for write in Journal(database).launches(since)
        if write.watch in names and write.outcome != "refused"
    ]
    attempts: defaultdict[int, list[list[float]]] = defaultdict(list)
    for run_id, *attempt in FleetStore(database).attempts(
        {one.made for one in launches if one.made}
    ):
        attempts[run_id].append(attempt)
    # The seconds of each attempt that a launch started.
    measured: dict[tuple[int | None, float], float] = {}
    for launch in launches:
        if launch.seconds is not None:
            measured[launch.made, 1] = launch.seconds
        for number, started, seconds in attempts[launch.made or 0]:
            in_time = started >= launch.at.timestamp() - _CLOCK_SLACK
            fits = number == 1 if launch.kind == "dispatch" else number > 1 and in_time
            if fits and (launch.made, number) not in measured:
                measured[launch.made, number] = seconds
                break
    purposes = [launch.purpose for launch in launches]
    return Spending(
        requests=purposes.count(Purpose.REQUEST),
        retries=purposes.count(Purpose.RETRY),
        probes=purposes.count(Purpose.TRIAL),
        hours=sum(measured.values()) / 3600,
        unmeasured=len(launches) - len(measured),
    )
