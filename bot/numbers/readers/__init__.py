"""Reads the numbers that a run measured, from its logs and artifacts. It uses no network."""

from bot.numbers.readers.history import is_history, read_history
from bot.numbers.readers.sources import (
    DEFAULT_FILES,
    LogNumbers,
    read_artifact,
    read_duration,
    read_file,
    read_files,
)

__all__ = [
    "DEFAULT_FILES",
    "LogNumbers",
    "is_history",
    "read_artifact",
    "read_duration",
    "read_file",
    "read_files",
    "read_history",
]
