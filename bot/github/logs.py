"""Reads a job's log."""

import math
from collections.abc import Generator
from contextlib import closing, suppress

from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered
from bot.github.storage import download


def stream(api: Api, job_id: int, seconds: float = math.inf) -> Generator[bytes, None, None]:
    """Gives the log in chunks, with the limits and the errors of `storage.download`."""
    return download(api, api.url(f"/actions/jobs/{job_id}/logs"), seconds)


def contains(api: Api, job_id: int, words: bytes) -> bool:
    """Whether the log holds `words`. False too if it cannot be downloaded in time."""
    window = b""
    with suppress(Rejected, Unanswered), closing(stream(api, job_id, api.transport.seconds)) as log:
        for chunk in log:
            window = window[-len(words) :] + chunk
            if words in window:
                return True
    return False
