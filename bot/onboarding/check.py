"""Tests everything that a pass will need, and goes on past each fault."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import timedelta

from pydantic import SecretStr
from sqlalchemy import make_url

from bot.config import NO_CONFIG, Config, Settings
from bot.config.file import ConfigReading, read_config
from bot.config.settings import read_settings
from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.errors import BadFile, BadInput, BotError
from bot.core.globs import matches
from bot.database.connection import StoreError
from bot.logs.diagnosis.rules import load_rules
from bot.notify.delivery import check_notify_urls
from bot.onboarding.access import check_credentials
from bot.onboarding.fleet import check_issue_repos, check_left_behind, check_pattern, sample
from bot.onboarding.results import CheckResult, caught, fault
from bot.onboarding.templates import check_template_files, check_values
from bot.onboarding.watch import check_watch
from bot.reconcile.collect import Collector
from bot.reconcile.store import Store
from bot.render.templates import Templates
from bot.service.assembly import Bot, open_bot
from bot.service.other_configs import watched_elsewhere
from bot.service.workers import WORKERS

Checked = tuple[str, list[CheckResult]]  # a subject, and what was found


def check_all(names: Sequence[str], clock: Clock) -> Iterator[Checked]:
    """Yields each subject's results as soon as it is checked. No names means every watch."""
    environment = read_settings()
    settings = environment.settings
    found = [
        *map(fault, environment.faults),
        *(CheckResult("warning", w) for w in environment.warnings),
    ]
    yield _checked("settings", found, f"GitHub is at {settings.github_api_url}")
    reading, config = None, NO_CONFIG
    try:
        reading = read_config(settings.bot_config)
        config, faults = reading.config, reading.faults
    except BadFile as error:
        faults = (error,)
    yield _checked("config", map(fault, faults), f"{settings.bot_config} has {_contents(config)}")
    templates = Templates(config.templates, config.folder, config.dashboard_url)
    if reading:
        yield _checked("templates", _templates(reading, templates), "they compile")
    if config.rules:
        found = _raised(lambda: load_rules(config.rules))
        yield _checked("rules", found, f"{config.rules} loads")
    if settings.notify_urls:
        found = _raised(lambda: check_notify_urls(settings))
        yield _checked("chat", found, "every URL is understood; nothing was sent")
    yield (database := _checked("database", _database(settings, clock)))
    if not config.patterns:
        _chosen(config, names, lenient=bool(faults))  # a wrong name is told without GitHub
    with ExitStack() as stack:
        if environment.faults:  # a default in place of a wrong URL must not get the token
            yield (
                "credentials",
                [CheckResult("note", "GitHub is not asked until the settings are sound")],
            )
            return
        try:
            broken = any(result.exit_code for result in database[1])
            bot = stack.enter_context(bare_bot(settings, clock, scratch=broken))
            credentials = list(check_credentials(bot.github, has_token=bool(settings.token)))
        except BotError as error:
            yield (
                "credentials",
                [fault(error), CheckResult("note", "no watch was checked on GitHub")],
            )
            return
        yield "credentials", credentials
        if reading:
            try:
                bot.configure(config, templates, bot.rules)
            except BadInput as error:
                yield "database", [fault(error)]
                return
            yield from _on_github(bot, reading, names)


def _on_github(bot: Bot, reading: ConfigReading, names: Sequence[str]) -> Iterator[Checked]:
    """Checks the patterns, then the watches, then the repositories that hold their issues."""
    if problems := bot.discover():
        yield "discovery", list(map(fault, problems))
    config, found = bot.config, bot.store.discovered.all()
    reading = replace(reading, config=config)
    for pattern in () if names else config.patterns:
        yield pattern.label, list(check_pattern(reading, pattern, found))
    watches = _chosen(config, names, lenient=bool(reading.faults))
    yield from _watches(bot.collector, bot.templates, reading, watches)
    repos = sorted({watch.issue_repo for watch in watches})
    if results := list(check_issue_repos(bot.github, bot.catalog, repos)):
        yield "commands and clock", results
    # A watch that has a fault, or that could not be looked up, only seems to have left.
    if not (names or reading.faults or problems):
        stored, path = bot.store.watches, bot.settings.bot_config
        left = stored.left_behind(config.watches, path)
        theirs = {watch.name for _, watch in watched_elsewhere(stored.names(), path, bot.store)}
        leavers = check_left_behind(bot.github, bot.catalog, repos, config.watches, left, theirs)
        if results := list(leavers):
            yield "watches that left the config", results


@contextmanager
def bare_bot(settings: Settings, clock: Clock, *, scratch: bool) -> Iterator[Bot]:
    """Opens a bot with no config and no chat. With `scratch` its database is temporary."""
    with tempfile.TemporaryDirectory() as folder:
        if scratch:
            url = SecretStr(f"sqlite:///{folder}/bot.db")
            settings = settings.model_copy(update={"bot_database_url": url})
        quiet = settings.model_copy(update={"bot_notify_urls": None})
        with open_bot(quiet, NO_CONFIG, clock) as bot:
            yield bot


def _checked(subject: str, results: Iterable[CheckResult], otherwise: str = "") -> Checked:
    return subject, list(dict.fromkeys(caught(results))) or [CheckResult("ok", otherwise)]


def _contents(config: Config) -> str:
    watches, patterns = len(config.watches), len(config.patterns)
    parts = [f"{watches} watch{'' if watches == 1 else 'es'}"] if watches else []
    parts += [f"{patterns} pattern{'' if patterns == 1 else 's'}"] if patterns else []
    return " and ".join(parts)


def _chosen(config: Config, names: Sequence[str], *, lenient: bool) -> Sequence[Watch]:
    """The watches to check. Naming one that the config's faults left out is no error."""
    if names and lenient:
        return [watch for watch in config.watches if matches(watch.name, names)]
    return config.select(names) if names else sample(config)


def _watches(
    collector: Collector, templates: Templates, reading: ConfigReading, watches: Sequence[Watch]
) -> Iterator[Checked]:
    def one(watch: Watch) -> Checked:
        return _checked(watch.name, check_watch(collector, templates, reading, watch))

    with ThreadPoolExecutor(WORKERS) as workers:
        try:
            yield from workers.map(one, watches)
        except BaseException:
            collector.github.transport.stopping.set()  # after Ctrl-C, the workers give up at once
            raise


def _templates(reading: ConfigReading, templates: Templates) -> Iterator[CheckResult]:
    yield from check_template_files(reading, templates)
    for entry in reading.config.entries:
        yield from check_values(reading, entry)


def _raised(check: Callable[[], object]) -> list[CheckResult]:
    try:
        check()
    except BotError as error:
        return [fault(error)]
    return []


def _database(settings: Settings, clock: Clock) -> Iterator[CheckResult]:
    try:
        with closing(Store(settings.database_url, clock)) as store:
            store.cache.put("check", bool, True, timedelta(minutes=1))
    except StoreError as error:
        yield fault(StoreError(f"{error}; mend that, or point BOT_DATABASE_URL elsewhere"))
    else:
        url = make_url(settings.database_url)
        place = f"{url.database} on {url.host}" if url.host else url.database
        yield CheckResult("ok", f"{place} can be written to")
