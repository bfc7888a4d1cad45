"""Reads the numbers that a run measured, from its logs and artifacts. It uses no network."""

from bot.results.numbers.history import Series, is_history, read_history
from bot.results.numbers.names import series_key, stable_name
from bot.results.numbers.selection import MAX_VALUES
from bot.results.numbers.sources import (
    DEFAULT_FILES,
    LogNumbers,
    read_artifact,
    read_duration,
    read_file,
    read_files,
)
from bot.results.numbers.units import in_unit

__all__ = [
    "DEFAULT_FILES",
    "MAX_VALUES",
    "LogNumbers",
    "Series",
    "in_unit",
    "is_history",
    "read_artifact",
    "read_duration",
    "read_file",
    "read_files",
    "read_history",
    "series_key",
    "stable_name",
]
