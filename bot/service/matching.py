"""Adds to a config the watches that its patterns match, from the store alone."""

from bot.config import Config
from bot.config.patterns import Match, Pattern
from bot.fleet.discovery.matches import find_matches
from bot.reconcile.store import Store


def with_stored_matches(config: Config, store: Store) -> Config:
    """The config, with what its patterns matched when GitHub was last asked."""
    if not config.patterns:
        return config

    def has_an_issue_to_close(match: Match) -> bool:
        # Nothing can be written to an archived repository, its own issues included.
        closable = match.watch.issue_repo.casefold() not in archived
        return closable and store.watches.get(match.watch.name).has_open_issue

    found = store.discovered.all()
    archived = {repo.repository.name.casefold() for repo in found if repo.repository.archived}
    matches = find_matches(config.patterns, config.explicit, found)
    return config.with_matches(
        [one for one in matches if not one.ended or has_an_issue_to_close(one)]
    )


def unmatched_patterns(config: Config, store: Store) -> list[Pattern]:
    """The patterns that have matched nothing, not even what another entry watches."""
    without_watches = [pattern for pattern in config.patterns if not config.matches_of(pattern)]
    found = store.discovered.all() if without_watches else []
    return [
        pattern
        for pattern in without_watches
        if all(match.ended for match in find_matches([pattern], (), found))
    ]
