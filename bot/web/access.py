"""Who may see what. Every route reads the store through a `Visitor`, and in no other way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import TypeVar

from bot.briefs.store import brief_of
from bot.config.watch import Watch
from bot.core.daemon_health import Health
from bot.core.redact import clean
from bot.core.runs import Run
from bot.core.serialization import digest
from bot.experiments.records import Experiment
from bot.failures.evidence import Evidence
from bot.failures.listing import WatchFailure, list_failures
from bot.failures.records import Failure
from bot.failures.store import FailureQuery
from bot.fleet.records import JobTimes, RunnerRecord, TakenJob
from bot.fleet.review import Review, review
from bot.fleet.runners.survey import Survey, jobs_of, survey
from bot.health.own_history import with_own_history
from bot.health.records import State
from bot.health.status import Overview, Status
from bot.health.status_store import Activity
from bot.numbers.listing import History, histories, list_series, ranked
from bot.numbers.records import Numbers, Series
from bot.reconcile.store import Store
from bot.web.board import names_of
from bot.web.failure_page import FailurePage, ids_named_by
from bot.web.plot import MOST_POINTS, Plot, plot
from bot.web.report_cache import Dated
from bot.web.site import Site

# An error can name a host, a path, an account, or a repository not yet known to be private.
WITHHELD_ERROR = "the last check met an error; `bot status` shows it"
WITHHELD_PROBLEM = "the bot's log says why"
WITHHELD_NOTE = "Its reason is not shown without the password. The issue has it."
MOST_WORDS = 20  # of one search; the rest are ignored
FEW_WATCHES = 50  # a report on these is quick enough to be made for each request
T = TypeVar("T")


@dataclass(frozen=True)
class Visitor:
    """One request's access to the database. It gives only what that visitor may see."""

    site: Site
    trusted: bool  # gave the password
    _names: dict[str, str] = field(default_factory=dict)  # `names_of` each watch that was searched

    def statuses(self) -> list[Status]:
        return self._visible(list(self._watches.values()))

    def status(self, name: str) -> Status | None:
        """A watch's status by its name. None if it is hidden, just as if it did not exist."""
        named = [w for w in self._watches.values() if w.name.casefold() == name.casefold()]
        return next(iter(self._visible(named)), None)

    def watch(self, status: Status) -> Watch:
        return self._watches[status.name]

    def overviews(self, statuses: Sequence[Status], *, runs: bool = True) -> list[Overview]:
        """The overview of each of these watches, in the same order."""
        return self.site.store.watches.overviews([self.watch(one) for one in statuses], runs=runs)

    def evidence(self, status: Status) -> Evidence:
        found = self.site.store.evidence.get(status.name, with_failures=False)
        return self._shown(status.name, found) if self._own([status]) else Evidence()

    def failure_counts(self, watches: Sequence[Status], words: str = "") -> dict[str, int]:
        """How many failures of these watches have the words, by status."""
        return self.site.store.failure_search.counts(self._failure_query(watches, words))

    def failures(
        self,
        watches: Sequence[Status],
        words: str = "",
        status: str = "",
        skip: int = 0,
        most: int | None = None,
    ) -> list[tuple[str, Failure]]:
        """The failures that `failure_counts` counts, each with its watch's name."""
        query = self._failure_query(watches, words)
        return [
            (name, self._shown(name, failure))
            for name, failure in self.site.store.failure_search.find(query, status, skip, most)
        ]

    def failure(self, failure_id: str) -> tuple[Status, Failure] | None:
        """A failure by its id. None if its watch is hidden, just as if it did not exist."""
        found = self._failure(failure_id)
        return found and (found[0], self._shown(found[0].name, found[1]))

    def failure_page(self, failure_id: str, job: str = "") -> tuple[Status, FailurePage] | None:
        """The same with its brief, which is about the leg in that job or else the leading one."""
        if not (found := self._failure(failure_id)):
            return None
        (status, failure), store = found, self.site.store
        leg = next((one for one in failure.legs if clean(one.job).strip() == job), failure.lead)
        evidence = store.evidence.get(status.name, with_failures=False)
        brief = brief_of(store, self.watch(status), status, failure, leg, evidence.all_ranges)
        legs = (leg, *(one for one in failure.legs if one is not leg))
        page = FailurePage(
            replace(failure, legs=legs), brief, digest(failure.key), evidence.newest[0]
        )
        return status, page if self._may_quote(status.name) else page.public

    def all_failures(self, watches: Sequence[Status]) -> list[WatchFailure]:
        """The failures that `bot failures` lists."""
        now, chosen = self.site.clock.now(), [self.watch(one) for one in watches]
        return list_failures(self.site.store, chosen, now, quote_all=self.trusted, statuses=watches)

    def numbers(self, status: Status) -> Numbers | None:
        """How the watch's numbers stand. None if it has none, or its logs may not be quoted."""
        if not (
            self.watch(status).metrics and self._may_quote(status.name) and self._own([status])
        ):
            return None
        return self.site.store.numbers.get(status.name)

    def histories(self, status: Status) -> list[History]:
        """The series that `bot metrics WATCH` lists, or none if logs may not be quoted."""
        quoting = self._may_quote(status.name)
        return list_series(self.site.store, self.watch(status)) if quoting else []

    def series(self, status: Status, numbers: Numbers) -> list[Series]:
        """Every series behind the watch's `numbers`, the regressed ones first."""
        return ranked(self.site.store.numbers.series(status.name).values(), numbers)

    def plots(self, status: Status, numbers: Numbers, series: Sequence[Series]) -> list[Plot]:
        store, ids = self.site.store, [one.id for one in series]
        chosen = histories(series, store.numbers.summaries(status.name, ids), numbers)
        points = store.numbers.points(status.name, ids)
        firsts = [values[-MOST_POINTS:][0][0] for values in points.values()]
        stored = store.runs.since(status.name, min(firsts)) if firsts else []
        runs = {row.run.number: row.run for row in stored}
        return list(filter(None, (plot(one, points[one.series.id], runs) for one in chosen)))

    def experiment(self, status: Status) -> Experiment | None:
        """The watch's latest experiment. Its note may be the text of an error."""
        found = self.site.store.experiments.get(status.name) if self._own([status]) else None
        if not found or self.trusted:
            return found
        return replace(
            found,
            sought=self._shown(status.name, found.sought),
            pins=self._shown(status.name, found.pins),
            effects=self._shown(status.name, found.effects),
            drafts=tuple(
                replace(one, sought=self._shown(status.name, one.sought)) for one in found.drafts
            ),
            note=found.note and WITHHELD_NOTE,
        )

    def sought_ids(self, status: Status) -> dict[str, str]:
        """The ids of the stored failures that its latest experiment names, by their digests."""
        stored = self.site.store.experiments.get(status.name)
        return ids_named_by(self.site.store, status.name, stored) if stored else {}

    def runners(self, period: timedelta) -> Dated[Survey]:
        """Each runner's record, from the jobs of the visible watches alone."""
        return self._across_watches(survey, self.statuses(), period)

    def jobs_of(self, found: Survey, record: RunnerRecord, *, only_failed: bool) -> list[TakenJob]:
        return jobs_of(
            self.site.store, self._own(self.statuses()), found, record, only_failed=only_failed
        )

    def review(self, period: timedelta) -> Dated[Review]:
        statuses = {one.name: one for one in self.statuses()}
        found = self._across_watches(review, list(statuses.values()), period)
        # Only the reasons that came through `statuses` are free of the text of errors.
        unhealthy = [
            replace(one, reason=statuses[one.watch].reason) if one.state is State.UNKNOWN else one
            for one in found.value.unhealthy
        ]
        return replace(found, value=replace(found.value, unhealthy=unhealthy))

    def left_behind(self) -> list[Status]:
        """The watches that have left the config while their issues are open."""
        config = self.site.settings.bot_config
        found = self.site.store.watches.left_behind(self._watches.values(), config)
        return [one for one in found if self.trusted or one.is_public(self.site.clock.now())]

    def unconfirmed(self, shown: Sequence[Status]) -> int:
        """How many watches are hidden only because it is too long since they were seen public."""
        hidden, now = self._watches.keys() - {one.name for one in shown}, self.site.clock.now()
        stored = self.site.store.watches.statuses([self._watches[name] for name in hidden])
        return sum(not one.private and not one.is_public(now) for one in stored)

    def health(self) -> Health:
        """The daemon's health. A problem may quote the config, so its text needs the password."""
        found = self.site.health()
        if self.trusted:
            return found
        return replace(
            found,
            config_problem=found.config_problem and WITHHELD_PROBLEM,
            discovery_problems=(WITHHELD_PROBLEM,) if found.discovery_problems else (),
        )

    def runs(self, status: Status, overview: Overview) -> dict[int, Run]:
        """The runs that the overview lists, with their jobs where those have been read."""
        store = self.site.store
        rows = store.runs.by_id(status.name, [run.id for run in overview.runs])
        bare = store.jobs.with_attempts([row.run for row in rows.values()])
        filled = store.jobs.with_jobs([run for run in bare if rows[run.id].opened])
        return {run.id: run for run in (*bare, *filled)}

    def job_times(self, overview: Overview) -> dict[int, list[JobTimes]]:
        """The times of the jobs of the runs that the overview lists."""
        return self.site.store.fleet.job_times([run.id for run in overview.runs])

    def activity(self, status: Status) -> list[Activity]:
        return [
            replace(entry, text="a check met an error")
            if entry.kind == "error" and not self.trusted
            else entry
            for entry in self.site.store.watches.activity(status.name)
            if status.checked_at  # or else it is another subject's
        ]

    @cached_property
    def _watches(self) -> dict[str, Watch]:
        """The watches as they were when the request began to read."""
        return {watch.name: watch for watch in self.site.watches}

    def _across_watches(
        self,
        report: Callable[[Store, list[Watch], datetime, timedelta], T],
        statuses: Sequence[Status],
        period: timedelta,
    ) -> Dated[T]:
        """Makes a report. For a large fleet it is kept, while the same watches are visible."""
        now, watches = self.site.clock.now(), [self.watch(one) for one in statuses]
        work = partial(report, self.site.store, watches, now, period)
        if len(watches) <= FEW_WATCHES:
            return Dated(now, work())
        basis = tuple((watch.name, watch.subject, watch.quotes_logs) for watch in watches)
        return self.site.reports.get((report, period), basis, now, work)

    def _failure(self, failure_id: str) -> tuple[Status, Failure] | None:
        found = failure_id.isalnum() and self.site.store.failure_search.with_id(failure_id.lower())
        status = self.status(found[0]) if found else None
        return (status, found[1]) if found and status and self._own([status]) else None

    def _own(self, statuses: Sequence[Status]) -> list[str]:
        """The names of those of these watches whose stored history is their own."""
        watches = [self.watch(one) for one in statuses]
        return [watch.name for watch in with_own_history(self.site.store, watches)]

    def _shown(self, name: str, record: T) -> T:
        return record if self.trusted else self._watches[name].public(record)

    def _may_quote(self, name: str) -> bool:
        return self.trusted or self._watches[name].quotes_logs

    def _failure_query(self, watches: Sequence[Status], words: str) -> FailureQuery:
        names = self._own(watches)
        hushed = [name for name in names if not self._may_quote(name)]
        asked = words.split()[:MOST_WORDS]
        if asked and (new := [one for one in watches if one.name not in self._names]):
            overviews = zip(new, self.overviews(new, runs=False), strict=True)
            self._names.update({one.name: names_of(one, its).casefold() for one, its in overviews})
        named = {word: [n for n in names if word.casefold() in self._names[n]] for word in asked}
        return FailureQuery(names, self.site.clock.now(), asked, hushed, named=named)

    def _visible(self, watches: Sequence[Watch]) -> list[Status]:
        statuses = self.site.store.watches.statuses(watches)
        return [
            shown
            if (reason := clean(shown.reason)) == shown.reason
            else replace(shown, reason=reason)
            for status in statuses
            if (shown := status if self.trusted else self._for_anyone(status))
        ]

    def _for_anyone(self, status: Status) -> Status | None:
        if not status.is_public(self.site.clock.now()):
            return None
        if status.quoted_logs and not self._may_quote(status.name):
            return None  # until a pass has worded all that is stored without the logs
        if any(action.body for action in status.actions):  # a dry run's request may name a test
            actions = tuple(replace(action, body="") for action in status.actions)
            status = replace(status, actions=actions)
        if status.fix:
            status = replace(status, fix=self._shown(status.name, status.fix))
        if status.error:
            reason = WITHHELD_ERROR if status.reason == status.error else status.reason
            status = replace(status, reason=reason, error=WITHHELD_ERROR, actions=())
        return status
