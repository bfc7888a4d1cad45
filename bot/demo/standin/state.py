"""Everything that the stand-in's routes answer from: repositories, people, tokens and Apps."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from bot.demo.standin.quota import Quota
from bot.demo.standin.storage import Storage
from bot.demo.standin.wire import Request
from bot.demo.standin.world.core import ACTIONS_BOT, BOT, PERSON, User, World, atomic
from bot.demo.standin.world.credentials import App, Token, key_pair, permissions_but
from bot.demo.standin.world.repos import Repo


class HubState:
    def __init__(self, now: Callable[[], datetime], enterprise: bool) -> None:
        self.world = World(now)
        self.enterprise = enterprise
        self.list_lag = timedelta(0)
        self.max_page = 100
        self.url = ""
        self.writes: list[Request] = []
        self.quota = Quota()
        self.storage = Storage()
        self.repos: dict[str, Repo] = {}  # By every name, past or present, in lower case.
        self.repos_by_id: dict[str, Repo] = {}
        self.tokens: dict[str, Token] = {}
        self.apps: list[App] = []
        self.manifest_codes: dict[str, App] = {}
        self.people: set[str] = set()  # Any other owner of a repository is an organization.
        self.token = self.personal_token()
        self.user(PERSON)

    @atomic
    def repo(
        self, name: str = "acme/gpu", *, private: bool = False, default_branch: str = "main"
    ) -> Repo:
        """The repository of that name, made if it is new."""
        repo = self.repos.get(name.lower())
        if not repo:
            repo = Repo(self.world, self.repos, name, private, default_branch)
            self.repos_by_id[str(repo.id)] = repo
        return repo

    @atomic
    def user(self, login: str) -> User:
        self.people.add(login.lower())
        return self.world.user(login)

    @atomic
    def personal_token(
        self, /, login: str = BOT, *, lasts: timedelta | None = None, **permissions: str | None
    ) -> str:
        self.user(login)
        expiry = None if lasts is None else self.world.now() + lasts
        granted = permissions_but(permissions)
        return self.issue_token(Token("personal", login, login, 5000, granted, expires_at=expiry))

    def actions_token(
        self, repo: Repo, login: str = ACTIONS_BOT, /, **permissions: str | None
    ) -> str:
        """The GITHUB_TOKEN of a workflow in that repository, or one that it minted for an App."""
        account, granted = f"actions in {repo.full_name}", permissions_but(permissions)
        token = Token("integration", login, account, 1000, granted, [repo])
        return self.issue_token(token)

    @atomic
    def issue_token(self, token: Token) -> str:
        value = ("ghp_" if token.kind == "personal" else "ghs_") + secrets.token_hex(18)
        self.tokens[value] = token
        return value

    @atomic
    def permit(self, token: str | None = None, /, **permissions: str | None) -> None:
        """Change what a token may do, by default the bot's. None takes a permission away."""
        old = self.tokens[token or self.token]
        granted = {
            name: level for name, level in {**old.permissions, **permissions}.items() if level
        }
        self.tokens[token or self.token] = replace(old, permissions=granted)

    @atomic
    def revoke(self, *tokens: str) -> None:
        for token in tokens:
            self.tokens.pop(token, None)

    @atomic
    def exhaust(self, token: str | None = None, *, left: int = 0) -> None:
        """Something else has spent this hour's quota."""
        window = self.quota.window(self.tokens[token or self.token], self.world.now())
        window.used = window.limit - left

    @atomic
    def app(
        self,
        /,
        public_key: str | None = None,
        *,
        slug: str = "nightly-app",
        **permissions: str | None,
    ) -> App:
        """Without a public key, the App gets a key pair: see its `private_key`."""
        private, public = ("", public_key) if public_key else key_pair(slug)
        app_id, granted = 100_001 + len(self.apps), permissions_but(permissions)
        app = App(self.world, app_id, slug, private, public, granted, self.world.now(), PERSON)
        self.apps.append(app)
        return app
