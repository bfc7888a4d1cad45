"""The fleet on the stand-in: its workflows, their past, and the script of the nights to come."""

import heapq
import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count

from bot.demo.standin import Job, Run, StandIn, Workflow

MIDNIGHT = datetime(2026, 3, 2, tzinfo=UTC)
DAY, MINUTE = timedelta(days=1), timedelta(minutes=1)
WATCHES_A_REPOSITORY = 10
# The hardest night allowed: a fifth of the fleet starts in each of five hours in a row.
RUSH = timedelta(hours=5)
SHORTEST, LONGEST = 30, 240  # minutes that a run takes
FAILING = 0.05
LEGS = ("build", "test (gfx942)", "test (gfx950)")

FILE = """\
name: Nightly {number}
on:
  schedule:
    - cron: "{slot.minute} {slot.hour} * * *"
  workflow_dispatch:
jobs:
  build:
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
      - run: ./build.sh
  test:
    needs: build
    runs-on: [self-hosted, gpu]
    strategy:
      matrix:
        gpu: [gfx942, gfx950]
    steps:
      - name: Run tests
        run: ./test.sh
"""
OUTPUT = [
    "##[group]Run ./test.sh",
    "##[endgroup]",
    *(f"tests/test_ops.py::test_case_{number} PASSED" for number in range(2000)),
    "FAILED tests/test_ops.py::test_gather - ValueError: the tensor is empty",
    "##[error]Process completed with exit code 1.",
]
LOG = "".join(f"2026-03-02T03:10:00.0000000Z {line}\n" for line in OUTPUT)
GREEN = [Job(name) for name in LEGS]
RED = [*GREEN[:-1], Job(LEGS[-1], failed_step="Run tests", log=LOG)]


@dataclass(frozen=True)
class Nightly:
    name: str
    workflow: Workflow
    starts: timedelta  # after midnight; up to 15 minutes after its slot, since GitHub is late


class Nights:
    def __init__(self, hub: StandIn, watches: int, past: int) -> None:
        self._hub, self._random = hub, random.Random(watches)
        self._script: list[tuple[datetime, int, Callable[[], object]]] = []
        self._order, self.frozen = count(), False
        self.repos = [
            hub.repo(f"fleet/repo-{number}")
            for number in range(max(1, watches // WATCHES_A_REPOSITORY))
        ]
        places = self._random.sample(range(watches), watches)
        self.nightlies = [self._nightly(n, RUSH * p / watches) for n, p in enumerate(places)]
        self.red_runs: list[Run] = []  # from the script, not from the past
        for days_ago in range(past, 0, -1):
            self._past_night(MIDNIGHT - DAY * days_ago)
        self._night(MIDNIGHT)

    def catch_up(self) -> None:
        """Plays the script up to the present."""
        with self._hub.world.lock:
            while not self.frozen and self._script[0][0] <= self._hub.world.now():
                heapq.heappop(self._script)[2]()

    def _nightly(self, number: int, starts: timedelta) -> Nightly:
        slot = MIDNIGHT + starts - MINUTE * self._random.randint(1, 15)
        text = FILE.format(number=number, slot=slot)
        repo = self.repos[number % len(self.repos)]
        workflow = repo.workflow(f"nightly-{number}.yml", text, ago=DAY * 100)
        return Nightly(f"nightly-{number}", workflow, starts)

    def _draw(self) -> list[tuple[Nightly, timedelta, list[Job]]]:
        """How long each takes tonight, and how it ends."""
        red = self._random.sample(self.nightlies, max(1, round(FAILING * len(self.nightlies))))
        names = {nightly.name for nightly in red}
        return [
            (n, MINUTE * self._random.uniform(SHORTEST, LONGEST), RED if n.name in names else GREEN)
            for n in self.nightlies
        ]

    def _past_night(self, midnight: datetime) -> None:
        for nightly, took, jobs in self._draw():
            ago = self._ago(midnight + nightly.starts + took)
            nightly.workflow.run(jobs=jobs, took=took, ago=ago)

    def _night(self, midnight: datetime) -> None:
        for repo in self.repos:
            repo.commit()
        for nightly, took, jobs in self._draw():
            self._run(nightly.workflow, midnight + nightly.starts, took, jobs)
        self._at(midnight + DAY, lambda: self._night(midnight + DAY))

    def _run(self, workflow: Workflow, start: datetime, took: timedelta, jobs: list[Job]) -> None:
        def queue() -> None:
            run = workflow.start([Job(LEGS[0], status="queued")], ago=self._ago(start))
            self._at(start + MINUTE, lambda: run.update([Job(LEGS[0], status="in_progress")]))
            self._at(start + took, lambda: finish(run))

        def finish(run: Run) -> None:
            run.finish(jobs=jobs, ago=self._ago(start + took))
            if jobs is RED:
                self.red_runs.append(run)

        self._at(start, queue)

    def _at(self, moment: datetime, event: Callable[[], object]) -> None:
        heapq.heappush(self._script, (moment, next(self._order), event))

    def _ago(self, moment: datetime) -> timedelta:
        return self._hub.world.now() - moment.replace(microsecond=0)
