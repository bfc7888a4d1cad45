"""This version opens whatever an earlier one left behind, whole, and carries on from it."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from bot.core.serialization import from_json, to_json
from bot.core.writes import Write
from bot.database import tables
from bot.health.status import Snooze, Status
from bot.issues import section
from bot.issues.records import MARKER_VERSION, Marker
from tests.upgrades.history import API, FORMATS, live_through

SAVED = sorted(FORMATS.iterdir())
each_format = pytest.mark.parametrize("saved", SAVED, ids=lambda folder: folder.name)


def read(saved, name):
    return (saved / name).read_text(encoding="utf-8")


def restore_issue(story, saved):
    live_through(story, poll=lambda: None)
    story.repo.open_issue("Nightly is failing on main", read(saved, "issue.md"), by="nightly-bot")
    for comment in json.loads(read(saved, "comments.json")):
        story.issue.comment(comment["by"], comment["body"]).id = comment["id"]
    story.wait(minutes=1)


def restore_database(story, saved):
    with closing(sqlite3.connect(story.database)) as database:
        database.executescript(read(saved, "database.sql").replace(API, story.hub.url))


def leaves(data, path=()):
    if not isinstance(data, dict | list):
        return {(path, data)}
    items = data.items() if isinstance(data, dict) else enumerate(data)
    return {leaf for key, value in items for leaf in leaves(value, (*path, key))}


def plain(record):
    return json.loads(to_json(type(record), record))


def assert_nothing_dropped(shape, text):
    """A renamed field would be passed over in silence."""
    assert leaves(json.loads(text)) - leaves(plain(from_json(shape, text))) == set()


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_the_one_status_and_the_cached_runs_and_logs_become_records_and_rows(story, release):
    restore_database(story, FORMATS / release)
    with closing(sqlite3.connect(story.database)) as database:
        [(status,)] = database.execute("SELECT status FROM watches")
        rows = database.execute("SELECT key, data FROM cache")
        cached = {key: json.loads(zlib.decompress(data)) for key, data in rows}
    status = json.loads(zlib.decompress(status) if release == "0.2.0" else status)
    del status["memory"]["newest_run"]  # the rows of runs now tell that
    status["evidence"].pop("comparison")  # the next pass derives it from the failures' ranges
    with story.bot() as bot:
        stored, store = bot.store.watches.get("nightly"), bot.store
        memory, evidence = plain(stored.notes), plain(store.evidence.get("nightly"))
        rows = store.runs.since("nightly")
        runs = store.jobs.with_jobs(store.jobs.with_attempts([row.run for row in rows]))
        logs = store.logs.of_runs([run.id for run in runs])
    whole = memory | plain(stored.overview) | plain(stored.status)
    assert leaves(status) - leaves(whole | {"memory": memory, "evidence": evidence}) == set()
    assert [plain(run) for run in runs] == cached["runs:nightly"]
    old_logs = {int(key.split(":")[-1]): log for key, log in cached.items() if key[:4] == "log:"}
    assert len(old_logs) == 3
    assert leaves(old_logs) - leaves({job: plain(one.log) for job, one in logs.items()}) == set()


@each_format
def test_every_stored_record_and_the_marker_are_read_whole(story, saved):
    restore_database(story, saved)
    assert "failing" in story.cli("status").out  # which migrates it
    with closing(sqlite3.connect(story.database)) as database:
        [(status, snooze)] = database.execute("SELECT status, snooze FROM watches")
        writes = [data for (data,) in database.execute("SELECT data FROM journal")]
    assert_nothing_dropped(Status, zlib.decompress(status))
    assert_nothing_dropped(Snooze, snooze)
    assert {from_json(Write, data).kind for data in writes} == {"issue", "comment", "dispatch"}
    for data in writes:
        assert_nothing_dropped(Write, data)
    first_line = read(saved, "issue.md").partition("\n")[0]
    assert_nothing_dropped(Marker, first_line[first_line.index("{") : first_line.rindex("}") + 1])


@each_format
@pytest.mark.parametrize("with_database", [True, False])
def test_the_bot_repeats_nothing_and_closes_the_old_issue(story, saved, with_database):
    restore_issue(story, saved)
    if with_database:
        restore_database(story, saved)
    comments = len(story.comments)
    assert "snoozed until" in story.poll().held[0]
    story.wait(hours=2)
    assert story.poll().state == "failing"
    assert (len(story.comments), story.nightly.dispatches) == (comments, [])
    assert story.issue.body.count("Red for 2 runs") == 1
    story.night()
    story.poll()
    assert (story.issue.state, len(story.comments)) == ("closed", comments + 1)


@each_format
def test_the_bots_old_comments_are_known_by_their_keys(saved):
    comments = json.loads(read(saved, "comments.json"))
    keys = [section.key_of(c["body"]) for c in comments if c["by"] == "nightly-bot"]
    assert {key.partition(":")[0] for key in keys} == {"news", "reply"}


def test_todays_schema_and_marker_are_among_those_saved():
    revision = f"""INSERT INTO "alembic_version" VALUES('{tables.REVISION}');"""
    assert any(revision in read(saved, "database.sql") for saved in SAVED)
    assert MARKER_VERSION in {section.split(read(saved, "issue.md")).marker.v for saved in SAVED}


@pytest.mark.parametrize(("news", "occasion"), [("recovered", "ended"), ("changed", "reminded")])
def test_the_occasion_in_a_marker_of_0_3_is_its_news(news, occasion):
    data = f'{{"v":1,"watch":"nightly","phase":"failing","news":"{news}","occasion":"{occasion}"}}'
    marker = section.split(f"<!-- nightly-health-bot {data} -->").marker
    assert marker == Marker(1, "nightly", "failing", news=occasion)
