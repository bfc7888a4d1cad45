"""Takes up a changed config, template or rules file while the daemon runs."""

import logging
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from bot.config import Config, load_config
from bot.core.errors import BotError
from bot.core.files import yaml_path
from bot.core.redact import clean
from bot.logs.diagnosis.rules import load_rules
from bot.service.assembly import Bot, load_templates

# What mends a broken config can be a file that the running one does not use.
TRY_AGAIN_AFTER = timedelta(seconds=30)

log = logging.getLogger(__name__)

_Stamps = dict[Path, tuple[int, ...]]


class Reloader:
    """Reloads the config's files when they change. If one is broken, the old config stays."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._loaded = self._seen = self._stamps()
        self._tried_at = bot.clock.now()
        self._requested = False
        self.problem = ""

    def request(self) -> None:
        """Forces a reload at the next check, even if no file has changed."""
        self._requested = True

    def reload_if_due(self) -> bool:
        """Reloads if a file has changed or that was asked for. Returns whether it worked."""
        before, self._seen = self._seen, self._stamps()
        # A file that is still changing may be half written, so it waits for the next check.
        edited = self._seen != self._loaded and self._seen == before
        overdue = self.problem and self._bot.clock.now() - self._tried_at >= TRY_AGAIN_AFTER
        return self._reload() if self._requested or edited or overdue else False

    def _reload(self) -> bool:
        bot, requested = self._bot, self._requested
        self._requested, self._loaded, self._tried_at = False, self._seen, bot.clock.now()
        try:
            config = load_config(yaml_path(bot.settings.bot_config))
            bot.configure(config, load_templates(config), load_rules(config.rules))
        except BotError as error:
            problem = clean(str(error))
            if requested or problem != self.problem:
                log.error("the config was not reloaded, and the old one still runs: %s", problem)
            self.problem = problem
            return False
        self.problem = ""
        # The new config may use other files. One that changed while it was read is read again.
        self._loaded = {path: self._seen.get(path, now) for path, now in self._stamps().items()}
        log.info("reloaded the config; watches: %d", len(bot.watches))
        return True

    def _stamps(self) -> _Stamps:
        paths = {yaml_path(self._bot.settings.bot_config), *_files_used_by(self._bot.config)}
        return {path: _stamp(path) for path in paths}


def _files_used_by(config: Config) -> Iterator[Path]:
    if config.rules:
        yield config.rules
    names = {entry.issue.template.replace("\\", "/") for entry in config.entries}
    for folder in filter(None, (config.templates, config.folder)):
        yield from folder.glob("*.md")
        yield from (folder / name for name in names)


def _stamp(path: Path) -> tuple[int, ...]:
    """A value that changes when the file is edited, or its link is pointed elsewhere."""
    try:
        stat = path.stat()
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
