"""Data goes to stdout; progress and errors go to stderr. Nothing printed can steer a terminal."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from bot.core.redact import clean

if TYPE_CHECKING:
    from rich.console import Console

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

COLOURS = {
    "regressed": "yellow",
    "passing": "green",
    "new": "bright_black",
    "unknown": "magenta",
    "failing": "red",
}


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str = "", colour: str | None = None, *, bold: bool = False) -> None:
    typer.secho(clean(text), fg=colour, bold=bold or None)


def note(text: str) -> None:
    typer.echo(clean(text), err=True)


def fail(error: Exception) -> None:
    typer.echo(typer.style("error: ", fg="red", bold=True) + clean(str(error)), err=True)


def counted(number: int, noun: str) -> str:
    """A number and its noun, such as "1 run" or "2 runs"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def print_json(data: object) -> None:
    print(json.dumps(data))


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()
