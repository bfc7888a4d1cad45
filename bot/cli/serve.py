"""`bot serve`: the daemon."""

import logging
import signal
import tempfile
import threading
from contextlib import ExitStack
from typing import Annotated

import typer

from bot.cli import session
from bot.cli.logs import configure_logging

log = logging.getLogger(__name__)


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing to GitHub.")] = False,
    json_logs: Annotated[
        bool, typer.Option("--json-logs", "--json", help="Log one JSON object a line.")
    ] = False,
) -> None:
    """Watch the workflows until stopped, and serve the dashboard and the webhook.

    It takes up an edited config by itself, and on SIGHUP.

    Example: bot serve --host 0.0.0.0 --port 8080
    """
    stop, hangup = threading.Event(), threading.Event()
    if hasattr(signal, "SIGHUP"):  # Windows has none
        signal.signal(signal.SIGHUP, lambda *_: hangup.set())
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())

    from pydantic import SecretStr

    from bot.service.assembly import open_bot
    from bot.service.daemon import Daemon
    from bot.web.app import create_app
    from bot.web.server import ease_the_collector, serving
    from bot.web.site import Site

    configure_logging(daemon=True, as_json=json_logs)
    settings, config = session.read_files()
    with ExitStack() as stack:
        if dry_run:  # on the real database it would take passes away from the real daemon
            scratch = f"sqlite:///{stack.enter_context(tempfile.TemporaryDirectory())}/bot.db"
            update = {"bot_database_url": SecretStr(scratch), "bot_notify_urls": None}
            settings = settings.model_copy(update=update)
        bot = stack.enter_context(open_bot(settings, config, session.clock))
        daemon = Daemon(bot, dry_run=dry_run)
        stack.callback(daemon.stop)
        site = Site(settings, bot.watches, bot.store, bot.clock, daemon.health)
        url = stack.enter_context(serving(create_app(site), host, port))
        ease_the_collector()
        daemon.start()
        log.info("watches: %d; listening on %s", len(bot.watches), url)
        while not stop.wait(0.25):
            if hangup.is_set():
                hangup.clear()
                daemon.updater.reloader.request()
        log.info("stopping")
