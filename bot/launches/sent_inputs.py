"""The inputs with which the bot dispatched a run, which GitHub does not tell afterwards."""

from dataclasses import dataclass
from datetime import timedelta

from bot.core.redact import redact
from bot.database.cache import Cache

KEEP = timedelta(days=90)


@dataclass(frozen=True)
class SentInputs:
    values: dict[str, str]
    withheld: tuple[str, ...] = ()  # the names of those that may be secrets, and are not kept


def keep_inputs(cache: Cache, key: str, inputs: dict[str, str], private: frozenset[str]) -> None:
    """Stores a dispatch's inputs under its journal key. `private` has casefolded names."""
    withheld = tuple(
        name
        for name, value in inputs.items()
        if name.casefold() in private or redact(pair := f"{name}={value}") != pair
    )
    values = {name: value for name, value in inputs.items() if name not in withheld}
    cache.put(f"inputs:{key}", SentInputs, SentInputs(values, withheld), KEEP)


def sent_inputs(cache: Cache, key: str) -> SentInputs | None:
    return cache.get(f"inputs:{key}", SentInputs)
