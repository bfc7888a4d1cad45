"""Finds the runners on which jobs fail that pass on other runners."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from bot.fleet.records import ExcessFailures, RunnerJob

MIN_FAILURES = 3
FALSE_ALARMS = 0.05  # at most this often is some runner of a healthy fleet blamed
# With many jobs even a trifle is significant, so the excess must also be this large.
MIN_RATIO, MIN_DIFFERENCE = 2, 0.05


@dataclass
class _Comparison:
    """Sums over those of a runner's jobs that other runners took too."""

    jobs: int = 0
    failed: int = 0
    expected: float = 0  # failures, had each job failed as often as it does elsewhere
    spread: float = 0  # grows where many jobs are held against few of the peers'


def worse_than_peers(results: Iterable[RunnerJob]) -> dict[str, ExcessFailures]:
    """The suspect runners by their names, each with the figures that speak against it."""
    histories = defaultdict(list)
    for result in results:
        histories[result.watch, result.job].append(result)
    comparisons: dict[str, _Comparison] = defaultdict(_Comparison)
    blamed: set[tuple[str, str, int]] = set()
    for _, history in sorted(histories.items()):
        history.sort(key=attrgetter("started"))
        passes = Counter(one.runner for one in history if not one.failed)
        if passes:
            _compare(passes, Counter(_own_failures(history, blamed)), comparisons)
    return {
        name: ExcessFailures(each.failed, each.jobs, each.expected / each.jobs)
        for name, each in comparisons.items()
        if each.failed >= max(MIN_FAILURES, MIN_RATIO * each.expected)
        and each.failed >= each.expected + MIN_DIFFERENCE * each.jobs
        and _chance(each) * len(comparisons) <= FALSE_ALARMS
    }


def _own_failures(history: Sequence[RunnerJob], blamed: set[tuple[str, str, int]]) -> Iterator[str]:
    """Yields the runner of each of a job's failures that may be the runner's own fault.

    A regression fails a job many times in a row, and many jobs of one run. So failures in a row
    count for nothing if they move between runners, and otherwise once; and a run counts once
    against a runner, which `blamed` remembers. Only where the same commit went on to pass on
    another runner does every failure count.
    """
    for streak, then in _streaks(history):
        runner, *others = {one.runner for one in streak}
        if then and then.runner not in (runner, *others):
            cleared = [one for one in streak if one.commit and one.commit == then.commit]
            # A package can break a commit for some nights, so among several only a re-run counts.
            cleared = [one for one in cleared if not others or one.run == then.run]
            if cleared:
                yield from (one.runner for one in cleared)
                continue
        if not others and (key := (runner, streak[0].watch, streak[0].run)) not in blamed:
            blamed.add(key)
            yield runner


def _streaks(history: Sequence[RunnerJob]) -> Iterator[tuple[list[RunnerJob], RunnerJob | None]]:
    """Each stretch of failures in a row, with the pass that ended it."""
    streak = []
    for result in history:
        if result.failed:
            streak.append(result)
        elif streak:
            yield streak, result
            streak = []
    if streak:
        yield streak, None


def _compare(
    passes: Counter[str], failures: Counter[str], comparisons: dict[str, _Comparison]
) -> None:
    """Adds one job's results to the comparison of each runner that took it."""
    taken = passes + failures
    all_jobs, all_failures = taken.total(), failures.total()
    for runner, jobs in taken.items():
        if peers := all_jobs - jobs:
            comparison, failed = comparisons[runner], failures.get(runner, 0)
            comparison.jobs += jobs
            comparison.failed += failed
            comparison.expected += jobs * (all_failures - failed) / peers
            comparison.spread += jobs**2 / peers


def _chance(own: _Comparison) -> float:
    """How likely so many failures are on a runner that is like its peers: Fisher's exact test."""
    peers = max(1, round(own.jobs**2 / own.spread))  # their effective number, after Kish
    failures = own.failed + round(peers * own.expected / own.jobs)
    return sum(
        math.exp(
            _log_choose(own.jobs, failed)
            + _log_choose(peers, failures - failed)
            - _log_choose(own.jobs + peers, failures)
        )
        for failed in range(own.failed, min(own.jobs, failures) + 1)
    )


def _log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
