"""Taking over the issue of a workflow's own step, and where an issue may go."""

from datetime import timedelta

import pytest


class TestAdoption:
    @pytest.fixture
    def theirs(self, story):
        story.watch(issue={"template": "ci-test-failure.md", "adopt": True})
        return story.repo.open_issue(
            "Nightly CI test failure", "It broke.", by="github-actions[bot]"
        )

    def test_the_steps_issue_is_taken_over_even_as_the_step_overwrites_it(self, story, theirs):
        story.red_night()
        assert [action.kind for action in story.poll().actions] == ["adopt"]
        theirs.edit(body="It broke again.")
        story.lose_database()
        story.red_night()
        story.poll()
        assert theirs.body.startswith("It broke again.")
        assert "Red for 2 runs" in story.issue.body

    def test_one_that_the_listing_does_not_show_yet_is_found(self, story, theirs):
        theirs.close()
        story.hub.list_lag = timedelta(minutes=3)
        story.red_night()
        story.repo.open_issue("A change", "", by="alice", pull_request=True)
        newest = story.repo.open_issue(theirs.title, "It broke.", by="github-actions[bot]")
        story.poll_once()
        story.poll_once()
        assert story.repo.open_issues == [newest]
        assert "Red for 1 run" in newest.body

    def test_one_left_over_from_an_old_failure_is_closed(self, story, theirs):
        story.night()
        story.poll()
        assert theirs.state == "closed"

    def test_a_persons_issue_of_that_title_is_not(self, story, theirs):
        theirs.close()
        persons = story.repo.open_issue(theirs.title, "From the template.", by="alice")
        story.red_night()
        story.poll()
        assert persons.body == "From the template."
        assert len(story.repo.open_issues) == 2


class TestWhereAnIssueMayGo:
    def test_not_to_a_strangers_tracker(self, story):
        story.repo.grant("nightly-bot", "read")
        story.red_night()
        assert "set `issue.repo`" in story.poll().held[0]
        assert story.hub.writes == []

    def test_not_from_a_private_repository_to_a_public_one(self, story):
        story.hub.repo("acme/secret", private=True).workflow("nightly.yml").run("failure")
        story.watch(repo="acme/secret", issue={"repo": "acme/gpu"})
        assert "acme/secret is private" in story.poll().held[0]
        assert story.hub.writes == []

    def test_elsewhere_without_a_backlink(self, story):
        health = story.hub.repo("acme/health")
        (story.folder / "mine.md").write_text(
            "---\ntitle: Red\n---\nSee https://github.com/acme/gpu/issues/7 and acme/gpu#8."
        )
        story.watch(issue={"repo": "acme/health", "template": "mine.md"})
        story.red_night()
        story.poll()
        [issue] = health.issues
        assert "https://redirect.github.com/acme/gpu/issues/7" in issue.body
        assert "acme/gpu#8" not in issue.body

    @pytest.mark.parametrize("login", ["github-actions[bot]", "their-app[bot]"])
    def test_with_a_token_that_has_no_user(self, story, login):
        story.setenv("GITHUB_TOKEN", story.hub.actions_token(story.repo, login))
        story.red_night()
        story.poll()
        assert story.issue.author == login
