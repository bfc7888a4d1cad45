"""What a visitor without the password can learn."""

import re
import threading
from dataclasses import replace

import pytest

from bot.core.daemon_health import Health
from bot.demo.standin import Job
from bot.experiments.records import Experiment, ExperimentState, Sought
from bot.github import owners
from bot.github.budget import Budget
from bot.service.daemon import Daemon
from bot.web import access
from tests.story import broken, log
from tests.web.visiting import LOGIN, PASSWORD, visit, watching, words

LISTS = ("/", "/failures", "/runners", "/report", "/api/watches", "/api/failures", "/metrics")


def seen(client, name):
    """Every answer that could tell of the watch."""
    paths = [*LISTS, f"/?q={name}", f"/failures?watch={name}", f"/api/failures?watch={name}"]
    paths += [f"/watches/{name}", f"/api/watches/{name}/metrics", f"/badge/{name}.svg", "/healthz"]
    return {path: ((got := client.get(path)).status_code, got.text) for path in paths}


def private_nightly(story):
    nightly = story.hub.repo("acme/skunk", private=True).workflow("nightly.yml")
    nightly.run(jobs=[broken("secret-job", runner="skunk-node")])


@pytest.mark.parametrize(
    "hidden",
    [
        {"repo": "acme/skunk"},
        {"repo": "acme/gpu", "issue": {"repo": "acme/skunk"}},
        {"repo": "acme/unreadable"},
    ],
    ids=["private", "filed in private", "never read"],
)
def test_a_hidden_watch_changes_no_byte_of_any_answer(story, hidden):
    private_nightly(story)
    story.night()
    public = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"watches": [public, public | hidden | {"name": "skunk"}]})
    story.poll_all()
    with visit(story) as client:
        with_it = seen(client, "skunk")
    story.watch()
    with visit(story) as client:
        assert seen(client, "skunk") == with_it
    assert "acme/gpu" in with_it["/"][1]


def test_an_empty_page_says_what_to_do(story):
    story.watch(repo="acme/unreadable")
    story.poll_once()
    with visit(story) as client:
        page = client.get("/").text
    assert "<code>bot status</code> lists them all" in page
    assert "All is well" not in page


@pytest.mark.parametrize(
    "fault",
    [None, ("*/acme/gpu", 404), ("*/runs", 500)],
    ids=["plainly", "out of the token's sight", "in a pass that fails"],
)
def test_a_repository_that_turns_private_disappears(story, fault):
    def shown():
        story.wait(hours=2)
        story.poll_once()
        with visit(story) as client:
            return len(client.get("/api/watches").json()["watches"])

    story.night()
    assert shown() == 1
    story.repo.private = True
    if fault:
        story.hub.fail("GET", fault[0], status=fault[1], times=None)
    assert shown() == 0
    story.repo.private = False
    story.hub.heal()
    assert shown() == 1


def test_a_watch_disappears_when_its_issues_repository_is_out_of_sight(story):
    story.hub.repo("acme/issues")
    story.watch(issue={"repo": "acme/issues"})
    story.red_night()
    story.poll_once()
    story.hub.fail("GET", "*/acme/issues", status=404, times=None)
    story.poll_once()
    with visit(story) as client:
        assert client.get("/api/watches").json() == {"watches": []}


def test_an_error_is_not_quoted_since_it_may_name_a_private_repository(story):
    story.night()
    story.poll_once()
    story.hub.fail("GET", "*/runs", 422, "acme/skunk is in the way", times=None)
    assert "skunk" in story.poll_once().error
    with visit(story) as client:
        answers = seen(client, "nightly")
    assert "met an error" in answers["/watches/nightly"][1]
    assert "skunk" not in str(answers)


def test_a_watch_moved_from_a_private_repository_brings_nothing_along(story):
    private_nightly(story)
    story.watch(repo="acme/skunk")
    story.poll_once()
    with story.bot() as bot:
        search = Experiment(
            "cli:1", bot.clock.now(), Sought("secret-job", ""), "a", "b", 1, 2, 1, ""
        )
        bot.store.experiments.put(
            "nightly", replace(search, state=ExperimentState.FOUND, wound_up=True)
        )
    story.watch()
    story.nightly.run()
    story.poll_once()
    with visit(story) as client:
        answers = seen(client, "nightly")
    assert answers["/watches/nightly"][0] == 200
    assert "secret-job" not in str(answers)
    assert "skunk" not in str(answers)


def test_logs_that_the_issue_may_not_quote_need_the_password(story):
    story.watch(
        issue={"logs": False}, metrics=[{"job": "*", "match": r"(?P<name>hush\w+) (?P<value>9)"}]
    )
    story.night(jobs=[Job(log=log("hush_rate 9"))])
    story.red_night("FAILED tests/test_a.py::test_hush - ValueError: hush")
    story.poll_once()
    with visit(story) as client:
        answers = seen(client, "nightly")
        assert "No failure fits" in client.get("/failures?q=hush").text
        assert "Test failure" in client.get("/failures?q=nightly").text
    assert "Test failure" in answers["/watches/nightly"][1]
    assert "hush" not in str(answers)
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    with visit(story) as client:
        page = client.get("/watches/nightly", auth=LOGIN).text
        assert "test_hush" in page and "hush_rate" in page
        assert "test_hush" in client.get("/failures?q=hush", auth=LOGIN).text


def test_no_log_is_quoted_between_turning_logs_off_and_the_next_pass_that_reads_github(story):
    story.night()
    story.red_night("FAILED tests/test_a.py::test_hush - ValueError: hush")
    story.poll_once()
    story.watch(issue={"logs": False})
    story.setenv("GITHUB_TOKEN", "revoked")
    for _ in ("before any pass", "after one that failed"):
        with visit(story) as client:
            assert "hush" not in str(seen(client, "nightly"))
        assert story.poll_once().error
    story.setenv("GITHUB_TOKEN", story.hub.token)
    story.poll_once()
    with visit(story) as client:
        answers = seen(client, "nightly")
    assert (answers["/watches/nightly"][0], "hush" in str(answers)) == (200, False)


def test_trouble_with_the_config_and_watches_that_left_it_name_nothing_private(story, monkeypatch):
    private_nightly(story)
    story.red_night()
    watching(story, "gpu", "skunk")
    story.poll_all()
    story.watch(name="other")
    health = Health((), {}, {}, "bot.yml:3: skunk-key is unknown", ("skunk-org/* is unreadable",))
    monkeypatch.setattr(Daemon, "health", lambda _: health)
    with visit(story) as client:
        page = client.get("/").text
    for phrase in ("config was refused", "could not be listed", "bot forget gpu"):
        assert phrase in page
    assert "skunk" not in page
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    with visit(story) as client:
        page = client.get("/", auth=LOGIN).text
    for phrase in ("skunk-key", "skunk-org", "bot forget skunk"):
        assert phrase in page


def test_kept_figures_are_renewed_and_never_outlast_a_watch_turning_private(story, monkeypatch):
    def runners_of(client):
        return set(re.findall(r'<th scope="row"><a [^>]*>(\w+)', client.get("/runners").text))

    monkeypatch.setattr(access, "FEW_WATCHES", 0)
    watching(story, "gpu", "skunk")
    story.hub.repo("acme/skunk").workflow("nightly.yml").run(jobs=[Job(runner="secret")] * 2)
    story.poll_all()
    with visit(story) as client:
        assert runners_of(client) == {"secret"}
        story.night(jobs=[Job(runner="added")] * 2)
        story.poll_all()
        assert "worked out 15h 30m ago" in words(client.get("/runners"))
        for thread in threading.enumerate():
            if thread.name == "memo":
                thread.join()
        assert runners_of(client) == {"secret", "added"}
        client.site.store.watches.hide("skunk")
        assert runners_of(client) == {"added"}


def test_the_activity_goes_when_a_watch_stops_quoting_logs(story):
    story.watch()
    story.red_night()
    story.poll_once()
    with story.bot() as bot:
        assert bot.store.watches.activity("nightly")
    story.watch(issue={"logs": False})
    story.wait(minutes=30)
    story.poll_once()
    with story.bot() as bot:
        assert [one.kind for one in bot.store.watches.activity("nightly")] == ["edit"]


def test_the_text_of_a_dry_run_needs_the_password(story):
    story.watch()
    story.red_night()
    with story.bot() as bot:
        bot.runner.pass_if_due(bot.config.watches[0], Budget(), dry_run=True)
    with visit(story) as client:
        (action,) = client.get("/api/watches").json()["watches"][0]["actions"]
    assert action["kind"] == "open" and "body" not in action


@pytest.mark.parametrize("status", [403, 451])
def test_a_repository_that_github_refuses_disappears(story, status):
    story.red_night()
    story.poll_once()
    story.hub.fail("GET", "*/acme/gpu", status=status, times=None)
    story.wait(hours=2)
    story.poll_once()
    with visit(story) as client:
        assert "acme/gpu" not in str(seen(client, "nightly"))


@pytest.mark.parametrize("is_listed", [True, False])
def test_what_a_pattern_has_lost_sight_of_needs_the_password(story, monkeypatch, is_listed):
    story.configure({"watches": [{"repo": "acme/*", "workflow": "*"}]})
    story.red_night()
    story.cli("poll")
    story.repo.private = True
    story.hub.fail("GET", "/repos/acme/gpu*", status=404, times=None)
    if not is_listed:
        monkeypatch.setattr(owners, "repositories", lambda *_: [])
    story.cli("poll")
    with visit(story) as client:
        assert "acme/gpu" not in client.get("/").text
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    with visit(story) as client:
        assert "bot forget acme-gpu-nightly" in client.get("/", auth=LOGIN).text


def test_a_watch_is_public_for_only_a_day_after_github_said_so(story):
    private_nightly(story)
    watching(story, "gpu", "skunk")
    story.red_night()
    story.poll_all()
    story.setenv("GITHUB_TOKEN", "revoked")
    for hours, is_shown in ((23, True), (2, False)):
        story.wait(hours=hours)
        assert story.poll_once().error
        with visit(story) as client:
            assert ("acme/gpu" in str(seen(client, "gpu"))) == is_shown
            for path in ("/", "/report", "/failures", "/runners"):
                assert ("1 watch is hidden" in words(client.get(path))) != is_shown
            hidden = 0 if is_shown else 1  # or an alert would end, as if the watch were mended
            assert f"bot_watches_hidden {hidden}.0" in client.get("/metrics").text
            for path in ("/api/watches", "/api/failures"):
                assert client.get(path).json().get("hidden", 0) == hidden
            assert "Nothing is failing" not in words(client.get("/failures"))
    story.setenv("GITHUB_TOKEN", story.hub.token)
    story.poll_all()
    with visit(story) as client:
        assert "acme/gpu" in (page := words(client.get("/"))) and "hidden" not in page


def test_a_watch_that_left_the_config_needs_the_password_after_a_day(story):
    story.red_night()
    story.poll_once()
    story.hub.repo("acme/cpu").workflow("nightly.yml")
    watching(story, "cpu")
    for hours, is_shown in ((23, True), (2, False)):
        story.wait(hours=hours)
        story.poll_once()
        with visit(story) as client:
            assert ("acme/gpu" in client.get("/").text) == is_shown
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    with visit(story) as client:
        assert "bot forget nightly" in client.get("/", auth=LOGIN).text
