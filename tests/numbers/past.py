"""The past from which the saved numbers come. Never edit what it has saved.

To save what a release stores, run this file with that release's checkout as PYTHONPATH, and give
it a new folder. In 0.3.0 the clock is in `bot.model.clock`.
"""

import json
import sqlite3
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from bot.cli import session
from bot.core.clock import SimulatedClock
from bot.demo.standin import Job, StandIn
from tests.story import START, Story, log

API = "http://github.invalid"  # in place of the stand-in's address, which differs each time
METRICS = [
    {"artifact": "perf-*"},
    {"job": "eval", "match": r"loss: (?P<value>\S+)", "better": "lower"},
    {"job": "eval", "match": r"accuracy: (?P<value>\S+)", "better": "higher"},
    {"job": "comm"},
]
HEADER = "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong"


def night(story, ring=240, tree=150, reduce=40, accuracy=0.8):
    """One run, whose artifact lasts a week."""
    while story.hub.world.next_id() % 1000:
        pass  # so that the run has the same id, whether or not the bot has written anything
    tables = [
        line
        for program, rate in (("all_reduce_perf_mpi", 90), ("reduce_perf_mpi", reduce))
        for line in (f"+ ./{program}", HEADER, f"8 2 half sum -1 9 1 {rate} 0", "")
    ]
    scores = log("loss: 1.5", f"accuracy: {accuracy}")
    run = story.night(jobs=[Job("eval", log=scores), Job("comm", log=log(*tables))])
    rows = [{"name": n, "value": v, "unit": "GB/s"} for n, v in (("ring", ring), ("tree", tree))]
    run.upload(f"perf-{run.id}", {"perf.json": json.dumps(rows)}, kept=timedelta(days=7))


def live_through(story, poll, accept):
    """Three numbers fall in run 15, one of them is accepted, and that run's artifact expires."""
    story.watch(metrics=METRICS)
    for number in range(1, 26):
        night(story, **({"ring": 300, "tree": 200, "reduce": 50} if number < 15 else {}))
        poll()
        if number == 18:
            accept()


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
        live_through(story, story.poll_all, lambda: story.cli("accept", "nightly", "*tree"))
        with closing(sqlite3.connect(story.database)) as database:
            database.execute("DELETE FROM cache")
            dump = "".join(f"{line}\n" for line in database.iterdump())
        folder.mkdir(parents=True)
        (folder / "database.sql").write_text(dump.replace(hub.url, API), encoding="utf-8")
        (folder / "issue.md").write_text(story.issue.body.replace(hub.url, API), encoding="utf-8")


if __name__ == "__main__":
    save(Path(sys.argv[1]).resolve())
