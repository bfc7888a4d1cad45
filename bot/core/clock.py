"""Time as an argument: the real clock, and one that tests and simulations move."""

import threading
import time
from datetime import UTC, datetime, timedelta

# GitHub gives its time in whole seconds, and its servers differ a little among themselves.
TOLERANCE = timedelta(seconds=5)


class Clock:
    """Tells GitHub's time: the host's, corrected by what GitHub's replies have shown."""

    correction = timedelta()  # negative on a host whose clock is ahead

    def now(self) -> datetime:
        return self.host_time() + self.correction

    def host_time(self) -> datetime:
        return datetime.now(UTC)

    def signing_time(self) -> datetime:
        """The time to sign with. Signatures are checked in real time, even in a simulation."""
        return datetime.now(UTC) + self.correction

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def follow(self, github_time: datetime, asked_at: datetime) -> None:
        """Sets the clock by a reply that has just arrived, if the two disagree.

        GitHub read its time at some moment since `asked_at`, so a slow reply proves no error.
        """
        if not asked_at - TOLERANCE <= github_time <= self.now() + TOLERANCE:
            self.correction = github_time - self.host_time()


class SimulatedClock(Clock):
    """Stands still until it is moved. Sleeping moves it. It is the true time of a simulation."""

    def __init__(self, start: datetime) -> None:
        self._now = start
        self._lock = threading.Lock()

    def host_time(self) -> datetime:
        return self._now

    def follow(self, github_time: datetime, asked_at: datetime) -> None:
        """Changes nothing, since a simulated GitHub takes its time from this clock."""

    def sleep(self, seconds: float) -> None:
        self.advance(timedelta(seconds=seconds))

    def advance(self, by: timedelta) -> None:
        with self._lock:
            self._now += by

    def advance_to(self, moment: datetime) -> None:
        with self._lock:
            self._now = max(self._now, moment)
