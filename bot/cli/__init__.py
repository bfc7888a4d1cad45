"""The `bot` command. Each command imports what it needs when it runs, so that help is quick."""

import sys
from collections.abc import Callable
from typing import Annotated

import typer

from bot.cli import (
    accept,
    bisect,
    brief,
    check,
    decide,
    demo,
    describe,
    dispatch,
    explain,
    failures,
    fixes,
    forget,
    github_app,
    init,
    metrics,
    poll,
    replay,
    report,
    rerun,
    runners,
    serve,
    snooze,
    status,
)
from bot.cli.help import Group, PlainCommand
from bot.cli.output import fail
from bot.core.errors import BadInput, BotError

app = typer.Typer(
    name="bot",
    cls=Group,
    help="Watches GitHub Actions workflows, and keeps one issue for each that is unhealthy.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # it would print local variables, and a token with them
    context_settings={"help_option_names": ["-h", "--help"]},
)
_GROUPS: dict[str, list[Callable[..., None]]] = {
    "Set it up": [demo.demo, replay.replay, init.init, check.check, describe.describe],
    "Keep watch": [serve.serve, poll.poll, forget.forget],
    "Decide": [decide.known, decide.quarantine, accept.accept, snooze.snooze],
    "See how things stand": [status.status, failures.failures, runners.runners, report.report],
    "Find out why": [explain.explain, brief.brief, metrics.metrics, bisect.bisect],
    "Mend it": [fixes.revert, fixes.pin, fixes.unpin],
    "Run things again": [dispatch.dispatch, rerun.rerun],
}
for _group, _commands in _GROUPS.items():
    for _command in _commands:
        app.command(cls=PlainCommand, rich_help_panel=_group)(_command)
app.add_typer(github_app.commands, name="app", cls=Group, rich_help_panel="Set it up")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("nightly-health-bot"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")  # a terminal that lacks a character is no error
    try:
        _run(arguments)
    except BotError as error:
        fail(error)
        sys.exit(error.exit_code)


def _run(arguments: list[str] | None) -> None:
    try:
        app(arguments, prog_name="bot")
    except UnicodeEncodeError:  # Python passes stray bytes on as surrogates
        raise BadInput("an argument or environment variable is not valid UTF-8") from None
    except OSError as error:
        if error.filename is None:
            raise
        raise BadInput(f"{error.filename}: {error.strerror}") from None
