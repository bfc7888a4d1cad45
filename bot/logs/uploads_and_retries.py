"""Reads from a log which artifacts its job uploaded, and whether pytest tried a test again."""

import re
from dataclasses import dataclass, field

MOST_UPLOADS = 500  # GitHub's limit for one job
_UPLOADED = re.compile(rb"uploaded! Final size is \d+ bytes\. Artifact ID is (\d{1,18})")
_RETRIES = re.compile(rb"rerun in \d")  # in pytest's totals, even if every try failed


@dataclass
class UploadsAndRetries:
    """Give `add` each block of a log."""

    uploads: list[int] = field(default_factory=list)  # the ids of artifacts
    retries: bool = False

    def add(self, block: bytes) -> None:
        self.uploads += map(int, _UPLOADED.findall(block)[: MOST_UPLOADS - len(self.uploads)])
        self.retries = self.retries or bool(_RETRIES.search(block))
