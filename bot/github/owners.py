"""Lists the repositories of an organization, a person or an App's installation.

The listings of repositories are conditional, so one that has not changed costs no quota. They
include archived and disabled repositories and forks, since GitHub cannot filter those out.
"""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from bot.core.errors import BadInput
from bot.core.repos import Repository
from bot.github.api import Api
from bot.github.credentials import App, Installation
from bot.github.errors import Forbidden, NotFound
from bot.github.repos import parse_repository

# Oldest first: a new repository then changes the last page alone, and shifts no other.
_ORDER = "per_page=100&sort=created&direction=asc"


def repositories(api: Api, owner: str) -> list[Repository]:
    """The owner's repositories that the credential can see, by name. `api.repo` is not used.

    An App sees those on which it is installed. Raises BadInput if there is no such owner.
    """
    if isinstance(api.credential, Installation):
        listed = _of_installation(api)
    else:
        try:
            listed = _listing(api, f"/orgs/{quote(owner, safe='')}/repos?{_ORDER}")
        except NotFound:
            listed = _of_person(api, owner)
    prefix = f"{owner.casefold()}/"
    owned = {repo.id: repo for repo in listed if repo.name.casefold().startswith(prefix)}
    return sorted(owned.values(), key=lambda repo: repo.name.casefold())


def installations(app: App) -> dict[str, Installation]:
    """The App's installations that are not suspended, by the login of their owner in lower case.

    The App asks in its own name, so this costs no installation any quota.
    """
    found = {}
    for listed in app.integration().get_installations():
        data = listed._rawData  # the public raw_data would fetch each installation again
        login = (data.get("account") or {}).get("login")  # an enterprise has none
        if login and not data.get("suspended_at"):
            fresh = Installation(app, data["id"])
            found[login.casefold()] = app.installations.setdefault(data["id"], fresh)
    return found


def _of_installation(api: Api) -> list[Repository]:
    url = "/installation/repositories?per_page=100"
    return api.all(url, lambda data: _parse(data["repositories"]), list[Repository])


def _of_person(api: Api, login: str) -> list[Repository]:
    """A person's repositories. The private ones appear only in the caller's own listing."""
    try:
        public = _listing(api, f"/users/{quote(login, safe='')}/repos?{_ORDER}")
    except NotFound:
        raise BadInput(f"GitHub has no organization or user named {login}") from None
    try:
        query = f"visibility=private&affiliation=owner,collaborator&{_ORDER}"
        return public + _listing(api, f"/user/repos?{query}")
    except Forbidden as error:
        if "integration" not in error.said:
            raise
    return public + _of_installation(api)  # a workflow's token, or one minted for an App


def _listing(api: Api, url: str) -> list[Repository]:
    return api.all(url, _parse, list[Repository])


def _parse(items: Iterable[Any]) -> list[Repository]:
    # GitHub's description lets a listing leave out the default branch.
    return [parse_repository({"default_branch": ""} | item) for item in items]
