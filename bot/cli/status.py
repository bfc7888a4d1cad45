"""`bot status`: what is stored, and how old it is."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.output import COLOURS, AsJson, note, print_json, say
from bot.core.durations import format_duration
from bot.core.errors import BadInput, did_you_mean
from bot.core.redact import clean
from bot.health.records import State

if TYPE_CHECKING:
    from bot.health.status import Status


def status(
    watches: Annotated[
        list[str] | None, typer.Argument(metavar="WATCH", help="Names or globs. Default: all.")
    ] = None,
    states: Annotated[
        list[str] | None,
        typer.Option(
            "--state", metavar="STATE", help="Show only these states. `unhealthy` is every bad one."
        ),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if any watch shown is unhealthy or unknown.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what the last passes found, without asking GitHub.

    Example: bot status 'acme-gpu-*' --state failing,stuck
    """
    from bot.reconcile.store import Store
    from bot.service.matching import unmatched_patterns

    wanted = _states(states or ())
    settings, config = session.load()
    with closing(Store(settings.database_url, session.clock)) as store:
        stored = store.watches.statuses(config.select(watches or ()))
        left = [] if watches else store.watches.left_behind(config.watches, settings.bot_config)
        unmatched = unmatched_patterns(config, store)
    statuses = [replace(one, actions=()) for one in stored if one.state in wanted]
    if as_json:
        rows = [{"name": one.name, "repo": one.repo, "issue_url": one.issue_url} for one in left]
        print_json({"watches": [one.as_json() for one in statuses], "left_behind": rows})
    else:
        print_statuses(statuses, now=session.clock.now())
        if stored and not statuses:
            say("No watch is in that state.")
        for one in left:
            say(f"{one.name} has left the config, but {one.issue_url} is open.", "yellow")
            say(f"  `bot forget {one.name}` closes it.")
    for pattern in unmatched:
        note(f"warning: {pattern.label} has matched nothing so far; `bot check` looks it up")
    if check and not (stored and all(one.state.healthy for one in statuses)):
        raise typer.Exit(1)


def _states(typed: Sequence[str]) -> set[State]:
    """The states that `--state` names, or all. Raises BadInput."""
    known = {state.value: {state} for state in State}
    known["unhealthy"] = {state for state in State if not state.healthy}
    words = " ".join(typed).lower().replace(",", " ").split()
    for word in words:
        if word not in known:
            hint = did_you_mean(word, known) or f"; choose from {', '.join(known)}"
            raise BadInput(f"{word!r} is not a state{hint}")
    return {state for word in words for state in known[word]} or set(State)


def print_statuses(
    statuses: Sequence["Status"],
    *,
    now: datetime | None = None,
    dry_run: bool = False,
) -> None:
    """Prints a line for each, and what it did. With `now`, each says how old it is."""
    width = max((len(one.name) for one in statuses), default=0)
    for one in statuses:
        state = typer.style(f"{one.state:<9}", fg=COLOURS.get(one.state, "yellow"))
        age = ""
        if now and one.checked_at:
            age = f" (checked {format_duration(now - one.checked_at)} ago)"
        typer.echo(f"{one.name:<{width}}  {state}  {clean(one.reason)}{age}")
        done = ", ".join(a.kind.replace("_", " ") for a in one.actions if a.kind != "preview")
        for label, text in (
            ("would" if dry_run else "did", done),
            *(("held", reason) for reason in one.held),
            ("error", one.error if one.error != one.reason else ""),
            ("bisect", str(one.bisect or "")),
            ("fix", str(one.fix or "")),
            ("issue", one.issue_url),
        ):
            if text:
                say(f"{'':<{width}}  {label:>9}  {text}")
