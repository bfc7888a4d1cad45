"""Who the bot is: a token, or a GitHub App with a token for each installation."""

import threading
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from bot.core.clock import Clock
from bot.core.errors import BadInput
from bot.github.errors import NotFound, NotSent, Unanswered
from bot.github.quota import Quota
from bot.github.transport import Transport

if TYPE_CHECKING:
    from github import GithubIntegration

RENEW_EARLY = timedelta(minutes=5)
# How long it is believed where the App is installed and where not. A removed installation shows
# sooner, when it is asked for a token; a repository that changed owners does not.
KEEP_INSTALLED, KEEP_NOT_INSTALLED = timedelta(hours=6), timedelta(minutes=30)
KEEP_WHEN_FRESH = timedelta(minutes=5)


class Token:
    """A fixed token: a person's, or a workflow's."""

    name = "token"

    def __init__(self, value: str, clock: Clock) -> None:
        self._value = value
        self.quota = Quota(clock)

    def token(self) -> str:
        return self._value

    def renew(self, rejected: str) -> bool:
        return False


class App:
    """A GitHub App, which finds its installation for each repository."""

    def __init__(self, transport: Transport, clock: Clock, app_id: str, key: str) -> None:
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        try:
            loaded = load_pem_private_key(key.encode(), None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            loaded = None
        if not isinstance(loaded, RSAPrivateKey):
            raise BadInput("the App's private key is damaged; generate a new one in its settings")
        self.clock = clock
        self._transport, self._id, self._key = transport, app_id.strip(), key
        self._found: dict[str, tuple[int | None, datetime]] = {}
        self.installations: dict[int, Installation] = {}

    def integration(self) -> "GithubIntegration":
        from bot.github.pygithub import integration

        return integration(self._transport, self._id, self._key)

    @cached_property
    def login(self) -> str:
        try:
            return f"{self.integration().get_app().slug}[bot]"
        except NotFound:
            raise BadInput(f"GitHub has no App {self._id}; check BOT_APP_ID") from None

    def installation(self, repo: str, *, fresh: bool = False) -> "Installation | None":
        now = self.clock.now()
        number, asked_at = self._found.get(repo.casefold(), (None, None))
        if number is None:
            keep = timedelta() if fresh else KEEP_NOT_INSTALLED
        else:
            keep = KEEP_WHEN_FRESH if fresh else KEEP_INSTALLED
        if not asked_at or now - asked_at >= keep:
            try:
                number = self.integration().get_repo_installation(*repo.split("/")).id
            except NotFound:
                number = None
            self._found[repo.casefold()] = number, self.clock.now()  # the reply may have set it
        if number is None:
            return None
        return self.installations.setdefault(number, Installation(self, number))

    def forget_installations(self) -> None:
        self._found = {}


class Installation:
    """One installation of the App, with a token that is renewed before it expires."""

    def __init__(self, app: App, number: int) -> None:
        self.name = f"installation {number}"
        self.quota = Quota(app.clock)
        self._app, self._number = app, number
        self._lock = threading.Lock()
        self._token = ""
        self._expires_at = app.clock.now()

    def token(self) -> str:
        with self._lock:
            if not self._token or self._app.clock.now() >= self._expires_at - RENEW_EARLY:
                self._mint()
            return self._token

    def renew(self, rejected: str) -> bool:
        with self._lock:
            if self._token == rejected:
                self._token = ""
        return True

    def _mint(self) -> None:
        try:
            granted = self._app.integration().get_access_token(self._number)
            self._token, self._expires_at = granted.token, granted.expires_at
        except NotFound:
            self._app.forget_installations()
            raise NotSent(f"the App's {self.name} was removed; is it still installed?") from None
        except Unanswered:
            if not self._token or self._app.clock.now() >= self._expires_at:
                raise  # until then the old one serves, which is the point of renewing early
