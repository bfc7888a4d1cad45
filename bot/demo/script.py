"""What the demo's stories are written with: the calendar, scenes, and routine runs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from random import Random

from bot.demo import logs
from bot.demo.standin import Job, Run, Workflow

MONDAY = datetime(2026, 8, 10, tzinfo=UTC)
MON, TUE, WED, THU, FRI, SAT, SUN = range(7)
EARLIER = range(-24, MON)  # the days before the bot starts
BEGINNING = MONDAY + timedelta(days=EARLIER.start)


@dataclass(frozen=True)
class Scene:
    """One thing that happens at GitHub, at a set time."""

    at: datetime
    text: str  # empty for the routine, which is not told
    act: Callable[[], object] = lambda: None
    only_if: Callable[[], bool] = lambda: True  # for a scene that answers what the bot did


def routine(
    flow: Workflow,
    jobs: Callable[[str], list[Job]],
    days: Iterable[int],
    ends: str,
    minutes: int,
    red: tuple[int, ...] = (),
    branch: str | None = None,
) -> Iterator[Scene]:
    """A run on each of those days, green but for the `red` ones."""
    for day in days:
        made = jobs(logs.ASSERTION_ERROR if day in red else "")
        yield Scene(at(day, ends), "", partial(run, flow, made, minutes, branch))


def run(flow: Workflow, jobs: list[Job], minutes: int, branch: str | None = None) -> Run:
    """Makes a finished run. No two take quite as long, or wait as long for their runners."""
    random = Random(f"{flow.file} {flow.next_number}")
    took = timedelta(minutes=round(minutes * random.uniform(0.85, 1.1)))
    waited = timedelta(minutes=round(minutes * random.random() ** 3 / 4))
    return flow.run(jobs=[replace(job, waited=waited) for job in jobs], took=took, branch=branch)


def command(flow: Workflow, when: datetime, text: str, context: str = "A maintainer") -> Scene:
    """The scene in which a maintainer writes a command in the open issue."""

    def comment() -> None:
        flow.repo.grant("maintainer")
        for issue in flow.repo.open_issues:
            issue.comment("maintainer", text)

    return Scene(when, f"{context} comments: {text}", comment)


def at(day: int, time: str) -> datetime:
    hours, minutes = map(int, time.split(":"))
    return MONDAY + timedelta(days=day, hours=hours, minutes=minutes)
