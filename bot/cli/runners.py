"""`bot runners`: each runner's jobs, failures and waits."""

from datetime import timedelta

from bot.cli import session
from bot.cli.output import AsJson, print_json, say
from bot.cli.period import Since, parse_period
from bot.core.durations import format_duration


def runners(since: Since = "14d", as_json: AsJson = False) -> None:
    """Show each runner's record across all watches, and which runners are suspect.

    Example: bot runners --since 30d
    """
    from bot.fleet.runners.listing import list_runners

    now = session.clock.now()
    period = parse_period(since, now)
    with session.stored() as (store, watches):
        records = list_runners(store, watches, now, period)
    if as_json:
        print_json({"runners": [record.as_json() for record in records]})
        return
    if not records:
        say(f"No job of the last {format_duration(period)} is stored; `bot poll` reads them.")
        return
    names = [f"{one.name} (pool)" if one.pool else one.name for one in records]
    row = f"{{:<{max(map(len, [*names, 'Runner']))}}}  {{:>6}}  {{:>6}}  {{:>9}}  {{:>12}}"
    say(row.format("Runner", "JobStore", "Failed", "Mean wait", "Longest wait"), bold=True)
    for name, one in zip(names, records, strict=True):
        waits = (format_duration(timedelta(seconds=s)) for s in (one.mean_wait, one.longest_wait))
        say(row.format(name, one.jobs, one.failed, *waits))
        if one.suspect:
            say(f"  suspect: {one.why}", "red")
