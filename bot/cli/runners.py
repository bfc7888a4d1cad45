"""`bot runners`: each runner's jobs, failures and waits."""

from datetime import timedelta

from bot.cli import session
from bot.cli.output import AsJson, note, print_json, say
from bot.cli.period import Since, parse_period
from bot.core.durations import format_duration


def runners(since: Since = "14d", as_json: AsJson = False) -> None:
    """Show each runner's record across all watches, and which runners are suspect.

    Example: bot runners --since 30d
    """
    from bot.fleet.runners.survey import survey

    now = session.clock.now()
    period = parse_period(since, now)
    with session.stored() as (store, watches):
        found = survey(store, watches, now, period)
    records, read = found.records, found.coverage
    if as_json:
        print_json({"runners": [record.as_json() for record in records], "coverage": vars(read)})
        return
    if not records:
        span = format_duration(period)
        say(f"No job of the last {span} is stored; `bot poll --dry-run` reads them.")
        return
    names = [f"{one.name} (pool)" if one.pool else one.name for one in records]
    row = f"{{:<{max(map(len, [*names, 'Runner']))}}}  {{:>6}}  {{:>6}}  {{:>9}}  {{:>12}}  {{}}"
    say(row.format("Runner", "Jobs", "Failed", "Mean wait", "Longest wait", "Last seen"), bold=True)
    for name, one in zip(names, records, strict=True):
        waits = (format_duration(timedelta(seconds=s)) for s in (one.mean_wait, one.longest_wait))
        seen = f"{format_duration(now - (one.last_seen or now))} ago"
        say(row.format(name, one.jobs, one.failed, *waits, seen))
        if one.suspect:
            say(f"  suspect: {one.why}", "red")
        if one.awaited_since:
            waited = format_duration(now - one.awaited_since)
            say(f"  may be offline: a job began to wait for its labels {waited} ago", "yellow")
    if read.lacks_jobs:
        note(f"This covers {read.runs_with_jobs} of {read.runs} runs; the others' jobs are unread.")
    if read.late_watches:
        note(f"The earlier runs of {read.late_watches} of the watches are not stored.")
    if read.stale_watches:
        note(f"The bot has not read {read.stale_watches} of the watches for over a day.")
