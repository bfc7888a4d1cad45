"""Lists of repositories: an organization's, a person's, the caller's and an installation's."""

from collections.abc import Hashable, Iterable

from bot.demo.standin.routes.call import Call, route
from bot.demo.standin.routes.shapes import full_repository
from bot.demo.standin.wire import Listing, Refusal
from bot.demo.standin.world.repos import Repo


def owned_by(call: Call, owner: str) -> list[Repo]:
    return [repo for repo in call.hub.repos_by_id.values() if repo.owner.lower() == owner.lower()]


def repo_page(call: Call, repos: Iterable[Repo], default_sort: str) -> Listing:
    """One page of repositories, sorted by name or else newest first."""
    by_name = call.query.get("sort", default_sort) == "full_name"
    ordered = sorted(repos, key=lambda repo: repo.full_name.lower() if by_name else repo.id)
    if call.query.get("direction", "asc" if by_name else "desc") == "desc":
        ordered.reverse()
    return call.page(ordered, full_repository, version=repo_version)


def repo_version(repo: Repo) -> Hashable:
    flags = repo.private, repo.archived, repo.disabled, repo.fork, repo.has_issues
    return repo.full_name, repo.default_branch, repo.pushed_at, len(repo.open_issues), flags


@route("GET", "/orgs/{org}/repos", "metadata")
def list_organization_repos(call: Call) -> Listing:
    repos = owned_by(call, call.params["org"])
    if not repos or call.params["org"].lower() in call.hub.people:
        raise Refusal()
    return repo_page(call, (repo for repo in repos if call.token.role(repo) != "none"), "created")


@route("GET", "/users/{username}/repos", "metadata")
def list_public_repos(call: Call) -> Listing:
    repos = owned_by(call, call.params["username"])
    if not repos and call.params["username"].lower() not in call.hub.people:
        raise Refusal()
    return repo_page(call, (repo for repo in repos if not repo.private), "full_name")


@route("GET", "/user/repos", "metadata")
def list_own_repos(call: Call) -> Listing:
    call.require_person()
    login = call.token.login.lower()
    asked = call.query.get("affiliation", "owner,collaborator,organization_member").split(",")

    def affiliation(repo: Repo) -> str:
        if repo.owner.lower() == login:
            return "owner"
        return "collaborator" if repo.owner.lower() in call.hub.people else "organization_member"

    repos = [
        repo
        for repo in call.hub.repos_by_id.values()
        if repo.assignable(login)
        and affiliation(repo) in asked
        and (repo.private or call.query.get("visibility") != "private")
    ]
    return repo_page(call, repos, "full_name")


@route("GET", "/installation/repositories", "metadata")
def list_installation_repos(call: Call) -> Listing:
    if call.token.kind != "integration":
        raise Refusal(403, "You must authenticate with an installation access token.")
    return call.page(call.token.repos, full_repository, under="repositories", version=repo_version)
