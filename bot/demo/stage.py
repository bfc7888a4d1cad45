"""The real daemon and the stand-in GitHub on one simulated clock, apart from the user's set-up."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime

from pydantic import SecretStr

from bot.config import Config, Settings
from bot.core.clock import SimulatedClock
from bot.demo import projects
from bot.demo.standin import StandIn, Workflow
from bot.service.assembly import Bot, open_bot
from bot.service.daemon import Daemon


@dataclass(frozen=True)
class Stage:
    clock: SimulatedClock
    hub: StandIn
    bot: Bot
    daemon: Daemon
    workflows: dict[str, Workflow]  # by the watch's name


@contextmanager
def open_stage(config: Config, start: datetime) -> Iterator[Stage]:
    clock = SimulatedClock(start)
    with ExitStack() as stack:
        stack.enter_context(_own_environment())
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="bot-demo-"))
        hub = stack.enter_context(StandIn(now=clock.now))
        hub.permit(contents="write", pull_requests="write")
        workflows = {watch.name: projects.install(hub, watch) for watch in config.watches}
        settings = Settings(
            github_api_url=hub.url,
            github_token=SecretStr(hub.token),
            bot_database_url=SecretStr(f"sqlite:///{folder}/bot.db"),
        )
        bot = stack.enter_context(open_bot(settings, config, clock))
        daemon = Daemon(bot)
        stack.callback(daemon.stop)
        yield Stage(clock, hub, bot, daemon, workflows)


@contextmanager
def _own_environment() -> Iterator[None]:
    before = dict(os.environ)
    for name in before:
        capitals = name.upper()
        if capitals.startswith(("BOT_", "GITHUB_", "GH_", "SSL")) or capitals.endswith("_PROXY"):
            del os.environ[name]
    os.environ["NO_PROXY"] = "*"  # or macOS and Windows would fall back on the system's proxy
    try:
        yield
    finally:
        del os.environ["NO_PROXY"]
        os.environ.update(before)
