"""Brings a watch's numbers up to date: reads the new runs, and judges each series."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from bot.changes.collect import CommitReader
from bot.config.watch import Watch
from bot.core.runs import RECENT_RUNS, Run, RunRef
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.health.collect import RunCollector
from bot.health.store import RunStore
from bot.logs.diagnosis.rules import Rules
from bot.logs.reports import Download
from bot.numbers.detector import DetectorState, SeriesSummary
from bot.numbers.evidence import Postponed, RunEvidence
from bot.numbers.following import NO_POINTS
from bot.numbers.judging import SeriesJudge
from bot.numbers.levels import LASTING
from bot.numbers.measuring import RunMeasurer
from bot.numbers.origins import with_origins
from bot.numbers.readings import ReadingRecord
from bot.numbers.records import (
    Acceptance,
    Numbers,
    Regression,
    RegressionsTold,
    Series,
    Shift,
    basis_of,
    source_key,
    source_name,
)
from bot.numbers.standing import Worsening, is_any_allowed, last_back_in, open_before, worsenings
from bot.numbers.store import NumberStore

PLOTTED = 20  # the latest values of a regression


def has_former_sources(store: NumberStore, watch: Watch, stored: Numbers) -> bool:
    """Whether the stored numbers are from sources that have since been edited or removed."""
    is_edited = bool(watch.metrics) and stored.basis != basis_of(watch.metrics, stored.accepted)
    return is_edited and store.has_other_sources(watch.name, [*map(source_key, watch.metrics)])


def drop_former_sources(store: NumberStore, watch: Watch) -> None:
    """Lets edited sources be read. Only a real pass does, so trying a config changes no point."""
    if watch.metrics and has_former_sources(store, watch, store.get(watch.name)):
        store.forget_other_sources(watch.name, [*map(source_key, watch.metrics)])


class NumberCollector:
    """Serves one look at one watch. With nothing new, it asks GitHub nothing."""

    def __init__(
        self,
        api: Api,
        database: Database,
        rules: Rules,
        collector: RunCollector,
        budget: Budget,
        told: RegressionsTold | None,
        accepted: Sequence[Acceptance],
    ) -> None:
        """`told` and `accepted` are what the issue's marker holds."""
        self._told, self._accepted = told, accepted
        self._collector, self._snapshot = collector, collector.recent.snapshot
        self._store, self._runs = NumberStore(database), RunStore(database)
        self._watch, self._name = self._snapshot.watch, self._snapshot.watch.name
        self._sources = {source_key(one): one for one in self._watch.metrics}
        self._evidence = RunEvidence(api, database, rules, collector, budget)
        self._commits, self._budget = CommitReader(api, budget), budget

    def collect(self) -> Numbers:
        """The judgement of the numbers. The last one stands while runs wait to be read."""
        stored, workflow = self._store.get(self._name), self._snapshot.workflow
        subject = digest(workflow.id if workflow else 0, self._snapshot.branch)
        if stored.subject not in ("", subject) and not stored.unjudged:  # of another branch
            stored = Numbers(subject=stored.subject)
            blank = dict.fromkeys(
                self._store.summaries(self._name), SeriesSummary((), DetectorState())
            )
            self._store.put(self._name, stored, blank)
        if has_former_sources(self._store, self._watch, stored):
            return stored
        accepted, counted_by = self._acceptances(subject), self._collector.coverage.counted_by
        basis = basis_of(self._watch.metrics, accepted)
        is_edited = stored.basis != basis_of(self._watch.metrics, stored.accepted)
        has_other_runs = (stored.counted_by or counted_by) != counted_by
        runs = self._wanted_runs(stored)
        is_read = self._read(runs, 0 if has_other_runs else stored.latest)
        if not runs or (
            not is_read and (stored.unjudged or has_other_runs or stored.basis == basis)
        ):
            return stored
        since = 0 if is_edited or has_other_runs else self._store.oldest_unjudged(self._name)
        if since is None and stored.basis == basis and not stored.unfinished:
            return stored
        by_number = {row.run.number: RunRef.of(row.run) for row in self._runs.since(self._name)}
        judge = SeriesJudge(self._store, self._watch, by_number)
        before = open_before(stored, self._told, subject)
        judge.update(since, accepted, before)
        missing = judge.missing(cache(lambda n: self._evidence.skipped_jobs(by_number[n].id)))
        worse = worsenings(judge.summaries, judge.criteria, missing, before, accepted)
        if stored.unjudged and self._told and self._awaits_downloads(runs) and not judge.changed:
            return stored
        ended = {id_: before[id_] for id_ in before.keys() - {one.series for one in worse}}
        if stored.unjudged:  # with no levels to compare, nothing points to an edit
            ended = {id_: one for id_, one in ended.items() if one.measured_after is not None}
        is_allowed = is_edited and is_any_allowed(ended, judge.summaries, accepted)
        found = self._numbers([self._regression(one, judge, by_number) for one in worse], runs[0])
        found = replace(
            found,
            rests_on=_oldest_needed(worse, by_number),
            basis=basis,
            accepted=accepted,
            subject=subject,
            sources=tuple(self._sources),
            counted_by=counted_by,
            allowed_in=found.latest if is_allowed else stored.allowed_in,
            back_in=last_back_in(ended, judge.summaries) if ended else stored.back_in,
        )
        self._store.put(self._name, found, judge.changed)
        return found

    def _acceptances(self, subject: str) -> tuple[Acceptance, ...]:
        known = {*self._store.accepted(self._name), *self._accepted}
        ours = (one for one in known if one.subject == subject)
        return tuple(sorted(ours, key=lambda one: (one.run, repr(one), one.by, one.reason)))

    def _wanted_runs(self, stored: Numbers) -> list[Run]:
        """The recent runs with a result, and all that an open regression needs. Newest first."""
        told = self._told
        floor = told.rests_on if told and stored.unjudged else stored.latest or None
        rows = self._runs.window(self._name, RECENT_RUNS, floor)
        return [row.run for row in rows if row.result and row.result.state]

    def _read(self, runs: Sequence[Run], judged_through: int) -> bool:
        """Reads what these runs lack. Returns whether nothing is left that is worth waiting for."""
        records, measurer = self._records(runs), RunMeasurer(self._evidence)
        for position, run in enumerate(runs):
            known = {key: records.get((run.number, key)) for key in self._sources}
            due = {key: one for key, one in known.items() if self._is_due(one, run)}
            is_news = not position or 0 < judged_through < run.number
            tries = next((one.download for one in due.values() if one), Download())
            try:
                sources = [self._sources[key] for key in due]
                measurer.measure(run, sources, tries, Detail.PRESENT if is_news else Detail.PAST)
            except Postponed:
                if is_news or not judged_through:
                    return False
                break
        if judged_through:
            return True
        awaited = any(one.download.awaited for one in self._records(runs).values())
        return self._collector.coverage.listed_back and not awaited

    def _is_due(self, record: ReadingRecord | None, run: Run) -> bool:
        if not record or record.attempt != run.attempt:
            return True
        now = self._snapshot.now
        return record.download.is_due(now) or bool(record.relist_at and record.relist_at <= now)

    def _records(self, runs: Sequence[Run]) -> dict[tuple[int, str], ReadingRecord]:
        """What the present sources have read of these runs, by run number and source."""
        records = self._store.run_records(self._name, runs[-1].number) if runs else {}
        return {key: record for key, record in records.items() if key[1] in self._sources}

    def _awaits_downloads(self, runs: Sequence[Run]) -> bool:
        return any(one.download.again_at for one in self._records(runs).values())

    def _regression(
        self, worse: Worsening, judge: SeriesJudge, runs: Mapping[int, RunRef]
    ) -> Regression:
        series = judge.series.get(worse.series) or self._remembered(worse.series)
        key = next((key for key in series.source_keys if key in self._sources), series.source)
        state = judge.summaries.get(worse.series, NO_POINTS).state

        def of(shift: Shift) -> Regression:
            later = (number for number in runs if number >= shift.since)  # it may be deleted
            first = runs.get(shift.since) or runs[min(later, default=max(runs))]
            before, has_level = runs.get(shift.last_before or 0), shift.measured_after is not None
            earlier = [run for run in state.runs if run < shift.since]
            return Regression(
                series=replace(series, source=key),
                shift=shift,
                first=first,
                last_good=before if has_level else None,
                last_seen=None if has_level else before,
                latest=max(state.runs, default=0),
                recent=state.values[-PLOTTED:],
                settled_in=min(earlier[-LASTING:], default=0),
                percent=shift.percent,
            )

        return replace(of(worse.shift), again=of(worse.again) if worse.again else None)

    def _remembered(self, id_: str) -> Series:
        """A series of which nothing is left but what the issue's marker says."""
        worst = self._told.worst if self._told else ()
        place, name = next(((one.place, one.name) for one in worst if one.series == id_), ("", ""))
        return Series(id_, "", place, name)

    def _numbers(self, regressions: Sequence[Regression], latest: Run) -> Numbers:
        """Adds what changed before each regression, and what the latest run lacked."""
        refusals, workflow = self._budget.refusals, self._snapshot.workflow
        path = workflow.path if workflow else ""
        ranges, regressions = with_origins(regressions, self._evidence, self._commits, path)
        stored = self._records([latest])
        records = [
            (s, r) for key, s in self._sources.items() if (r := stored.get((latest.number, key)))
        ]
        silent = (source_name(source) for source, record in records if not record.count)
        is_cut_short = self._commits.failed or self._budget.refusals > refusals
        return Numbers(
            regressions=tuple(regressions),
            ranges=tuple(ranges),
            latest=latest.number,
            silent=tuple(dict.fromkeys(silent)),
            problems=tuple(problem for _, record in records for problem in record.problems),
            unfinished=is_cut_short or self._evidence.awaits_a_log,
        )


def _oldest_needed(worse: Sequence[Worsening], runs: Mapping[int, RunRef]) -> int | None:
    """The number of the oldest run that shows the level from which a regression began."""
    oldest = min((one.shift.last_before or one.shift.since for one in worse), default=0)
    return min(sorted(number for number in runs if number <= oldest)[-RECENT_RUNS:], default=None)
