"""What was stored under a watch's name for another repository, workflow or branch is not shown."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from bot.demo.standin import Job
from tests import workflows
from tests.numbers.test_regressions import SCORE
from tests.story import broken, log
from tests.upgrades.history import FORMATS
from tests.upgrades.test_formats import restore_database
from tests.web.visiting import LOGIN, PASSWORD, failure_pages, visit

METRICS = [SCORE | {"limit": 0.72}]
# Parts of the first subject's error, job, runner, value and links.
TRACES = ("tensor is empty", "oldjob", "oldbox", "0.613", "/actions/runs/", "gpu/issues/")
COMMANDS = ("status", "failures", "report", "runners", "metrics nightly", "brief nightly")
PAGES = ("/", "/watches/nightly", "/failures", "/runners", "/report", "/api/watches")
ELSEWHERE = {"repo": "acme/cpu"}, {"workflow": "other.yml"}, {"branch": "release"}
each_move = pytest.mark.parametrize("elsewhere", ELSEWHERE, ids=lambda keys: next(iter(keys)))


@pytest.fixture
def pages(story):
    """Polls a red nightly that has numbers, and gives the paths of all that shows it."""
    story.setenv("BOT_DASHBOARD_PASSWORD", PASSWORD)
    story.hub.repo("acme/cpu").workflow("nightly.yml")
    story.repo.workflow("other.yml", workflows.ON_PUSH)
    story.repo.branch("release")
    story.watch(metrics=METRICS)
    story.night(jobs=[Job("eval", log=log("score: 0.8")), Job("oldjob", runner="oldbox")])
    story.night(jobs=[Job("eval", log=log("score: 0.613")), broken("oldjob", runner="oldbox")])
    story.poll_once()
    with visit(story) as client:
        client.auth = LOGIN
        return (*PAGES, "/api/failures", "/api/watches/nightly/metrics", *failure_pages(client))


def traces(story, pages):
    """Each command or page that shows something of the first subject, with what it shows."""
    shown = {one: story.cli(*one.split(), "--json").out for one in COMMANDS}
    with visit(story) as client:
        shown |= {path: client.get(path, auth=LOGIN).text for path in pages}
    found = {where: [one for one in TRACES if one in text] for where, text in shown.items()}
    return {where: these for where, these in found.items() if these}


@each_move
def test_nothing_shows_until_the_config_points_back(story, pages, elsewhere):
    before = traces(story, pages)
    assert set(before) == {*COMMANDS, *pages}
    story.watch(metrics=METRICS, **elsewhere)
    assert traces(story, pages) == {}
    assert story.cli("status", "--json").json["watches"][0]["reason"] == "not checked yet"
    assert "Nothing has been read yet" in story.cli("failures").err
    assert story.cli("report", "--json").json["runs"] == 0
    story.watch(metrics=METRICS)
    assert traces(story, pages) == before


@each_move
@pytest.mark.parametrize("how", ["dry run", "poll", "failed poll"])
def test_nothing_shows_after_a_look_at_the_new_subject(story, pages, elsewhere, how):
    story.issue.close("not_planned")  # or it would rightly be linked still
    story.watch(metrics=METRICS, **elsewhere)
    if how == "failed poll":
        story.hub.fail("GET", "/repos/*", times=None)
    story.poll_once(dry_run=how == "dry run")
    assert traces(story, pages) == {}


def test_the_numbers_of_a_branch_are_back_when_the_watch_is(story, pages):
    for branch in ("release", "main"):
        story.watch(metrics=METRICS, branch=branch)
        story.poll_once()
    assert [one["after"] for one in story.cli("report", "--json").json["regressions"]] == [0.613]


@each_move
@pytest.mark.parametrize("command", ["check", "poll --dry-run"])
def test_trying_an_edit_of_the_config_erases_nothing(story, pages, elsewhere, command):
    before = traces(story, pages)
    story.watch(metrics=METRICS, **elsewhere)
    assert "history stays" in story.cli(*command.split()).err
    story.watch(metrics=METRICS)
    assert traces(story, pages) == before


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("explain nightly", "newjob"),
        ("rerun nightly --dry-run", "acme/cpu"),
        ("bisect nightly --dry-run", "run `bot poll` first"),
        ("metrics nightly", "run `bot poll` first"),
        ("failures", "run `bot poll`."),
    ],
)
def test_no_command_erases_the_history_ahead_of_a_pass(story, pages, command, answer):
    before = traces(story, pages)
    story.hub.repo("acme/cpu").workflow("other.yml").run(jobs=[broken("newjob")])
    story.watch(metrics=METRICS, repo="acme/cpu", workflow="other.yml", bisect={"branch": "b/b"})
    told = story.cli(*command.split())
    story.watch(metrics=METRICS)
    assert traces(story, pages) == before
    assert answer in told.out + told.err


def test_the_history_keeps_its_subject_when_other_events_count(story):
    story.red_night()
    story.poll_once()
    story.watch(events=["schedule", "push"])
    story.poll_once()
    story.watch(repo="acme/cpu")
    assert story.cli("report", "--json").json["runs"] == 0


def test_what_only_a_dry_run_has_stored_gives_way_to_the_next(story):
    story.hub.repo("acme/cpu").workflow("nightly.yml").run(jobs=[broken()])
    story.night()
    story.poll_once(dry_run=True)
    story.watch(repo="acme/cpu")
    story.poll_once(dry_run=True)
    assert "tensor is empty" in story.cli("failures").out
    story.watch()
    assert story.cli("failures", "--json").json == {"failures": []}


@pytest.mark.parametrize(
    "spelling",
    [{}, {"repo": "ACME/cuda"}, {"workflow": "nightly"}, {"branch": "main"}],
    ids=["the old name", "the new name", "no ending", "the default branch"],
)
def test_a_renamed_repository_and_another_spelling_are_the_same_subject(story, spelling):
    story.red_night()
    story.repo.rename("acme/cuda")
    story.poll_once()
    story.watch(**spelling)
    assert "failing" in story.cli("status").out
    assert "tensor is empty" in story.cli("failures").out


@each_move
def test_a_database_of_the_last_release_knows_its_subjects(story, elsewhere):
    restore_database(story, FORMATS / "0.3.0")
    story.watch(**elsewhere)
    assert "not checked yet" in story.cli("status").out
    assert story.cli("failures", "--json").json == {"failures": []}
    story.watch()
    assert "failing" in story.cli("status").out
    assert story.cli("failures", "--json").json["failures"]


def test_it_knows_the_former_name_of_a_repository_from_githubs_stored_reply(story):
    restore_database(story, FORMATS / "0.3.0")
    reply = zlib.compress(json.dumps({"value": {"name": "acme/gpu"}}).encode())
    with closing(sqlite3.connect(story.database)) as database, database:
        row = (f"etag:{story.hub.url}/repos/acme/Former", 2e9, reply)
        database.execute("INSERT INTO cache (key, expires_at, data) VALUES (?, ?, ?)", row)
    story.watch(repo="acme/Former")
    assert "failing" in story.cli("status").out


@each_move
def test_another_config_may_not_take_a_name_and_erase_its_history(story, pages, elsewhere):
    before, first, second = traces(story, pages), story.folder / "bot.yml", story.folder / "b.yml"
    watch = {"name": "nightly", "repo": "acme/gpu", "workflow": "nightly.yml"}
    second.write_text(json.dumps({"watches": [watch | elsewhere]}))
    story.setenv("BOT_CONFIG", str(second))
    for command in ("poll --dry-run", "poll", "check"):
        refused = story.cli(*command.split())
        assert (refused.code, str(first) in refused.out + refused.err) == (2, True)
    story.setenv("BOT_CONFIG", str(first))
    assert traces(story, pages) == before

    story.watch(name="renamed")
    story.setenv("BOT_CONFIG", str(second))
    assert story.cli("poll", "--dry-run").code == 0


def test_two_configs_may_share_a_watch(story):
    story.red_night()
    story.poll_once()
    copy = story.folder / "copy.yml"
    copy.write_text("watches: [{name: nightly, repo: acme/gpu, workflow: nightly, branch: main}]")
    story.setenv("BOT_CONFIG", str(copy))
    assert story.cli("poll").code == 0


def test_a_config_with_a_short_history_prunes_nothing_that_another_still_wants(story):
    for _ in range(35):
        story.night()
    story.poll_once()
    story.repo.workflow("other.yml")
    second = story.folder / "b.yml"
    second.write_text("{history: 1d, watches: [{repo: acme/gpu, workflow: other.yml}]}")
    story.setenv("BOT_CONFIG", str(second))
    story.poll_once()
    with story.bot() as bot:
        assert len(bot.store.runs.since("nightly")) == 35
