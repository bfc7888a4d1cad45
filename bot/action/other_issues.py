"""Warnings about open issues that the action does not keep."""

from collections.abc import Iterator
from contextlib import suppress

from bot.core.errors import BotError
from bot.reconcile.forget import strays
from bot.reconcile.store import Store
from bot.service.assembly import Bot


def kept_elsewhere(store: Store, name: str) -> str:
    """What to do if another bot's issue holds the watch back, or else nothing."""
    notes = store.watches.get(name).notes
    if not notes.kept_elsewhere:
        return ""
    return (
        f"issue {notes.kept_elsewhere} of {notes.issue_repo} was filed by another bot, or by a"
        " `bot poll` elsewhere, so this run leaves it; close that issue as completed, and the"
        ' action takes over; closing it as "not planned" or "duplicate" silences the action too'
    )


def left_behind(bot: Bot) -> Iterator[str]:
    """Names the action's open issues that no watch keeps any more."""
    watches = bot.config.watches
    for repo in sorted({watch.issue_repo for watch in watches}):
        with suppress(BotError):
            for one in strays(bot.github, bot.catalog, [repo], watches):
                yield (
                    f"{one.issue.url} is open, but {one.name} is not watched here any more;"
                    " if its workflow was renamed or removed, close that issue"
                )
