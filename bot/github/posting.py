"""Sends a POST at most once. GitHub has no idempotency keys, and a 5xx can follow a write."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.core.clock import Clock
from bot.core.errors import BotError
from bot.core.writes import SETTLING_TIME, Write
from bot.database.journal import Journal
from bot.database.locks import Busy, Lease
from bot.github.errors import NotSent, Rejected


class Unsettled(BotError):
    """An earlier write may or may not have happened, and it is too soon to tell."""

    def __init__(self, write: Write) -> None:
        super().__init__(
            f"waiting until {write.at + SETTLING_TIME:%H:%M} UTC to see whether GitHub took"
            f" the {write.kind} sent earlier"
        )


@dataclass(frozen=True)
class Poster:
    """Sends POSTs through the journal, for as long as a lock is held."""

    journal: Journal
    lease: Lease
    clock: Clock

    def send_once(self, scope: str, write: Write, send: Callable[[], Write]) -> Write:
        """Commits the write as unknown, sends it, and records what `send` returns.

        If this is interrupted or GitHub does not answer, the entry stays unknown.
        """
        self.lease.check()
        if not self.journal.begin(scope, write):
            raise Unsettled(write)
        try:
            self.lease.check()  # the commit may have waited for as long as the lease lasts
            sent = send()
        except (Busy, NotSent, Rejected):
            self.journal.forget(write)
            raise
        self.journal.record(sent)
        return sent

    def clear_to_resend(self, earlier: Write | None) -> None:
        """Removes the journal's entry for a write that GitHub turned out not to have.

        Call it after a complete read has not found the issue or comment. Raises Unsettled while
        that may yet appear.
        """
        if earlier and self.clock.now() - earlier.at < SETTLING_TIME:
            raise Unsettled(earlier)
        if earlier:
            self.lease.check()  # or the entry may be the next holder's, made since that read
            self.journal.forget(earlier)
