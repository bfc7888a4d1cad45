"""Opens the bot for a command."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bot.cli.logs import configure_logging
from bot.cli.output import note
from bot.core.clock import Clock

if TYPE_CHECKING:
    from bot.config import Config, Settings
    from bot.config.watch import Watch
    from bot.reconcile.store import Store
    from bot.service.assembly import Bot

_FILE_ENDINGS = (
    ".yml",
    ".yaml",
    ".log",
    ".txt",
    ".gz",
    ".zip",
    ".xml",
    ".json",
    ".jsonl",
    ".csv",
    ".js",
)

clock = Clock()  # the one that every command reads


def read_files(*, needs_config: bool = True) -> tuple["Settings", "Config"]:
    """The settings and the config as they are written. No database is opened."""
    from bot.config import NO_CONFIG, load_config, load_settings

    settings = load_settings()
    if not needs_config and not settings.bot_config.exists():
        return settings, NO_CONFIG
    return settings, load_config(settings.bot_config)


def load(*, needs_config: bool = True) -> tuple["Settings", "Config"]:
    """The same, with the watches that the config's patterns have matched so far."""
    from bot.reconcile.store import Store
    from bot.service.matching import with_stored_matches

    settings, config = read_files(needs_config=needs_config)
    if config.patterns:
        with closing(Store(settings.database_url, clock)) as store:
            config = with_stored_matches(config, store)
    return settings, config


@contextmanager
def running(*, needs_config: bool = True, discovering: bool = True) -> Iterator["Bot"]:
    """The bot. With `discovering`, patterns are looked up first if one has no match yet."""
    from bot.service.assembly import open_bot
    from bot.service.matching import unmatched_patterns

    configure_logging(daemon=False)
    with open_bot(*read_files(needs_config=needs_config), clock) as bot:
        if discovering and unmatched_patterns(bot.config, bot.store):
            for problem in bot.discover():
                note(f"warning: {problem}")
        yield bot


@contextmanager
def stored(names: Sequence[str] = ()) -> Iterator[tuple["Store", list["Watch"]]]:
    """The database and the watches with these names or globs, or all. It needs no credentials."""
    from bot.reconcile.store import Store

    settings, config = load()
    chosen = config.select(names)
    with closing(Store(settings.database_url, clock)) as store:
        yield store, chosen


def first_reading(store: "Store", watches: Sequence["Watch"]) -> str:
    """The command that stores these watches' runs. A dry run replaces no other history."""
    replaces = any(store.watches.get(one.name).is_of_another_subject(one) for one in watches)
    return "`bot poll`" if replaces else "`bot poll --dry-run`"


def names_a_file(target: str) -> bool:
    """Whether an argument names a file and not a watch, even a file that does not exist."""
    path = Path(target)
    return path.name != target or path.suffix.lower() in _FILE_ENDINGS or path.is_file()
