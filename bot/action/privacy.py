"""Keeps private repositories out of a public one, whose cache, logs and summaries are public."""

from contextlib import suppress

from bot.config import Config
from bot.config.patterns import is_glob
from bot.core.errors import BadInput
from bot.github import owners, repos
from bot.github.client import GitHub
from bot.reconcile.store import Store

_WHY = "this repository is public, and so are its cache, logs and job summaries"
_ADVICE = "run the action in a private repository"


def refuse_private(github: GitHub, config: Config) -> None:
    """Raises BadInput if the config reaches a private repository, and GitHubError if unsure.

    The message names only what the config names. An owner's whole listing would be cached, so
    one private repository in it is too many, even one that no pattern matches.
    """
    # An App that is not installed on a watched repository reads it as the issue repository's.
    named = [(one.repo, one.issue.repo) for one in config.entries if not is_glob(one.repo)]
    named += [(one.issue.repo, None) for one in config.entries if one.issue.repo]
    for name, fallback in dict.fromkeys(named):
        if _is_private(github, name, fallback):
            raise BadInput(f"{name} is private, but {_WHY}; {_ADVICE}")
    for owner in sorted({one.owner for one in config.patterns if is_glob(one.repo)}):
        if any(one.private for one in owners.repositories(github.owner(owner), owner)):
            raise BadInput(
                f"a pattern over {owner} would list private repositories, but {_WHY}; {_ADVICE},"
                " list the repositories one by one, or give a token that sees only public ones"
            )


def holds_private_data(store: Store) -> bool:
    """Whether an earlier run, with another config or visibility, stored anything private."""
    statuses = (store.watches.get(name).status for name in store.watches.names())
    return any(one and one.read_at and one.private for one in statuses) or any(
        one.repository.private for one in store.discovered.all()
    )


def _is_private(github: GitHub, name: str, fallback: str | None) -> bool:
    with suppress(BadInput):  # what the token cannot see cannot leak, and its pass says so
        return repos.repository(github.repo(name, fallback)).private
    return False
