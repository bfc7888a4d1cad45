"""Stories in which points, artifacts or measurements are lost, and nothing may pass unheard."""

import json
import re
from datetime import timedelta

import pytest

from bot.demo.standin import Job
from bot.numbers import news
from bot.numbers.collect import NumberCollector
from tests.numbers.test_regressions import PERF, SCORE, measured, scored
from tests.story import broken, log
from tests.web.visiting import visit, words

WEEK = timedelta(days=7)
REASON = "perf: busbw is 20% worse since run 13"


def stored_points(story):
    with story.bot() as bot:
        bot.store.prune(timedelta(days=180))
        return sum(map(len, bot.store.numbers.points("nightly").values()))


def listed(story):
    return [one["name"] for one in story.cli("metrics", "nightly", "--json").json["values"]]


@pytest.fixture
def expired(story):
    """A fall in run 13 of 24, from before which no artifact is left."""
    story.watch(metrics=[PERF])
    for busbw in (300, 300, 240, 240):
        measured(story, 6, kept=WEEK, busbw=busbw, algbw=100)
        status = story.poll_once()
    assert status.reason == REASON
    return story


def test_no_edit_of_the_config_deletes_a_point_or_ends_a_regression(expired):
    story = expired
    for keys, names in [
        ({"metrics": [PERF | {"only": "*busbw*"}]}, ["perf: busbw"]),
        ({"metrics": [PERF | {"only": "*bsubw*"}]}, ["perf: busbw"]),
        ({}, None),
        ({"metrics": [PERF], "events": ["push"]}, None),
        ({"metrics": [PERF]}, ["perf: busbw", "perf: algbw"]),
    ]:
        story.watch(**keys)
        status = story.poll_once()
        assert (story.issue.state, story.comments, stored_points(story)) == ("open", [], 48)
        assert names is None or (listed(story), status.state) == (names, "regressed")


def test_a_regression_ends_under_the_name_that_its_source_was_given_since(expired):
    expired.watch(metrics=[PERF | {"name": "k"}])
    assert expired.poll_once().state == "regressed"
    measured(expired, 4, busbw=300, algbw=100)
    assert expired.poll_once().state == "passing"
    assert "every number is back" in expired.comments[0]


@pytest.mark.parametrize("edit", [{"tolerance": "60%"}, {"better": "lower"}])
def test_a_number_that_an_edit_allows_is_not_said_to_be_back(expired, edit):
    expired.watch(metrics=[PERF | edit])
    measured(expired, 1, busbw=240, algbw=100)
    expired.poll_once()
    [comment] = expired.comments
    assert "the config has changed" in comment and "is back" not in comment


@pytest.mark.parametrize("logs", [True, False])
def test_a_regression_outlives_both_the_database_and_its_artifacts(expired, logs):
    story = expired
    story.watch(metrics=[PERF], issue={"logs": logs})
    story.poll_once()
    assert ('"before":300' in story.issue.body) == ("busbw" in story.issue.body) == logs
    story.lose_database()
    assert story.poll_once().state == "regressed"
    assert ("300 → 240" in story.issue.body) == logs
    assert (story.issue.state, story.comments) == ("open", [])
    measured(story, 6, busbw=300, algbw=100)
    assert story.poll_once().state == ("passing" if logs else "regressed")


def test_a_regression_whose_series_is_gone_with_the_database_keeps_its_name(expired):
    story = expired
    measured(story, 8, kept=WEEK, algbw=100)
    story.lose_database()
    assert story.poll_once().reason == REASON
    assert "passing" in story.cli("accept", "nightly", "busbw").out


def test_only_history_deletes_points(story):
    story.watch(metrics=[PERF])
    measured(story, 33, busbw=300)
    story.poll_once()
    measured(story, 5, busbw=300)
    story.poll_once()
    with story.bot() as bot:
        bot.store.runs.forget("nightly")  # as when a stored run is damaged
    story.poll_once()
    assert stored_points(story) == 35
    with story.bot() as bot:
        bot.store.prune(timedelta(days=1))
    assert 30 <= stored_points(story) < 35


def legs(story, **rates):
    run = story.night()
    for leg, rate in rates.items():
        run.upload(f"perf-{leg}", {"a.csv": f"kernel,tflops\ngemm,{rate}\n"})
    return run


@pytest.mark.parametrize("lacking", [{}, {"b": "FAILED"}, {"b": "nan"}, {"b": 0}])
def test_a_number_that_goes_missing_is_told_until_it_is_accepted(story, lacking):
    story.watch(metrics=[PERF])
    for number in range(7):
        legs(story, a=500, **({"b": 400} if number < 5 else lacking))
        assert number < 4 or story.poll_once().state == "passing"
    legs(story, a=500, **lacking)
    assert story.poll_once().reason.startswith("a: gemm tflops is missing since run 6")
    assert "**Missing since [run 6]" in story.issue.body
    assert "in `perf-b`: no value; it was 400" in story.issue.body
    assert "Last measured in [run 5]" in story.issue.body
    story.cli("accept", "nightly")
    legs(story, a=500, **lacking)
    assert (story.poll_once().state, story.issue.state) == ("passing", "closed")


def test_a_leg_that_stops_uploading_is_told_though_another_job_is_always_red(story):
    story.watch(metrics=[PERF])
    for number in range(8):
        run = story.night(jobs=[Job("perf (a)"), broken("lint")])
        if number < 5:
            run.upload("perf-a", {"a.csv": "kernel,tflops\ngemm,400\n"})
        if number in (6, 7):
            story.poll_once()
    [comment] = story.comments
    assert "**Missing since [run 6]" in comment
    with visit(story) as client:
        assert "Missing since run 6" in words(client.get("/watches/nightly"))
        assert "not measured" in words(client.get("/report"))


def test_nothing_goes_missing_while_its_job_is_skipped(story):
    story.watch(metrics=[PERF, {"job": "bench*", "duration": True}])
    others = [Job("test"), Job("notify", conclusion="skipped")]
    for _ in range(5):
        story.night(jobs=[*others, Job("bench (a)")]).upload("perf-a", {"a.json": '{"bw": 1}'})
    for bench, state in (
        (Job("bench", conclusion="skipped"), "passing"),
        (Job("bench (a)"), "regressed"),
    ):
        for _ in range(3):
            story.night(jobs=[*others, bench])
        assert story.poll_once().state == state
    assert "**Missing since [run 9]" in story.issue.body


def test_one_leg_that_is_listed_late_is_read(story):
    story.watch(metrics=[PERF | {"limit": 100}])
    legs(story, a=9, b=400)
    run = legs(story, a=9)
    story.poll_once()
    story.wait(minutes=40)
    story.poll_once()
    run.upload("perf-b", {"a.csv": "kernel,tflops\ngemm,9\n"})
    story.wait(hours=6)
    story.poll_once()
    [comment] = story.comments
    assert "perf-b" in comment and "perf-a" not in comment


def test_a_further_fall_is_told_once_with_its_machine_its_packages_and_its_owners(story):
    def bench(rate, gpu="A10G", torch="2.5.1", nights=1):
        lines = (f"GPU 0: NVIDIA {gpu} (UUID: GPU-1)", f"Successfully installed torch-{torch}")
        for _ in range(nights):
            run = story.night(jobs=[Job("lint"), Job("perf bench", log=log(*lines))])
            run.upload("perf", {"a.json": json.dumps({"busbw_gbps": rate})})
        story.poll_once()

    story.watch(metrics=[{"artifact": "perf"}], owners={"*bench": "@acme/net", "lint": "@bob"})
    bench(300, nights=11)
    bench(285, torch="2.6.0", nights=4)
    assert "`torch` 2.5.1 → 2.6.0" in story.issue.body
    assert "Owners: @acme/net\n" in story.issue.body
    story.repo.commit("Describe busbw in the docs", ["docs/busbw.md"])
    for _ in range(4):
        bench(20, gpu="T4", torch="2.6.0")
    [comment] = story.comments
    assert "**Worse again since [run 16]" in comment and "285 → 20" in comment
    assert "The hardware changed in the same run" in comment and "Describe" not in comment
    assert "Owners: @acme/net" in comment
    story.assert_settled()


def test_a_first_value_past_its_limit_has_no_level_before_it(story):
    story.watch(metrics=[SCORE | {"limit": 0.72}])
    story.night(jobs=[Job("eval", log=log("score: 0.5"))])
    story.poll_once()
    assert "past its `limit` of 0.72" in story.issue.body and "→" not in story.issue.body
    for command in (("metrics", "nightly"), ("report",)):
        assert "0.5" in (out := story.cli(*command).out) and "→" not in out
    with visit(story) as client:
        for path in ("/", "/watches/nightly", "/report"):
            assert "0.5" in (page := words(client.get(path))) and "0.72 →" not in page


def test_a_crash_in_the_numbers_does_not_cost_a_red_run_its_issue(story, monkeypatch):
    def run_out_of_memory(_):
        raise MemoryError

    monkeypatch.setattr(NumberCollector, "collect", run_out_of_memory)
    story.watch(metrics=[SCORE])
    scored(story, 0.8)
    story.night(jobs=[broken()])
    assert story.poll_once().state == "failing"
    assert "tensor is empty" in story.issue.body


@pytest.mark.parametrize("later", [(270,), (120, 240)], ids=["a partial gain", "a further fall"])
def test_a_regression_whose_old_level_is_unknown_ends_only_when_it_is_accepted(expired, later):
    story = expired
    story.watch(metrics=[PERF], issue={"logs": False})  # which keeps levels out of the marker
    story.poll_once()
    story.lose_database()
    story.poll_once()
    for busbw in later:
        measured(story, 8, busbw=busbw, algbw=100)
        assert story.poll_once().state == "regressed"
    assert ["Worse again" in one for one in story.comments] == [True] * (120 in later)
    assert "cannot tell when it is back" in story.issue.body
    story.cli("accept", "nightly")
    assert (story.poll_once().state, story.issue.state) == ("passing", "closed")


def test_the_few_points_that_are_left_from_before_a_regression_give_its_old_level(story):
    story.watch(metrics=[PERF], issue={"logs": False})
    measured(story, 12, kept=timedelta(days=8), busbw=300)
    story.poll_once()
    measured(story, 3, busbw=240)
    assert story.poll_once().state == "regressed"
    story.lose_database()
    for busbw, state in ((240, "regressed"), (270, "regressed"), (300, "passing")):
        assert story.poll_once().state == "regressed"
        measured(story, 5, busbw=busbw)
        assert story.poll_once().state == state


def test_a_regression_whose_level_is_not_in_the_marker_keeps_its_own_first_run(story, monkeypatch):
    monkeypatch.setattr(news, "LEVELS_REMEMBERED", 0)
    story.watch(metrics=[PERF])
    for busbw, algbw in ((300, 100), (300, 100), (240, 100), (240, 70), (240, 70), (240, 70)):
        measured(story, 6, kept=WEEK, busbw=busbw, algbw=algbw)
        story.poll_once()
    story.lose_database()
    story.poll_once()
    assert re.findall(r"Worse since \[run (\d+)", story.issue.body) == ["19", "13"]
