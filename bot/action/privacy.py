"""Keeps private repositories out of a public one, whose cache, logs and summaries are public."""

from collections.abc import Sequence

from bot.config import Config
from bot.config.patterns import is_glob
from bot.core.errors import BadInput
from bot.github import owners, repos
from bot.github.client import GitHub
from bot.health.status import Status
from bot.reconcile.store import Store

_WHY = "this repository is public, and so are its cache, logs and job summaries"
_ADVICE = "run the action in a private repository"


def refuse_private(github: GitHub, config: Config, home: str) -> None:
    """Raises BotError unless all that the config reaches is seen to be public, as `home` is.

    The message names only what the config names. An owner's whole listing would be cached, so
    one private repository in it is too many, even one that no pattern matches.
    """
    # An App that is not installed on a watched repository reads it as the issue repository's.
    named = [(one.repo, one.issue.repo) for one in config.entries if not is_glob(one.repo)]
    named += [(one.issue.repo, None) for one in config.entries if one.issue.repo]
    for name, fallback in dict.fromkeys(named):
        if name.casefold() != home.casefold() and _is_private(github, name, fallback):
            raise BadInput(f"{name} is private, but {_WHY}; {_ADVICE}")
    for owner in sorted({one.owner for one in config.patterns if is_glob(one.repo)}):
        if any(one.private for one in owners.repositories(github.owner(owner), owner)):
            raise BadInput(
                f"a pattern over {owner} would list private repositories, but {_WHY}; {_ADVICE},"
                " list the repositories one by one, or give a token that sees only public ones"
            )


def refuse_what_was_read(statuses: Sequence[Status], store: Store | None) -> None:
    """Raises BadInput if the poll has met a private repository after all."""
    if any(one.read_at and one.private for one in statuses) or (
        store and holds_private_data(store)
    ):
        raise BadInput(f"the poll has read a private repository, but {_WHY}; {_ADVICE}")


def holds_private_data(store: Store) -> bool:
    """Whether an earlier run, with another config or visibility, stored anything private."""
    statuses = (store.watches.get(name).status for name in store.watches.names())
    return any(one and one.read_at and one.private for one in statuses) or any(
        one.repository.private for one in store.discovered.all()
    )


def _is_private(github: GitHub, name: str, fallback: str | None) -> bool:
    try:
        return repos.repository(github.repo(name, fallback)).private
    except BadInput as error:
        raise BadInput(f"{error}; it may be private, and {_WHY}") from None
