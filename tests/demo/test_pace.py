"""On a terminal the demo pauses for the reader, and the bot's work counts towards each pause."""

from threading import Event

import pytest

from bot.demo import play
from bot.demo.screen import Screen

pytestmark = pytest.mark.slow

SECONDS_OF_WORK = 0.8  # for each scene, as on a slow computer


def test_the_week_lasts_under_45_seconds_and_can_still_be_read(monkeypatch):
    now, shown_at, perform = 0.0, [], play.perform

    class Reader(Event):
        def wait(self, timeout=None):
            nonlocal now
            now += timeout
            return self.is_set()

    def slowly(*arguments):
        nonlocal now
        for scene in perform(*arguments):
            now += SECONDS_OF_WORK
            yield scene
        reader.set()

    reader = Reader()
    monkeypatch.setattr(play, "monotonic", lambda: now)
    monkeypatch.setattr(play, "perform", slowly)
    monkeypatch.setattr(Screen, "is_terminal", True)
    monkeypatch.setattr(Screen, "scene", lambda *_: shown_at.append(now))
    play.play(once=False, port=0, stop=reader)
    assert len(shown_at) < shown_at[-1] < 40, "over a second for each scene, and time to start"
