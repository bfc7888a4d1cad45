"""Pins and unpins from their start to their end, against the stand-in."""

import pytest

from bot.demo.standin import Job
from tests.experiments.breakage import SOUGHT
from tests.experiments.drift import NEW, OLD, SILENT, Drift
from tests.story import log


def test_a_pin_is_offered_proven_proposed_listed_and_at_last_removed(story):
    scene = Drift(story)
    scene.ask("/bot pin")
    assert "`/bot pin` would test holding `transformers` back in about 3 runs" in story.issue.body
    assert story.poll_once().fix.state == "running"
    assert "Holding back `transformers`" in story.issue.body
    assert scene.pulls == []
    found, [pull] = scene.play(), scene.pulls
    assert found.as_json() == {
        "kind": "pin",
        "state": "proven",
        "runs": 3,
        "commit": None,
        "pins": {"transformers": "4.57.1"},
        "pull_request": pull.number,
    }
    assert (pull.draft, pull.head, pull.reviewers) == (True, scene.trials[-1].commit, [])
    first, comment, pin = pull.head.text("constraints.txt").splitlines()
    assert (first, pin, story.issue.html_url in comment) == (
        "scipy<2",
        "transformers==4.57.1",
        True,
    )
    assert pull.issue.title == "Hold back transformers at 4.57.1"
    for link in (scene.trials[-1], story.nightly.runs[1], story.issue):
        assert link.html_url in pull.issue.body
    assert story.issue.body.index("A fix is ready for review") < story.issue.body.index("Red for")
    assert "The pin is proven" in story.comments[-1]
    assert "is open for that already" in story.cli("pin", "nightly").err

    pull.merge()
    story.poll_once()
    assert "A pin has been merged" in story.issue.body
    scene.night()
    story.poll_once()
    story.wait(days=3)
    assert story.issue.state == "closed"
    assert "`transformers` at `4.57.1`" in story.cli("report").out
    assert [one["days"] for one in story.cli("report", "--json").json["pins"]] == [4]
    scene.answer_at_once()
    refused = story.cli("unpin", "nightly", "transformers", "--wait", "--json")
    assert (refused.code, refused.json["state"], SOUGHT in refused.err) == (1, "disproved", True)
    assert refused.json["runs"] == 1
    failures_at, hides_in = scene.failures_at, len(scene.trials) + 1
    scene.failures_at = lambda commit: failures_at(commit) * (len(scene.trials) != hides_in)
    lucky = story.cli("unpin", "nightly", "transformers", "--wait", "--json").json
    assert (lucky["state"], lucky["runs"]) == ("disproved", 2)
    scene.guilty = ()
    freed = story.cli("unpin", "nightly", "transformers", "--wait", "--json").json
    assert (freed["state"], freed["runs"]) == ("proven", 2)
    assert scene.pulls[-1].head.text("constraints.txt") == "scipy<2\n"


@pytest.mark.parametrize(("nights", "runs"), [pytest.param(13, 3, marks=pytest.mark.slow), (14, 2)])
def test_two_passes_prove_a_pin_once_the_watch_has_seen_two_steady_weeks(story, nights, runs):
    for _ in range(nights - 2):
        story.night(jobs=[Job("test")])
    Drift(story).answer_at_once()
    found = story.cli("pin", "nightly", "--wait", "--json").json
    assert (found["state"], found["runs"]) == ("proven", runs)


def test_a_search_finds_a_guilty_pair_and_runs_a_base_that_has_moved(story):
    scene = Drift(story, guilty=("numpy", "torch"), error=SILENT).answer_at_once()
    tip = story.repo.commit()
    planned = story.cli("pin", "nightly", "--dry-run", "--json").json
    assert (planned["pins"], planned["base"], story.hub.writes) == (OLD, tip.sha, [])
    found = story.cli("pin", "nightly", "--wait", "--json").json
    assert found["pins"] == {"numpy": "2.1.0", "torch": "2.9.0+rocm6.2"}
    assert [run.commit for run in scene.trials].count(tip) == 1
    assert scene.installed_at(scene.pulls[0].head) == NEW | found["pins"]


def test_a_pin_mends_a_number_and_an_unpin_that_loses_it_is_refused(story):
    class Slower(Drift):
        def jobs_at(self, commit):
            installed = "-".join(("torch", self.installed_at(commit)["torch"]))
            score = 0.4 if self.failures_at(commit) else 0.8
            return [Job("test", log=log(f"Successfully installed {installed}", f"score: {score}"))]

    score = {"job": "test", "match": r"score: (?P<value>[\d.]+)", "name": "mmstar", "limit": 0.7}
    scene = Slower(story, guilty=("torch",), metrics=[score | {"better": "higher"}])
    scene.answer_at_once().ask("/bot pin")
    assert dict(scene.play().pins) == {"torch": "2.9.0+rocm6.2"}
    assert "is back at its old level" in scene.pulls[0].issue.body
    scene.pulls[0].merge()
    for _ in range(3):
        scene.night()
    result = story.cli("unpin", "nightly", "torch", "--wait", "--json")
    assert (result.json["state"], "mmstar" in result.err) == ("disproved", True)


@pytest.mark.parametrize(
    ("with_the_pin", "state"),
    [(0.4, "disproved"), pytest.param(0.6, "proven", marks=pytest.mark.slow)],
)
def test_a_pin_may_bring_an_old_number_back_but_make_none_worse(story, with_the_pin, state):
    class Scored(Drift):
        def jobs_at(self, commit):
            is_pinned = "transformers" in commit.text("constraints.txt")
            score = with_the_pin if is_pinned else 0.6 if self.newest is OLD else 0.8
            return [*super().jobs_at(commit), Job("eval", log=log(f"score: {score}"))]

    score = {"job": "eval", "match": r"score: (?P<value>[\d.]+)", "name": "mmstar"}
    Scored(story, metrics=[score | {"better": "higher"}]).answer_at_once()
    result = story.cli("pin", "nightly", "transformers", "--wait", "--json")
    assert (result.json["state"], "mmstar" in result.err) == (state, state == "disproved")


def test_the_terminal_names_the_pins_that_the_issue_may_not(story):
    Drift(story, issue={"logs": False}).answer_at_once()
    story.poll_once()
    assert story.cli("pin", "nightly", "--wait", "--json").json["pins"] == {
        "transformers": "4.57.1"
    }
    assert "transformers" not in story.issue.body + "".join(story.comments)


@pytest.mark.slow
def test_a_cloned_dependency_is_pinned_at_its_commit(story):
    old, new = "1a2b3c4d5", "6e7f8a9b0"

    class Cloning(Drift):
        def jobs_at(self, commit):
            sha = old if self.newest is OLD or old in commit.text("constraints.txt") else new
            cloned = ["Cloning into 'apex'...", f"HEAD is now at {sha} Fuse it", "+ make"]
            failed = None if sha == old else "Build"
            error = ["ImportError: cannot import name 'amp' from 'apex'"] if failed else []
            return [Job("test", failed_step=failed, log=log(*cloned, *error))]

    pins = {"packages": "apex", "file": "constraints.txt", "line": "APEX={{ version }}"}
    scene = Cloning(story, {"pins": pins}).answer_at_once()
    assert story.cli("pin", "nightly", "--wait", "--json").json["pins"] == {"apex": old}
    assert scene.pulls[0].head.text("constraints.txt").endswith(f"\nAPEX={old}\n")


@pytest.mark.slow
def test_a_pin_of_a_flaky_test_is_proven_by_many_passes(story):
    scene = Drift(story)
    for guilty in [(), ("transformers",)] * 3:
        scene.guilty = guilty
        scene.night()
    scene.answer_at_once().ask("/bot pin transformers==4.57.1")
    found = scene.play()
    assert (found.state, found.runs > 3, len(scene.pulls)) == ("proven", True, 1)
    assert f"in {found.runs} runs" in scene.pulls[0].issue.body
