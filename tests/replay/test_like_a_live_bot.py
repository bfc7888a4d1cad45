"""A replay tells what a live bot wrote, word for word, and is not swayed by that bot's issues."""

import random
from datetime import timedelta

import pytest

from benchmarks.failures.mixing import draw
from benchmarks.failures.play import poll
from benchmarks.replay.live import play_live, replayed, written_live
from bot.demo.standin import Job
from tests.story import broken


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_replay_of_a_month_equals_what_the_live_bot_wrote(story, seed):
    live = play_live(story, draw(seed, 30))
    writes, database = len(story.hub.writes), story.stored

    again = replayed(story, "--since", "31d")

    assert again == live
    assert {one.action for one in live} >= {"open", "comment"}
    for replays, lives in zip(again, live, strict=True):
        assert abs(replays.at - lives.at) <= timedelta(minutes=11)  # its longest pause
    assert (len(story.hub.writes), story.stored) == (writes, database)


@pytest.mark.slow
def test_a_regression_is_replayed_from_its_artifacts(story):
    story.watch(metrics={"artifact": "bench", "files": "*.json"})
    with story.bot() as bot:
        for night, speed in enumerate([100] * 8 + [60] * 3 + [100] * 2):
            figures = f'{{"tokens_per_second": {speed + night % 3 / 10}}}'
            story.night().upload("bench", {"bench.json": figures})
            bot.poll(bot.config.watches)

    live = written_live(story)

    assert "has regressed" in live[0].title
    assert replayed(story) == live


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_runs_that_overlap_wait_and_go_missing_are_replayed_as_a_busy_bot_saw_them(story, seed):
    """The live bot looks every half hour, so this shows a moment that the replay lacks."""
    dice, live = random.Random(seed), []
    story.watch(events=["schedule", "push"], running_limit="5h", grace="2h")
    story.until(3)
    start = story.clock.now()
    with story.bot() as bot:
        for step in range(6 * 48):
            story.clock.advance_to(start + step * timedelta(minutes=30))
            _move_on(story, dice, live)
            story.wait(minutes=1)
            poll(bot)

    written, again = written_live(story), replayed(story)

    assert len(written) >= 3
    assert [(one.action, one.text) for one in again] == [(one.action, one.text) for one in written]


def _move_on(story, dice, live):
    """Does at most one thing: starts a run, gives one a runner, ends one, or runs one again."""
    runs, chance = story.nightly.runs, dice.random()
    if chance < 0.04:
        story.repo.commit(f"Change {len(runs)}", files=["src/a.py"])
        live.append(story.nightly.start([Job(status="queued")], event="push"))
    elif chance < 0.05 and runs and runs[-1].conclusion == "failure":
        live.append(runs[-1].rerun())
    elif chance > 0.85 and live:
        run = dice.choice(live)
        if run.status == "queued":
            run.update([Job(status="in_progress")])
        else:
            live.remove(run)
            causes = [None, None, "KeyError: 'rank'", "ValueError: the tensor is empty"]
            run.finish(jobs=[broken(cause=cause) if (cause := dice.choice(causes)) else Job()])
