"""A connection to one GitHub, which hands out each repository with the right credential."""

from functools import cached_property

from bot.config.watch import Watch
from bot.core.errors import BadInput
from bot.core.repos import ACTIONS_BOT
from bot.github import owners
from bot.github.api import Api, PageCache
from bot.github.credentials import App, Token
from bot.github.errors import Forbidden, NotFound, Unanswered
from bot.github.transport import Credential, Transport


class GitHub:
    """Gives an `Api` for each repository, with the credential that can read it."""

    def __init__(self, transport: Transport, auth: Token | App, cache: PageCache) -> None:
        self.transport = transport
        self._auth = auth
        self._cache = cache

    @cached_property
    def identity(self) -> str:
        """The login under which the bot writes."""
        if isinstance(self._auth, App):
            return self._auth.login
        api = Api(self.transport, self._auth, self._cache, "")
        try:
            return api.get("/user", lambda user: str(user["login"]), str)
        except Forbidden as error:
            if "integration" not in error.said:
                raise
        return self._viewer(self._auth)

    @property
    def is_app(self) -> bool:
        return isinstance(self._auth, App)

    @property
    def credentials(self) -> list[Credential]:
        """The credentials that have been used so far."""
        if isinstance(self._auth, App):
            return list(self._auth.installations.values())
        return [self._auth]

    def watched(self, watch: Watch, *, fresh: bool = False) -> Api:
        return self.repo(watch.repo, watch.issue.repo, fresh=fresh)

    def repo(self, name: str, fallback: str | None = None, *, fresh: bool = False) -> Api:
        """The `Api` of a repository. Raises BadInput if the App is not installed there.

        For a public repository, the installation on the repository `fallback` will do.
        """
        credential: Credential | None
        if isinstance(self._auth, App):
            credential = self._auth.installation(name, fresh=fresh)
            if not credential and fallback:
                credential = self._auth.installation(fallback, fresh=fresh)
            if not credential:
                app = self.identity.removesuffix("[bot]")  # a wrong App id is a 404 too
                raise BadInput(
                    f"the App is not installed on {fallback or name}; install {app} there"
                )
        else:
            credential = self._auth
        return Api(self.transport, credential, self._cache, name)

    def app_permissions(self, repo: str) -> dict[str, str] | None:
        """What the App may do in a repository. None if the bot has a token instead."""
        if not isinstance(self._auth, App):
            return None
        try:
            installation = self._auth.integration().get_repo_installation(*repo.split("/"))
        except NotFound:
            return {}
        return dict(installation.permissions)

    def owner(self, login: str) -> Api:
        """An `Api` that can list the repositories of an organization or a person."""
        if not isinstance(self._auth, App):
            return Api(self.transport, self._auth, self._cache, f"{login}/*")
        if not (installation := owners.installations(self._auth).get(login.casefold())):
            app = self.identity.removesuffix("[bot]")
            raise BadInput(f"the App is not installed on {login}; install {app} there")
        return Api(self.transport, installation, self._cache, f"{login}/*")

    def _viewer(self, token: Token) -> str:
        """The login of a token that has no user, such as a workflow's. Only GraphQL tells it."""
        url = f"{self.transport.api_url.removesuffix('/v3')}/graphql"
        headers = {"Authorization": f"Bearer {token.token()}", "Content-Type": "application/json"}
        try:
            reply = self.transport.send("POST", url, None, headers, '{"query":"{viewer{login}}"}')
            return str(reply.json()["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"
        except NotFound:  # a proxy may pass on the REST API alone
            return ACTIONS_BOT
        except (KeyError, TypeError):
            raise Unanswered("GitHub did not say whose token this is") from None
