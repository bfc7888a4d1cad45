"""`bot demo`: the whole bot against the stand-in GitHub."""

import signal
import threading
from typing import Annotated

import typer

from bot.cli.logs import configure_logging

# SIGHUP is the terminal's window closing. Windows lacks it.
_STOPS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


def demo(
    once: Annotated[
        bool, typer.Option("--once", help="Play the week quickly and exit, with no dashboard.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The dashboard's; a free one if it is taken.")
    ] = 8080,
) -> None:
    """Watch the bot work through an invented week. Needs no token, config or network.

    Example: bot demo --once
    """
    stop = threading.Event()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in _STOPS}
    try:
        from bot.demo.play import play

        configure_logging(daemon=False)
        play(once=once, port=port, stop=stop)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
