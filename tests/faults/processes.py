"""Runs the real `bot` command in processes of its own, on the story's clock."""

import os
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

from bot.cli import main, session
from bot.core.clock import Clock
from bot.database import connection as database
from bot.database import locks

ROOT = Path(__file__).parents[2]
TIME = Path("now.txt")  # in the story's folder


class SharedClock(Clock):
    def now(self):
        return datetime.fromisoformat(TIME.read_text())

    def sleep(self, seconds):
        """Only the test moves the time."""


class Processes:
    def __init__(self, story):
        self._story, self._started = story, []

    def start(self, *arguments, **environment):
        """What it prints goes to the file at its `log`."""
        self.tell_time()
        log = self._story.folder / f"process-{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "tests.faults.processes", *arguments],
                env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
                stdout=output,
                stderr=output,
            )
        process.log = log
        self._started.append(process)
        return process

    def tell_time(self):
        draft = TIME.with_suffix(".new")
        draft.write_text(self._story.clock.now().isoformat())
        draft.replace(TIME)

    def until(self, condition, *, seconds_a_step=0):
        """Waits for the processes, moving the story's clock on meanwhile."""
        deadline = time.monotonic() + 120
        while not (found := condition()):
            logs = (process.log.read_text() for process in self._started)
            assert time.monotonic() < deadline, "\n\n".join(logs)
            self._story.wait(seconds=seconds_a_step)
            self.tell_time()
            time.sleep(0.05)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()


if __name__ == "__main__":
    session.clock = SharedClock()
    # PostgreSQL counts these in real time.
    locks.LEASE_SECONDS = database.ABANDONED_TRANSACTION_SECONDS = 5
    main(sys.argv[1:])
