"""`bot app create`, with a browser that goes through the stand-in's form."""

import html
import re
import stat
import webbrowser
from concurrent.futures import Future
from pathlib import Path

import httpx
import pytest

from bot.cli import github_app
from bot.config import load_settings

ENV = Path(".env")


@pytest.fixture
def create(story, monkeypatch):
    """Gives the command's result and the browser's. `back` is given GitHub's link back."""
    monkeypatch.setattr(github_app, "PATIENCE", 30)

    def create(*arguments, back=lambda browser, link: browser.get(link)):
        seen = Future()

        def browse(link):
            try:
                with httpx.Client(verify=False, timeout=30) as browser:
                    page = browser.get(link).text
                    fields = re.findall(r' (?:action|value)="([^"]*)"', page)
                    action, manifest = map(html.unescape, fields)
                    assert action.startswith(story.hub.url)
                    reply = browser.post(action, data={"manifest": manifest})
                    seen.set_result(back(browser, reply.headers["location"]))
            except BaseException as error:
                seen.set_exception(error)

        monkeypatch.setattr(webbrowser, "open", browse)
        result = story.cli("app", "create", *arguments)
        return result, seen.result(30) if "Open this link" in result.err else None

    return create


def test_the_new_app_is_saved_privately_and_works_once_installed(story, create):
    story.delenv("GITHUB_TOKEN")
    result, page = create("--org", "acme", "--webhook-url", "https://bot.example.com")
    [app] = story.hub.apps
    link = "https://github.com/apps/nightly-health-acme/installations/new"
    assert (result.code, result.out, app.owner) == (0, f"{link}\n", "acme")
    assert link in page.text
    assert app.manifest["hook_attributes"]["url"] == "https://bot.example.com/webhook"
    assert app.manifest["default_events"] == ["issue_comment", "issues", "workflow_run"]
    assert {name for name, level in app.permissions.items() if level == "write"} == {
        "actions",
        "issues",
    }
    settings = load_settings()
    for path in (ENV, settings.bot_app_private_key_file):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    for secret in (settings.bot_webhook_secret.get_secret_value(), app.private_key.split()[5]):
        assert secret not in result.err + page.text
    app.install(story.repo)
    story.red_night()
    story.poll_once()
    story.issue.comment("alice", "/bot rerun")
    story.poll_once()
    assert (story.issue.author, len(story.nightly.reruns)) == (app.login, 1)


@pytest.mark.parametrize("enterprise", [True])
def test_on_enterprise_server_without_a_webhook_the_app_takes_no_events(story, create):
    story.setenv("GITHUB_API_URL", f"{story.hub.url}/api/v3")
    result, _ = create("--name", 'Night "watch" <1>', "--public")
    [app] = story.hub.apps
    assert (result.code, app.manifest["name"], app.manifest["public"]) == (
        0,
        'Night "watch" <1>',
        True,
    )
    assert not {"hook_attributes", "default_events"} & set(app.manifest)
    assert load_settings().bot_webhook_secret is None
    assert "previous_authors" in result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_what_env_holds_already_is_kept(story, create, encoding):
    before = "# mine\nBOT_APP_ID=\nBOT_DASHBOARD_PASSWORD=s\u00e9same".encode(encoding)
    ENV.write_bytes(before)
    ENV.chmod(0o644)
    create()
    settings = load_settings()
    assert ENV.read_bytes().startswith(before)
    assert settings.bot_dashboard_password.get_secret_value() == "s\u00e9same"
    assert settings.bot_app_id == str(story.hub.apps[0].id)
    assert stat.S_IMODE(ENV.stat().st_mode) == 0o600


def test_a_return_without_the_state_is_refused_and_the_right_one_still_works(story, create):
    def back(browser, link):
        bare = link.partition("&state=")[0]
        wrong = (bare, f"{bare}&state=gu\u00e9ss", httpx.URL(link).join("/start"))
        refused = [browser.get(each).status_code for each in wrong]
        return refused, len(story.hub.manifest_codes), browser.get(link).status_code

    result, seen = create(back=back)
    assert (result.code, seen) == (0, ([400, 400, 400], 1, 200))


def test_after_a_502_reloading_the_page_finishes_the_job(story, create):
    story.hub.fail("POST", "*/conversions")
    result, (link, first, _) = create(back=lambda b, link: (link, b.get(link), b.get(link)))
    assert (result.code, first.status_code) == (0, 502)
    assert "Reload the page" in first.text
    assert httpx.URL(link).params["code"] not in result.err
    assert load_settings().bot_app_id


def test_a_code_that_has_expired_ends_with_what_to_do(story, create):
    result, _ = create(back=lambda browser, link: (story.wait(hours=2), browser.get(link)))
    assert (result.code, ENV.exists()) == (1, False)
    assert "/settings/apps, delete it; then start again" in result.err


def test_a_key_file_is_never_overwritten(story, create):
    (key := Path("github-app-100001.pem")).write_text("mine")
    result, _ = create()
    assert (result.code, key.read_text(), ENV.exists()) == (1, "mine", False)


@pytest.mark.parametrize(
    ("env", "arguments", "said"),
    [
        ("BOT_APP_ID=1\nBOT_APP_PRIVATE_KEY_FILE=k.pem", [], "BOT_APP_ID is set already"),
        ("BOT_WEBHOOK_SECRET=x", ["--webhook-url", "https://a.example"], "SECRET is set already"),
        (None, [], ".env: cannot be"),
        ("", ["--webhook-url", "bot.example.com"], "not a webhook URL"),
        ("", ["--org", "acme/gpu"], "not an organisation"),
        ("", ["--name", "n" * 35], "1 to 34 characters"),
    ],
)
def test_what_would_go_wrong_is_found_before_anything_is_created(
    story, create, env, arguments, said
):
    ENV.mkdir() if env is None else ENV.write_text(env)
    result, seen = create(*arguments)
    assert (result.code, seen, story.hub.apps) == (2, None, [])
    assert said in result.err
