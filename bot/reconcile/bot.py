"""The parts that a pass works with, put together from the settings and the config."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bot.config import Config, Settings
from bot.diagnosis import Rules, load_rules
from bot.github.client import GitHub
from bot.github.credentials import App, Token
from bot.github.transport import Transport
from bot.model.clock import Clock
from bot.model.errors import BadInput
from bot.reconcile.catalog import Catalog
from bot.reconcile.notify import check_notify_urls
from bot.render.inputs import unsound_values
from bot.render.templates import Templates
from bot.store import Store


@dataclass(frozen=True)
class Bot:
    settings: Settings
    config: Config
    clock: Clock
    store: Store
    github: GitHub
    catalog: Catalog
    templates: Templates
    rules: Rules
    summaries_due: set[str] = field(default_factory=set)  # issue repositories, noted by passes


@contextmanager
def open_bot(settings: Settings, config: Config, clock: Clock | None = None) -> Iterator[Bot]:
    """Checks everything that can be checked without GitHub. Raises BadInput or StoreError."""
    clock = clock or Clock()
    templates = load_templates(config)
    rules = load_rules(config.rules)
    check_notify_urls(settings)
    transport = Transport(settings.github_api_url, network=settings.network, clock=clock)
    with transport.http:
        auth = _credentials(settings, transport, clock)
        store = Store(settings.database_url, clock)
        try:
            github = GitHub(transport, auth, store.cache)
            catalog = Catalog(store.cache, clock, config.poll_interval)
            yield Bot(settings, config, clock, store, github, catalog, templates, rules)
        finally:
            store.close()


def load_templates(config: Config) -> Templates:
    templates = Templates(config.templates, config.folder)
    templates.check(sorted({watch.issue.template for watch in config.watches}))
    for watch in config.watches:
        for keys, problem in unsound_values(watch):
            raise BadInput(f"{watch.name}: {keys[-1]} is not a sound template: {problem}")
    return templates


def _credentials(settings: Settings, transport: Transport, clock: Clock) -> Token | App:
    if settings.bot_app_id:
        return App(transport, clock, settings.bot_app_id, settings.app_key())
    if settings.token:
        return Token(settings.token, clock)
    raise BadInput("no credentials: set GITHUB_TOKEN, or BOT_APP_ID and the App's private key")
