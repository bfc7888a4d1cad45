"""A green nightly whose numbers get worse: the issue, its end, and what reading them costs."""

import json
from datetime import timedelta
from itertools import count

import pytest

from bot.demo.standin import Job
from tests.story import broken, log

SCORE = {"job": "eval*", "match": r"score: (?P<value>[\d.]+)", "name": "mmstar", "better": "higher"}
PERF = {"artifact": "perf-*"}
_wobble = count()


def scored(story, *scores, **how):
    for score in scores:
        line = f"score: {score + next(_wobble) % 3 / 1000:.3f}"
        run = story.night(jobs=[Job("eval", log=log(line), **how), Job("lint")])
    return run


def measured(story, nights, unit="GB/s", kept=timedelta(days=90), **values):
    for _ in range(nights):
        run = story.night()
        rows = [{"name": name, "value": value, "unit": unit} for name, value in values.items()]
        files = {f"{story.clock.now():%Y-%m-%d}/perf.json": json.dumps(rows)}
        run.upload(f"perf-{run.id}", files, kept=kept)
    return run


def downloads(story):
    return [one.path for one in story.hub.requests if one.path.endswith(("/logs", "/zip"))]


@pytest.fixture
def regressed(story):
    """Twelve nights at 0.8, and then three at 0.64 from run 13 on."""
    story.watch(metrics=[SCORE])
    scored(story, *[0.8] * 12)
    story.repo.commit("Quantize the mmstar vision tower", ["models/mmstar.py"])
    story.repo.commit("Mend a typo", ["README.md"])
    scored(story, *[0.64] * 3)
    return story.poll_once()


def test_a_lasting_drop_opens_an_issue_that_closes_when_the_number_is_back(story, regressed):
    assert (regressed.state, regressed.reason) == ("regressed", "mmstar is 20% worse since run 13")
    body = story.issue.body
    assert "has regressed" in story.issue.title
    assert "**Worse since [run 13]" in body and "(\N{MINUS SIGN}20%) ████████████▁▁▁" in body
    assert "Quantize the mmstar vision tower" in body and "Mend a typo" not in body
    story.assert_settled()
    scored(story, 0.64, 0.64)
    story.poll_once()
    assert story.comments == []
    scored(story, *[0.8] * 4)
    assert story.poll_once().state == "passing"
    assert story.issue.state == "closed" and "every number is back." in story.comments[0]


def test_each_log_is_downloaded_once_though_it_gives_a_cause_too(story):
    story.watch(metrics=[SCORE, {"job": "*", "duration": True}])
    scored(story, 0.8, 0.8)
    scored(story, 0.8, failed_step="Evaluate")
    for _ in range(2):
        story.poll_once()
    assert len(downloads(story)) == len(set(downloads(story))) == 3
    values = story.cli("metrics", "nightly", "--json").json["values"]
    assert [(v["job"], v["name"]) for v in values] == [
        ("eval", "duration"),
        ("eval", "mmstar"),
        ("lint", "duration"),
    ]


def test_an_old_regression_outlives_the_database(story, regressed):
    scored(story, *[0.64] * 32)
    story.lose_database()
    assert story.poll_once().reason == "mmstar is 20% worse since run 13"
    assert (story.issue.state, story.comments) == ("open", [])


def test_the_issue_stays_open_while_a_lost_history_cannot_be_read(story, regressed):
    story.lose_database()
    story.hub.fail("GET", "*/logs", times=None)
    assert story.poll_once().state == "regressed"
    assert (story.issue.state, story.comments) == ("open", [])


@pytest.mark.parametrize("by", ["command", "comment"])
def test_an_accepted_level_closes_the_issue_and_outlives_the_database(story, regressed, by):
    if by == "command":
        assert "did you mean" in story.cli("accept", "nightly", "mmsta").err.lower()
        options = ("--by", "alice", "--reason", "int8 is @bob's call")
        assert "nightly is passing" in story.cli("accept", "nightly", "MMStar", *options).out
    else:
        story.issue.comment("alice", '/bot accept because "int8 is @bob\'s call"')
        story.poll_once()
        assert "Accepted as the new baseline: `mmstar`" in story.comments[1]
    [said] = [one.body for one in story.issue.comments if one.author != "alice"]
    for text in (said, story.issue.body.partition("\n")[2]):
        assert "by `alice`" in text and "int8 is" in text
        assert "@bob" not in text and "is back" not in text
    assert story.issue.state == "closed"
    story.lose_database()
    scored(story, 0.64)
    assert story.poll_once().state == "passing"
    assert [one.by for one in story.kept("numbers").accepted] == ["alice"]
    scored(story, 0.1, 0.1)
    assert story.poll_once().reason == "mmstar is 84% worse since run 17"


def test_accepting_with_an_apps_token_names_nobody(story, app, regressed):
    assert story.cli("accept", "nightly").code == 0
    assert [one.by for one in story.kept("numbers").accepted] == [""]
    [said] = story.comments
    assert "was accepted" in said and "by `" not in said


def test_a_value_past_its_limit_is_told_at_once_and_a_red_run_shares_the_issue(story):
    story.watch(metrics=[SCORE | {"limit": 0.72}])
    scored(story, 0.8)
    story.night(jobs=[Job("eval", log=log("score: 0.8")), broken("lint")])
    story.poll_once()
    story.night(jobs=[Job("eval", log=log("score: 0.7")), broken("lint")])
    assert story.poll_once().state == "failing"
    [comment] = story.comments
    assert "past its `limit`" in comment and "tensor is empty" not in comment
    assert "past its `limit`" in story.issue.body and "tensor is empty" in story.issue.body
    scored(story, 0.7)
    assert story.poll_once().state == "regressed"
    assert (story.issue.state, len(story.comments)) == ("open", 2)


def test_artifacts_keep_their_series_through_new_names_and_units(story):
    story.watch(metrics=[PERF])
    measured(story, 5, ring=300, tree=200, mesh=100)
    story.poll_once()
    measured(story, 1, unit="MB/s", ring=300_000, tree=200_000, mesh=100_000)
    assert story.poll_once().state == "passing"
    measured(story, 2, ring=90, tree=20, mesh=100)
    assert story.poll_once().reason == "perf: tree is 90% worse since run 7, and 1 more regressed"
    assert story.issue.body.index("tree") < story.issue.body.index("perf: ring")
    measured(story, 2, ring=90, tree=20, mesh=10)
    story.poll_once()
    [comment] = story.comments
    assert "mesh" in comment and "tree" not in comment
    assert sum(path.endswith("/zip") for path in downloads(story)) == 10
    story.hub.quota.forget()
    story.poll_once()
    story.hub.quota.forget()
    story.poll_once()
    assert story.hub.quota.spent == 0


def test_a_source_that_yields_nothing_is_named(story):
    story.watch(metrics=[PERF, SCORE])
    scored(story, 0.8)
    assert story.poll_once().reason == "run 1 passed; no numbers from the artifact perf-*"
    checked = story.cli("check").out
    assert "no numbers from the artifact perf-* in run 1" in checked
    assert "the job eval* in run 1 gives 1, such as mmstar = 0.8" in checked
    story.red_night()
    story.poll_once()
    assert "Numbers are missing: the job eval" in story.issue.body


def test_with_logs_off_the_issue_quotes_no_name_or_value(story):
    story.watch(metrics=[SCORE | {"limit": 0.72}], issue={"logs": False})
    story.night(jobs=[Job("eval", log=log("score: 0.654"))])
    assert story.poll_once().reason == "a number is past its limit since run 1"
    assert "mmstar" not in story.issue.body and "0.654" not in story.issue.body


def test_the_bundled_config_reads_the_score_of_atom(story):
    from bot.config import load_config
    from tests.config.test_schema import ROOT

    [source] = load_config(ROOT / "config/bot.yml").watch("atom-mmstar").metrics
    story.watch(metrics=[source.model_dump(exclude_defaults=True)])
    table = "|Tasks|Version|Filter|n-shot|Metric| |Value| |Stderr|\n|-|-|-|-|-|-|-|-|-|\n"
    table += "|mmstar|Yaml|none|0|average|↑|0.7612|±|N/A|\n"
    run = story.night()
    run.upload(f"mmstar-validation-Qwen3.5-35B-{run.id}", {"atom_mmstar_client.log": table})
    [value] = story.cli("metrics", "nightly", "--json").json["values"]
    assert (value["job"], value["value"], value["better"]) == (
        "mmstar-validation-Qwen3.5-35B",
        0.7612,
        "higher",
    )


def test_a_new_number_past_its_limit_does_not_hide_what_changed_for_the_others(story):
    story.watch(metrics=[PERF | {"limit": 100}])
    measured(story, 8, ring=300)
    story.repo.commit("Retune the ring", ["ring.py"])
    measured(story, 2, ring=200, tree=10)
    story.poll_once()
    assert "(2 numbers)" in story.issue.body and "Retune the ring" in story.issue.body


@pytest.mark.parametrize("others", [0, 5])
def test_a_value_that_hovers_around_its_limit_does_not_comment_every_night(story, others):
    story.watch(metrics=[SCORE | {"limit": 0.72}])
    for score in (0.71, 0.73, 0.71, 0.73, 0.71, 0.73):
        for _ in range(others):
            story.nightly.run(event="pull_request")
        scored(story, score)
        story.poll_once()
    assert (story.issue.state, len(story.comments)) == ("open", 2)  # it closed and reopened once
    scored(story, 0.73, 0.73)
    story.poll_once()
    assert story.issue.state == "closed"
