"""A POST to GitHub, as the journal records it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal

# How long a write may take to show in GitHub's listings.
SETTLING_TIME = timedelta(minutes=10)


class Purpose(StrEnum):
    """Why a run was started. It decides which budget pays, and whether the run counts."""

    REQUEST = "request"  # a person asked for it
    RETRY = "retry"  # the watch's `retry` allows it
    TRIAL = "trial"  # an experiment tests one commit with it; it never counts


@dataclass(frozen=True)
class Write:
    key: str
    kind: Literal["issue", "comment", "dispatch", "rerun", "pull_request"]
    at: datetime
    outcome: Literal["unknown", "done", "refused"] = "unknown"
    made: int | None = None  # the number of the issue or pull request, or the run's id
    url: str = ""
    refusal: str = ""
    automatic: bool = False  # a retry; stored as a flag, since markers in issues have it so
    probe: bool = False  # a trial, likewise
    watch: str = ""  # whose budget a dispatch or re-run is charged to
    # What it takes to recognise a dispatched run when GitHub does not name it.
    workflow: int | None = None
    branch: str = ""
    after: int = 0  # the newest run id beforehand
    counts_for: tuple[str, ...] = ()  # the watches whose configured inputs it was sent with
    attempt: int = 0  # the one that a re-run starts
    seconds: float | None = None  # a trial's runner time, since its jobs are not stored

    @property
    def comment_id(self) -> int:
        """The comment whose command asked for it, or 0."""
        kind, _, number = self.key.partition(":")
        return int(number) if kind == "command" and number.isdecimal() else 0

    @property
    def purpose(self) -> Purpose:
        return Purpose.TRIAL if self.probe else Purpose.RETRY if self.automatic else Purpose.REQUEST
