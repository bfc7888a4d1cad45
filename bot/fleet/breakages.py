"""Finds the stretches in which a watch's runs did not pass. This is pure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import zip_longest

from bot.core.runs import Run
from bot.health.records import Result, State


@dataclass(frozen=True)
class RunResult:
    """A run that has a result. The last three fields are given only for a re-run and the next."""

    id: int
    began: datetime
    green: bool
    result: Result | None
    run: Run | None
    first_try: Run | None  # of a run that was re-run, if that has been read

    @property
    def turning_rerun(self) -> Run | None:
        """Its latest attempt, if that is a re-run which gave it another colour."""
        if not self.result or self.result.state is State.HOLLOW:
            return None
        was_green = self.first_try and self.first_try.conclusion == "success"
        return self.run if self.result.flaky or (was_green and not self.green) else None

    def is_late(self, following: "RunResult") -> bool:
        """Whether a re-run turned it only after the next run had ended."""
        rerun, next_run = self.turning_rerun, following.first_try or following.run
        return bool(rerun and next_run and rerun.updated_at > next_run.updated_at)


@dataclass(frozen=True)
class ResultChange:
    """A run that passed after one that did not, or the other way round."""

    watch: str
    at: datetime
    green: bool
    or_earlier: bool  # the runs before it have not been read, or are no longer kept
    run_id: int = 0


@dataclass(frozen=True)
class Breakage:
    """A stretch of runs that did not pass, from the start of the first to that of a green one."""

    watch: str
    began: datetime
    ended: datetime | None = None
    or_earlier: bool = False  # it may have begun in runs that are not stored
    run_id: int = 0  # of its first run

    @property
    def lasted(self) -> timedelta | None:
        return self.ended - self.began if self.ended else None


def changes_of(watch: str, runs: Sequence[RunResult], *, or_earlier: bool) -> list[ResultChange]:
    """One watch's changes, oldest first. A late re-run never gave the watch its colour."""
    changes: list[ResultChange] = []
    for one, following in zip_longest(runs, runs[1:]):
        is_late = bool(following and one.is_late(following))
        green, at = one.green or is_late, one.began
        if (is_late and one.green) or (changes and changes[-1].green == green):
            continue
        if not is_late and (rerun := one.turning_rerun):
            at = min(rerun.started_at, following.began) if following else rerun.started_at
        changes.append(ResultChange(watch, at, green, or_earlier and not changes, one.id))
    return changes


def find_breakages(changes: Sequence[ResultChange]) -> Iterator[Breakage]:
    """Pairs each change to red with the next one of its watch, which is back to green."""
    for change, following in zip_longest(changes, changes[1:]):
        if not change.green:
            ended = following.at if following and following.watch == change.watch else None
            if ended != change.at:  # else a re-run failed just as the next run passed
                yield Breakage(change.watch, change.at, ended, change.or_earlier, change.run_id)


def each_once(breakages: Iterable[Breakage]) -> list[Breakage]:
    """Leaves one of those that several watches had from the same run to the same end."""
    return list({(one.run_id, one.began, one.ended): one for one in breakages}.values())
