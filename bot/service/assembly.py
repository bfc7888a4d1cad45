"""Puts the bot's parts together from the settings and the config."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from bot.config import Config, Settings
from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.errors import BadInput, BotError
from bot.fleet.discovery.collect import Discoverer
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.github.credentials import App, Token
from bot.github.transport import Transport
from bot.health.status import Status
from bot.launches.prepare import Preparer
from bot.logs.diagnosis.rules import Rules, load_rules
from bot.notify.delivery import Notifier, check_notify_urls
from bot.reconcile.collect import Collector
from bot.reconcile.pace import Pace, pace
from bot.reconcile.passes import Reconciler
from bot.reconcile.store import Store
from bot.reconcile.summary import SummaryKeeper
from bot.render.inputs import unsound_values
from bot.render.templates import Templates
from bot.service.matching import with_stored_matches
from bot.service.other_configs import check_names_are_free, longest_history
from bot.service.runner import PassRunner
from bot.service.watch_set import WatchSet


@dataclass
class Bot:
    """The parts of a running bot. Only entry points hold it, and they pass on single parts."""

    settings: Settings
    clock: Clock
    store: Store
    github: GitHub
    config: Config = field(init=False)
    watches: WatchSet = field(default_factory=lambda: WatchSet(()))

    def configure(self, config: Config, templates: Templates, rules: Rules) -> None:
        """Builds the parts that depend on the config. A pass under way keeps the old ones."""
        github, store, clock, watches = self.github, self.store, self.clock, self.watches
        check_names_are_free(config, self.settings.bot_config, store)
        config = with_stored_matches(config, store)
        self.config, self.templates, self.rules = config, templates, rules
        watches.replace(config.watches)
        self.catalog = catalog = Catalog(store.cache, clock, config.poll_interval)
        self.collector = Collector(github, catalog, store, clock, rules, config.history, watches)
        self.preparer = Preparer(github, catalog, clock, watches)
        urls = self.settings.notify_urls
        self.notifier = Notifier(urls, store, clock, watches, github.transport.stopping)
        reconciler = Reconciler(self.collector, self.preparer, templates, self.pace, bool(urls))
        summaries = SummaryKeeper(github, catalog, store, clock, templates)
        self.runner = PassRunner(reconciler, summaries, watches, self.settings.bot_config)

    def discover(self) -> list[BotError]:
        """Brings the patterns' watches up to date, and returns what could not be looked up."""
        problems = self.look_up_patterns()
        self.take_up_matches()
        return problems

    def look_up_patterns(self) -> list[BotError]:
        config = self.config
        discoverer = Discoverer(self.github, self.catalog, self.store.discovered, self.clock)
        return discoverer.run(config.patterns, config.explicit) if config.patterns else []

    def take_up_matches(self) -> None:
        before = list(self.watches)
        self.config = with_stored_matches(self.config, self.store)
        self.watches.replace(self.config.watches)
        if gone := [watch for watch in before if not self.watches.get(watch.name)]:
            found = (one.repository for one in self.store.discovered.all())
            public = {one.name.casefold() for one in found if not one.private}
            for watch in gone:
                if watch.repo.casefold() not in public:  # no pass will tell that it is private
                    self.store.watches.hide(watch.name)

    def pace(self, quota_left: float = 1) -> Pace:
        return pace(self.config.poll_interval, len(self.watches), quota_left)

    def poll(self, watches: Sequence[Watch], *, dry_run: bool = False) -> list[Status]:
        """Does all that a daemon would do for these watches, once."""
        statuses = self.runner.poll(watches, dry_run=dry_run)
        if not dry_run:
            self.notifier.send_notices()
            self.prune()
        return statuses

    def prune(self) -> None:
        """Deletes data older than `history`, and watches that were removed that long ago.

        A removed watch is kept while its issue is open.
        """
        store = self.store
        history = longest_history(self.config, self.settings.bot_config, store)
        store.prune(history)
        for name in set(store.watches.names()) - {watch.name for watch in self.watches}:
            stored = store.watches.get(name)
            checked_at = stored.status.checked_at if stored.status else None
            if checked_at and self.clock.now() - checked_at > history and not stored.has_open_issue:
                store.forget(name)


@contextmanager
def open_bot(settings: Settings, config: Config, clock: Clock | None = None) -> Iterator[Bot]:
    """Opens a bot, checking all that can be checked without GitHub. Raises BotError."""
    clock = clock or Clock()
    templates = load_templates(config)
    rules = load_rules(config.rules)
    check_notify_urls(settings)
    transport = Transport(settings.github_api_url, network=settings.network, clock=clock)
    with transport.http:
        auth = _credentials(settings, transport, clock)
        store = Store(settings.database_url, clock)
        try:
            bot = Bot(settings, clock, store, GitHub(transport, auth, store.cache))
            bot.configure(config, templates, rules)
            yield bot
        finally:
            store.close()


def load_templates(config: Config) -> Templates:
    templates = Templates(config.templates, config.folder, config.dashboard_url)
    templates.check(sorted({entry.issue.template for entry in config.entries}))
    for entry in config.entries:
        for keys, problem in unsound_values(entry):
            raise BadInput(
                f"{entry.name or entry.repo}: {keys[-1]} is not a sound template: {problem}"
            )
    return templates


def _credentials(settings: Settings, transport: Transport, clock: Clock) -> Token | App:
    if settings.bot_app_id:
        return App(transport, clock, settings.bot_app_id, settings.app_key())
    if settings.token:
        return Token(settings.token, clock)
    raise BadInput("no credentials: set GITHUB_TOKEN, or BOT_APP_ID and the App's private key")
