"""`bot serve` as a real process, on real time."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from bot.core.clock import Clock
from bot.demo.standin import StandIn
from tests.story import Story, broken

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


@pytest.fixture
def story(tmp_path, monkeypatch):
    with StandIn() as hub:
        story = Story(hub, Clock(), tmp_path, monkeypatch)
        story.nightly.run(jobs=[broken()])
        yield story


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "bot", "serve", "--port", "0", "--json-logs", *options]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        deadline = threading.Timer(120, process.kill)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.kill()


def log_until(process, *patterns):
    """The messages so far, once each pattern has been seen. Every line must be JSON."""
    messages = ""
    for line in process.stderr:
        messages += json.loads(line)["message"] + "\n"
        if all(re.search(pattern, messages) for pattern in patterns):
            return messages
    raise AssertionError(f"the daemon ended after:\n{messages}")


def test_the_daemon_files_an_issue_reloads_on_sighup_and_stops_on_sigterm(story):
    with serving() as process:
        log = log_until(process, "listening on", "nightly: open: ")
        url = re.search(r"listening on (\S+)", log)[1]
        assert httpx.get(f"{url}/healthz", verify=False, timeout=30).json()["ok"]
        process.send_signal(signal.SIGHUP)
        log_until(process, "reloaded the config; watches: 1")
        process.send_signal(signal.SIGTERM)
        rest = [json.loads(line) for line in process.stderr]
        assert process.wait() == 0
    assert [(entry["level"], entry["message"]) for entry in rest] == [("info", "stopping")]
    assert story.issue.title == "Nightly is failing on main"
    assert story.hub.token not in log


def test_a_dry_run_leaves_github_and_the_database_alone(story):
    with serving("--dry-run") as process:
        log_until(process, "would open: Nightly is failing on main")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert story.hub.writes == []
    assert not story.database.exists()
