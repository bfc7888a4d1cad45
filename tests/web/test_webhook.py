"""POST /webhook on a real server: whatever becomes of the deliveries, GitHub ends up the same."""

import asyncio
import http.client
import json
import signal
import threading
import tracemalloc
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

import httpx
import pytest

from bot.core.clock import SimulatedClock
from bot.database.connection import StoreError
from bot.demo.standin import StandIn
from bot.issues.section import key_of
from bot.service.daemon import Daemon
from bot.web.app import create_app
from bot.web.server import serving
from bot.web.site import Site
from bot.web.webhook import MAX_BODY, Waker
from tests.story import Story, broken
from tests.web.deliveries import SECRET, of_comment, of_run, serve_process, signature, signed

EXAMPLES = Path(__file__).parents[2] / "node_modules/@octokit/webhooks-examples"


class Server:
    def __init__(self, bot, daemon, client):
        self.bot, self.settle, self.client = bot, daemon.settle, client

    def post(self, body, headers):
        return self.client.post("/webhook", content=body, headers=headers)

    def deliver(self, event, payload):
        reply = self.post(*signed(event, payload))
        assert reply.status_code == 202, reply.text
        return reply.json()["woken"]

    @property
    def woken(self):
        return self.bot.store.watches.get("nightly").woken


@contextmanager
def running(story, secret=SECRET):
    """The daemon makes its passes when `settle` is called."""
    story.setenv("BOT_WEBHOOK_SECRET", secret)
    with story.bot() as bot:
        daemon = Daemon(bot)
        site = Site(bot.settings, bot.watches, bot.store, bot.clock, daemon.health)
        with (
            serving(create_app(site), "127.0.0.1", 0) as url,
            httpx.Client(base_url=url, verify=False, timeout=30) as client,
        ):
            yield Server(bot, daemon, client)
        daemon.stop()


@pytest.fixture
def server(story):
    with running(story) as server:
        yield server


def test_a_delivery_opens_the_issue_long_before_the_next_poll(story, app, server):
    server.settle()
    run = story.nightly.run(jobs=[broken()])
    server.settle()
    assert story.repo.issues == []
    asked = len(story.hub.requests)
    assert server.deliver(*of_run(run)) == ["nightly"]
    assert (server.woken, len(story.hub.requests)) == (True, asked)
    server.settle()
    assert story.issue.state == "open"


def test_a_payload_that_lies_changes_nothing(story, server):
    event, payload = of_run(story.nightly.run())
    payload["workflow_run"]["conclusion"] = "failure"
    assert server.deliver(event, payload) == ["nightly"]
    server.settle()
    assert story.hub.writes == []


FATES = {
    "delivered": lambda new, earlier: new,
    "dropped": lambda new, earlier: [],
    "doubled": lambda new, earlier: new + new,
    "reordered": lambda new, earlier: (earlier + new)[::-1],
    "a step late": lambda new, earlier: earlier[-2:],
}


@pytest.mark.parametrize("fate", FATES)
def test_deliveries_of_any_fate_end_in_the_same_state(story, server, fate):
    earlier = []

    def happened(*new):
        for delivery in FATES[fate](list(new), earlier):
            server.deliver(*delivery)
            server.settle()
        earlier.extend(new)
        story.wait(minutes=11)
        server.settle()

    server.settle()
    run = story.nightly.start()
    happened(of_run(run, "in_progress"), of_run(run.finish("failure", [broken()])))
    happened(of_comment(story.issue.comment("alice", "/bot dispatch")))
    [dispatch] = story.nightly.dispatches
    happened(of_run(dispatch.run, "requested"), of_run(dispatch.run.finish("success")))
    assert (story.issue.state, len(story.nightly.dispatches)) == ("closed", 1)
    command, reply, recovery = story.comments
    assert (command, key_of(reply)[:6]) == ("/bot dispatch", "reply:")
    assert dispatch.run.html_url in recovery
    story.assert_settled()


@pytest.mark.slow
def test_a_kill_right_after_the_202_loses_nothing(tmp_path, monkeypatch):
    clock = SimulatedClock(datetime.now(UTC))  # the process reads the real one
    with StandIn(now=clock.now) as hub:
        story = Story(hub, clock, tmp_path, monkeypatch)
        story.setenv("BOT_WEBHOOK_SECRET", SECRET)
        run = story.nightly.run(jobs=[broken()])
        held = hub.hang("GET", "*", times=None)  # so that no pass ends before the kill
        with serve_process() as (process, url):
            body, headers = signed(*of_run(run))
            assert httpx.post(f"{url}/webhook", content=body, headers=headers).status_code == 202
        assert (process.returncode, story.repo.issues) == (-signal.SIGKILL, [])
        held.clear()
        with running(story) as restarted:
            assert restarted.woken
            restarted.settle()
            assert not restarted.woken
        assert story.issue.state == "open"
        story.assert_settled()


def test_only_the_right_signature_over_the_very_bytes_is_taken(story, server):
    body, headers = signed(*of_run(story.nightly.run()))
    right = headers.pop("X-Hub-Signature-256")
    assert server.post(body, headers).status_code == 401
    for wrong in ("sha256=", right[7:], right[:-1], signature(body, "guess"), b"sha256=\xe9"):
        assert server.post(body, headers | {"X-Hub-Signature-256": wrong}).status_code == 401
    for other in (body + b"\n", b"{not json"):
        assert server.post(other, headers | {"X-Hub-Signature-256": right}).status_code == 401
    assert not server.woken
    documented = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert server.post(b"Hello, World!", {"X-Hub-Signature-256": documented}).status_code == 400


def test_a_signed_body_that_is_no_json_object_gets_400(server):
    for body in (b"", b"{", b"[]", b"null", b"\xff{}", b"payload=", b"payload=%ff", b"[" * 10**5):
        assert server.post(*signed("workflow_run", body)).status_code == 400


def test_a_form_body_is_taken_like_json(story, server):
    event, payload = of_run(story.nightly.run())
    payload["note"] = "a&b=c+d \u2713"
    body, headers = signed(event, urlencode({"payload": json.dumps(payload)}).encode())
    reply = server.post(body, headers | {"Content-Type": "application/x-www-form-urlencoded"})
    assert (reply.status_code, server.woken) == (202, True)


def test_other_events_are_answered_and_wake_nothing(server):
    for event in ("ping", "star", ""):
        assert server.deliver(event, {"zen": "Keep it logically awesome."}) == []
    assert not server.woken


def test_a_body_announced_as_too_large_is_refused_before_it_is_sent(server):
    with closing(http.client.HTTPConnection("127.0.0.1", server.client.base_url.port, 30)) as wire:
        wire.request("POST", "/webhook", headers={"Content-Length": str(MAX_BODY + 1)})
        assert wire.getresponse().status == 413


@pytest.mark.parametrize(("megabytes", "status"), [(25, 401), (26, 413)])
def test_a_large_body_from_a_stranger_is_never_held_in_memory(server, megabytes, status):
    piece = b" " * 2**16
    server.deliver("ping", {})
    tracemalloc.start()
    try:
        assert server.post((piece for _ in range(16 * megabytes)), {}).status_code == status
        assert tracemalloc.get_traced_memory()[1] < 5 * 2**20
    finally:
        tracemalloc.stop()


def test_a_body_of_the_largest_size_is_taken(story, server):
    event, payload = of_run(story.nightly.run())
    assert server.deliver(event, json.dumps(payload).encode().ljust(MAX_BODY)) == ["nightly"]


def test_with_no_secret_there_is_no_route(story):
    body, headers = signed(*of_run(story.nightly.run()))
    with running(story, secret="") as server:
        reply = server.post(body, headers | {"X-Hub-Signature-256": signature(body, "")})
        assert (reply.status_code, server.woken) == (404, False)


def test_a_wake_up_that_is_not_committed_is_not_acknowledged(story, monkeypatch):
    def full(*_):
        raise StoreError("the database /srv/bot.db failed: disk is full")

    monkeypatch.setattr("bot.health.status_store.StatusStore.wake", full)
    with running(story) as server:
        reply = server.post(*signed(*of_run(story.nightly.run())))
    assert reply.status_code == 503
    assert "/srv" not in reply.text


def test_deliveries_during_a_commit_share_the_next_and_wait_for_it():
    commits, release = [], threading.Event()

    def commit(names):
        assert release.wait(30), "the commit blocks the event loop"
        commits.append(set(names))
        if len(commits) == 2:
            raise StoreError("locked")

    async def burst():
        waker = Waker(commit)
        wakes = [asyncio.create_task(waker.wake({name})) for name in "aabcc"]
        await asyncio.sleep(0)
        assert not any(wake.done() for wake in wakes)
        release.set()
        return await asyncio.gather(*wakes, return_exceptions=True)

    assert [bool(error) for error in asyncio.run(burst())] == [False, True, False, False, False]
    assert commits == [{"a"}, {"a", "b", "c"}, {"a", "b", "c"}]


@pytest.mark.contract
def test_every_example_payload_from_github_is_answered_and_wakes_only_what_it_concerns(story):
    events = [
        "workflow_run",
        "issue_comment",
        "issues",
        "installation",
        "installation_repositories",
        "ping",
    ]
    examples = [
        (group["name"], payload)
        for source in sorted(EXAMPLES.glob("*/index.json"))
        for group in json.loads(source.read_bytes())
        if group["name"] in events
        for payload in group["examples"]
    ]
    assert {event for event, _ in examples} == set(events)
    watches = [
        {"name": "hello", "repo": "Codertocat/Hello-World", "workflow": "ci.yml"},
        {"name": "octo", "repo": "octo-org/octo-repo", "workflow": "test.yml"},
    ]
    story.configure({"watches": watches})
    woken = {event: set() for event in events}
    with running(story) as server:
        for event, payload in examples:
            names = server.deliver(event, payload)
            form = urlencode({"payload": json.dumps(payload)}).encode()
            assert server.deliver(event, form) == names
            woken[event].update(names)
    assert {event: names for event, names in woken.items() if names} == {
        "workflow_run": {"octo"},
        "installation": {"hello"},
    }
    assert list(story.hub.requests) == []
