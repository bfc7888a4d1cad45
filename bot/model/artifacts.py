"""The files that a run uploaded, as GitHub lists them."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Artifact:
    """One upload. It names no job or attempt, and its name can repeat within a run."""

    id: int
    name: str
    size: int  # as listed: of the zip, or for older uploads of the files in it
    created_at: datetime | None  # the only clue to the attempt that made it
    expired: bool = False
    sha256: str | None = None  # of the download; older uploads have none
