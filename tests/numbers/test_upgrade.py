"""An upgrade keeps every point, open regression and acceptance, though artifacts have expired."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.numbers.detector import Criteria
from bot.numbers.listing import histories
from bot.numbers.records import Numbers, Series
from bot.numbers.shifts import judge
from tests.numbers.past import API, METRICS, live_through, night
from tests.numbers.test_readers import read

SAVED = Path(__file__).parent / "formats" / "0.3.0"


@pytest.fixture
def upgraded(story):
    def saved(name):
        return (SAVED / name).read_text(encoding="utf-8").replace(API, story.hub.url)

    live_through(story, poll=lambda: None, accept=lambda: None)
    story.repo.open_issue("Nightly has regressed on main", saved("issue.md"), by="nightly-bot")
    with closing(sqlite3.connect(story.database)) as database:
        database.executescript(saved("database.sql"))
    return story


def points(story):
    with closing(sqlite3.connect(story.database)) as database:
        return set(database.execute("SELECT series, number, value FROM points"))


def regressed(story):
    return {one.series.name for one in story.kept("numbers").regressions}


def test_all_is_kept_and_each_series_goes_on(upgraded):
    story, before = upgraded, points(upgraded)
    assert len(before) == 5 * 25
    assert story.poll_once().state == "regressed"
    assert points(story) == before
    for _ in range(3):
        night(story)
    story.watch(metrics=[METRICS[0] | {"only": ["*ring", "*tree"]}, *METRICS[1:]])
    story.poll_once()
    assert regressed(story) == {"perf: ring", "reduce_perf 8 half sum out-of-place busbw"}
    assert before < points(story)
    assert (story.issue.state, story.comments) == ("open", [])
    for _ in range(3):
        night(story, ring=300, reduce=50)
    assert story.poll_once().state == "passing"
    assert "is back or was accepted" in story.comments[0]


def test_without_the_database_the_marker_keeps_the_regression_and_the_acceptance(upgraded):
    story = upgraded
    story.lose_database()
    assert story.poll_once().state == "regressed"
    assert "perf: ring" in regressed(story) and "perf: tree" not in regressed(story)
    assert (story.issue.state, story.comments) == ("open", [])
    for _ in range(5):
        night(story, ring=300)
    story.poll_once()
    assert "perf: ring" in regressed(story)  # that marker has no level to be back at
    story.cli("accept", "nightly", "*ring")
    assert "perf: ring" not in regressed(story)


@pytest.mark.parametrize(("batch", "former"), [(1, "f batch=1 {}"), (10, "")])
def test_nanobench_goes_on_with_the_series_that_have_its_scale(batch, former):
    result = {"title": "benchmark", "name": "f", "batch": batch, "median(elapsed)": 1e-6}
    [of_json] = read({"results": [result]}).values
    [of_csv] = read(f"title;name;batch;elapsed;error %\nbenchmark;f;{batch};1e-6;0", "a.csv").values
    assert of_json.former_name == (former and "results " + former.format("median(elapsed)"))
    assert of_csv.former_name == former.format("elapsed")


@pytest.mark.parametrize(
    ("then", "better", "worse"),
    [(None, "lower", True), ("lower", "higher", False), (None, None, False)],
)
def test_a_shift_is_listed_by_the_present_direction(then, better, worse):
    summary = judge(enumerate([10] * 12 + [15] * 4), Criteria(then))
    [history] = histories([Series("id", "", "job", "x", "s", better)], {"id": summary}, Numbers())
    assert [shift.worse for shift in history.shifts] == [worse]
