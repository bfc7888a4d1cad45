"""Keeps the score: which facts held, which did not, and which could not be tried."""

import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from bot.core.redact import clean


class Broken(Exception):
    """What was seen in place of a fact."""


class Untried(Exception):
    """Why a fact, or the rest of a step, cannot be tried."""


def say(text):
    """All output goes through here, which masks the token and signed URLs."""
    with suppress(OSError):  # a closed pipe or terminal must not stop the clean-up
        print(clean(text), flush=True)


def describe(error):
    return str(error) if isinstance(error, Broken) else f"{type(error).__name__}: {error}"


def same(seen, expected):
    if seen != expected:
        raise Broken(f"expected {expected!r}, but got {seen!r}")


def within(part, whole):
    if part not in whole:
        raise Broken(f"{part!r} is not in {whole!r:.600}")


@dataclass(frozen=True)
class Pace:
    """All in seconds."""

    pause: float  # between two looks
    lag: float  # the longest that a write may take to show
    run: float  # the longest that a run may take, with its wait for a runner

    def until(self, what, look, limit=None):
        """Looks until it sees something, and returns that. Raises Broken at the deadline."""
        limit = limit or self.lag
        deadline = time.monotonic() + limit
        while True:
            try:
                if seen := look():
                    return seen
                last = ""
            except Broken as error:
                last = f": {error}"
            if time.monotonic() > deadline:
                raise Broken(f"waited {limit:g} s for {what}{last}")
            time.sleep(self.pause)


class Score:
    def __init__(self):
        self.held, self.broken, self.untried = [], [], []

    @contextmanager
    def fact(self, claim, *, needed=False):
        """The claim holds if the block raises nothing. If a needed one fails, its step ends."""
        try:
            yield
        except Untried as why:
            self.skip(claim, why)
        except Exception as error:  # a reply of another shape is a broken fact too
            self.fail(claim, error)
            if needed:
                raise Untried("it rests on a fact that did not hold") from None
        else:
            self.held.append(claim)
            say(f"  ok       {claim}")

    def fail(self, claim, error):
        self.broken.append(claim)
        say(f"  FAILED   {claim}\n           {describe(error)}")

    def skip(self, what, why):
        self.untried.append(what)
        say(f"  untried  {what}: {why}")

    def sum_up(self):
        say(f"\nFacts that held: {len(self.held)}")
        for heading, claims in (("Did not hold", self.broken), ("Not tried", self.untried)):
            if claims:
                say("\n  - ".join([f"{heading}: {len(claims)}", *claims]))
