"""A regression outlives the run in which it began."""

from bot.demo.standin import Job
from tests.story import log
from tests.web.visiting import visit, words


def test_a_regression_is_not_dated_from_the_oldest_run_that_is_left(story):
    source = {"job": "test", "match": r"score: (?P<value>\d+)", "name": "score"}
    story.watch(metrics=[source | {"better": "higher", "limit": 80}])
    runs = [story.night(jobs=[Job(log=log(f"score: {n}"))]) for n in (100, 100, 60, 60, 60, 60)]
    assert story.poll_once().reason.endswith("since run 3")
    for run in runs[:4]:
        run.delete()
    story.lose_database()
    assert story.poll_once().reason.endswith("since run 5 or earlier")
    assert f"since [run 5]({runs[4].html_url}) or earlier" in story.issue.body
    assert "since run 5 or earlier:" in story.cli("report").out
    with visit(story) as client:
        page = words(client.get("/watches/nightly"))
        assert "Regressed for at least 1d" in page and "run 5 on Mar 7 or earlier:" in page
        assert "since run 5 or earlier:" in words(client.get("/report"))
