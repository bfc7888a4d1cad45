"""What keeps a bisect from starting, before anything is spent."""

import pytest

from bot.github.manifest import manifest
from tests import workflows
from tests.experiments.breakage import BY_BRANCH, BY_INPUT, TAKES_A_COMMIT, Breakage


def test_a_dry_run_shows_the_range_and_the_cost_and_writes_nothing(story):
    scene = Breakage(story, BY_BRANCH, confirm="takes four nodes")
    result = story.cli("bisect", "nightly", "--dry-run", "--json")
    assert result.json["first_probe"] in [commit.sha for commit in scene.commits]
    assert result.json["runner_hours"] == round(result.json["expected_runs"] / 6, 1)
    assert f"{scene.good.sha[:7]}..{scene.commits[-1].sha[:7]}, 4 commits" in result.err
    assert "Needs --yes" in result.err
    assert (story.hub.writes, story.kept("experiments")) == ([], None)


def test_each_obstacle_is_named_with_what_to_do(story):
    scene = Breakage(story, None)

    def refusal(*flags):
        result = story.cli("bisect", "nightly", *flags)
        assert result.code != 0
        assert (story.hub.writes, story.kept("experiments")) == ([], None)
        return result.err

    assert "Add `bisect: {commit_input: commit}`" in refusal()
    story.watch(bisect={"commit_input": "comit"})
    assert "did you mean 'commit'" in refusal()
    story.watch(bisect=BY_INPUT, confirm="publishes to PyPI")
    assert "Add --yes" in refusal()
    assert "no last good run" in refusal("--test", "test_known")
    assert "no commit landed" in refusal("--good", scene.commits[-1].sha[:8])
    assert "is newer than the bad one" in refusal("--good", "main", "--bad", scene.culprit.sha)
    aside = story.repo.write_commit([scene.good])
    assert "is not on main" in refusal("--bad", aside.sha)
    assert f"--good {scene.good.sha[:12]}" in refusal("--good", aside.sha)
    assert "no experiment is running" in refusal("--stop")
    story.watch(bisect={"branch": "main"})
    assert "the branch main is not the bot's" in refusal()
    story.watch(bisect=BY_BRANCH)
    story.repo.workflow("build.yml", workflows.CALLER)
    assert "would also start build.yml" in refusal("--bad", "main")
    story.repo.forbid("bot/*", "pull_request")
    assert "forbids freely moving (`pull_request`) the branch bot/bisect" in refusal()
    story.repo.forbid("bot/*", "deletion")
    assert "forbids deleting and freely moving" in refusal()
    story.repo.grant("nightly-bot", "triage")
    assert "needs the write role" in refusal()


@pytest.mark.parametrize(
    ("lacking", "words"), [("contents", "Contents: write"), ("actions", "Actions: write")]
)
def test_a_permission_that_only_a_write_reveals_stops_the_search(story, lacking, words):
    scene = Breakage(story, BY_BRANCH)
    story.hub.permit(**{lacking: "read"})
    result = story.cli("bisect", "nightly", "--json")
    assert (result.code, result.json["state"], result.json["runs"]) == (1, "stopped", 0)
    assert words in result.err
    assert (scene.probes, list(story.repo.git.branches)) == ([], ["main"])


def test_check_finds_what_would_keep_a_search_from_running(story):
    story.nightly.edit(TAKES_A_COMMIT)
    story.night()
    story.watch(bisect=BY_INPUT | {"inputs": {"only": "{{ failure.test }}"}})
    assert story.cli("check").code == 0
    story.watch(bisect={"commit_input": "comit", "inputs": {"only": "{{ failure.name }}"}})
    said = story.cli("check").out
    assert "did you mean 'commit'" in said
    assert "no attribute 'name'" in said
    app = story.hub.app()
    app.install(story.repo)
    story.setenv("BOT_APP_ID", str(app.id))
    story.setenv("BOT_APP_PRIVATE_KEY", app.private_key)
    story.watch(bisect=BY_BRANCH)
    story.repo.forbid("bot/*", "creation")
    story.repo.workflow("build.yml", workflows.CALLER)
    said = story.cli("check").out
    for words in (
        "needs Contents: write in",
        "forbids creating",
        "starts build.yml",
    ):
        assert words in said
    assert story.hub.writes == []


def test_the_app_asks_to_write_code_only_if_told_to():
    def contents(**more):
        return manifest("bot", "", None, public=False, **more)["default_permissions"]["contents"]

    assert (contents(), contents(scratch_branch=True)) == ("read", "write")
