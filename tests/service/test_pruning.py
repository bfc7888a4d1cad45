"""The database holds a window of history, and no more."""

import base64
import os
import resource
import sqlite3
from contextlib import closing
from datetime import timedelta

from bot.demo.standin.world.workflows import NIGHTLY
from tests.service.driving import driving


def rows(story):
    with closing(sqlite3.connect(story.database)) as database:
        return {
            table: database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in ("watches", "cache", "activity", "journal")
        }


def test_runs_are_kept_for_as_long_as_history_says(story):
    story.configure(
        {"history": "35d", "watches": [{"repo": "acme/gpu", "workflow": "nightly.yml"}]}
    )
    for _ in range(34):
        story.night()
    with driving(story) as bot:
        newest = [story.night() for _ in range(4)][-1]
        story.wait(hours=1)
        bot.daemon.settle()
        bot.daemon.tidy()
        kept = bot.bot.store.runs.since(bot.bot.config.watches[0].name)
    assert (len(kept), kept[0].run.id) == (35, newest.id)


def test_tidying_drops_what_has_expired_and_nothing_sooner(story):
    story.red_night()
    with driving(story) as bot:
        at_first = rows(story)
        assert all(at_first.values())
        story.wait(days=2)
        bot.daemon.tidy()
        assert rows(story)["activity"] == at_first["activity"]
        assert bot.bot.store.runs.since("nightly")
        story.wait(days=29)
        bot.daemon.tidy()
        assert (rows(story)["activity"], rows(story)["journal"]) == (0, at_first["journal"])
        story.wait(days=110)
        bot.daemon.tidy()
        assert rows(story) == {"watches": 1, "cache": 0, "activity": 0, "journal": 0}
        story.red_night()
        bot.daemon.settle()
    assert story.issue.state == "open", "the same one, though all else was forgotten"


def test_what_is_still_in_use_is_never_read_again(story):
    story.nightly.edit(NIGHTLY.replace("0 3 * * *", "0 3 1 3 *"))  # no slot falls due
    story.night()
    story.repo.commit("Break it")
    story.red_night()
    story.poll_all()
    story.poll_all()
    story.hub.quota.forget()
    for _ in range(14):
        story.wait(days=10)
        assert story.poll_once().state == "failing"
    assert story.hub.quota.spent == 0


def test_compacting_gives_the_space_of_pruned_records_back(story):
    def megabytes():
        return sum(path.stat().st_size for path in story.folder.glob("*.db*")) / 2**20

    with driving(story) as bot:
        for key, days in (("old", 1), ("new", 9)):
            noise = base64.b64encode(os.urandom(6 * 2**20)).decode()
            bot.bot.store.cache.put(key, str, noise, timedelta(days=days))
        story.wait(days=2)
        bot.daemon.tidy()
        assert megabytes() > 12
        bot.daemon.compact()
        bot.daemon.settle()
        assert 6 < megabytes() < 6.5 + 4, "the newer record, and the WAL at its limit"


def test_without_room_to_compact_the_bot_warns_and_goes_on(story, caplog):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    noise = base64.b64encode(os.urandom(3 * 2**20)).decode()
    with driving(story) as bot:
        bot.bot.store.cache.put("large", str, noise, timedelta(days=9))
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
        try:
            bot.daemon.compact()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert "the database" in caplog.text and "disk" in caplog.text
        assert bot.bot.store.cache.get("large", str) == noise
        story.red_night()
        bot.run(minutes=15)
    assert story.issue.state == "open"
