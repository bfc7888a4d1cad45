"""Patterns against a whole owner: what is found, what is kept, and what it costs."""

import pytest

from tests import workflows
from tests.service.driving import driving
from tests.story import broken

EVERYTHING = {"repo": "acme/*", "workflow": "*"}
ALSO_ON_PUSH = 'name: Nightly\non: {schedule: [{cron: "0 3 * * *"}], push: }' + workflows.JOB


@pytest.fixture(autouse=True)
def a_pattern(story):
    story.configure({"watches": [EVERYTHING]})


def discovered(story):
    with story.bot() as bot:
        problems = bot.discover()
        return [watch.name for watch in bot.watches], list(map(str, problems))


def polled(story, *arguments):
    result = story.cli("poll", "--json", *arguments)
    assert result.code == 0, result.err
    return {row["name"]: row for row in result.json["watches"]}


@pytest.mark.parametrize("who", ["organization", "person", "app"])
def test_every_scheduled_workflow_of_an_owner_is_found(story, who):
    owner = "alice" if who == "person" else "lab"
    repos = {name: story.hub.repo(f"{owner}/{name}") for name in ("net", "old", "copy", "empty")}
    repos["secret"] = story.hub.repo(f"{owner}/secret", private=True)
    for name in ("net", "old", "copy", "secret"):
        repos[name].workflow("nightly.yml")
    repos["net"].workflow("build.yml", workflows.ON_PUSH)
    repos["old"].archived = repos["copy"].fork = True
    if who == "app":
        app = story.hub.app()
        app.install(*repos.values())
        story.setenv("BOT_APP_ID", str(app.id))
        story.setenv("BOT_APP_PRIVATE_KEY", app.private_key)
    story.configure({"watches": [EVERYTHING | {"repo": f"{owner}/*"}]})
    assert discovered(story) == ([f"{owner}-net-nightly", f"{owner}-secret-nightly"], [])


def test_moving_from_a_list_to_a_pattern_keeps_the_issue_and_status_needs_no_network(story):
    story.configure({"watches": [{"repo": "acme/gpu", "workflow": "nightly.yml"}]})
    story.red_night()
    story.poll_once()
    story.configure({"watches": [EVERYTHING]})
    assert polled(story)["acme-gpu-nightly"]["actions"] == []
    story.hub.requests.clear()
    story.delenv("GITHUB_TOKEN")
    assert story.cli("status", "--json").json["watches"][0]["issue_url"] == story.issue.html_url
    assert not story.hub.requests


@pytest.mark.parametrize("path", ["/orgs/acme/repos", "*/contents/.github/workflows"])
def test_a_failed_listing_drops_no_watch(story, path):
    discovered(story)
    story.hub.fail("GET", path, status=403, times=None)
    names, [problem] = discovered(story)
    assert names == ["acme-gpu-nightly"]
    assert "could not be looked up" in problem


def test_a_watch_outlasts_a_short_listing_a_broken_file_and_a_rename_but_not_its_repository(story):
    story.repo.private = True
    story.hub.repo("acme/public")
    story.night()
    discovered(story)
    story.hub.truncate("/orgs/acme/repos", keep=0)
    assert discovered(story) == (["acme-gpu-nightly"], [])
    story.nightly.edit("on: [broken\n")
    story.lose_database()
    assert discovered(story) == (["acme-gpu-nightly"], [])
    story.repo.rename("acme/accelerator")
    assert discovered(story) == (["acme-gpu-nightly"], [])
    story.repo.grant("nightly-bot", "none")
    assert discovered(story) == ([], [])


def test_an_explicit_watch_wins_under_its_repositorys_old_name(story):
    story.repo.rename("acme/accelerator")
    mine = {"name": "mine", "repo": "acme/gpu", "workflow": "Nightly"}
    story.configure({"watches": [EVERYTHING, mine]})
    assert discovered(story) == (["mine"], [])


def test_the_daemon_finds_what_is_new_within_an_hour_and_an_unchanged_owner_is_free(story):
    story.configure({"watches": [EVERYTHING | {"branch": ["main", "release/*"]}]})
    with driving(story) as driver:
        story.hub.quota.forget()
        driver.bot.discover()
        assert story.hub.quota.spent == 0
        story.hub.repo("acme/cpu").workflow("weekly.yml")
        story.repo.branch("release/2.0")
        driver.run(step=1800, hours=1)
        assert [(watch.name, watch.branch) for watch in driver.bot.watches] == [
            ("acme-cpu-weekly", None),
            ("acme-gpu-nightly", None),
            ("acme-gpu-nightly-release-2.0", "release/2.0"),
        ]
        assert driver.status("acme-cpu-weekly").state == "new"


@pytest.mark.parametrize("branch", ["release/1", ["release/*"]])
def test_a_deleted_branch_closes_its_issue_with_that_reason(story, branch):
    story.nightly.edit(ALSO_ON_PUSH)
    story.watch(branch=branch, events="push")
    story.nightly.run(jobs=[broken()], branch="release/1", event="push")
    polled(story)
    story.repo.delete_branch("release/1")
    polled(story)
    assert (story.issue.state, story.issue.state_reason) == ("closed", "not_planned")
    [comment] = story.comments
    assert "The branch `release/1` was deleted" in comment
    still_listed = [row["reason"] for row in polled(story).values()]
    assert still_listed == (
        [] if isinstance(branch, list) else ["the branch release/1 was deleted"]
    )
    assert len(story.comments) == 1


def test_a_slip_in_the_branch_closes_nothing(story):
    story.watch()
    story.red_night()
    story.poll_once()
    story.watch(branch="mian")
    assert "on a branch 'mian'" in story.poll_once().error
    assert story.issue.state == "open"


def test_an_archived_repository_closes_its_issue_and_is_not_blamed_on_its_cron(story):
    health = story.hub.repo("acme/health")
    story.configure({"watches": [EVERYTHING | {"issue": {"repo": "acme/health"}}]})
    story.red_night()
    polled(story)
    story.repo.archived = True
    story.wait(days=3)
    assert polled(story)["acme-gpu-nightly"]["reason"] == "acme/gpu was archived"
    [issue] = health.issues
    assert (issue.state, "was archived" in issue.comments[0].body) == ("closed", True)
    assert polled(story) == {}


def test_a_dry_run_counts_the_issues_within_the_daily_cap(story):
    for number in range(11):
        story.repo.workflow(f"w{number}.yml")
    story.wait(days=2)
    out = story.cli("poll", "--dry-run").out
    assert "Would open 10 issues in acme/gpu.\nThe daily cap would hold back 2 more" in out
    assert story.hub.writes == []


def test_watches_with_one_display_name_get_different_titles(story):
    story.repo.workflow("other.yml")
    story.wait(days=2)
    polled(story)
    assert sorted(issue.title for issue in story.repo.issues) == [
        "Nightly is overdue on main (acme-gpu-nightly)",
        "Nightly is overdue on main (acme-gpu-other)",
    ]


def test_check_lists_the_matches_and_says_why_a_pattern_has_none(story):
    empty = [
        {"repo": "acme/x*", "workflow": "*"},
        {"repo": "acme/*", "workflow": "nighty.yml"},
        EVERYTHING | {"branch": "release/*"},
        EVERYTHING | {"exclude": "*/nightly.yml"},
    ]
    story.configure({"watches": [EVERYTHING, *empty]})
    result = story.cli("check")
    assert result.code == 0, result.out
    for words in (
        "matches in acme/gpu: acme-gpu-nightly",
        "repo: matches nothing, since the bot sees no repository acme/x*",
        "no workflow nighty.yml (did you mean 'nightly.yml'?)",
        "there is no branch release/*",
        "every workflow is excluded",
        "commands can be authorised in acme/gpu",
        "clock agrees",
        "no faults and 4 warnings",
    ):
        assert words in result.out


def test_only_a_pattern_that_matches_nothing_is_warned_of(story):
    mine = {"repo": "acme/gpu", "workflow": "nightly.yml"}
    story.configure({"watches": [mine, EVERYTHING, {"repo": "acme/x*", "workflow": "*"}]})
    for command in ("poll", "status"):
        [warning] = story.cli(command).err.splitlines()
        assert warning.startswith("warning: acme/x* (every scheduled workflow)")
