"""`bot replay` as a newcomer meets it."""

from collections import Counter
from datetime import timedelta

import pytest

from bot.cli import session
from bot.config import load_settings
from bot.core.clock import Clock
from bot.github.errors import NotSent
from bot.replay.source import Source
from tests.story import broken


def breakage(story):
    story.night()
    story.red_night()
    story.red_night()
    story.night()


@pytest.mark.parametrize("enterprise", [False, True])
def test_a_repository_needs_no_config_and_only_read_access(story):
    breakage(story)
    (story.folder / "bot.yml").unlink()
    story.hub.user("visitor")
    story.repo.grant("visitor", "read")
    story.repo.has_issues = False
    story.setenv("GITHUB_TOKEN", story.hub.personal_token("visitor", actions="read"))

    result = story.cli("replay", "acme/gpu")

    assert result.code == 0
    assert "2026-03-04 03:31 UTC  acme-gpu-nightly opens issue 1: Nightly is failing" in result.out
    assert "ValueError: the tensor is empty" in result.out
    assert "1 issue, 1 comment, 1 closing, 0 reopenings" in result.out
    assert "notified 2 times, on 2 days" in result.out
    assert result.err.index("Replaying 4 runs") < result.err.index("100%")
    assert list(story.folder.iterdir()) == []


def test_it_only_reads_and_each_thing_once_whatever_the_config_asks_for(story):
    story.setenv("BOT_NOTIFY_URLS", f"json://{story.hub.url.partition('//')[2]}/chat")
    story.watch(
        retry={"rerun": "always", "dispatch": ["failing"], "before_issue": True},
        bisect={"branch": "bot/bisect", "auto": True},
        fix={"branch": "bot/fix", "pins": {"file": "constraints.txt"}, "auto": ["pin", "revert"]},
        pull_requests={"comment": True},
        issue={"assignees": ["alice"], "labels": ["ci"]},
    )
    story.night()
    for number in range(3):
        story.repo.commit(f"Change {number}", files=["src/a.py"])
    story.red_night()

    result = story.cli("replay", "--json")

    assert [one["action"] for one in result.json["events"]] == ["open"]
    assert set(result.json["events"][0]) >= {"at", "watch", "action", "title", "text"}
    assert "warning" not in result.err
    asked = Counter((one.method, one.path, str(one.query)) for one in story.hub.requests)
    assert {method for method, _, _ in asked} == {"GET"}
    assert set(asked.values()) == {1}


@pytest.mark.parametrize("method", ["POST", "PATCH", "PUT", "DELETE"])
def test_its_way_to_github_sends_no_write(story, method):
    with pytest.raises(NotSent, match="a replay does not send"):
        Source(load_settings(), story.clock).send(method, "/repos/acme/gpu/issues", None)
    assert not story.hub.requests


def test_an_app_replays_a_renamed_repository_that_files_elsewhere(story, app):
    breakage(story)
    app.install(story.hub.repo("acme/health"))
    story.watch(issue={"repo": "acme/health"})
    story.repo.rename("acme/accelerators")
    assert story.cli("replay", "--json").json["notifications"] == 2


@pytest.mark.slow
def test_a_pattern_is_replayed_with_the_daily_cap(story):
    others = [story.repo.workflow(f"other{number}.yml") for number in range(10)]
    story.configure({"watches": [{"repo": "acme/*", "workflow": "*"}]})
    for _ in range(2):
        story.red_night()
        for workflow in others:
            workflow.run(jobs=[broken()])
    story.wait(hours=1)

    events = story.cli("replay", "--json").json["events"]

    opened = Counter(one["at"][8:10] for one in events if one["action"] == "open")
    assert opened == {"03": 10 + 1, "04": 1}  # with the summary issue


def test_expired_logs_and_artifacts_are_counted_and_named(story):
    story.watch(tests={"artifacts": "junit"})
    run = story.night(jobs=[broken("unit", log=410), broken("gpu")])
    run.upload("junit", {"a.xml": "<testsuite/>"}).expire()
    run.upload("wheels", {"a.whl": "unwanted"}).expire()

    found, text = story.cli("replay", "--json").json, story.cli("replay").out

    assert found["unread"] == 2
    assert {(one["kind"], one["name"], one["why"]) for one in found["unread_files"]} == {
        ("log", "unit", "expired"),
        ("artifact", "junit", "expired"),
    }
    assert "1 expired log" in text and "acme/gpu nightly.yml, run 1: unit, junit" in text


@pytest.mark.parametrize("limit", ["primary", pytest.param("secondary", marks=pytest.mark.slow)])
def test_it_stops_at_the_quota_with_what_it_has(story, limit):
    for _ in range(3):
        breakage(story)
    whole = story.cli("replay", "--json").json
    if limit == "primary":
        story.hub.exhaust(story.hub.token, left=500 + whole["requests"] - 6)
    else:
        story.hub.throttle("GET", "*/logs", skip=3, times=None)

    result = story.cli("replay", "--json")

    events = result.json["events"]
    assert result.code == 1 and "rate limit" in result.json["stopped"]
    assert ("It may stop early" in result.err) == (limit == "primary")
    assert 0 < len(events) < len(whole["events"]) and events == whole["events"][: len(events)]
    assert events[-1]["at"] <= result.json["until"] < whole["until"]


def test_the_period_ends_at_githubs_time_whatever_the_hosts_clock_says(story, monkeypatch):
    breakage(story)
    monkeypatch.setattr(session, "clock", Clock())
    found = story.cli("replay", "--since", "2026-03-03", "--json").json
    assert (found["since"], found["until"][:13]) == ("2026-03-03T00:00:00Z", "2026-03-06T03")
    assert found["events"][0]["at"] == "2026-03-04T03:31:00Z"


def test_a_dry_run_says_the_cost_and_reads_no_log(story):
    breakage(story)
    assert "Replaying 4 runs" in story.cli("replay", "--dry-run").out
    assert not [one for one in story.hub.requests if one.path.endswith("/logs")]


def test_a_watch_that_cannot_be_read_does_not_stop_the_others(story):
    breakage(story)
    watches = [{"repo": "acme/gpu", "workflow": name} for name in ("gone.yml", "nightly.yml")]
    story.configure({"watches": watches})
    result = story.cli("replay")
    assert result.code == 1 and "has no workflow 'gone.yml'" in result.err
    assert "notified 2 times" in result.out


def test_a_watch_is_given_up_while_github_keeps_failing(story):
    breakage(story)
    story.hub.fail("GET", f"*/runs/{story.nightly.runs[-1].id}/*", status=500, times=None)
    result = story.cli("replay", "--json")
    assert result.json["events"][0]["action"] == "open"
    assert result.code == 1 and "500" in result.json["watches"][0]["error"]


@pytest.mark.parametrize(
    ("arguments", "watch", "words"),
    [
        (["acme/nothing"], {}, "there is no repository acme/nothing"),
        (["nightli"], {}, "did you mean 'nightly'"),
        (["nightly", "acme/gpu"], {}, "either watches or repositories"),
        (["-w", "nightly.yml"], {}, "--workflow goes with OWNER/REPO"),
        (["--since", "soon"], {}, "--since"),
        ([], {"branch": "mian"}, "has no branch 'mian'"),
        ([], None, "bot replay OWNER/REPO"),
    ],
)
def test_bad_input_is_named(story, arguments, watch, words):
    (story.folder / "bot.yml").unlink() if watch is None else story.watch(**watch)
    result = story.cli("replay", *arguments)
    assert result.code == 2 and words in result.err


def test_progress_shows_while_the_first_passes_read_the_past(story):
    other = story.repo.workflow("other.yml")
    for _ in range(8):
        story.night()
        other.run()
    shown = story.cli("replay", "acme/gpu", "--since", "2d").err
    assert f"%  {story.clock.now() - timedelta(days=2):%Y-%m-%d}" in shown.splitlines()[2]
    assert f"100%  {story.clock.now():%Y-%m-%d}" in shown
