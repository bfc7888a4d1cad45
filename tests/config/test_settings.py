"""The environment, `.env` and the App's key, as people really set them."""

import base64
import textwrap
from pathlib import Path

import pytest

from bot.config import load_settings
from bot.config.settings import Settings, read_settings
from bot.core.errors import BadInput

SECRET = "s3cretS3cretS3cret"
BODY = textwrap.wrap(base64.b64encode(bytes(range(200))).decode(), 64)
KEY = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----", ""])


def dotenv(content):
    Path(".env").write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize(
    "content",
    [
        f"GITHUB_TOKEN={SECRET}",
        f"\ufeffGITHUB_TOKEN={SECRET}\r\n",
        f"GITHUB_TOKEN={SECRET}\r\n".encode("utf-16"),
        f"# mine\n\nexport GITHUB_TOKEN = '{SECRET}'  # until May\n",
        f'gh_token="{SECRET}"\nGITHUB_TOKEN=\nOTHER_TOOL=1\n_env_file=absent\n',
        f"GITHUB_TOKEN=old\nGITHUB_TOKEN={SECRET}",
    ],
    ids=repr,
)
def test_dotenv_reads_the_same_however_it_was_saved(content):
    dotenv(content)
    assert load_settings().token == SECRET


@pytest.mark.parametrize("form", ["{}\r", " {}\n", '"{}"', "'{}'"])
def test_quotes_and_line_ends_that_came_along_are_dropped(monkeypatch, form):
    monkeypatch.setenv("GITHUB_TOKEN", form.format(SECRET))
    monkeypatch.setenv("BOT_DATABASE_URL", form.format("sqlite:///x.db"))
    settings = load_settings()
    assert (settings.token, settings.database_url) == (SECRET, "sqlite:///x.db")


def test_a_password_keeps_its_quotes_and_spaces(monkeypatch):
    monkeypatch.setenv("BOT_DASHBOARD_PASSWORD", "' a b '\r")
    assert load_settings().bot_dashboard_password.get_secret_value() == "' a b '"


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "GH_TOKEN"])
def test_the_environment_wins_over_dotenv_under_either_name(monkeypatch, name):
    dotenv("GITHUB_TOKEN=stale")
    monkeypatch.setenv(name, SECRET)
    assert load_settings().token == SECRET


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"GITHUB_TOKEN: {SECRET}", "expected NAME=value"),
        (SECRET, "expected NAME=value"),
        (f'GITHUB_TOKEN="{SECRET}', "expected NAME=value"),
        (f"GITHUB_TOKEN=Bearer {SECRET}", "GITHUB_TOKEN holds a space"),
        (f"GITHUB_TOKEN=\u201c{SECRET}\u201d", "no token has"),
        ("GITHUB_TOKEN=$(gh auth token)", "not expanded"),
        (f"GITHUB_API_URL=https://me:{SECRET}@ghe.test/api/v3", "no credentials"),
        (f"GITHUB_API_URL=https://me:{SECRET}", "should look like"),
        ("GITHUB_API_URL=ghe.test", "should look like"),
        (f"BOT_APP_ID={SECRET}", "the App ID or the Client ID"),
        (f'BOT_APP_PRIVATE_KEY_FILE="{KEY}"', "should be a path"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_in_dotenv_names_its_line_and_not_its_value(line, words):
    dotenv(f"# first\n\n{line}\n")
    [fault] = map(str, read_settings().faults)
    assert fault.startswith(".env:3: ")
    assert words in fault
    assert SECRET not in fault
    assert BODY[0] not in fault


def test_every_fault_is_found_and_the_sound_settings_are_kept(monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", "nowhere")
    dotenv("GH_TOKEN=a b\nBOT_CONFIG=mine.yml\nBOT_APP_ID=1\nwhat\n")
    reading = read_settings()
    assert len(reading.faults) == 4
    assert reading.settings.bot_config == Path("mine.yml")


@pytest.mark.parametrize(
    "typed", ["https://github.com", "HTTPS://www.GitHub.com/", "https://api.github.com/"]
)
def test_githubs_own_address_means_its_api(typed):
    assert Settings(github_api_url=typed).github_api_url == "https://api.github.com"


def test_a_misspelt_variable_is_warned_of(monkeypatch, caplog):
    monkeypatch.setenv("BOT_DATABSE_URL", SECRET)
    dotenv(f"AWS_REGION=x\nGITHUB_TOKN={SECRET}\n")
    load_settings()
    assert caplog.messages == [
        "BOT_DATABSE_URL is not a setting, and is ignored (did you mean BOT_DATABASE_URL?)",
        ".env:2: GITHUB_TOKN is not a setting, and is ignored (did you mean GITHUB_TOKEN?)",
    ]


def test_the_config_is_found_under_its_other_ending_and_in_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("BOT_CONFIG", "~/bot.yml")
    (tmp_path / "bot.yaml").touch()
    assert load_settings().bot_config == tmp_path / "bot.yaml"


@pytest.mark.parametrize(
    "text",
    [
        KEY.replace("\n", "\r\n"),
        KEY.replace("\n", "\\n"),
        KEY.replace("\n", " "),
        f'"{KEY}"',
        textwrap.indent(KEY, "    "),
        base64.encodebytes(KEY.encode()).decode(),
    ],
    ids=["crlf", "escaped", "one line", "quoted", "indented", "base64"],
)
def test_a_key_survives_what_pasting_does_to_it(text):
    Path("app.pem").write_text(text, encoding="utf-16")
    assert Settings(bot_app_id="1", bot_app_private_key=text).app_key() == KEY
    assert Settings(bot_app_id="1", bot_app_private_key_file="app.pem").app_key() == KEY


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (KEY[:100], "only part of a key"),
        (KEY.replace("RSA PRIVATE", "PUBLIC"), "no private key"),
        (KEY.replace("RSA", "ENCRYPTED"), "has a passphrase"),
        ("keys/app.pem", "goes in BOT_APP_PRIVATE_KEY_FILE"),
        ("caf\xe9", "no private key"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_a_key_is_named_and_not_quoted(text, words):
    with pytest.raises(BadInput, match=f"^BOT_APP_PRIVATE_KEY: .*{words}") as raised:
        Settings(bot_app_id="1", bot_app_private_key=text).app_key()
    assert BODY[0] not in str(raised.value)


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://git.corp.example/api/v3", "https://git.corp.example"),
        ("https://api.corp.example/api/v3/", "https://api.corp.example"),
    ],
)
def test_web_links_lead_to_the_host_that_has_the_pages(monkeypatch, api, web):
    monkeypatch.setenv("GITHUB_API_URL", api)
    assert load_settings().web_url == web
