"""Opens a replay of the config's watches, or of repositories that have no config yet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.config import Config, Settings, load_config
from bot.core.clock import Clock
from bot.core.errors import BadInput
from bot.logs.diagnosis.rules import load_rules
from bot.onboarding.check import bare_bot
from bot.onboarding.init import write_config
from bot.replay.play import Period, Player
from bot.replay.source import Source
from bot.service.assembly import load_templates


@contextmanager
def open_replay(
    settings: Settings,
    clock: Clock,
    targets: Sequence[str],
    workflows: Sequence[str],
    period: Period,
) -> Iterator[Player]:
    """`targets` are names or globs of watches, or else repositories. Raises BotError."""
    repos = [target for target in targets if "/" in target]
    if repos and len(repos) < len(targets):
        raise BadInput("name either watches or repositories, and not both")
    if workflows and not repos:
        raise BadInput("--workflow goes with OWNER/REPO; a watch has its workflow in the config")
    with TemporaryDirectory() as folder, bare_bot(settings, clock, scratch=True) as real:
        config = _config(settings, clock, repos, workflows, Path(folder))
        real.configure(config, load_templates(config), load_rules(config.rules))
        for problem in real.discover():
            raise problem
        if not (watches := real.config.select(() if repos else targets)):
            raise BadInput("the config's patterns match nothing; `bot check` says why")
        source = Source(settings, clock)
        with source.http:
            yield Player(real, source, watches, period)


def _config(
    settings: Settings, clock: Clock, repos: Sequence[str], workflows: Sequence[str], folder: Path
) -> Config:
    """The user's config. For repositories it is the one that `bot init` would write."""
    if repos:
        settings = settings.model_copy(update={"bot_config": folder / "bot.yml"})
        write_config(settings, clock, repos, workflows, None)
    elif not settings.bot_config.exists():
        raise BadInput(
            f"there is no {settings.bot_config}; name a repository, as in `bot replay OWNER/REPO`"
        )
    return load_config(settings.bot_config)
