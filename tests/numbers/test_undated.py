"""A marker of 0.3 has the runs in which its regressions began, but not which began in which."""

import re
from datetime import timedelta

import pytest

from bot.numbers import news
from bot.numbers.records import RegressionsTold
from tests.numbers.test_regressions import PERF, measured
from tests.web.visiting import visit, words


def with_a_marker_of_0_3(story, monkeypatch, levels, **kept):
    """Tells of two falls in a marker that has only their runs, and then loses the database."""
    story.watch(metrics=[PERF])
    with monkeypatch.context() as then:
        then.setattr(news, "RegressionsTold", lambda worst, began, **rest: RegressionsTold(**rest))
        for runs, busbw, algbw in levels:
            measured(story, runs, busbw=busbw, algbw=algbw, **kept)
            story.poll_once()
    story.lose_database()
    return len(story.comments)


@pytest.mark.parametrize("remembered", [0, 20])
def test_regressions_that_an_old_marker_cannot_date_get_no_certain_date(
    story, monkeypatch, remembered
):
    monkeypatch.setattr(news, "LEVELS_REMEMBERED", remembered)
    levels = [(6, 300, 100)] * 2 + [(6, 240, 100)] + [(6, 240, 70)] * 3
    comments = with_a_marker_of_0_3(story, monkeypatch, levels, kept=timedelta(days=7))
    for _ in range(2):  # the second time, from the marker that the first has written
        story.lose_database()
        assert "since run 13 or later" in story.poll_once().reason
        assert re.findall(r"Worse since \[run (\d+)\S+( or later)?", story.issue.body) == [
            ("13", " or later")
        ]
    assert len(story.comments) == comments
    with visit(story) as client:
        said = [words(client.get(path)) for path in ("/watches/nightly", "/report")]
    said += [story.cli("report").out, story.cli("metrics", "nightly").out]
    for text in said:
        assert "or later" in text
        assert not re.search(r"since run 13(?!( on \w+ \w+)? or later)", text)


def test_the_points_date_a_regression_that_an_old_marker_cannot(story, monkeypatch):
    with_a_marker_of_0_3(story, monkeypatch, [(12, 300, 100), (1, 240, 100), (5, 240, 70)])
    story.poll_once()
    found = story.kept("numbers").regressions
    assert {(one.series.name, one.first.number, one.again) for one in found} == {
        ("perf: busbw", 13, None),
        ("perf: algbw", 14, None),
    }
    assert "or later" not in story.issue.body
