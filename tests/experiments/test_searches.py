"""A bisect from its start to its end, against the stand-in."""

import pytest

from bot.demo.standin import Job
from bot.fleet.spending import spending
from tests import workflows
from tests.experiments.breakage import BY_BRANCH, BY_INPUT, KNOWN, SOUGHT, Breakage, pytest_job
from tests.story import START, broken, log
from tests.web.visiting import visit, words


def test_a_comment_starts_a_search_that_judges_red_probes_by_the_test_it_seeks(story):
    inputs = {"only": "{{ failure.test }}"}
    scene = Breakage(story, BY_INPUT | {"inputs": inputs}, events=["schedule", "workflow_dispatch"])
    before = story.poll_once()
    assert "`/bot bisect` would settle it in about" in story.issue.body
    story.issue.comment("alice", "/bot bisect")
    story.poll()
    assert "<details open>" in story.issue.body
    assert "under way" in story.issue.body
    assert [run.inputs["only"] for run in scene.probes] == [SOUGHT]
    found = scene.play()
    assert (found.state, found.culprit, found.runs) == (
        "found",
        scene.culprit.sha,
        len(scene.probes),
    )
    _, reply, result = story.comments
    assert "4 commits" in reply
    shown = [run for run in scene.probes if f"{run.html_url})" in result]
    assert {run.tested for run in shown} == {scene.culprit, scene.culprit.parent}
    assert "**The culprit**:" in story.issue.body
    listed = story.cli("failures", "--json").json["failures"]
    assert {one["test"]: one["culprit"] for one in listed} == {SOUGHT: found.culprit, KNOWN: None}
    assert f"culprit: {found.culprit[:7]} Step 2" in story.cli("failures").out
    with visit(story) as site:
        for page in ("/failures", "/watches/nightly"):
            assert f"found by a bisect, is {found.culprit[:7]}" in words(site.get(page))
    assert story.poll().reason == before.reason, "a probe counted"
    assert "would settle it" not in story.issue.body
    assert story.cli("status", "--json").json["watches"][0]["bisect"] == found.as_json()
    with story.bot() as bot:
        spent = spending(bot.store, ["nightly"], START)
    assert (spent.probes, spent.unmeasured, spent.hours > 0) == (found.runs, 0, True)


def test_a_scratch_branch_steps_around_a_broken_build_and_is_removed(story):
    scene = Breakage(story, BY_BRANCH, count=6, culprit=4)
    jobs_at, unbuildable = scene.jobs_at, scene.commits[1:3]
    no_build = broken(cause="error: 'ring' was not declared", failed_step="Build")
    scene.jobs_at = lambda commit: [no_build] if commit in unbuildable else jobs_at(commit)
    scene.answer_at_once()
    result = story.cli("bisect", "nightly", "--wait", "--json")
    assert (result.code, result.json["culprit"]) == (0, scene.culprit.sha)
    assert "no answer" in result.err
    assert {run.branch for run in scene.probes} == {"bot/bisect"}
    assert list(story.repo.git.branches) == ["main"]


def test_when_the_last_good_commit_fails_today_what_moved_is_blamed(story):
    def job(torch, **how):
        lines = [f"Successfully installed torch-{torch}", "ImportError: torch lacks a symbol"]
        return Job("test", log=log(*lines[: 2 if how else 1]), **how)

    story.watch(bisect=BY_BRANCH)
    story.hub.permit(contents="write")
    story.night(jobs=[job("2.9.0")])
    story.repo.commit()
    red = job("2.10.0", failed_step="Unit tests")
    story.night(jobs=[red])
    story.nightly.on_dispatch = lambda run: run.finish(jobs=[red])
    result = story.cli("bisect", "nightly", "--wait", "--json")
    assert (result.json["state"], result.json["culprit"]) == ("environment", None)
    assert "blames the environment" in story.comments[-1]
    assert "- `torch` 2.9.0 → 2.10.0" in story.comments[-1]


def test_a_merge_stands_for_its_branch_and_a_hidden_test_stays_hidden(story):
    scene = Breakage(story, count=1, culprit=0, issue={"logs": False})
    pull = story.repo.pull_request("Fuse the reduce")
    inside = pull.push("Mend it")
    scene.culprit = pull.merge(squash=False)
    scene.answer_at_once()
    result = story.cli("bisect", "nightly", "--bad", "main", "--wait")
    assert f"{scene.culprit.sha} " in result.out
    assert f"pull request {pull.number}" in story.comments[-1]
    assert inside not in [run.tested for run in scene.probes]
    assert "test_allreduce" not in story.issue.body + story.comments[-1]


def test_a_search_stops_when_its_failure_is_fixed_and_leaves_nothing_behind(story):
    scene = Breakage(story, BY_BRANCH)
    assert story.cli("bisect", "nightly", "--json").json["runs"] == 1
    story.night(jobs=[Job("test")])
    assert story.poll().bisect.state == "stopped"
    assert [run.conclusion for run in scene.probes] == ["cancelled"]
    assert list(story.repo.git.branches) == ["main"]
    assert (story.issue.state, len(story.comments)) == ("closed", 1)


def test_a_branch_that_a_person_has_pushed_to_is_left_alone(story):
    scene = Breakage(story, BY_BRANCH)
    story.cli("bisect", "nightly")
    theirs = story.repo.commit("Try a fix", branch="bot/bisect")
    assert scene.play().state == "stopped"
    assert story.repo.head("bot/bisect") is theirs
    assert "is not the bot's" in story.comments[-1]


def test_commits_that_cannot_be_dispatched_are_stepped_around_at_no_cost(story):
    story.watch(bisect=BY_BRANCH)
    story.hub.permit(contents="write")
    story.night()  # its workflow file is not today's, so a branch there needs Workflows: write
    story.nightly.edit(workflows.ON_PUSH)
    story.repo.commit()
    parent, culprit = story.nightly.edit(workflows.CANCELLING), story.repo.commit()
    story.red_night()
    story.nightly.on_dispatch = lambda run: run.finish(
        jobs=[broken() if run.commit is culprit else Job("test")]
    )
    result = story.cli("bisect", "nightly", "--wait", "--json")
    assert "cannot be dispatched" in result.err
    assert (result.json["culprit"], result.json["runs"]) == (
        culprit.sha,
        len(story.nightly.dispatches),
    )
    assert {dispatch.run.commit for dispatch in story.nightly.dispatches} == {parent, culprit}
    result = story.cli("bisect", "nightly", "--bad", parent.sha, "--wait", "--json")
    assert (result.code, result.json["state"], result.json["runs"]) == (1, "inconclusive", 0)
    assert "Workflows: write" in story.comments[-1]
    assert list(story.repo.git.branches) == ["main"]


def test_watches_that_share_a_scratch_branch_take_turns(story):
    scene = Breakage(story, BY_BRANCH)
    watch = {"repo": "acme/gpu", "workflow": "nightly.yml", "bisect": BY_BRANCH}
    story.configure({"watches": [watch | {"name": name} for name in ("first", "second")]})
    story.cli("bisect", "first")
    assert "another watch's bisect is using" in story.cli("bisect", "second").err
    assert story.cli("bisect", "first", "--stop", "--json").json["state"] == "stopped"
    assert story.cli("bisect", "second", "--json").json["runs"] == 1
    assert [run.conclusion for run in scene.probes] == ["cancelled", None]


def test_a_probe_waits_for_a_run_that_it_would_cancel_and_a_stop_ends_the_search(story):
    scene = Breakage(story)
    text = story.repo.head().tree[story.nightly.path].decode()
    story.nightly.edit(f"concurrency: {{group: nightly, cancel-in-progress: true}}\n{text}")
    live = story.nightly.start(event="workflow_dispatch")
    assert "would cancel the live run" in story.cli("bisect", "nightly", "--force").err
    assert scene.probes == []
    live.finish()
    story.poll_once()
    story.issue.comment("alice", "/bot bisect stop")
    assert story.poll_once().bisect.state == "stopped"
    assert [run.conclusion for run in scene.probes] == ["cancelled"]
    assert len(story.comments) == 2


def test_auto_searches_once_for_a_new_failure(story):
    scene = Breakage(story, BY_INPUT | {"auto": True, "max_runs": 1})
    assert story.poll_once().bisect.runs == 1
    assert scene.play(between=story.lose_database).state == "inconclusive"
    assert "it has used its 1 run" in story.comments[-1]
    story.wait(hours=25)
    story.lose_database()
    story.poll_once()
    assert len(scene.probes) == 1
    story.repo.commit()
    story.night(jobs=[pytest_job(KNOWN, SOUGHT, "tests/test_moe.py::test_route")])
    story.poll_once()
    assert len(scene.probes) == 2
    assert "**Bisecting** `tests/test_moe.py::test_route`" in story.issue.body


def test_for_a_number_the_nearer_level_decides(story):
    score = {"job": "test", "match": r"score: (?P<value>[\d.]+)", "name": "mmstar", "limit": 0.7}
    story.watch(bisect=BY_BRANCH, metrics=[score | {"better": "higher"}])
    story.hub.permit(contents="write")
    story.night(jobs=[Job("test", log=log("score: 0.8"))])
    _, culprit = story.repo.commit(), story.repo.commit()
    story.night(jobs=[Job("test", log=log("score: 0.4"))])
    story.nightly.on_dispatch = lambda run: run.finish(
        jobs=[Job("test", log=log("score: 0.55" if run.commit is culprit else "score: 0.65"))]
    )
    assert story.cli("bisect", "nightly", "--wait", "--json").json["culprit"] == culprit.sha
    assert "is at the worse level" in story.comments[-1]
    assert "**The culprit**:" in story.issue.body
    assert [one.sha for one in story.kept("numbers").regressions[0].suspects] == [culprit.sha]
    with visit(story) as site:
        assert f"found by a bisect, is {culprit.sha[:7]}" in words(site.get("/watches/nightly"))
    assert story.issue.body.index("found the commit") < story.issue.body.index("The runs pass")


def verbose_job(*passed, failed=()):
    lines = [f"{name} PASSED [ 50%]" for name in passed] + [
        f"{name} FAILED [100%]" for name in failed
    ]
    lines += [
        "=== short test summary info ===",
        *(f"FAILED {name} - KeyError: 3" for name in failed),
    ]
    counts = f"{len(failed)} failed, " * bool(failed) + f"{len(passed)} passed"
    text = log("=== test session starts ===", *lines, f"====== {counts} in 9.00s ======")
    return Job("test", log=text, failed_step="Unit tests" if failed else None)


NOT_FOUND = log(
    "=== test session starts ===",
    "collected 0 items",
    "====== no tests ran in 0.01s ======",
    f"ERROR: not found: /work/{SOUGHT}",
    "##[error]Process completed with exit code 4.",
)


@pytest.mark.parametrize(
    ("last_good", "earlier", "state"),
    [
        (verbose_job(KNOWN), verbose_job(KNOWN), "found"),
        (verbose_job(KNOWN), Job("test", failed_step="Unit tests", log=NOT_FOUND), "found"),
        (verbose_job(KNOWN, SOUGHT), verbose_job(KNOWN), "inconclusive"),
    ],
    ids=["added", "added, and asked for by name", "taken out for a while"],
)
def test_a_commit_from_before_the_test_was_added_is_good(story, last_good, earlier, state):
    story.watch(bisect=BY_BRANCH)
    story.hub.permit(contents="write")
    good = story.night(jobs=[last_good]).commit
    _, culprit = story.repo.commit(), story.repo.commit()
    story.night(jobs=[red := verbose_job(KNOWN, failed=[SOUGHT])])
    jobs = {good: last_good, culprit: red}
    story.nightly.on_dispatch = lambda run: run.finish(jobs=[jobs.get(run.commit, earlier)])
    result = story.cli("bisect", "nightly", "--wait", "--json").json
    assert result["state"] == state
    if state == "found":
        assert (result["culprit"], result["runs"]) == (culprit.sha, 2)
        assert "is absent or skipped" in story.comments[-1]


def test_a_probe_that_a_policy_bars_stops_the_search(story):
    scene = Breakage(story)
    story.nightly.on_dispatch = lambda run: run.finish("startup_failure")
    assert story.cli("bisect", "nightly", "--wait", "--json").json["state"] == "stopped"
    assert (len(scene.probes), "an Actions policy may bar" in story.comments[-1]) == (1, True)


@pytest.mark.parametrize(
    "job",
    [Job("test", steps={"Build": "success", "Unit tests": "skipped"}), Job("test", "skipped")],
)
def test_a_search_stops_if_its_probes_skip_what_only_the_nightly_runs(story, job):
    scene = Breakage(story, BY_BRANCH, count=12)
    story.nightly.on_dispatch = lambda run: run.finish(jobs=[Job("docs"), job])
    assert story.cli("bisect", "nightly", "--wait", "--json").json["state"] == "stopped"
    assert (len(scene.probes), "an `if:` may tie it" in story.comments[-1]) == (2, True)


@pytest.mark.parametrize("loses_database", [False, True])
def test_forgetting_a_watch_cancels_its_probe_and_removes_its_branch(story, loses_database):
    scene = Breakage(story, BY_BRANCH)
    story.cli("bisect", "nightly")
    story.configure({"watches": [{"name": "other", "repo": "acme/gpu", "workflow": "nightly.yml"}]})
    if loses_database:
        story.lose_database()
    said = story.cli("forget", "nightly", "--dry-run").out
    assert ("Would cancel" in said, "Would delete" in said) == (True, True)
    assert (scene.probes[0].conclusion, len(story.repo.git.branches)) == (None, 2)
    assert story.cli("forget", "nightly").code == 0
    assert (scene.probes[0].conclusion, list(story.repo.git.branches)) == ("cancelled", ["main"])
