"""The bot signs in as a GitHub App."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.github import repos
from tests.story import broken


def error_of(bot):
    return bot.poll(bot.config.watches)[0].error


def test_the_app_opens_and_closes_the_issue_in_its_own_name(story, app):
    story.red_night()
    story.poll()
    assert story.issue.author == app.login
    story.night()
    story.poll_once()
    assert story.issue.state == "closed"


def test_each_owner_is_served_by_its_own_installation(story, app):
    others = [story.hub.repo(name, private=True) for name in ("acme/cpu", "zeta/npu")]
    app.install(*others)
    story.red_night()
    for repo in others:
        repo.workflow("nightly.yml").run(jobs=[broken()])
    everywhere = [story.repo, *others]
    story.configure({"watches": [{"repo": r.full_name, "workflow": "nightly"} for r in everywhere]})
    assert [status.error for status in story.poll_all()] == ["", "", ""]
    assert [len(repo.issues) for repo in everywhere] == [1, 1, 1]
    assert [len(each.tokens) for each in app.installations.values()] == [1, 1]


def test_a_token_is_kept_and_then_renewed_before_it_ends(story, app):
    tokens = app.installations["acme"].tokens
    with story.bot() as bot:
        for minutes, minted in ((0, 1), (50, 1), (6, 2), (10, 2)):
            story.wait(minutes=minutes)
            assert (error_of(bot), len(tokens)) == ("", minted)
    assert 401 not in {request.status for request in story.hub.requests}


def test_the_old_token_serves_while_renewing_fails_but_not_past_its_end(story, app):
    with story.bot() as bot:
        error_of(bot)
        story.hub.fail("POST", "*/access_tokens", times=None)
        story.wait(minutes=56)
        assert error_of(bot) == ""
        story.wait(minutes=5)
        assert "cannot get a token" in error_of(bot)


def test_a_token_revoked_just_before_a_write_is_replaced_and_the_write_happens_once(story, app):
    tokens = app.installations["acme"].tokens
    story.red_night()
    story.hub.before("POST", "*/issues", lambda _: story.hub.revoke(*tokens))
    assert story.poll_once().error == ""
    assert (len(tokens), len(story.repo.issues)) == (2, 1)


def test_threads_that_all_need_a_token_share_one(story, app):
    tokens, together = app.installations["acme"].tokens, threading.Barrier(8)
    with story.bot() as bot, ThreadPoolExecutor(8) as threads:
        api = bot.github.repo("acme/gpu")

        def read(_):
            together.wait()
            return repos.repository(api).name

        for minted in (1, 2):
            assert set(threads.map(read, range(8))) == {"acme/gpu"}
            assert len(tokens) == minted
            story.hub.revoke(*tokens)


def test_a_public_repository_is_read_with_the_token_of_the_issue_repository(story, app):
    app.uninstall(story.repo)
    app.install(tracker := story.hub.repo("us/ci-health"))
    story.watch(issue={"repo": "us/ci-health"})
    story.red_night()
    story.poll_once()
    assert "the tensor is empty" in tracker.issues[0].body
    assert story.repo.issues == []


def test_a_repository_without_the_app_is_named_with_the_remedy(story, app):
    app.uninstall(story.repo)
    result = story.cli("poll")
    assert result.code == 2
    assert "not installed on acme/gpu; install nightly-app there" in result.out + result.err


def test_an_app_installed_anew_is_found_again_without_a_restart(story, app):
    with story.bot() as bot:
        error_of(bot)
        story.hub.revoke(*app.installations["acme"].tokens)
        app.uninstall(story.repo)
        app.install(story.repo)
        assert "was removed" in error_of(bot)
        assert error_of(bot) == ""


def test_a_repository_that_changes_owners_is_written_to_with_its_new_installation(story, app):
    app.install(story.hub.repo("acme/cpu"))
    with story.bot() as bot:
        error_of(bot)
        app.uninstall(story.repo)
        story.repo.rename("zeta/gpu")
        app.install(story.repo)
        story.wait(minutes=10)
        story.nightly.run(jobs=[broken()])
        assert error_of(bot) == ""
    assert story.issue.author == app.login


def test_a_renamed_repository_keeps_its_installation_and_its_issue(story, app):
    story.red_night()
    story.poll_once()
    story.repo.rename("acme/accelerators")
    story.night()
    story.poll_once()
    assert story.issue.state == "closed"


@pytest.mark.parametrize("database", ["kept", "lost"])
@pytest.mark.parametrize(("previous", "state"), [(["Nightly-Bot"], "closed"), ([], "open")])
def test_previous_authors_carry_an_issue_from_a_token_to_the_app(
    story, request, previous, state, database
):
    story.red_night()
    story.poll_once()
    request.getfixturevalue("app")
    story.watch(issue={"previous_authors": previous})
    if database == "lost":
        story.lose_database()
    story.red_night()
    story.poll_once()
    story.night()
    story.poll_once()
    assert story.issue.state == state


@pytest.mark.parametrize(
    ("wrong", "code", "said"),
    [
        ("key", 1, "GitHub rejected the credentials"),
        ("altered key", 2, "private key is damaged"),
        ("id", 2, "GitHub has no App 7; check BOT_APP_ID"),
    ],
)
def test_wrong_credentials_are_named_and_nothing_is_written(story, app, wrong, code, said):
    lines = app.private_key.splitlines()
    if wrong == "id":
        story.setenv("BOT_APP_ID", "7")
    elif wrong == "key":
        story.setenv("BOT_APP_PRIVATE_KEY", story.hub.app(slug="another").private_key)
    else:
        lines[3] = lines[3][::-1]
        story.setenv("BOT_APP_PRIVATE_KEY", "\n".join(lines))
    story.red_night()
    result = story.cli("poll")
    assert (result.code, story.hub.writes) == (code, [])
    assert said in result.out + result.err


def test_no_credential_reaches_the_database_the_log_or_the_issue(story, app, caplog):
    caplog.set_level(logging.DEBUG)
    story.red_night()
    story.hub.fail("POST", "*/access_tokens")
    story.poll_once()
    story.poll_once()
    sent = {r.headers.get("authorization", "").partition(" ")[2] for r in story.hub.requests}
    secrets = {app.private_key.splitlines()[3], *filter(None, sent)}
    kept = story.stored + caplog.text + story.issue.body
    assert len(secrets) >= 3, "the key, a JWT and a token"
    assert "the tensor is empty" in story.stored
    assert [secret for secret in secrets if secret in kept] == []
