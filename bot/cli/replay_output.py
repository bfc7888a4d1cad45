"""What `bot replay` prints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from itertools import groupby
from textwrap import indent
from typing import Any

from bot.cli.output import say
from bot.replay.records import Cost, Event, Replay, Unread
from bot.replay.rewind import stamp

WEEK = timedelta(weeks=1)
RUNS_NAMED, NAMES_A_RUN = 10, 5  # of those with unread logs, unless all are asked for

_VERBS = {"open": "opens", "comment": "comments on", "close": "closes", "reopen": "reopens"}
_COLOURS = {"open": "red", "comment": "yellow", "close": "green", "reopen": "red"}
_NOUNS = {"open": "issue", "comment": "comment", "close": "closing", "reopen": "reopening"}


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def cost_text(cost: Cost, since: datetime) -> str:
    text = (
        f"Replaying {_count(cost.runs, 'run')} since {since:%Y-%m-%d}"
        f" will cost about {_count(cost.requests, 'request')}."
    )
    if cost.available is None:
        return text
    text += f" The quota has {cost.available:,} to spare."
    if cost.requests > cost.available:
        text += " It may stop early; name fewer watches, or give a shorter --since."
    return text


def as_json(found: Replay) -> dict[str, Any]:
    return {
        "events": [asdict(event) | {"at": stamp(event.at)} for event in found.events],
        "unread": len(found.unread),
        "unread_files": [asdict(one) for one in found.unread],
        "notifications": found.notifications,
        "since": stamp(found.since),
        "until": stamp(found.until),
        "stopped": found.stopped or None,
        "requests": found.requests,
        "watches": [
            asdict(watch) | {"since": stamp(watch.since), "error": watch.error or None}
            for watch in found.watches
        ],
    }


def print_replay(found: Replay, *, full: bool) -> None:
    for event in found.events:
        heading = f"{when(event.at)}  {event.watch} {_VERBS[event.action]} issue {event.issue}"
        say(f"{heading}: {event.title}", _COLOURS[event.action], bold=True)
        text = _shown(event, full)
        say(f"{indent(text, '    ')}\n" if text else "")
    for line in (*_unread_lines(found.unread, full), *_watch_lines(found)):
        say(line)
    say(_totals(found), bold=True)


def _shown(event: Event, full: bool) -> str:
    """A comment whole, and of a new issue what shows before its first fold."""
    if full or event.action == "comment":
        return event.text
    if event.action != "open":
        return ""
    top, fold, _ = event.text.partition("<details")
    return f"{top}[--full shows the rest]" if fold else top


def _totals(found: Replay) -> str:
    since = min((one.since for one in found.watches if one.state != "unknown"), default=found.since)
    span = f"From {when(since)} to {when(found.until)}"
    if not found.events:
        return f"{span} the bot would have written nothing, and notified nobody."
    counts: Counter[str] = Counter(event.action for event in found.events)
    written = ", ".join(_count(counts[action], noun) for action, noun in _NOUNS.items())
    days = len({event.at.date() for event in found.events})
    rate = f": {_weekly(found, since):.1f} a week" if found.until - since >= WEEK else ""
    return (
        f"{span}: {written}.\nPeople would have been notified"
        f" {_count(found.notifications, 'time')}, on {_count(days, 'day')}{rate}."
    )


def _weekly(found: Replay, since: datetime) -> float:
    """Notifications a week. Each watch counts by the time that it was replayed, a week at least."""
    began = {watch.name: watch.since for watch in found.watches}
    notified = {(one.issue, one.at): began.get(one.watch, since) for one in found.events}
    return sum(WEEK / max(WEEK, found.until - start) for start in notified.values())


def _watch_lines(found: Replay) -> Iterator[str]:
    for watch in found.watches:
        late = f"; GitHub has nothing of it before {when(watch.since)}"
        held = "".join(f"; held: {reason}" for reason in watch.held)
        yield f"{watch.name} ends as {watch.state}{late * (watch.since > found.since)}{held}"


def _unread_lines(unread: Sequence[Unread], full: bool) -> Iterator[str]:
    if not unread:
        return
    counts = Counter((one.why, one.kind) for one in unread)
    what = ", ".join(_count(count, f"{why} {kind}") for (why, kind), count in counts.items())
    yield f"Not read: {what}. At the time, the bot may have known more."
    runs = [list(of_one) for _, of_one in groupby(unread, lambda u: (u.repo, u.workflow, u.run))]
    for files in runs[: None if full else RUNS_NAMED]:
        names = [one.name for one in files[: None if full else NAMES_A_RUN]]
        more = f" and {len(files) - len(names)} more" if len(files) > len(names) else ""
        yield f"  {files[0].repo} {files[0].workflow}, run {files[0].run}: {', '.join(names)}{more}"
    if len(runs) > RUNS_NAMED and not full:
        yield f"  and {_count(len(runs) - RUNS_NAMED, 'more run')}, which --full names"
    yield ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
