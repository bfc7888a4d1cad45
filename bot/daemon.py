"""The long-running bot: a steady beat hands the watches that are due to a few workers."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler

from bot.decide.pace import pace
from bot.model.errors import BotError
from bot.model.health import Health
from bot.model.watch import Watch
from bot.reconcile.bot import Bot
from bot.reconcile.lookout import Lookout, post_lookout
from bot.reconcile.notify import send_notices
from bot.reconcile.passes import WORKERS, pass_if_due
from bot.reconcile.summary import update_summaries
from bot.store import Busy

BEAT = timedelta(seconds=0.25)  # one query; each watch's own pace decides when GitHub is asked
# However many deliveries arrive, they start no more than this many passes for a watch.
WAKES, WAKES_WITHIN = 4, timedelta(seconds=30)
STALLED_AFTER = timedelta(minutes=10)

log = logging.getLogger(__name__)


@dataclass
class _Watched:
    """What this process alone knows of a watch. The rest is in the store, for every replica."""

    watch: Watch
    rests_until: datetime
    lookout: Lookout | None = None
    wakes: deque[datetime] = field(default_factory=lambda: deque(maxlen=WAKES))

    def flooded(self, now: datetime) -> bool:
        return len(self.wakes) == WAKES and now - self.wakes[0] < WAKES_WITHIN


_Task = Callable[[_Watched], object]


class Daemon:
    def __init__(self, bot: Bot, *, dry_run: bool = False) -> None:
        self._bot, self._dry_run = bot, dry_run
        self._progress_at = now = bot.clock.now()
        self._watched = {watch.name: _Watched(watch, now) for watch in bot.config.watches}
        self._workers = ThreadPoolExecutor(WORKERS, thread_name_prefix="pass")
        self._lock = threading.Lock()
        self._running: dict[str, Future[None]] = {}
        self._waiting: deque[tuple[_Task, _Watched]] = deque()
        self._scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        bot.catalog.keep_for(pace(bot.config.poll_interval, len(self._watched)).shared)
        bot.store.watches.start(self._watched)

    def start(self) -> None:
        """Runs on real time until `stop`. A simulation calls `settle` instead."""
        for job, every in (
            (self.beat, BEAT),
            (self.chores, min(self._bot.config.poll_interval, timedelta(seconds=10))),
            (self.notify, timedelta(seconds=5)),
            (self.tidy, timedelta(hours=1)),
            (self.compact, timedelta(days=1)),
        ):
            self._scheduler.add_job(
                job, "interval", seconds=every.total_seconds(), next_run_time=datetime.now(UTC)
            )
        self._scheduler.start()

    def stop(self) -> None:
        """A request under way is finished and recorded; no other is started."""
        with self._lock:
            self._bot.github.transport.stopping.set()
        if self._scheduler.running:
            self._scheduler.shutdown()
        self._workers.shutdown(cancel_futures=True)

    def settle(self) -> None:
        """Makes every pass that is due now, and returns when they are done."""
        self.beat()
        while running := self._in_flight():
            wait(running)
        self.chores()
        self.notify()

    def beat(self) -> None:
        now = self._bot.clock.now()
        try:
            due = self._bot.store.watches.due(now)
        except BotError as error:
            log.debug("%s", error)  # the health check shows it, without four lines a second
            return
        with self._lock:
            self._waiting = deque(
                (task, watched)
                for task, watched in self._by_urgency(due, now)
                if now >= watched.rests_until and watched.watch.name not in self._running
            )
            if not self._running and self._watched.keys().isdisjoint(due):
                self._progress_at = now  # with nothing to do, it is not behind
            self._feed()

    def chores(self) -> None:
        if not self._dry_run:
            update_summaries(self._bot)

    def notify(self) -> None:
        """A job of its own, so that a slow chat server holds up nothing else."""
        send_notices(self._bot)

    def tidy(self) -> None:
        self._bot.catalog.prune()
        _or_warn(self._bot.store.prune)

    def compact(self) -> None:
        _or_warn(self._bot.store.compact)

    def health(self) -> Health:
        github, problems = self._bot.github, []
        if self._bot.clock.now() - self._progress_at > STALLED_AFTER:
            problems.append("passes have stopped")
        if github.transport.credentials_rejected:
            problems.append("GitHub rejects the credentials")
        quotas = {c.name: c.quota.remaining for c in github.credentials if c.quota.limit}
        return Health(tuple(problems), quotas, dict(github.transport.writes))

    def _by_urgency(self, due: dict[str, bool], now: datetime) -> list[tuple[_Task, _Watched]]:
        """Wake-ups, then live runs, then the longest overdue."""
        mine = [
            (self._watched[name], woken) for name, woken in due.items() if name in self._watched
        ]
        looking = (w for name, w in self._watched.items() if w.lookout and name not in due)
        return [
            *((self._answer_wake, w) for w, woken in mine if woken and not w.flooded(now)),
            *((self._look_out, w) for w in looking if w.lookout and w.lookout.next_at <= now),
            *((self._make_pass, w) for w, woken in mine if not woken),
        ]

    def _feed(self) -> None:
        """The pool is given no backlog, so that a woken watch never queues behind a thousand."""
        stopping = self._bot.github.transport.stopping
        while self._waiting and len(self._running) < WORKERS and not stopping.is_set():
            task, watched = self._waiting.popleft()
            self._running[watched.watch.name] = self._workers.submit(self._work, task, watched)

    def _work(self, task: _Task, watched: _Watched) -> None:
        clock, name = self._bot.clock, watched.watch.name
        try:
            task(watched)
            self._progress_at = clock.now()
        except Busy:
            watched.rests_until = clock.now() + timedelta(seconds=1)
        except Exception as error:
            log.error("%s: %s", name, error, exc_info=not isinstance(error, BotError))
            watched.rests_until = clock.now() + self._bot.config.poll_interval
        with self._lock:
            del self._running[name]
            self._feed()

    def _answer_wake(self, watched: _Watched) -> None:
        if self._make_pass(watched):
            watched.wakes.append(self._bot.clock.now())

    def _look_out(self, watched: _Watched) -> None:
        if watched.lookout:
            watched.lookout = watched.lookout.look(self._bot.clock.now())
        if not watched.lookout:
            self._bot.store.watches.start([watched.watch.name])
            self._make_pass(watched)

    def _make_pass(self, watched: _Watched) -> bool:
        """False if another process has just made it."""
        status = pass_if_due(self._bot, watched.watch, dry_run=self._dry_run)
        watched.lookout = post_lookout(self._bot, watched.watch, status) if status else None
        return status is not None

    def _in_flight(self) -> list[Future[None]]:
        with self._lock:
            return list(self._running.values())


def _or_warn(upkeep: Callable[[], None]) -> None:
    try:
        upkeep()
    except BotError as error:
        log.warning("%s", error)
