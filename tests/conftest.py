"""Every test starts in an empty folder, with none of the developer's settings."""

import logging
import os
import signal
from pathlib import Path
from tempfile import mkdtemp

import pytest

from bot.cli import session
from bot.core import redact
from bot.core.clock import SimulatedClock
from bot.demo.standin import StandIn

pytest.register_assert_rewrite("tests.story")

from tests.story import START, Story  # noqa: E402

pytest_plugins = ["tests.shortcuts"]

# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def tmp_path(tmp_path_factory):
    """pytest's own lists all earlier tests' folders to number the next, which adds up."""
    return Path(mkdtemp(dir=tmp_path_factory.getbasetemp()))


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GH_", "BOT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(redact, "_known", frozenset())
    monkeypatch.setattr(logging.root, "handlers", list(logging.root.handlers))


@pytest.fixture
def clock(monkeypatch):
    clock = SimulatedClock(START)
    monkeypatch.setattr(session, "clock", clock)
    return clock


@pytest.fixture
def enterprise():
    """Parametrize it with True for a test on Enterprise Server."""
    return False


@pytest.fixture
def story(clock, enterprise, tmp_path, monkeypatch):
    with StandIn(now=clock.now, enterprise=enterprise) as hub:
        yield Story(hub, clock, tmp_path, monkeypatch)


@pytest.fixture
def app(story):
    """The story, told with a GitHub App in place of the token."""
    app = story.hub.app()
    app.install(story.repo)
    story.delenv("GITHUB_TOKEN")
    story.setenv("BOT_APP_ID", str(app.id))
    story.setenv("BOT_APP_PRIVATE_KEY", app.private_key)
    return app
