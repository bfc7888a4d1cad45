"""Holds the trials against the targets."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from benchmarks.fleet.trial import START, Trial, minute
from bot.model.watch import RECENT_RUNS

HOURLY_LIMIT = 5000
FLAT = 1.03  # the allocator's noise


@dataclass(frozen=True)
class Row:
    subject: str
    target: str
    measured: str
    met: bool


def rows(large: Trial, small: Trial) -> Iterator[Row]:
    yield from _quota(large)
    yield from _first_start(large)
    cost = large.quiet_poll
    yield Row(
        "`bot poll`, nothing changed",
        "no quota; about 2 requests a watch",
        f"{cost.quota} quota; {cost.requests / large.watches:.2f} requests a watch"
        f" ({large.live_poll.quota} quota while runs are live)",
        cost.quota == 0 and cost.requests <= 2.5 * large.watches and large.poll_exit == 0,
    )
    delays = large.delays or [math.inf]
    p95 = delays[math.ceil(0.95 * len(delays)) - 1]
    yield Row(
        "From a red run's end to its issue",
        "at most 120 s for 95%",
        f"{p95:.0f} s for 95% of {len(large.delays)}; worst {delays[-1]:.0f} s",
        p95 <= 120,
    )
    wrong = large.wrong + small.wrong
    yield Row("Verdicts and issues at the end", "none wrong", f"{wrong} wrong", wrong == 0)
    yield from _footprint(large, small)


def plain_poller(trial: Trial) -> str:
    each = trial.plain_cost.quota / trial.plain.looks
    interval = each * trial.watches * 60 / HOURLY_LIMIT
    dry = trial.plain.dry_after
    return (
        f"A plain PyGithub poller spent {each:.1f} quota a watch on each pass, and "
        + (f"ran dry after {dry.total_seconds() / 60:.1f} min." if dry else "did not run dry.")
        + f"\nExtrapolated: a pass a minute would take {each * trial.watches * 60:,.0f} an hour;"
        f" {HOURLY_LIMIT:,} pay for a pass every {interval:.1f} min."
    )


def worst_hour(by_minute: Counter[int], since: int = 0) -> int:
    """Of any 60 minutes in a row, which is harder than GitHub's fixed hours."""
    starts = (start for start in by_minute if start >= since)
    return max((sum(by_minute[start + n] for n in range(60)) for start in starts), default=0)


def _quota(trial: Trial) -> Iterator[Row]:
    worst = worst_hour(trial.quota, minute(trial.served.history_at))
    yield Row(
        "Quota in the worst hour, history loaded",
        "at most 2,500",
        f"{worst:,}",
        worst <= 2500 and trial.served.history_loaded,
    )
    a_minute, an_hour = max(trial.writes.values(), default=0), worst_hour(trial.writes)
    yield Row(
        "Secondary limits",
        "900 points a minute; 80 writes a minute, 500 an hour",
        f"{trial.worst_points} points; {a_minute} and {an_hour} writes",
        trial.worst_points <= 900 and a_minute <= 80 and an_hour <= 500,
    )


def _first_start(trial: Trial) -> Iterator[Row]:
    served = trial.served
    history = (served.history_at - START) / timedelta(hours=1)
    yield Row(
        "First start",
        "verdicts first, history later",
        f"verdicts in {(served.verdicts_at - START).total_seconds() / 60:.1f} min; history "
        + (f"in {history:.0f} h" if served.history_loaded else "never"),
        served.history_loaded and not served.early_history,
    )
    worst = worst_hour(trial.quota)
    yield Row(
        "Quota from the first start on",
        "never exhausted",
        f"{worst:,} in the worst hour; {trial.refused} requests refused",
        worst < HOURLY_LIMIT and not trial.refused,
    )


def _footprint(large: Trial, small: Trial) -> Iterator[Row]:
    peak = large.served.samples[-1].peak_memory
    yield Row("Memory", "at most 200 MiB", f"{peak:.0f} MiB at its peak", peak <= 200)
    for trial in (large, small):
        if len(daily := [sample.memory for sample in trial.served.samples[1:]]) > 1:
            yield Row(
                f"Memory from day to day, {trial.watches:,} watches",
                "flat",
                " → ".join(f"{mib:.1f}" for mib in daily) + " MiB",
                max(daily) <= daily[0] * FLAT,
            )
    allowed = large.watches / small.watches
    for (name, unit, before), (*_, after) in zip(_size(small), _size(large), strict=True):
        yield Row(
            f"{name}, {small.watches:,} → {large.watches:,} watches",
            f"at most {allowed:g} times",
            f"{before:.1f} → {after:.1f} {unit}: {after / before:.1f} times",
            after <= before * allowed,
        )
    most = max(sample.most_runs for trial in (large, small) for sample in trial.served.samples)
    left = large.unpruned + small.unpruned
    yield Row(
        "History",
        "pruned",
        f"at most {most} runs a watch; {left} rows outlive their time",
        most <= RECENT_RUNS + 2 and not left,  # the deciding run and the last green stay beyond it
    )


def _size(trial: Trial) -> list[tuple[str, str, float]]:
    """Over the first day that is measured, which is the same for both fleets."""
    before, after = trial.served.samples[:2]
    return [
        ("CPU time a day", "s", after.cpu - before.cpu),
        ("Memory", "MiB", after.peak_memory),
        ("Database", "MiB", after.database),
    ]
