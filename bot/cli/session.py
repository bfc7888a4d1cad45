"""Opens the bot for a command."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bot.cli.logs import configure_logging
from bot.model.clock import Clock

if TYPE_CHECKING:
    from bot.config import Config, Settings
    from bot.model.watch import Watch
    from bot.service.assembly import Bot
    from bot.store import Store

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


def load(*, needs_config: bool = True) -> tuple["Settings", "Config"]:
    from bot.config import NO_CONFIG, load_config, load_settings

    settings = load_settings()
    if not needs_config and not settings.bot_config.exists():
        return settings, NO_CONFIG
    return settings, load_config(settings.bot_config)


@contextmanager
def running(*, needs_config: bool = True) -> Iterator["Bot"]:
    from bot.service.assembly import open_bot

    configure_logging(daemon=False)
    with open_bot(*load(needs_config=needs_config), clock) as bot:
        yield bot


@contextmanager
def stored(names: Sequence[str] = ()) -> Iterator[tuple["Store", list["Watch"]]]:
    """The database and the watches with these names, or all. It needs no credentials."""
    from bot.store import Store

    settings, config = load()
    chosen = {watch.name: watch for watch in map(config.watch, names)}
    with closing(Store(settings.database_url, clock)) as store:
        yield store, list(chosen.values() or config.watches)


def names_a_file(target: str) -> bool:
    """As against a watch. A missing file is still taken for one, so that the error fits."""
    path = Path(target)
    return path.name != target or path.suffix.lower() in _FILE_ENDINGS or path.is_file()
