"""The past that the saved formats come from. `python -m tests.upgrades.history NAME` saves today's.

Save one before each release that changes what is stored, and never edit an old one.
"""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from bot.cli import session
from bot.core.clock import SimulatedClock
from bot.demo.standin import StandIn
from tests.story import START, Story

FORMATS = Path(__file__).parent / "formats"
API = "http://github.invalid"  # in place of the stand-in's address, which differs each time


def live_through(story, poll):
    """Red, and then red in another way. Each time a retry is due."""
    story.watch(retry={"dispatch": ["failing"]})
    story.night()
    story.repo.commit("Use the new kernel", ["kernel.py"])
    story.red_night()
    poll()
    while story.hub.world.next_id() % 1000:
        pass  # so that the next run has the same id, whether or not the bot has written anything
    story.red_night("RuntimeError: HIP error: invalid device function")
    story.wait(minutes=5)
    poll()


def snoozed_after_two_retries(story):
    story.hub.fail("POST", "*/dispatches", times=None)
    live_through(story, story.poll_all)
    story.issue.comment("alice", "/bot snooze 1h")
    story.poll_all()


def save(folder, past=snoozed_after_two_retries):
    """Lives through that past, and saves what it leaves, with any files that it returns."""
    clock = SimulatedClock(START)
    with (
        TemporaryDirectory() as scratch,
        StandIn(now=clock.now) as hub,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.chdir(scratch)
        patch.setattr(session, "clock", clock)
        story = Story(hub, clock, Path(scratch), patch)
        more = past(story) or {}
        comments = [{"id": c.id, "by": c.author, "body": c.body} for c in story.issue.comments]
        with closing(sqlite3.connect(story.database)) as database:
            database.execute("DELETE FROM cache WHERE key LIKE 'etag:%'")  # bound to the token
            dump = "".join(f"{line}\n" for line in database.iterdump())
        folder.mkdir(parents=True)
        for name, text in {
            "database.sql": dump.replace(hub.url, API),
            "issue.md": story.issue.body,
            "comments.json": json.dumps(comments, indent=1) + "\n",
            **more,
        }.items():
            (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    save(FORMATS / sys.argv[1])
