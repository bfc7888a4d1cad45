"""`bot demo` as a process, in an empty folder, with settings that would all break it."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from bot.demo.standin import StandIn

pytestmark = pytest.mark.slow


@pytest.fixture
def demo(tmp_path):
    """Starts it. Afterwards it has left no file, and sent nothing to the user's GitHub or proxy."""
    (tmp_path / ".env").write_text("this line is not valid\n")

    @contextmanager
    def start(*arguments):
        with subprocess.Popen(
            [sys.executable, "-m", "bot", "demo", *arguments],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    with StandIn() as theirs:
        environment = os.environ | {
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "PYTHONUTF8": "1",
            "HOME": str(tmp_path),
            "TMPDIR": str(tmp_path),
            "GITHUB_TOKEN": "not a token",
            "github_api_url": theirs.url,
            "BOT_APP_ID": "1",
            "BOT_CONFIG": "absent.yml",
            "BOT_DATABASE_URL": f"sqlite:///{tmp_path}/theirs.db",
            "BOT_DASHBOARD_PASSWORD": "their password",
            "BOT_NOTIFY_URLS": theirs.url.replace("http", "json"),
            "SSL_CERT_FILE": "absent.pem",
            "NO_PROXY": "",
            "no_proxy": "",
            "http_proxy": theirs.url,
            "ALL_PROXY": theirs.url,
        }
        yield start
        assert list(theirs.requests) == []
    assert [path.name for path in tmp_path.iterdir()] == [".env"]


def test_once_tells_the_week_shows_the_issue_and_exits(demo):
    with demo("--once") as process:
        out, err = process.communicate(timeout=120)

    assert (process.returncode, err) == (0, "")
    words = " ".join(out.replace("│", "").split())
    assert "is invented" in words
    assert "ROCm/mori #1: Nightly Wheel Build is failing on main" in words
    assert "Only MI355X_AINIC legs fail." in words
    assert not re.search(r"<!--|</?details|</?sub|\]\(|\x1b", out)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_serves_on_a_free_port_if_its_own_is_taken_and_stops_cleanly(demo, stop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with demo("--port", str(port)) as process:
            url = next(
                found[0] for line in process.stdout if (found := re.search(r"http\S+", line))
            )
            reply = httpx.get(f"{url}/api/watches", trust_env=False, timeout=60)
            process.send_signal(stop)
            _, err = process.communicate(timeout=120)

    assert httpx.URL(url).port != port
    assert len(reply.json()["watches"]) == 6
    assert (process.returncode, err) == (0, "")
