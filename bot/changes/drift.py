"""Finds the packages, images and runners that differ between a good run and a bad one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bot.changes.packages import changed, changed_platform
from bot.changes.records import Change, Range
from bot.core.runs import Job
from bot.logs.records import Diagnosis, Environment


@dataclass(frozen=True)
class JobPair:
    """One job in a range's good run and in its bad one."""

    good: Job
    bad: Job
    good_environment: Environment | None  # None if its log has not been read
    bad_environment: Environment
    errors: Sequence[Diagnosis] = (Diagnosis(),)  # which may point to a package
    reuses_runners: bool = False  # so that a runner's name identifies a machine


def with_drift(found: Range, pairs: Iterable[JobPair]) -> Range:
    """Adds what these jobs' environments show. A package that an error points to comes first."""
    packages: dict[tuple[str, str | None, str | None], Change] = {}
    platform: list[Change] = []
    for pair in pairs:
        if old := pair.good_environment:
            new = pair.bad_environment
            for change in (change for error in pair.errors for change in changed(old, new, error)):
                key = change.name, change.before, change.after
                packages[key] = change if change.suspected else packages.get(key, change)
            platform += changed_platform(old, new)
        if pair.good.runner != pair.bad.runner and pair.reuses_runners:
            platform.append(Change("runner", pair.good.runner, pair.bad.runner))
    ordered = sorted(packages.values(), key=lambda change: not change.suspected)
    return replace(found, packages=tuple(ordered), platform=tuple(dict.fromkeys(platform)))
