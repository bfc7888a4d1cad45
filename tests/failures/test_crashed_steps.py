"""Crashes and hangs read alike in any step, and are different failures all the same."""

import re

import pytest

from tests import workflows
from tests.experiments.breakage import BY_INPUT, TAKES_A_COMMIT
from tests.failures.suites import lead
from tests.failures.test_beside_tests import COMPILE, CRASH
from tests.failures.test_several_ranks import first_run
from tests.failures.test_several_steps import of_steps, steps
from tests.pulls.scenes import opened, push

FINE, SEGV = ("fine", 0), (CRASH, 139)


def listed(story):
    return story.cli("failures", "--json").json["failures"]


def dated(story):
    return [(one["status"], one["first_run"], one["last_good_run"]) for one in listed(story)]


def bisected(story, steps_at):
    """Plays a search to its end. `steps_at` says how the steps of a commit's run end."""
    for _ in range(12):
        for run in (one.run for one in story.nightly.dispatches if not one.run.conclusion):
            run.finish(jobs=[of_steps(steps_at(run.tested))])
        story.wait(minutes=11)
        bisect = story.poll_once().bisect
    return bisect.state, bisect.culprit


@pytest.mark.parametrize("fault", [("running", 124), SEGV], ids=["hang", "crash"])
def test_the_same_end_in_another_step_is_news_but_not_in_a_renamed_one(story, fault):
    steps(story, ep=FINE, io=fault)
    steps(story, ep=FINE, disk=fault)
    assert story.comments == []
    steps(story, ep=fault, disk=None)
    assert dated(story) == [("new", 3, 2), ("known", 1, None)]
    assert ["step `ep`" in lead(one) for one in story.comments] == [True]


@pytest.mark.slow
def test_a_crash_that_has_moved_keeps_its_date(story):
    steps(story, ep=FINE, io=SEGV)
    for _ in range(33):
        steps(story, ep=SEGV, io=None)
    assert ([one["first_run"] for one in listed(story)], len(story.comments)) == ([2, 1], 1)


def test_mending_one_of_two_crashing_steps_is_no_breakage(story):
    for first in (SEGV, FINE):
        steps(story, ep=first, io=SEGV)
    assert (first_run(story, CRASH), story.comments) == (1, [])


def test_a_quarantine_ends_when_another_step_crashes(story):
    steps(story, ep=FINE, io=SEGV)
    [failure] = listed(story)
    assert story.cli("quarantine", "nightly", failure["id"]).code == 0
    steps(story, ep=SEGV, io=None)
    assert story.issue.state == "open"


def test_a_bisect_finds_the_commit_that_moved_a_crash(story):
    story.nightly.edit(TAKES_A_COMMIT)
    story.watch(bisect=BY_INPUT | {"auto": True})
    old, new = {"ep": FINE, "io": SEGV}, {"ep": SEGV, "io": None}
    steps(story, **old)
    culprit = [story.repo.commit(f"Step {n}") for n in range(4)][2]
    steps(story, **new)
    found = bisected(story, lambda commit: new if commit.contains(culprit) else old)
    assert found == ("found", culprit.sha)


def test_no_bisect_starts_for_a_run_that_the_last_release_has_told_of(story):
    story.nightly.edit(TAKES_A_COMMIT)
    for codes in ({"ep": FINE}, {"ep": SEGV}):
        story.repo.commit("Fuse the ring")
        story.repo.commit("Tidy")
        steps(story, **codes)
    story.issue.body, count = re.subn(r',"seen":\[[\d,]+\]', "", story.issue.body)
    story.watch(bisect=BY_INPUT | {"auto": True})
    for _ in range(2):
        story.wait(minutes=11)
        story.poll_once()
    assert (count, story.nightly.dispatches) == (1, [])


def test_a_bisect_is_not_misled_by_another_steps_crash(story):
    story.nightly.edit(TAKES_A_COMMIT)
    story.watch(bisect=BY_INPUT | {"auto": True})
    steps(story, ep=FINE, io=FINE)
    commits = [story.repo.commit(f"Step {n}") for n in range(6)]
    steps(story, ep=SEGV, io=None)

    def steps_at(commit):
        if commit.contains(commits[4]):
            return {"ep": SEGV, "io": None}
        return {"ep": FINE, "io": SEGV if commit.contains(commits[1]) else FINE}

    assert bisected(story, steps_at) == ("found", commits[4].sha)


def test_a_crash_that_another_one_hid_last_passed_before_both(story):
    for ep, io in ((FINE, FINE), (SEGV, None), (SEGV, None), (FINE, SEGV)):
        steps(story, ep=ep, io=io)
    assert dated(story) == [("new", 4, 1), ("fixed", 2, 1)]
    assert "step `io`" in lead(story.comments[-1])


def test_a_hidden_crash_is_not_fixed(story):
    steps(story, ep=FINE, build=FINE, io=SEGV)
    steps(story, ep=SEGV, build=None, io=None)
    steps(story, ep=FINE, build=(COMPILE, 1), io=None)
    assert dated(story) == [("new", 3, 1), ("known", 1, None), ("fixed", 2, 1)]


def test_a_flaky_crash_excuses_no_other_step(story):
    for io in (SEGV, FINE) * 3:
        steps(story, ep=FINE, io=io)
    steps(story, ep=SEGV, io=None)
    assert [one["status"] for one in listed(story)] == ["new", "flaky"]


def test_each_steps_crash_keeps_its_id_through_a_lost_database(story):
    steps(story, ep=FINE, io=SEGV)
    steps(story, ep=SEGV, io=None)
    before = [one["id"] for one in listed(story)]
    story.lose_database()
    story.poll_once()
    assert ([one["id"] for one in listed(story)], len(story.comments)) == (before, 1)


def test_differently_named_steps_of_two_jobs_have_one_crash(story):
    story.night(jobs=[of_steps({f"on {gpu}": SEGV}, gpu) for gpu in ("MI300", "MI355")])
    story.poll_once()
    assert [one["jobs"] for one in listed(story)] == [["MI300", "MI355"]]


@pytest.mark.parametrize("name", ["ep", "renamed"])
def test_a_second_steps_crash_keeps_its_quarantine_through_a_pass_and_a_rename(story, name):
    steps(story, ep=FINE, io=SEGV)
    steps(story, ep=SEGV, io=None)
    for one in listed(story):
        assert story.cli("quarantine", "nightly", one["id"]).code == 0
    steps(story, ep=FINE, io=FINE)
    steps(story, **{name: SEGV}, io=None)
    assert [one.state for one in story.repo.issues] == ["closed"]


def test_both_steps_may_be_renamed_while_the_database_is_lost(story):
    for ep, io in ((FINE, SEGV), (SEGV, FINE)):
        steps(story, ep=ep, io=io)
    story.lose_database()
    steps(story, ep_tests=SEGV, io_tests=FINE)
    assert dated(story) == [("known", 2, 1), ("fixed", 1, None)]


def test_a_step_that_was_always_there_does_not_inherit_a_removed_ones_crash(story):
    steps(story, ep=FINE, io=SEGV)
    steps(story, ep=SEGV)
    assert dated(story)[0] == ("new", 2, 1)


@pytest.mark.slow
def test_a_second_steps_quarantine_outlasts_the_database_and_the_first_crash(story):
    for io in (SEGV, *[FINE] * 24):
        steps(story, ep=FINE, io=io)
    steps(story, ep=SEGV, io=None)
    assert story.cli("quarantine", "nightly", listed(story)[0]["id"]).code == 0
    for _ in range(8):
        steps(story, ep=SEGV, io=None)
    story.lose_database()
    steps(story, ep=SEGV, io=None)
    assert story.repo.open_issues == []


def test_a_pull_request_is_not_blamed_for_a_second_steps_flaky_crash(story):
    story.nightly.edit(workflows.ON_PUSH)
    push(story, of_steps({"ep": FINE, "io": SEGV}))
    for ep in (FINE, FINE, SEGV) * 3 + (FINE, FINE):
        push(story, of_steps({"ep": ep, "io": FINE}))
    story.poll_once()
    pull = opened(story, of_steps({"ep": SEGV, "io": FINE}))
    verdicts = story.cli("explain", pull.html_url, "--json").json["verdicts"]
    assert [one["verdict"] for one in verdicts] == ["flaky"]
