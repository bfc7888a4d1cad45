"""Keeps two configs that share a database from overwriting each other's watches."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from bot.config import Config, load_config
from bot.core.errors import BadInput, BotError
from bot.health.own_history import with_own_history
from bot.reconcile.store import Store


def check_names_are_free(config: Config, path: Path, store: Store) -> None:
    """Raises BadInput if another config still gives one of its names to something else.

    All is stored by name, so a look at the one watch would erase the history of the other.
    """
    at_home = {watch.name for watch in with_own_history(store, config.explicit)}
    ours = {watch.name: watch for watch in config.explicit if watch.name not in at_home}
    owners = store.watches.in_other_configs(path) if ours else {}
    for other in sorted({owners[name] for name in ours if name in owners}):
        its = _config_at(other)
        for theirs in its.explicit if its else ():
            if theirs.name in ours and ours[theirs.name].subject != theirs.subject:
                raise BadInput(
                    f"{other} uses the same database, and has another watch named {theirs.name}"
                    f" ({theirs.workflow} in {theirs.repo}); give this one another `name`,"
                    " or remove that one"
                )


def longest_history(config: Config, path: Path, store: Store) -> timedelta:
    """How long runs are kept: as long as any config that uses the database asks."""
    others = set(store.watches.in_other_configs(path).values())
    return max(one.history for one in (config, *map(_config_at, others)) if one)


def _config_at(path: Path) -> Config | None:
    with suppress(BotError):  # a config that does not load watches nothing
        return load_config(path)
    return None
