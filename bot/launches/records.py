"""A run that a pass means to start."""

from dataclasses import dataclass
from typing import Literal

from bot.core.writes import Purpose


@dataclass(frozen=True)
class PlannedLaunch:
    """A retry, or an experiment's trial."""

    kind: Literal["rerun", "dispatch", "probe"]  # of the action that tells of it
    key: str  # in the journal
    reason: str
    purpose: Purpose = Purpose.RETRY
