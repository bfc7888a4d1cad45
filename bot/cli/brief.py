"""`bot brief`: all that is known of one failure. It writes nothing."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import session
from bot.cli.output import AsJson, note, print_json
from bot.core.errors import BadInput, BotError, Refused

if TYPE_CHECKING:
    from bot.briefs.records import Brief


def brief(
    watch: Annotated[str, typer.Argument(metavar="WATCH", help="The watch's name.")],
    test: Annotated[
        str | None,
        typer.Argument(
            metavar="[TEST]",
            help="A failure's id, or a part of its test's or job's name. Default: the newest.",
        ),
    ] = None,
    job: Annotated[
        str | None,
        typer.Option(
            "--job", metavar="JOB", help="Which of its jobs. Default: where its newest error began."
        ),
    ] = None,
    constraints: Annotated[
        bool,
        typer.Option("--constraints", help="Print only the last good run's versions, for pip -c."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print all that is known of one failure, and how to reproduce it, as Markdown.

    Example: bot brief mori-nightly test_allreduce
    """
    from bot.briefs.context import brief_data
    from bot.briefs.size import worded
    from bot.render.templates import Templates

    if constraints and as_json:
        raise BadInput("give either --constraints or --json")
    _, config = session.load()
    found = _with_live_logs(_stored(config.watch(watch).name, test, job))
    if constraints:
        _print_constraints(found)
        return
    data, text = worded(brief_data(found), Templates(config.templates, config.folder))
    if as_json:
        print_json(data)
    else:
        print(text)


def _stored(name: str, test: str | None, job: str | None) -> "Brief":
    from bot.briefs.store import stored_brief
    from bot.health.own_history import with_own_history

    with session.stored([name]) as (store, [watch]):
        [status] = store.watches.statuses([watch])
        was_read = status.read_at or store.runs.newest(name, 1)  # a dry run stores no status
        if not (was_read and with_own_history(store, [watch])):
            command = session.first_reading(store, [watch])
            raise Refused(f"nothing has been read yet for {name}; run {command} first")
        return stored_brief(store, watch, status, session.clock.now(), test, job)


def _with_live_logs(found: "Brief") -> "Brief":
    """Without GitHub, the brief still has all that is stored."""
    from bot.briefs.collect import with_live_logs

    try:
        with session.running(discovering=False) as bot:
            return with_live_logs(found, bot.github.watched(found.watch), bot.rules)
    except BotError as error:
        return replace(found, gaps=(f"No log could be read: {error}",))


def _print_constraints(found: "Brief") -> None:
    from bot.briefs.context import constraints_of

    if not (lines := constraints_of(found)):
        for gap in found.gaps:
            note(gap)
        why = (
            "its log names no versions, or is not read" if found.leg.last_good else "none is known"
        )
        raise Refused(f"the last good run gives no constraints: {why}")
    print("\n".join(lines))
