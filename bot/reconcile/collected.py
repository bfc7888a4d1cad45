"""What a look at a watch gives."""

from dataclasses import dataclass

from bot.github.api import Api
from bot.health.status import HeldPackage
from bot.issues.assessment import Assessment
from bot.issues.records import PassNotes


@dataclass(frozen=True, kw_only=True)
class Collected(Assessment):
    """An assessment, with the means to go on reading GitHub."""

    api: Api
    issue_api: Api
    notes: PassNotes
    crowded: bool = False  # as in Coverage
    pins: tuple[HeldPackage, ...] = ()
