"""`bot known` and `bot quarantine`: record a decision about failures."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.output import note, say
from bot.core.errors import BadInput
from bot.core.repos import is_bot

if TYPE_CHECKING:
    from bot.commands.decide import Decided, Wish

MOST_NAMED = 20

Watch = Annotated[str, typer.Argument(metavar="WATCH")]
Glob = Annotated[
    str, typer.Argument(metavar="GLOB", help="Tests or jobs: a glob, a part of a name, or an id.")
]
Issue = Annotated[str, typer.Option(metavar="N", help="The issue that tracks them, or its URL.")]
By = Annotated[
    str, typer.Option(metavar="NAME", help="Who decides. Default: the person whose token it is.")
]


def known(
    watch: Watch,
    glob: Glob,
    issue: Issue = "",
    off: Annotated[bool, typer.Option("--off", help="Take the link away.")] = False,
    by: By = "",
) -> None:
    """Link failures to the issue that tracks them.

    Example: bot known nightly "tests/moe/*" --issue 5330
    """
    from bot.commands.decide import Wish

    if bool(issue) == off:
        raise BadInput("give either --issue N or --off")
    _decide(watch, Wish(glob, by, session.clock.now(), quarantine=False, off=off, issue=issue))


def quarantine(
    watch: Watch,
    glob: Glob,
    duration: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DURATION|off]", help="At most 180d. Default: 30d."),
    ] = None,
    issue: Issue = "",
    by: By = "",
) -> None:
    """Set failing tests or jobs aside for a time, so that they keep no issue open.

    Example: bot quarantine nightly test_allreduce 14d --issue 5330
    """
    from bot.commands.decide import Wish, parse_span
    from bot.decisions.records import USUAL_QUARANTINE

    typed = " ".join(duration or ())
    if (off := typed.lower() == "off") and issue:
        raise BadInput("`off` takes no --issue; `bot known --off` takes a link away")
    span = None if off else parse_span(typed) if typed else USUAL_QUARANTINE
    _decide(watch, Wish(glob, by, session.clock.now(), True, off, span, issue))


def _decide(watch: str, wish: "Wish") -> None:
    from dataclasses import replace

    from bot.commands.decide import decide
    from bot.github.budget import Budget
    from bot.reconcile.by_hand import at_the_issue

    with session.running() as bot:
        chosen, login = bot.config.watch(watch), bot.github.identity
        wish = replace(wish, by=wish.by or ("" if is_bot(login) else login))
        with at_the_issue(chosen, bot.collector, bot.templates, Budget.unhurried()) as place:
            collected, writer = place
            wish = replace(wish, at=bot.clock.now())  # GitHub's replies have set the clock by now
            _print(wish, decide(wish, collected, collected.api, writer))
        [status] = bot.poll([chosen])
    if status.error:
        note(f"The decision is recorded; the next pass updates the issue. ({status.error})")


def _print(wish: "Wish", decided: "Decided") -> None:
    made = [
        f"tracked in issue {one.issue.number}"
        if one.issue
        else f"quarantined until {one.until:%Y-%m-%d %H:%M} UTC"
        for one in decided.made
    ]
    undone = "no longer quarantined" if wish.quarantine else "no longer tracked in an issue"
    say(f"{' and '.join(made) or undone}:")
    for one in decided.subjects[:MOST_NAMED]:
        error = one.leg.symptom.cause if one.leg else "waiting for a runner"
        say(f"  {' in '.join(filter(None, (one.test, one.job)))}{f': {error}' if error else ''}")
    if more := len(decided.subjects[MOST_NAMED:]):
        say(f"  and {more} more, which `bot failures` lists")
