"""A stand-in on a clock of its own, and a plain HTTP client for one repository."""

from datetime import UTC, datetime, timedelta

import httpx
import pytest

from bot.demo.standin import StandIn


@pytest.fixture
def standin():
    with StandIn(now=lambda: datetime(2026, 8, 13, 12, tzinfo=UTC)) as hub:
        yield hub


@pytest.fixture
def wait(standin):
    def move_clock(**span):
        later = standin.world.now() + timedelta(**span)
        standin.world.clock = lambda: later

    return move_clock


@pytest.fixture
def gpu(standin):
    return standin.repo("acme/gpu")


@pytest.fixture
def api(standin, gpu):
    headers = {"Authorization": f"Bearer {standin.token}"}
    base_url = f"{standin.url}/repos/{gpu.full_name}"
    # Loading certificates would take longer than the test, and nothing here speaks TLS.
    with httpx.Client(base_url=base_url, headers=headers, verify=False) as client:
        yield client
