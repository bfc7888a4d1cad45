"""Settings from the environment and `.env`. Secrets live here and nowhere else."""

import logging
import os
import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit
from urllib.request import getproxies

from platformdirs import user_state_path
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.config.network import bracket_warnings, proxy, share_with_chat, unproxied
from bot.config.secret_files import private_key, read_env_file
from bot.core.errors import BadFile, BadInput
from bot.core.files import read_text, typed_path, yaml_path
from bot.core.network import Authority, Network
from bot.core.redact import keep_secret

# Either name sets the same thing, so one in the environment overrides both in `.env`.
_SYNONYMS = (("github_token", "gh_token"), ("bot_app_private_key", "bot_app_private_key_file"))
_FREE_TEXT = ("bot_webhook_secret", "bot_dashboard_password")
_PROXIES = ("https_proxy", "http_proxy", "all_proxy")
_AUTHORITIES = ("ssl_cert_file", "requests_ca_bundle")
_OTHERS = ("FTP_PROXY",)  # like a setting of ours, but no misspelling
_APP = ("bot_app_id", "bot_app_private_key", "bot_app_private_key_file")

log = logging.getLogger(__name__)


class Settings(BaseSettings):
    """Each field is the environment variable of the same name in capitals."""

    model_config = SettingsConfigDict(
        frozen=True, env_ignore_empty=True, extra="ignore", hide_input_in_errors=True
    )

    github_token: SecretStr | None = None
    gh_token: SecretStr | None = None
    github_api_url: str = "https://api.github.com"
    bot_app_id: str | None = None
    bot_app_private_key: SecretStr | None = None
    bot_app_private_key_file: Path | None = None
    bot_webhook_secret: SecretStr | None = None
    bot_config: Path = Path("config/bot.yml")
    bot_database_url: SecretStr | None = None
    bot_dashboard_password: SecretStr | None = None
    bot_notify_urls: SecretStr | None = None
    https_proxy: str = Field("", repr=False)
    http_proxy: str = Field("", repr=False)
    all_proxy: str = Field("", repr=False)
    no_proxy: str = ""
    ssl_cert_file: Path | None = None
    requests_ca_bundle: Path | None = None

    @property
    def network(self) -> Network:
        """The proxies to go through, and the certificate authorities to trust."""
        given = {name: value for name, value in vars(self).items() if value}
        return Network(
            tuple(proxy(name.upper(), given[name]) for name in _PROXIES if name in given),
            unproxied(self.no_proxy),
            tuple(Authority(name.upper(), given[name]) for name in _AUTHORITIES if name in given),
        )

    @property
    def token(self) -> str | None:
        token = self.github_token or self.gh_token
        return token.get_secret_value() if token else None

    @property
    def database_url(self) -> str:
        if self.bot_database_url:
            return self.bot_database_url.get_secret_value()
        return f"sqlite:///{user_state_path('nightly-health-bot') / 'bot.db'}"

    @property
    def web_url(self) -> str:
        """Where people see this GitHub. Enterprise Server has its API and pages on one host."""
        if self.github_api_url.endswith("/api/v3"):
            return self.github_api_url.removesuffix("/api/v3")
        return self.github_api_url.replace("://api.", "://", 1)

    @property
    def notify_urls(self) -> list[str]:
        """The URLs of BOT_NOTIFY_URLS. A comma separates two only if a URL follows it."""
        text = self.bot_notify_urls.get_secret_value() if self.bot_notify_urls else ""
        return [url for url in re.split(r",?\s+|,(?=[A-Za-z][\w+]*://)", text) if url]

    def app_key(self) -> str:
        """The App's key in PEM form, whatever became of its line breaks on the way here."""
        if self.bot_app_private_key:
            return private_key(self.bot_app_private_key.get_secret_value(), "BOT_APP_PRIVATE_KEY")
        path = self.bot_app_private_key_file or Path()
        return private_key(read_text(path), path)

    @model_validator(mode="before")
    @classmethod
    def _trim(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Strips the quotes that `docker --env-file` keeps, and the CR that `source` keeps."""

        def trimmed(name: str, value: str) -> str:
            if name in _FREE_TEXT:
                return value.rstrip("\r\n")
            return re.sub(r"""(?s)^(["'])(.*)\1$""", r"\2", value.lstrip("\ufeff").strip()).strip()

        values = {k: trimmed(k, v) if isinstance(v, str) else v for k, v in given.items()}
        return {name: value for name, value in values.items() if value != ""}

    @field_validator("github_token", "gh_token")
    @classmethod
    def _check_token(cls, token: SecretStr | None) -> SecretStr | None:
        text = token.get_secret_value() if token else ""
        if text.startswith("$"):
            raise ValueError("should be the token itself; variables and commands are not expanded")
        if not re.fullmatch(r"[!#-&(-~]*", text):
            raise ValueError("holds a space or another character that no token has; paste it again")
        return token

    @field_validator("github_api_url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        try:
            parts = urlsplit(url := url.rstrip("/"))
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:  # its message would quote the URL
            sound = False
        if not sound or not re.fullmatch(r"[!-~]+", url):
            raise ValueError("should look like https://HOST/api/v3")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("should hold no credentials and no query")
        if parts.netloc.lower() in ("github.com", "www.github.com", "api.github.com"):
            return "https://api.github.com"
        return f"{parts.scheme}://{parts.netloc.lower()}{parts.path}"

    @field_validator("bot_app_id")
    @classmethod
    def _check_app_id(cls, app_id: str | None) -> str | None:
        if app_id and not re.fullmatch(r"[0-9]+|Iv[\w.]+", app_id):
            raise ValueError("should be the App ID or the Client ID from the App's settings")
        return app_id

    @field_validator("bot_app_private_key_file")
    @classmethod
    def _check_key_file(cls, path: Path | None) -> Path | None:
        if path and re.search(r"-----BEGIN|^LS0tLS1CRUdJT|^MII[\w+/]{40}", str(path)):
            raise ValueError("should be a path; the key itself goes in BOT_APP_PRIVATE_KEY")
        return path and typed_path(path)

    @field_validator(*_AUTHORITIES)
    @classmethod
    def _check_certificates(cls, given: Path | None) -> Path | None:
        if given and "-----BEGIN" in str(given):
            raise ValueError("should be the path of a file, not the certificate itself")
        return given and typed_path(given).absolute()

    @field_validator("bot_config")
    @classmethod
    def _find_config(cls, given: Path) -> Path:
        return yaml_path(given)

    @model_validator(mode="after")
    def _check_app(self) -> Self:
        if bool(self.bot_app_id) != bool(self.bot_app_private_key or self.bot_app_private_key_file):
            raise ValueError(
                "BOT_APP_ID goes together with BOT_APP_PRIVATE_KEY or BOT_APP_PRIVATE_KEY_FILE"
            )
        for value in vars(self).values():
            if isinstance(value, SecretStr):
                keep_secret(value.get_secret_value())
        for url in self.notify_urls:
            keep_secret(url)
        return self


@dataclass(frozen=True)
class SettingsReading:
    """The result of reading the settings, with their faults and warnings.

    A faulty setting has its default, so after a fault they must not be used on GitHub.
    """

    settings: Settings
    faults: tuple[BadInput, ...]
    warnings: tuple[str, ...]


def load_settings(env_file: Path = Path(".env")) -> Settings:
    """Reads the settings for this process. Raises BadInput for the first fault."""
    reading = read_settings(env_file)
    for warning in reading.warnings:
        log.warning(warning)
    if reading.faults:
        raise reading.faults[0]
    if reading.settings.notify_urls:
        share_with_chat(reading.settings.network)
    return reading.settings


def read_settings(env_file: Path = Path(".env")) -> SettingsReading:
    # A virtual environment is often called .env too.
    entries, unread = read_env_file(env_file) if env_file.is_file() else ({}, [])
    warnings = [_misspelt(name) for name in sorted(os.environ) if name.startswith("BOT_")]
    warnings += [
        f"{env_file}:{entry.line}: {warning}"
        for name, entry in entries.items()
        if (warning := _misspelt(name.upper()))
    ]
    overridden = {name.lower() for name, value in os.environ.items() if value}
    overridden.update(*(names for names in _SYNONYMS if not overridden.isdisjoint(names)))
    wanted = Settings.model_fields.keys() - overridden
    entries = {name: entries[name] for name in entries.keys() & wanted}
    # As other programs do, prefer https_proxy to HTTPS_PROXY, and either to the system's choice.
    values: dict[str, Any] = {f"{scheme}_proxy": url for scheme, url in getproxies().items()}
    values |= {name: entry.value for name, entry in entries.items()}
    warnings += bracket_warnings(values.get("no_proxy", ""))
    faults: list[BadInput] = [*unread]
    while True:
        try:
            return SettingsReading(Settings(**values), tuple(faults), tuple(filter(None, warnings)))
        except ValidationError as error:
            for details in error.errors():
                name = "".join(map(str, details["loc"]))
                problem = f"{name.upper()} {details['msg'].removeprefix('Value error, ')}".strip()
                entry = entries.get(name)
                faults.append(
                    BadFile(env_file, entry.line, problem) if entry else BadInput(problem)
                )
                values |= dict.fromkeys(_APP if name in ("", *_APP) else [name], "")


def _misspelt(name: str) -> str:
    """A warning if the name looks like a misspelt setting. Other programs' names get none."""
    known = [field.upper() for field in Settings.model_fields]
    ours = name.startswith("BOT_")
    near = get_close_matches(name, known, n=1, cutoff=0.7 if ours else 0.82)
    if name in (*known, *_OTHERS) or not (ours or near):
        return ""
    hint = f" (did you mean {near[0]}?)" if near else ""
    return f"{name} is not a setting, and is ignored{hint}"
