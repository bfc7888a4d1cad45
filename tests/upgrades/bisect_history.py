"""Saves a bisect in mid-flight: `python -m tests.upgrades.bisect_history NAME`.

Its first trial has an answer. The process died just after it had sent the second.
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
from tests.experiments.breakage import BY_BRANCH, Breakage
from tests.faults.trouble import killed
from tests.story import START, Story
from tests.upgrades.history import API

BISECTS = Path(__file__).parent / "bisects"


def save(folder):
    clock = SimulatedClock(START)
    with (
        TemporaryDirectory() as scratch,
        StandIn(now=clock.now) as hub,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.chdir(scratch)
        patch.setattr(session, "clock", clock)
        story = Story(hub, clock, Path(scratch), patch)
        scene = Breakage(story, BY_BRANCH)
        story.poll_once()
        story.issue.comment("alice", "/bot bisect")
        story.poll_once()
        scene.answer(scene.probes[0])
        with killed("POST", "*/dispatches", after=True):
            story.poll_once()
        comments = [{"id": c.id, "by": c.author, "body": c.body} for c in story.issue.comments]
        runs = [{"id": run.id, "commit": run.commit.sha} for run in scene.probes]
        with closing(sqlite3.connect(story.database)) as database:
            database.execute("DELETE FROM cache WHERE key LIKE 'etag:%'")  # bound to the token
            dump = "".join(f"{line}\n" for line in database.iterdump())
        folder.mkdir(parents=True)
        for name, text in {
            "database.sql": dump.replace(hub.url, API),
            "issue.md": story.issue.body,
            "comments.json": json.dumps(comments, indent=1) + "\n",
            "runs.json": json.dumps(runs, indent=1) + "\n",
        }.items():
            (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    save(BISECTS / sys.argv[1])
