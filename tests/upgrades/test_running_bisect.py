"""A bisect that an earlier release left running goes on, and no trial is sent twice."""

import json
import sqlite3
from contextlib import closing

import pytest

from bot.experiments.records import Experiment
from tests.experiments.breakage import BY_BRANCH, Breakage
from tests.upgrades.bisect_history import BISECTS
from tests.upgrades.test_formats import assert_nothing_dropped, read, restore_database

each_release = pytest.mark.parametrize("saved", sorted(BISECTS.iterdir()), ids=lambda p: p.name)


def restore_github(story, saved):
    """The scene, and the runs of the two trials. The second is under way."""
    scene, trials = Breakage(story, BY_BRANCH), []
    story.repo.open_issue("Nightly is failing on main", read(saved, "issue.md"), by="nightly-bot")
    for comment in json.loads(read(saved, "comments.json")):
        story.issue.comment(comment["by"], comment["body"]).id = comment["id"]
    for run in json.loads(read(saved, "runs.json")):
        while story.hub.world.next_id() < run["id"] - 1:
            pass
        story.repo.force_push(story.repo.git.commits[run["commit"]], "bot/bisect")
        how = {"event": "workflow_dispatch", "branch": "bot/bisect", "actor": "nightly-bot"}
        trials.append(story.nightly.start([], **how))
        assert trials[-1].id == run["id"]
    scene.answer(trials[0])
    story.wait(minutes=1)
    return scene, trials


@each_release
def test_its_record_is_read_whole(story, saved):
    restore_database(story, saved)
    with closing(sqlite3.connect(story.database)) as database:
        [(record,)] = database.execute("SELECT data FROM bisects")
    assert_nothing_dropped(Experiment, record)
    assert [bool(trial.answer) for trial in story.kept("experiments").trials] == [True, False]


@each_release
@pytest.mark.parametrize("with_database", [True, False])
def test_it_takes_up_the_trial_that_is_under_way_and_finds_the_culprit(story, saved, with_database):
    scene, trials = restore_github(story, saved)
    if with_database:
        restore_database(story, saved)
    status = story.poll_once()
    assert (status.error, status.bisect.state, status.bisect.runs) == ("", "running", 2)
    assert (scene.probes, len(story.comments)) == ([], 2)
    assert story.kept("experiments").run_ids == tuple(run.id for run in trials)
    scene.answer(trials[1])
    found = scene.play()
    assert (found.culprit, found.runs) == (scene.culprit.sha, 2 + len(scene.probes))
    assert (len(story.comments), list(story.repo.git.branches)) == (3, ["main"])
