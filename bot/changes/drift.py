"""Finds the packages, images and runners that differ between a good run and a bad one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bot.changes.hardware import changed_hardware
from bot.changes.packages import changed, changed_platform
from bot.changes.records import Change, Range
from bot.core.runs import Job
from bot.logs.records import Diagnosis, Environment

SHORTEST_HASH = 7


@dataclass(frozen=True)
class JobPair:
    """One job in a range's good run and in its bad one."""

    good: Job
    bad: Job
    good_environment: Environment | None  # None if its log has not been read
    bad_environment: Environment
    errors: Sequence[Diagnosis] = ()  # a failure's, which may point to a package; a number has none
    reuses_runners: bool = False  # so that a runner's name identifies a machine


def with_drift(found: Range, pairs: Iterable[JobPair]) -> Range:
    """Adds what these jobs' environments show. A package that an error points to comes first.

    Two runners of one pool may well differ in speed, but seldom in which tests pass. So another
    runner counts as other hardware for a number, and is only listed for a failure.
    """
    packages: dict[tuple[str, str | None, str | None], Change] = {}
    platform: list[Change] = []
    hardware: list[Change] = []
    for pair in pairs:
        if old := pair.good_environment:
            new = pair.bad_environment
            for error in pair.errors or (Diagnosis(),):
                for change in changed(old, new, error):
                    key = change.name, change.before, change.after
                    packages[key] = change if change.suspected else packages.get(key, change)
            platform += changed_platform(old, new)
            hardware += changed_hardware(old, new)
        before, after = pair.good.runner, pair.bad.runner
        if pair.reuses_runners and before and after and before != after:
            platform.append(runner := Change("runner", before, after))
            if not pair.errors:
                hardware.append(runner)
    others = (change for change in packages.values() if not _is_the_project(change, found))
    return replace(
        found,
        packages=tuple(sorted(others, key=lambda change: not change.suspected)),
        platform=tuple(dict.fromkeys(platform)),
        hardware=tuple(dict.fromkeys(hardware)),
    )


def _is_the_project(change: Change, found: Range) -> bool:
    """Whether it is the run's own commit, as when a job clones its project under another name."""
    commit = change.after or ""
    return len(commit) >= SHORTEST_HASH and found.bad.sha.startswith(commit)
