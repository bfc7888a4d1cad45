"""The daemon comes back to an interrupted write by itself, and a lost lease ends its pass."""

from contextlib import ExitStack, nullcontext

import pytest

from bot.database.locks import Busy, Lease
from bot.github.budget import Budget
from bot.service.daemon import Daemon
from tests.faults import scenes


@pytest.mark.parametrize(
    "arrange", [scenes.issue, scenes.assignees, scenes.close, scenes.summary, scenes.reply]
)
def test_a_write_that_was_lost_is_made_within_a_quarter_of_an_hour(story, arrange):
    scene = arrange(story)
    fault = story.hub.drop(scene.method, scene.path)
    with story.bot() as bot, ExitStack() as stack:
        daemon = Daemon(bot)
        stack.callback(daemon.stop)
        for _ in range(6):
            daemon.settle()
            story.wait(minutes=3)
    assert (fault.hits, scene.seen()) == (1, scene.wanted)


@pytest.mark.parametrize(
    ("arrange", "checks"), [(scenes.edit, 0), (scenes.issue, 0), (scenes.dispatch, 1)]
)
def test_a_pass_that_has_lost_its_lease_leaves_no_trace(story, arrange, checks):
    """After `checks` good ones: the first comes before the journal's commit, the second after."""
    scene, answers = arrange(story), [True] * checks

    def check():
        if not answers:
            raise Busy("nightly")
        answers.pop()

    story.wait(minutes=10)
    written = len(story.hub.writes)
    with story.bot() as bot:
        before = bot.store.watches.get("nightly")
        bot.store.lock = lambda *_, **__: nullcontext(Lease(check))
        with pytest.raises(Busy):
            bot.runner.pass_if_due(bot.config.watches[0], Budget())
        assert bot.store.watches.get("nightly") == before
    assert story.hub.writes[written:] == []
    story.poll_all()
    assert scene.seen() == scene.wanted
