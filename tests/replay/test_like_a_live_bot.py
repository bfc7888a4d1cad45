"""A replay tells what a live bot wrote, word for word, and is not swayed by that bot's issues."""

from datetime import timedelta

import pytest

from benchmarks.failures.mixing import draw
from benchmarks.replay.live import play_live, replayed, written_live


@pytest.mark.parametrize(
    "seed", [2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (0, 1, 3))]
)
def test_the_replay_of_a_month_equals_what_the_live_bot_wrote(story, seed):
    live = play_live(story, draw(seed, 30))
    writes, database = len(story.hub.writes), story.stored

    again = replayed(story, "--since", "31d")

    assert again == live
    assert {one.action for one in live} >= {"open", "comment"}
    for replays, lives in zip(again, live, strict=True):
        assert abs(replays.at - lives.at) <= timedelta(minutes=11)  # its longest pause
    assert (len(story.hub.writes), story.stored) == (writes, database)


def test_a_regression_is_replayed_from_its_artifacts(story):
    story.watch(metrics={"artifact": "bench", "file": "*.json"})
    with story.bot() as bot:
        for night, speed in enumerate([100] * 8 + [60] * 3 + [100] * 2):
            figures = f'{{"tokens_per_second": {speed + night % 3 / 10}}}'
            story.night().upload("bench", {"bench.json": figures})
            bot.poll(bot.config.watches)

    live = written_live(story)

    assert "has regressed" in live[0].title
    assert replayed(story) == live
