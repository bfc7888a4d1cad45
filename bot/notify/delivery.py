"""Sends news to chat and mail through Apprise: each notice once to each URL."""

import hashlib
import logging
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING

from bot.config import Settings
from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.durations import format_duration
from bot.core.errors import BadInput, BotError
from bot.core.redact import clean
from bot.database.cache import Cache
from bot.database.connection import Database
from bot.database.locks import Busy, Lease
from bot.notify.outage import note_outage
from bot.notify.store import Notice, NoticeStore

if TYPE_CHECKING:
    from apprise import Apprise

GIVE_UP_AFTER = timedelta(days=1)
FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=30), timedelta(minutes=30)
LATE = timedelta(minutes=10)  # an older notice says when it was true
LONGEST_REASON = 500

_TITLES = {
    "opened": "{watch} is {state}",
    "reopened": "{watch} is {state} again",
    "changed": "{watch} has changed, and is {state}",
    "reminded": "{watch} is still {state}, and nobody has answered",
    "recovered": "{watch} has recovered",
    "ended": "{watch} has nothing left to watch",
    "quarantined": "{watch} is {state}, but only in what is quarantined",
    "unreadable": "The nightly health bot cannot read GitHub",
}
_KINDS = {"recovered": "success", "ended": "info", "quarantined": "info", "unreadable": "warning"}
# Services differ in what they escape, so nothing that any of them acts on is left in:
# <!channel>, <at>, HTML, @here and [links](…).
_DEFUSED = str.maketrans(
    {
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "@": "@\N{ZERO WIDTH SPACE}",
    }
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Backoff:
    """The pause after a failure. It is stored, so that replicas and later polls share it."""

    until: datetime
    pause: timedelta


def check_notify_urls(settings: Settings) -> None:
    """Raises BadInput for a URL that is not understood, naming it by position as it is secret."""
    for position, url in enumerate(settings.notify_urls, 1):
        _service(position, url)


@dataclass(frozen=True)
class Notifier:
    """Delivers the notices that passes have queued."""

    urls: Sequence[str]
    database: Database
    clock: Clock
    watches: Iterable[Watch]
    stopping: threading.Event

    def send_notices(self) -> None:
        """Sends what is waiting. It never raises, since chat must not hold up an issue."""
        if not self.urls:
            return
        try:
            with self.database.lock("(notices)") as lease:
                note_outage(self.database, list(self.watches), self.clock.now())
                for position, url in enumerate(self.urls, 1):
                    self._deliver(lease, position, url)
        except Busy:
            pass  # another replica is at it
        except BotError as error:
            log.warning("notices were not sent: %s", error)
        except Exception as bug:  # its text could quote a URL
            log.error("notices were not sent: the bot crashed (%s)", type(bug).__name__)

    def _deliver(self, lease: Lease, position: int, url: str) -> None:
        """Sends one URL its notices in order, and stops at a failure so that none overtakes."""
        database, clock, target = self.database, self.clock, _digest(url)
        waiting = NoticeStore(database).undelivered(target, clock.now() - GIVE_UP_AFTER)
        if not waiting:
            return
        key = f"notify:{target}"
        backoff = Cache(database).get(key, _Backoff)
        if backoff and clock.now() < backoff.until:
            return
        service = _service(position, url)
        pause = backoff.pause if backoff else timedelta()
        for notice in waiting:
            if self.stopping.is_set():
                break
            lease.check()
            if not _send(service, notice, clock.now()):
                pause = min(max(2 * pause, FIRST_PAUSE), LONGEST_PAUSE)
                log.warning(
                    "URL %d of BOT_NOTIFY_URLS did not take a notice;"
                    " the next try is in %s or more",
                    position,
                    format_duration(pause),
                )
                break
            NoticeStore(database).delivered(notice, target)
            pause = timedelta()
        Cache(database).put(key, _Backoff, _Backoff(clock.now() + pause, pause), GIVE_UP_AFTER)


def send_report(urls: Sequence[str], title: str, markdown: str) -> list[int]:
    """Sends a report to each URL, once. Returns the positions of those that did not take it."""
    from apprise import OverflowMode

    refused = []
    for position, url in enumerate(urls, 1):
        service = _service(position, url)
        for server in service if "overflow=" not in url else ():
            server.overflow_mode = OverflowMode.SPLIT  # a report can outgrow one message
        if not _notify(service, title, _defused(markdown), "info", "markdown"):
            refused.append(position)
    return refused


def _defused(text: str) -> str:
    return text.translate(_DEFUSED).replace("](", "] (")


def _send(service: "Apprise", notice: Notice, now: datetime) -> bool:
    title = _TITLES.get(notice.news, _TITLES["opened"]).format_map(vars(notice))
    reason = " ".join(clean(notice.reason).split())[:LONGEST_REASON]
    reason = _defused(reason)
    if now - notice.at > LATE:
        reason += f" (as of {notice.at:%Y-%m-%d %H:%M} UTC)"
    kind = _KINDS.get(notice.news, "failure")
    body = "\n".join((reason, notice.url, *notice.pages)).strip()
    return _notify(service, title, body, kind, "text")


def _notify(service: "Apprise", title: str, body: str, kind: str, body_format: str) -> bool:
    try:
        return bool(service.notify(body, title, notify_type=kind, body_format=body_format))
    except Exception:  # one plugin's fault must not cost the other URLs their notices
        return False


def _service(position: int, url: str) -> "Apprise":
    try:
        from apprise import Apprise, AppriseAsset  # optional, and slow to import
    except ImportError:
        raise BadInput(
            "BOT_NOTIFY_URLS needs the bot's `notify` extra: pip install '.[notify]'"
        ) from None
    logging.getLogger("apprise").disabled = True  # it quotes URLs, whole or in part
    name = "Nightly health"
    service = Apprise(asset=AppriseAsset(app_id=name, app_desc=name, async_mode=False))
    try:
        understood = service.add(url)
    except Exception:  # a plugin's parser, given what it did not expect
        understood = False
    if not understood:
        raise BadInput(
            f"URL {position} of BOT_NOTIFY_URLS is not one that Apprise understands; it should"
            " look like slack://A/B/C or mailtos://USER:PASSWORD@HOST"
        )
    return service


@cache
def _digest(url: str) -> str:
    """Hashes the URL so that it is safe to store. The hash is slow, to protect a password."""
    return hashlib.pbkdf2_hmac("sha256", url.encode(errors="replace"), b"notify", 50_000, 12).hex()
