"""Keeps two configs that share a database from overwriting each other's watches."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from bot.config import Config, load_config
from bot.config.watch import Watch
from bot.core.errors import BadInput, BotError
from bot.health.own_history import with_own_history
from bot.reconcile.store import Store
from bot.service.matching import with_stored_matches


def check_names_are_free(config: Config, path: Path, store: Store) -> None:
    """Raises BadInput if another config still gives one of its names to something else.

    All is stored by name, so a look at the one watch would erase the history of the other. And
    names that differ only in case would share one issue.
    """
    at_home = {watch.name for watch in with_own_history(store, config.explicit)}
    at_home &= set(store.watches.names())
    ours = {watch.name.casefold(): watch for watch in config.explicit if watch.name not in at_home}
    for other, theirs in watched_elsewhere(ours, path, store):
        if ours[theirs.name.casefold()].subject != theirs.subject:
            branch = f"on {theirs.branch}" if theirs.branch else "on its default branch"
            raise BadInput(
                f"{other} uses the same database, and has another watch named {theirs.name}"
                f" ({theirs.workflow} in {theirs.repo}, {branch}); give this one another `name`,"
                " or remove that one"
            )


def watched_elsewhere(
    names: Iterable[str], path: Path, store: Store
) -> Iterator[tuple[Path, Watch]]:
    """The watches of these names that another config has made passes for, and still has."""
    wanted = {name.casefold() for name in names}
    owners = store.watches.in_other_configs(path) if wanted else {}
    for other in sorted({owner for name, owner in owners.items() if name.casefold() in wanted}):
        if its := _config_at(other):
            for watch in with_stored_matches(its, store).watches:
                if watch.name.casefold() in wanted and owners.get(watch.name) == other:
                    yield other, watch


def longest_history(config: Config, path: Path, store: Store) -> timedelta:
    """How long runs are kept: as long as any config that uses the database asks."""
    others = set(store.watches.in_other_configs(path).values())
    return max(one.history for one in (config, *map(_config_at, others)) if one)


def _config_at(path: Path) -> Config | None:
    with suppress(BotError):  # a config that does not load watches nothing
        return load_config(path)
    return None
