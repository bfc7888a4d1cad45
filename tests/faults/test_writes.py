"""Whatever interrupts a write, it ends up made once. Runner time is rather lost than doubled."""

import signal
from functools import partial

import pytest

from bot.github.transport import Transport
from bot.service import assembly
from tests.faults import scenes
from tests.faults.processes import Processes
from tests.faults.scenes import SCENES, assert_recovers
from tests.faults.trouble import full_disk, killed

both_sides = pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
each_sender = pytest.mark.parametrize("arrange", [scenes.issue, scenes.close, scenes.dispatch])


@both_sides
@pytest.mark.parametrize("arrange", SCENES)
def test_dying_at_a_write(story, arrange, after):
    scene = arrange(story)
    with killed(scene.method, scene.path, after=after) as struck:
        story.poll_all()
    assert struck
    assert_recovers(story, scene, lost=not after)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
@pytest.mark.parametrize(("arrange", "after"), [(scenes.issue, True), (scenes.dispatch, False)])
@pytest.mark.slow
def test_a_real_process_killed_at_a_write(story, arrange, after):
    scene = arrange(story)
    fault = story.hub.hang(scene.method, scene.path, after_write=after)
    with Processes(story) as processes:
        process = processes.start("poll")
        processes.until(fault.reached.is_set)
    assert process.returncode == -signal.SIGKILL
    assert_recovers(story, scene, lost=not after)


@both_sides
@pytest.mark.parametrize(
    "arrange", [scenes.assigned_issue, scenes.close, scenes.reply, scenes.rerun]
)
def test_a_server_error_at_a_write(story, arrange, after):
    scene = arrange(story)
    fault = story.hub.fail(scene.method, scene.path, after_write=after)
    story.poll_all()
    assert fault.hits == 1
    assert_recovers(story, scene, lost=not after)


@pytest.mark.parametrize(
    ("arrange", "trouble"),
    [
        (scenes.issue, "hang"),
        (scenes.issue, "garble"),
        (scenes.summary, "drop"),
        (scenes.comment, "drip"),
        (scenes.commanded_dispatch, "garble"),
        (scenes.dispatch, "drop"),
    ],
)
def test_a_write_whose_answer_never_arrives_whole(story, arrange, trouble, monkeypatch):
    scene = arrange(story)
    fault = getattr(story.hub, trouble)(scene.method, scene.path, after_write=True)
    with monkeypatch.context() as patch:
        patch.setattr(assembly, "Transport", partial(Transport, seconds=1))
        story.poll_all()
    assert fault.hits == 1
    assert_recovers(story, scene)


@each_sender
@pytest.mark.parametrize("status", [401, 429])
def test_a_write_that_github_turned_away_is_sent_again_at_the_next_pass(story, arrange, status):
    scene = arrange(story)
    story.hub.fail(scene.method, scene.path, status)
    assert story.poll_once().error
    assert scene.seen() != scene.wanted
    story.poll_all()
    assert scene.seen() == scene.wanted


@each_sender
def test_a_disk_that_fills_just_after_a_write(story, arrange):
    scene = arrange(story)
    fault = story.hub.after(scene.method, scene.path, lambda _: None)
    with full_disk(from_now=lambda: fault.hits):
        result = story.cli("poll")
    assert result.code == 1
    assert "database or disk is full" in result.err
    assert_recovers(story, scene)


def test_nothing_is_sent_that_a_full_disk_keeps_out_of_the_journal(story):
    scene = scenes.dispatch(story)
    story.poll_all(dry_run=True)
    with full_disk():
        assert "database or disk is full" in story.cli("poll").err
    assert story.hub.writes == []
    assert_recovers(story, scene)


@pytest.mark.parametrize("arrange", [scenes.issue, scenes.comment, scenes.summary])
def test_an_unanswered_write_is_waited_for_while_lists_lag(story, arrange):
    scene = arrange(story)
    story.wait(minutes=10)
    story.hub.list_lag = scenes.LAG
    story.hub.fail(scene.method, scene.path, after_write=True)
    for _ in range(3):
        story.poll_all()
        story.wait(minutes=4)
    assert_recovers(story, scene)


def test_an_unanswered_issue_counts_once_against_the_daily_cap(story):
    watch = {"repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"watches": [watch | {"name": f"w{n}"} for n in range(5)]})
    story.red_night()
    story.hub.fail("POST", "*/issues", after_write=True, times=5)
    story.poll_all()
    story.poll_all()
    story.configure({"watches": [watch | {"name": f"w{n}"} for n in range(6)]})
    assert [status.held for status in story.poll_all()] == [()] * 6


def test_a_person_who_unassigns_themselves_is_not_assigned_again(story):
    scenes.assignees(story)
    story.poll_all()
    story.issue.edit(assignees=[])
    story.poll()
    assert story.issue.assignees == []
