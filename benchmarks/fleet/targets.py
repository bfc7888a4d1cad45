"""Holds the trials against the targets."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from benchmarks.fleet.trial import START, Trial, minute

HOURLY_LIMIT = 5000
FLAT = 1.03  # the allocator's noise


class Row(NamedTuple):
    subject: str
    target: str
    measured: str
    met: bool


def rows(trial: Trial) -> Iterator[Row]:
    yield from _quota(trial)
    yield from _first_start(trial)
    cost = trial.quiet_poll
    yield Row(
        "`bot poll`, nothing changed",
        "no quota; about 2 requests a watch",
        f"{cost.quota} quota; {cost.requests / trial.watches:.2f} requests a watch",
        cost.quota == 0 and cost.requests <= 2.5 * trial.watches and trial.poll_exit == 0,
    )
    delays = trial.delays or [math.inf]
    p95 = delays[math.ceil(0.95 * len(delays)) - 1]
    yield Row(
        "From a red run's end to its issue",
        "at most 120 s for 95%",
        f"{p95:.0f} s for 95% of {len(trial.delays)}; worst {delays[-1]:.0f} s",
        p95 <= 120,
    )
    wrong = trial.wrong
    yield Row("Verdicts and issues at the end", "none wrong", f"{wrong} wrong", wrong == 0)
    yield from _footprint(trial)


def plain_poller(trial: Trial) -> str:
    each = trial.plain_cost.quota / trial.plain.looks
    interval = each * trial.watches * trial.scale * 60 / HOURLY_LIMIT
    dry = trial.plain.dry_after
    return (
        f"A plain PyGithub poller spent {each:.1f} quota a watch on each pass, and "
        + (f"ran dry after {dry.total_seconds() / 60:.1f} min." if dry else "did not run dry.")
        + f"\nExtrapolated: a pass a minute would take {interval * HOURLY_LIMIT:,.0f} an hour;"
        f" {HOURLY_LIMIT:,} pay for a pass every {interval:.1f} min."
    )


def worst_hour(by_minute: Counter[int], since: int = 0) -> int:
    """Of any 60 minutes in a row, which is harder than GitHub's fixed hours."""
    starts = (start for start in by_minute if start >= since)
    return max((sum(by_minute[start + n] for n in range(60)) for start in starts), default=0)


def _quota(trial: Trial) -> Iterator[Row]:
    worst = trial.scale * worst_hour(trial.quota, minute(trial.served.history_at))
    yield Row(
        "Quota in the worst hour, history loaded",
        "at most 3,000",
        f"{worst:,}",
        worst <= 3000 and trial.served.history_loaded,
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
        "history is loaded",
        f"verdicts in {(served.verdicts_at - START).total_seconds() / 60:.1f} min; history "
        + (f"in {history:.0f} h" if served.history_loaded else "never"),
        served.history_loaded,
    )
    worst = trial.scale * worst_hour(trial.quota)
    yield Row(
        "Quota from the first start on",
        "never exhausted",
        f"{worst:,} in the worst hour; {trial.refused} requests refused",
        worst < HOURLY_LIMIT and not trial.refused,
    )


def _footprint(trial: Trial) -> Iterator[Row]:
    first, *nights = trial.served.samples
    peak = nights[-1].peak_memory
    yield Row("Memory", "at most 250 MiB", f"{peak:.0f} MiB at its peak", peak <= 250)
    if len(daily := [sample.memory for sample in nights]) > 1:
        measured = " → ".join(f"{mib:.1f}" for mib in daily) + " MiB"
        yield Row("Memory from day to day", "flat", measured, max(daily) <= daily[0] * FLAT)
    cpu, size = nights[0].cpu - first.cpu, nights[0].database
    yield Row("The first night", "", f"{cpu:.0f} s of CPU; a database of {size:.1f} MiB", True)
    left = trial.unpruned
    yield Row("Records that expire", "pruned", f"{left} rows outlive their time", not left)
