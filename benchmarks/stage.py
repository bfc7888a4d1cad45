"""The tests' small world, for a benchmark: a simulated clock, the stand-in GitHub and the bot."""

import os
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from bot.cli import session
from bot.core.clock import SimulatedClock
from bot.demo.standin import StandIn
from tests.story import START, Story


@contextmanager
def new_story(clock=None):
    clock = clock or SimulatedClock(START)
    with (
        TemporaryDirectory() as folder,
        StandIn(now=clock.now, keep_requests=0) as hub,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_", "BOT_"))]:
            patch.delenv(name)
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.chdir(folder)  # away from any `.env`
        patch.setattr(session, "clock", clock)
        yield Story(hub, clock, Path(folder), patch)
