"""Tests everything that a pass will need, and goes on past each fault."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta

from pydantic import SecretStr
from sqlalchemy import make_url

from bot.config import NO_CONFIG, Config, Settings
from bot.config.file import Reading, read_config
from bot.config.settings import read_settings
from bot.diagnosis import load_rules
from bot.model.clock import Clock
from bot.model.errors import BadFile, BotError
from bot.model.watch import Watch
from bot.notify.delivery import check_notify_urls
from bot.onboarding.access import check_credentials
from bot.onboarding.results import Result, caught, fault
from bot.onboarding.templates import check_template_files, check_values
from bot.onboarding.watch import check_watch
from bot.render.templates import Templates
from bot.service.assembly import Bot, open_bot
from bot.service.workers import WORKERS
from bot.store import Store, StoreError

Checked = tuple[str, list[Result]]  # a subject, and what was found


def check_all(names: Sequence[str], clock: Clock) -> Iterator[Checked]:
    """Each subject as soon as it is done. No names means every watch."""
    environment = read_settings()
    settings = environment.settings
    found = [*map(fault, environment.faults), *(Result("warning", w) for w in environment.warnings)]
    yield _checked("settings", found, f"GitHub is at {settings.github_api_url}")
    reading, config = None, NO_CONFIG
    try:
        reading = read_config(settings.bot_config)
        config, faults = reading.config, reading.faults
    except BadFile as error:
        faults = (error,)
    count = f"{len(config.watches)} watch{'' if len(config.watches) == 1 else 'es'}"
    yield _checked("config", map(fault, faults), f"{settings.bot_config} has {count}")
    templates = Templates(config.templates, config.folder)
    if reading:
        yield _checked("templates", _templates(reading, templates), "they compile")
    if config.rules:
        found = _raised(lambda: load_rules(config.rules))
        yield _checked("rules", found, f"{config.rules} loads")
    if settings.notify_urls:
        found = _raised(lambda: check_notify_urls(settings))
        yield _checked("chat", found, "every URL is understood; nothing was sent")
    yield (database := _checked("database", _database(settings, clock)))
    watches = _chosen(config, names, lenient=bool(faults))
    with ExitStack() as stack:
        if environment.faults:  # a default in place of a wrong URL must not get the token
            yield (
                "credentials",
                [Result("note", "GitHub is not asked until the settings are sound")],
            )
            return
        try:
            broken = any(result.exit_code for result in database[1])
            bot = stack.enter_context(bare_bot(settings, clock, scratch=broken))
            credentials = list(check_credentials(bot))
        except BotError as error:
            yield "credentials", [fault(error), Result("note", "no watch was checked on GitHub")]
            return
        yield "credentials", credentials
        if reading:
            bot.configure(config, templates, bot.rules)
            yield from _watches(bot, reading, watches)


@contextmanager
def bare_bot(settings: Settings, clock: Clock, *, scratch: bool) -> Iterator[Bot]:
    """One that needs no config, and with `scratch` no database of the user's either."""
    with tempfile.TemporaryDirectory() as folder:
        if scratch:
            url = SecretStr(f"sqlite:///{folder}/bot.db")
            settings = settings.model_copy(update={"bot_database_url": url})
        quiet = settings.model_copy(update={"bot_notify_urls": None})
        with open_bot(quiet, NO_CONFIG, clock) as bot:
            yield bot


def _checked(subject: str, results: Iterable[Result], otherwise: str = "") -> Checked:
    return subject, list(dict.fromkeys(caught(results))) or [Result("ok", otherwise)]


def _chosen(config: Config, names: Sequence[str], *, lenient: bool) -> Sequence[Watch]:
    """A watch with a fault is not in the config, but its name is no mistake."""
    if names and lenient:
        return [w for w in config.watches if w.name.casefold() in map(str.casefold, names)]
    return [config.watch(name) for name in dict.fromkeys(names)] or config.watches


def _watches(bot: Bot, reading: Reading, watches: Sequence[Watch]) -> Iterator[Checked]:
    def one(watch: Watch) -> Checked:
        return _checked(watch.name, check_watch(bot, reading, watch))

    with ThreadPoolExecutor(WORKERS) as workers:
        try:
            yield from workers.map(one, watches)
        finally:
            bot.github.transport.stopping.set()  # after Ctrl-C, the workers give up at once


def _templates(reading: Reading, templates: Templates) -> Iterator[Result]:
    yield from check_template_files(reading, templates)
    for watch in reading.config.watches:
        yield from check_values(reading, watch)


def _raised(check: Callable[[], object]) -> list[Result]:
    try:
        check()
    except BotError as error:
        return [fault(error)]
    return []


def _database(settings: Settings, clock: Clock) -> Iterator[Result]:
    try:
        with closing(Store(settings.database_url, clock)) as store:
            store.cache.put("check", bool, True, timedelta(minutes=1))
    except StoreError as error:
        yield fault(StoreError(f"{error}; mend that, or point BOT_DATABASE_URL elsewhere"))
    else:
        url = make_url(settings.database_url)
        place = f"{url.database} on {url.host}" if url.host else url.database
        yield Result("ok", f"{place} can be written to")
