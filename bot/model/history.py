"""How much of a watch's past is stored, and what that is based on."""

from dataclasses import dataclass
from datetime import datetime

from bot.model.runs import Run
from bot.model.verdict import Result


@dataclass(frozen=True)
class Coverage:
    """How far a watch's stored runs reach. It tells a pass what is left to read."""

    counted_by: str = ""  # a digest of what decides which runs count
    judged_by: str = ""  # a digest of what decides their results
    home: str = ""  # the repository's URL, with which the stored links begin
    newest_seen: int = 0  # the highest run number seen, whether that run counts or not
    unbroken_from: int = 0  # below this run number, runs may be missing in between
    listed_back: bool = False  # the past has been listed as far back as it is going to be
    complete: bool = False  # and that was to the oldest run that GitHub has
    crowded: bool = False  # most of the workflow's runs do not count, such as pull requests'
    unfiltered_at: datetime | None = None  # when a crowded workflow's whole list was last read
    keep_from: int = 0  # runs from this number on are kept, however old


@dataclass(frozen=True)
class StoredRun:
    """A run without its jobs, and what the store has on it."""

    run: Run
    opened: bool = False  # its jobs are stored
    result: Result | None = None  # None while it is live, or has yet to be judged
