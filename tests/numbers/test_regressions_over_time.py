"""A regression through re-runs, late files, config edits, and what people do to its issue."""

import json

import pytest

from bot.demo.standin import Job
from tests.numbers.test_regressions import PERF, SCORE, downloads, measured, scored
from tests.story import log

LIMITED = SCORE | {"limit": 0.72}


@pytest.fixture
def past_its_limit(story):
    story.watch(metrics=[LIMITED])
    scored(story, 0.8, 0.7)
    assert story.poll_once().state == "regressed"


def test_a_dismissed_regression_stays_quiet_though_every_run_is_green(story, past_its_limit):
    story.issue.close("not_planned")
    scored(story, 0.7)
    assert "dismissed" in story.poll_once().held[0]
    assert story.issue.state == "closed"
    scored(story, 0.8)
    story.poll_once()
    story.night(jobs=[Job("eval", log=log("score: 0.8")), Job("eval 2", log=log("score: 0.1"))])
    story.poll_once()
    assert story.issue.state == "open"


def test_blocked_storage_does_not_pass_for_a_recovery(story, past_its_limit):
    story.lose_database()
    story.hub.fail("GET", "*/logs", times=None)
    for _ in range(3):
        story.wait(hours=2)
        assert story.poll_once().state == "regressed"
    assert "could not be fetched" in story.cli("metrics", "nightly").err
    assert "yet to be read" in story.cli("accept", "nightly").err
    assert (story.issue.state, story.comments) == ("open", [])


def test_an_edited_source_does_not_pass_for_a_recovery(story, past_its_limit):
    story.watch(metrics=[LIMITED | {"only": "mm*"}])
    story.hub.fail("GET", "*/logs", times=None)
    assert story.poll_once().state == "regressed"
    assert (story.issue.state, story.comments) == ("open", [])


@pytest.mark.parametrize("command", ["check", "poll --dry-run", "metrics nightly"])
def test_trying_out_a_config_costs_no_stored_number(story, past_its_limit, command):
    story.watch(metrics=[LIMITED | {"job": "evl*"}])
    tried = story.cli(*command.split())
    assert ("have changed" in tried.err) == (command == "metrics nightly")
    story.watch(metrics=[LIMITED])
    before = downloads(story)
    assert story.poll_once().state == "regressed"
    assert downloads(story) == before


def test_the_stored_numbers_are_dated_and_judged_by_the_present_limit(story, past_its_limit):
    story.watch(metrics=[SCORE | {"limit": 0.5}])
    shown = story.cli("metrics", "nightly")
    assert "as of run 2" in shown.err and "still regressed" not in shown.out


def test_a_rerun_takes_back_what_the_first_attempt_lacked(story):
    story.watch(metrics=[SCORE])
    run = story.night(jobs=[Job("eval", log=log("no score"), failed_step="Evaluate")])
    story.poll_once()
    assert "Numbers are missing" in story.issue.body
    story.wait(hours=1)
    run.rerun(jobs=[Job("eval", log=log("score: 0.8"))])
    story.poll_once()
    assert story.kept("numbers").problems == ()


def test_an_artifact_that_is_listed_late_is_read(story):
    story.watch(metrics=[PERF | {"limit": 100}])
    run = story.night()
    assert "no numbers" in story.poll_once().reason
    run.upload("perf-1", {"a.json": json.dumps([{"name": "ring", "value": 9, "unit": "GB/s"}])})
    story.wait(minutes=20)
    assert story.poll_once().state == "regressed"


def test_accepting_all_leaves_out_a_drop_that_nobody_has_seen(story):
    story.watch(metrics=[PERF])
    measured(story, 10, ring=300, tree=200)
    measured(story, 2, ring=270, tree=200)
    measured(story, 1, ring=270, tree=180)
    assert "tree" not in story.cli("accept", "nightly").out
    measured(story, 3, ring=270, tree=180)
    assert story.poll_once().reason == "perf: tree is 10% worse since run 13"


def test_an_acceptance_holds_only_for_the_workflow_that_it_was_made_for(story, past_its_limit):
    story.cli("accept", "nightly")
    story.repo.workflow("other.yml").run(jobs=[Job("eval", log=log("score: 0.1"))])
    story.watch(metrics=[LIMITED], workflow="other.yml")
    assert story.poll_once().state == "regressed"


@pytest.mark.parametrize("how", ["dismissed", "snoozed"])
def test_an_acceptance_is_noted_in_an_issue_that_is_left_alone(story, past_its_limit, how):
    if how == "snoozed":
        story.cli("snooze", "nightly", "2d")
    else:
        story.issue.close("not_planned")
    story.cli("accept", "nightly")
    story.lose_database()
    assert story.poll_once().state == "passing"


def test_with_logs_off_a_reply_suggests_no_name(story):
    story.watch(metrics=[LIMITED], issue={"logs": False})
    scored(story, 0.7)
    story.poll_once()
    story.issue.comment("alice", "/bot accept mmsta")
    story.poll_once()
    assert "mmsta" in story.comments[1] and "mmstar" not in story.comments[1]


def test_names_and_units_stay_text_and_hundreds_of_regressions_fit(story):
    story.watch(metrics=[PERF | {"better": "higher", "limit": 1}])
    name, unit = "@alice `x` --> <img src=x> #1\n# h " + story.hub.token, "@bob <b>[a](b)"
    for value in (0.5, -1):
        rows = [{"name": f"{name} {n}", "value": value, "unit": unit} for n in range(900)]
        story.night().upload("perf-1", {"a.json": json.dumps(rows)})
    status = story.poll_once()
    body = story.issue.body
    assert status.state == "regressed" and len(body) < 12_000
    assert "@bob" not in body and "<b>" not in body and "\n# h" not in body
    assert story.hub.token not in body + story.stored


def test_a_number_that_was_back_and_fell_again_between_two_looks_is_news(story, past_its_limit):
    scored(story, 0.8, 0.8, 0.8, 0.7)
    story.poll_once()
    [comment] = story.comments
    assert "run 6" in comment
