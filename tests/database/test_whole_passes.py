"""Passes and reports run every kind of query, alike on both databases."""

from datetime import timedelta

from bot.demo.standin import Job
from tests.story import broken, log

SCORE = {"job": "eval", "match": r"score: ([\d.]+)", "name": "score", "better": "higher"}


def test_failures_numbers_and_reports(story, url):
    story.setenv("BOT_DATABASE_URL", url)
    story.watch(metrics=[SCORE | {"limit": 0.7}])
    story.night(jobs=[Job("eval", log=log("score: 0.8"), runner="a"), Job("test", runner="b")])
    story.wait(days=40)
    story.night(jobs=[Job("eval", log=log("score: 0.6"), runner="a"), broken(runner="b")])
    assert story.poll_once().state == "failing"

    [failure] = story.cli("failures", "--json").json["failures"]
    assert (failure["first_run"], failure["last_good_run"]) == (2, 1)
    runners = story.cli("runners", "--since", "90d", "--json").json["runners"]
    assert [(one["name"], one["jobs"], one["failed"]) for one in runners] == [
        ("b", 2, 1),
        ("a", 2, 0),
    ]
    report = story.cli("report", "--json").json
    assert (len(report["broke"]), len(report["regressions"])) == (1, 1)
    assert report["lost_hours"] > 0

    assert story.cli("accept", "nightly").code == 0
    with story.bot() as bot:
        bot.store.prune(timedelta(days=1))
        assert bot.store.numbers.get("nightly").regressions == ()
    story.configure({"watches": [{"name": "other", "repo": "acme/gpu", "workflow": "nightly.yml"}]})
    assert story.cli("forget", "nightly").code == 0
    with story.bot() as bot:
        assert (bot.store.runs.since("nightly"), bot.store.numbers.series("nightly")) == ([], {})
