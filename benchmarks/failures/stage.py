"""Sets up a story outside pytest."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import pytest

from bot.cli import session
from bot.demo.standin import StandIn
from tests.story import START, Story

try:
    from bot.core.clock import SimulatedClock
except ModuleNotFoundError:  # Release 0.3.0, whose score stands beside the present one.
    from bot.model.clock import SimulatedClock


@contextmanager
def staged() -> Iterator[Story]:
    """A story in an empty folder, with none of the developer's settings."""
    clock = SimulatedClock(START)
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        pytest.MonkeyPatch.context() as patch,
        StandIn(now=clock.now) as hub,
    ):
        for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_", "BOT_"))]:
            patch.delenv(name)
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setattr(session, "clock", clock)
        yield Story(hub, clock, Path(folder), patch)


def poll(bot) -> None:
    """One pass, as `bot poll` makes it."""
    [status] = bot.poll(bot.config.watches)
    if status.error:
        raise RuntimeError(status.error)
