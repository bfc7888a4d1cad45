"""Sets up a story outside pytest."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import pytest

from bot.core.clock import SimulatedClock
from bot.demo.standin import StandIn
from tests.story import START, Story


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
        yield Story(hub, clock, Path(folder), patch)
