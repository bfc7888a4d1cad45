"""Whatever interrupts a bisect, no probe is sent twice, `max_runs` holds, and its branch goes."""

import re
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from bot.issues.writer import IssueWriter
from tests.experiments.breakage import BY_BRANCH, BY_INPUT, Breakage
from tests.faults.trouble import killed


def searching(story, way=BY_BRANCH, max_runs=2):
    """A search that has been asked for, which would go on if it were allowed more runs."""
    scene = Breakage(story, way | {"max_runs": max_runs})
    story.poll_once()
    story.issue.comment("alice", "/bot bisect")
    return scene


def assert_ended_cleanly(scene, runs):
    story = scene.story
    assert len(scene.probes) == runs
    assert list(story.repo.git.branches) == ["main"]
    assert sum("**The bisect" in comment for comment in story.comments) == 1


@pytest.mark.parametrize(
    ("method", "path", "after", "loses_database", "runs"),
    [
        ("POST", "*/git/refs", True, False, 2),
        ("POST", "*/dispatches", False, False, 1),  # it may have been sent, so it is counted
        ("POST", "*/dispatches", True, True, 2),
        ("PATCH", "*/issues/1", True, True, 1),  # the marker has a probe that was never sent
    ],
)
def test_dying_on_the_way_to_a_probe(story, method, path, after, loses_database, runs):
    scene = searching(story)
    with killed(method, path, after=after) as struck:
        story.poll_all()
    assert struck
    if loses_database:
        story.lose_database()
    story.poll_once()
    assert len(scene.probes) == runs - 1
    scene.play(between=story.lose_database if loses_database else lambda: None)
    assert_ended_cleanly(scene, runs)


@pytest.mark.parametrize("enterprise", [True])
def test_server_errors_after_each_kind_of_write(story):
    scene = searching(story)
    faults = [  # the first dispatch is refused, for asking such a server to name the run
        story.hub.fail("POST", "*/dispatches", after_write=True, skip=1),
        story.hub.fail("PATCH", "*/git/refs/*", after_write=True),
        story.hub.fail("DELETE", "*/git/refs/*"),
        story.hub.fail("POST", "*/comments", after_write=True, skip=1),
    ]
    for _ in range(5):
        story.poll_once()
        story.wait(minutes=11)
        for run in scene.probes:
            scene.answer(run)
    assert [fault.hits for fault in faults] == [1, 1, 1, 1]
    assert_ended_cleanly(scene, runs=2)


def test_no_probe_is_sent_while_the_issue_cannot_record_it(story):
    scene = searching(story, BY_INPUT)
    fault = story.hub.fail("PATCH", "*/issues/1", times=None)
    assert story.poll_once().error
    assert scene.probes == []
    fault.clear()
    assert story.poll_once().bisect.runs == len(scene.probes) == 1


def test_replicas_send_one_probe_between_them(story):
    scene = searching(story, BY_INPUT)
    with ThreadPoolExecutor() as replicas:
        statuses = list(replicas.map(lambda _: story.poll_once(), range(2)))
    assert [status.bisect.runs for status in statuses] == [1, 1]
    assert len(scene.probes) == 1


def test_an_edited_marker_gives_no_claim_to_another_branch(story):
    scene = searching(story)
    story.poll_once()
    story.repo.force_push(scene.probes[0].commit, "release")
    story.issue.edit(body=story.issue.body.replace('"ref":"bot/bisect"', '"ref":"release"'))
    story.lose_database()
    assert story.poll_once().bisect.state == "stopped"
    assert story.repo.head("release") is scene.probes[0].commit


def test_a_process_with_another_database_gives_way(story):
    scene = searching(story, BY_INPUT)
    story.poll_once()
    scene.answer(scene.probes[0])
    ours, edit = story.database, IssueWriter.edit

    def overtaken(*arguments):
        with mock.patch.object(IssueWriter, "edit", edit):
            story.lose_database()
            story.poll_once()
            story.use_database(ours)
        edit(*arguments)

    with mock.patch.object(IssueWriter, "edit", overtaken):
        assert "another process" in story.poll_once().error
    assert story.poll_once().bisect.runs == len(scene.probes) == 2


def test_a_probe_that_cannot_be_read_does_not_hold_up_the_issue(story):
    scene = searching(story, BY_INPUT)
    story.poll_once()
    story.hub.fail("GET", f"*/runs/{scene.probes[0].id}", times=None)
    story.red_night("OSError: no space left on device")
    assert "the bisect waits" in story.poll_once().held[0]
    assert "no space left" in story.comments[-1]


def test_an_edited_marker_lifts_no_limit(story):
    scene = searching(story, max_runs=1)
    story.poll_once()
    assert '"max_runs":1' in story.issue.body
    story.issue.edit(body=story.issue.body.replace('"max_runs":1', '"max_runs":50'))
    story.lose_database()
    assert scene.play().state == "inconclusive"
    assert len(scene.probes) == 1


@pytest.mark.parametrize("loses_database", [False, True])
def test_a_dry_run_shows_the_next_trial_and_writes_no_record(story, loses_database):
    scene = searching(story, BY_INPUT)
    story.poll_once()
    scene.answer(scene.probes[0])
    if loses_database:
        story.lose_database()
    before, written = story.kept("experiments"), len(story.hub.writes)
    assert "probe" in [action.kind for action in story.poll_once(dry_run=True).actions]
    assert (story.kept("experiments"), story.hub.writes[written:]) == (before, [])


def test_a_marker_alone_starts_nothing(story):
    scene = Breakage(story, BY_INPUT, confirm="publishes")
    story.poll_once()
    asked = story.issue.comment("alice", "/bot bisect --yes")
    story.poll_once()
    genuine = story.issue.body
    story.issue.comment("alice", "/bot bisect stop")
    story.poll_once()
    strangers = story.issue.comment("mallory", "/bot bisect --yes")
    unagreed = story.issue.comment("alice", "/bot bisect")
    story.poll_once()
    for key in (f"command:{strangers.id}", f"command:{unagreed.id}", f"command:{asked.id}"):
        story.lose_database()
        story.issue.edit(body=_without_trials(genuine).replace(f"command:{asked.id}", key))
        assert (story.poll_once().bisect.state, len(scene.probes)) == ("stopped", 1)
    assert "a marker starts no run" in story.comments[-1]


@pytest.mark.parametrize("loses_database", [False, True])
def test_striking_trials_from_the_marker_renews_no_runs(story, loses_database):
    scene = searching(story, BY_INPUT)
    story.poll_once()

    def strike():
        story.issue.edit(body=_without_trials(story.issue.body))
        if loses_database:
            story.lose_database()

    scene.play(between=strike)
    assert len(scene.probes) == 2


@pytest.mark.parametrize("loses_database", [False, True])
def test_an_answer_in_the_marker_is_read_from_its_run_again(story, loses_database):
    scene = searching(story, max_runs=12)
    story.poll_once()
    scene.answer(first := scene.probes[0])
    lie = "good" if first.tested.contains(scene.culprit) else "bad"
    body = story.issue.body.replace(f'"run":{first.id}', f'"run":{first.id},"answer":"{lie}"')
    story.issue.edit(body=re.sub(r'"revision":\d+', '"revision":50', body))
    if loses_database:
        story.lose_database()
    story.poll_once()
    assert {story.kept("experiments").trials[0].answer.value, lie} == {"good", "bad"}


def _without_trials(body):
    later = re.sub(r'"revision":(\d+)', lambda found: f'"revision":{int(found[1]) + 50}', body)
    return re.sub(r',"probes":\[.*?\]', "", later)
