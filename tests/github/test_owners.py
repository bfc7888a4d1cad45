"""Finding an owner's repositories, and their branches."""

from dataclasses import replace

import pytest

from bot.core.errors import BadInput
from bot.github import owners, refs
from bot.github.credentials import App
from tests.github.connecting import connect


@pytest.fixture
def api(story):
    return connect(story)


def names(api, owner):
    return [repo.name for repo in owners.repositories(api, owner)]


def test_an_organization_lists_what_the_token_sees_with_its_state(story, api):
    hub = story.hub
    hub.repo("acme/attic").archived = hub.repo("acme/blocked").disabled = True
    hub.repo("acme/copy").fork = True
    hub.repo("acme/secret", private=True).grant("nightly-bot", "none")
    hub.repo("other/gpu")

    found = owners.repositories(api, "ACME")

    assert [(repo.name, repo.archived, repo.disabled, repo.fork) for repo in found] == [
        ("acme/attic", True, False, False),
        ("acme/blocked", False, True, False),
        ("acme/copy", False, False, True),
        ("acme/gpu", False, False, False),
    ]


def test_only_the_page_that_changed_costs_quota(story, api):
    for number in range(249):
        story.hub.repo(f"acme/r{number}")
    assert len(names(api, "acme")) == 250

    story.hub.quota.forget()
    assert (len(names(api, "acme")), story.hub.quota.spent) == (250, 0)
    story.hub.repo("acme/a-new-one")
    assert (len(names(api, "acme")), story.hub.quota.spent) == (251, 1)


def test_a_repository_that_begins_a_new_page_is_found(story, api):
    for number in range(99):
        story.hub.repo(f"acme/r{number}")
    assert len(names(api, "acme")) == 100
    story.hub.repo("acme/newest")
    assert "acme/newest" in names(api, "acme")


def test_a_push_shows_in_the_listing(story, api):
    [before] = owners.repositories(api, "acme")
    story.wait(hours=1)
    story.repo.branch("release/2")
    [after] = owners.repositories(api, "acme")
    assert before.pushed_at < after.pushed_at == story.clock.now()


def test_a_persons_private_repositories_are_found_too(story, api):
    story.hub.repo("alice/open")
    private = story.hub.repo("alice/private", private=True)
    story.hub.repo("nightly-bot/own", private=True)

    assert names(api, "alice") == ["alice/open", "alice/private"]
    assert names(api, "nightly-bot") == ["nightly-bot/own"]
    in_a_workflow = connect(story, story.hub.actions_token(private))
    assert names(in_a_workflow, "alice") == ["alice/open", "alice/private"]


def test_an_unknown_owner_is_named(api):
    with pytest.raises(BadInput, match="no organization or user named acmee"):
        owners.repositories(api, "acmee")


def test_an_app_sees_the_repositories_of_each_installation(story, api):
    registered = story.hub.app()
    registered.install(story.repo, story.hub.repo("acme/cpu"), story.hub.repo("Lab/net"))
    story.hub.repo("acme/not-installed")
    story.hub.max_page = 1
    app = App(api.transport, story.clock, str(registered.id), registered.private_key)

    installed = owners.installations(app)

    found = {owner: names(replace(api, credential=one), owner) for owner, one in installed.items()}
    assert found == {"acme": ["acme/cpu", "acme/gpu"], "lab": ["Lab/net"]}
    assert installed["acme"] is app.installation("acme/gpu")  # so they share one quota


def test_branches_are_listed_whole_or_by_prefix(story, api):
    for name in ("release/1", "release/2", "topic"):
        story.repo.branch(name)
    story.repo.tag("release/tag")
    story.hub.max_page = 3

    assert refs.branches(api) == ["main", "release/1", "release/2", "topic"]
    story.repo.delete_branch("release/1")
    assert refs.branches(api, "release/") == ["release/2"]
    assert refs.branches(api, "nothing") == []
