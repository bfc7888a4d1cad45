"""The long-running bot: a steady beat hands the watches that are due to a few workers."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler

from bot.config.watch import Watch
from bot.core.daemon_health import Health
from bot.core.errors import BotError
from bot.database.locks import Busy
from bot.github.budget import Budget
from bot.service.assembly import Bot
from bot.service.live_runs import LiveRunPoll, poll_live_runs
from bot.service.watch_updater import WatchUpdater
from bot.service.workers import MOST_THREADS, PassLimiter

BEAT = timedelta(seconds=0.25)  # one query; each watch's own pace decides when GitHub is asked
# However many deliveries arrive, they start no more than this many passes for a watch.
WAKES, WAKES_WITHIN = 4, timedelta(seconds=30)
STALLED_AFTER = timedelta(minutes=10)

log = logging.getLogger(__name__)


@dataclass
class _Watched:
    """What only this process knows of a watch. Replicas share the rest in the database."""

    watch: Watch
    rests_until: datetime
    live_poll: LiveRunPoll | None = None
    wakes: deque[datetime] = field(default_factory=lambda: deque(maxlen=WAKES))

    def flooded(self, now: datetime) -> bool:
        return len(self.wakes) == WAKES and now - self.wakes[0] < WAKES_WITHIN


_Task = Callable[[_Watched], object]


class Daemon:
    """Makes each watch's pass when it is due, and runs the periodic chores."""

    def __init__(self, bot: Bot, *, dry_run: bool = False) -> None:
        self._bot, self._dry_run = bot, dry_run
        self._progress_at = bot.clock.now()
        self._watched: dict[str, _Watched] = {}
        self._turns = PassLimiter()
        self._workers = ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="pass")
        self._lock = threading.Lock()
        self._running: dict[str, Future[None]] = {}
        self._waiting: deque[tuple[_Task, _Watched]] = deque()
        self._scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        self.updater = WatchUpdater(bot, self.follow_watches)
        self.follow_watches()

    def follow_watches(self) -> None:
        """Takes up the bot's watches as they are now. New and changed ones are due at once."""
        bot, before = self._bot, self._watched
        fresh = {
            watch.name: _Watched(watch, bot.clock.now())
            for watch in bot.watches
            if watch.name not in before or before[watch.name].watch != watch
        }
        bot.catalog.keep_for(bot.pace().shared)
        bot.store.watches.start(fresh)
        with self._lock:
            self._watched = {w.name: fresh.get(w.name) or before[w.name] for w in bot.watches}

    def start(self) -> None:
        """Runs on real time until `stop`. A simulation calls `settle` instead."""
        for job, every in (
            (self.beat, BEAT),
            (self.chores, min(self._bot.config.poll_interval, timedelta(seconds=10))),
            (lambda: _or_warn(self.updater.reload), timedelta(seconds=1)),
            (lambda: _or_warn(self.updater.discover), timedelta(seconds=1)),
            (self.notify, timedelta(seconds=5)),
            (self.tidy, timedelta(hours=1)),
            (self.compact, timedelta(days=1)),
        ):
            self._scheduler.add_job(
                job, "interval", seconds=every.total_seconds(), next_run_time=datetime.now(UTC)
            )
        self._scheduler.start()

    def stop(self) -> None:
        """Stops the daemon. A request under way is finished and recorded; no other starts."""
        with self._lock:
            self._bot.github.transport.stopping.set()
        if self._scheduler.running:
            self._scheduler.shutdown()
        self._workers.shutdown(cancel_futures=True)

    def settle(self) -> None:
        """Makes every pass that is due now, and returns when they are done."""
        self.updater.reload()
        self.updater.discover()
        self.beat()
        while running := self._in_flight():
            wait(running)
        self.chores()
        self.notify()

    def beat(self) -> None:
        """Looks up which watches are due, and starts as many as there are free workers."""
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
            _or_warn(self._bot.runner.give_turns)
            self._bot.runner.update_summaries()

    def notify(self) -> None:
        """Sends notices. It is a job of its own, so that slow chat holds up nothing else."""
        self._bot.notifier.send_notices()

    def tidy(self) -> None:
        self._bot.catalog.prune()
        _or_warn(self._bot.prune)

    def compact(self) -> None:
        _or_warn(self._bot.store.compact)

    def health(self) -> Health:
        github, problems = self._bot.github, []
        if self._bot.clock.now() - self._progress_at > STALLED_AFTER:
            problems.append("passes have stopped")
        if github.transport.credentials_rejected:
            problems.append("GitHub rejects the credentials")
        quotas = {c.name: c.quota.remaining for c in github.credentials if c.quota.limit}
        return Health(
            tuple(problems),
            quotas,
            dict(github.transport.writes),
            config_problem=self.updater.reloader.problem,
            discovery_problems=self.updater.discovery_problems,
        )

    def _by_urgency(self, due: dict[str, bool], now: datetime) -> list[tuple[_Task, _Watched]]:
        """The tasks that are due: wake-ups, then live runs, then the longest overdue."""
        mine = [
            (self._watched[name], woken) for name, woken in due.items() if name in self._watched
        ]
        looking = (w for name, w in self._watched.items() if w.live_poll and name not in due)
        return [
            *((self._answer_wake, w) for w, woken in mine if woken and not w.flooded(now)),
            *(
                (self._poll_live_runs, w)
                for w in looking
                if w.live_poll and w.live_poll.next_at <= now
            ),
            *((self._make_pass, w) for w, woken in mine if not woken),
        ]

    def _feed(self) -> None:
        """Starts waiting tasks while turns are free, so that a wake-up never meets a backlog."""
        stopping = self._bot.github.transport.stopping
        while self._waiting and not stopping.is_set():
            if not self._turns.take(self._waiting[0][1].watch.name):
                return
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
            self._turns.give_back(name)
            self._feed()

    def _answer_wake(self, watched: _Watched) -> None:
        if self._make_pass(watched):
            watched.wakes.append(self._bot.clock.now())

    def _poll_live_runs(self, watched: _Watched) -> None:
        if watched.live_poll:
            watched.live_poll = watched.live_poll.poll(self._bot.clock.now())
        if not watched.live_poll:
            self._bot.store.watches.start([watched.watch.name])
            self._make_pass(watched)

    def _make_pass(self, watched: _Watched) -> bool:
        """Makes a pass and returns True, unless another process has just made it."""
        bot = self._bot
        budget = Budget(lambda: len(self._waiting), len(self._watched))
        result = bot.runner.pass_if_due(watched.watch, budget, dry_run=self._dry_run)
        watched.live_poll = (
            poll_live_runs(result, bot.store.watches, bot.pace()) if result else None
        )
        return result is not None

    def _in_flight(self) -> list[Future[None]]:
        with self._lock:
            return list(self._running.values())


def _or_warn(upkeep: Callable[[], None]) -> None:
    try:
        upkeep()
    except BotError as error:
        log.warning("%s", error)
