"""The weekly figure counts only the days that were replayed."""

import pytest

from bot.cli.replay_output import print_replay
from bot.replay.records import Event, Replay, WatchSummary
from tests.builders import DAY, START


@pytest.mark.parametrize(
    ("days", "end"),
    [
        ([364], ": 0.0 a week."),
        ([14], ": 1.0 a week."),
        ([14, 28], ": 1.5 a week."),
        ([5], "days."),
    ],
)
def test_two_notifications_for_each_watch(capsys, days, end):
    now = START + 364 * DAY
    watches = tuple(WatchSummary(f"w{n}", now - n * DAY, "passing") for n in days)
    events = tuple(
        Event(now - ago * DAY, f"w{n}", "comment", "", "", n) for n in days for ago in (1, 2)
    )
    print_replay(Replay(START, now, events, (), watches, 0), full=False)
    assert capsys.readouterr().out.strip().endswith(end)
