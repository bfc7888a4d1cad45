"""The demo's week, played once: what the daemon did at the stand-in, and what was told of it."""

from pathlib import Path

import pytest

from bot.config import load_config
from bot.demo import projects, script
from bot.demo.observer import BotObserver
from bot.demo.play import perform, warm_up
from bot.demo.stage import open_stage

pytestmark = pytest.mark.slow


def test_the_demo_watches_what_the_example_config_watches():
    def spending_nothing(path):
        watches = load_config(path).watches
        return [watch.model_dump(exclude={"retry", "bisect", "fix"}) for watch in watches]

    example = Path(__file__).parents[2] / "config" / "bot.yml"
    assert spending_nothing(projects.CONFIG) == spending_nothing(example)


@pytest.fixture
def stage():
    with open_stage(load_config(projects.CONFIG), script.BEGINNING) as stage:
        yield stage


def test_the_week_shows_each_thing_that_the_bot_is_for(stage):
    observer = BotObserver(stage)
    coming = warm_up(stage)
    actions = observer.news() + [
        action for _, _, new in perform(stage, observer, coming) for action in new
    ]
    told = {name: [] for name in stage.workflows}
    for action in actions:
        if action.verb not in ("cause", "drift", "edited", "shared", "runner"):
            told[action.watch].append(action.verb)

    probes = len(stage.workflows["atom-mmstar"].dispatches) - 3
    assert {name: " ".join(verbs) for name, verbs in told.items()} == {
        "deepspeed-mi200": "passing failing adopted testing testing drafted commented"
        " passing commented closed stuck commented reopened",
        "mori-nightly": "failing opened commented commented",
        "torchcomms": "passing failing opened passing commented closed failing re-ran passing",
        "torchcomms-wheels": "failing opened passing commented closed missed commented reopened",
        "atom-mmstar": f"passing regressed opened commented {'dispatched ' * probes}commented"
        " commented testing testing drafted asked commented passing commented"
        " withdrew closed dispatched",
        "rccl-multi-node": "passing hollow opened dispatched commented",
    }
    texts = {action.text for action in actions}
    assert "builder-3 is suspect" in texts
    assert "the same error as deepspeed-mi200; transformers moved in both" in texts
    assert 'pull request #2: Revert "Quantize the vision tower to FP8"' in texts
    assert "pull request #2: Hold back transformers at 5.2.0" in texts
    mori = stage.workflows["mori-nightly"]
    assert mori.dispatches == []
    [issue] = mori.repo.issues
    refusal, news = (comment.body for comment in issue.comments if comment.author != "maintainer")
    assert "would cancel the live run" in refusal
    assert "test_allreduce[bf16]" in news and "Fuse the ring reduce" in news
    for fold in ("2 known failures", "1 fixed", "1 flaky"):
        assert fold in issue.body

    stage.bot.store.watches.wake(stage.workflows)
    stage.daemon.settle()
    assert observer.news() == []


def test_a_write_that_github_refused_is_not_told_as_done(stage):
    stage.hub.fail("PATCH", "*/issues/*", status=500, times=None)
    coming = warm_up(stage)

    _, _, actions = next(perform(stage, BotObserver(stage), coming))

    verbs = [action.verb for action in actions]
    assert "error" in verbs
    assert "adopted" not in verbs
