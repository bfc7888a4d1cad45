"""Brings a watch's numbers up to date: reads the new runs, and judges each series."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.changes.collect import CommitReader, with_commits
from bot.changes.records import Range, Symptoms
from bot.changes.suspects import CommitIndex
from bot.config.watch import Watch
from bot.core.runs import RECENT_RUNS, Run, RunRef
from bot.core.serialization import digest
from bot.database.connection import Database, in_batches
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.health.collect import RunCollector
from bot.health.store import RunStore
from bot.logs.diagnosis.rules import Rules
from bot.logs.reports import Download
from bot.numbers import shifts
from bot.numbers.measuring import Postponed, RunMeasurer
from bot.numbers.records import (
    Acceptance,
    Measured,
    Numbers,
    Regression,
    RegressionsTold,
    Series,
    Shift,
    basis_of,
    source_key,
    source_name,
)
from bot.numbers.regressions import follow
from bot.numbers.shifts import Judged, Rule, Track
from bot.numbers.store import WHOLE_RUN, NumberStore

MOST_RANGES = 5  # the newest, whose commits are read
MOST_WITH_SUSPECTS = 20  # regressions in one range, the worst
PLOTTED = 20  # the latest values of a regression


def has_former_sources(store: NumberStore, watch: Watch, stored: Numbers) -> bool:
    """Whether the stored numbers are from sources that have since been edited or removed."""
    edited = stored.basis != basis_of(watch.metrics, stored.accepted)
    return edited and store.has_other_sources(watch.name, [*map(source_key, watch.metrics)])


def drop_former_sources(store: NumberStore, watch: Watch) -> None:
    """Starts edited sources afresh. Only a real pass does, so trying out a config loses nothing."""
    if watch.metrics and has_former_sources(store, watch, store.get(watch.name)):
        store.keep_only(watch.name, [*map(source_key, watch.metrics)])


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
        self._database, self._collector, self._snapshot = (
            database,
            collector,
            collector.recent.snapshot,
        )
        self._name = self._snapshot.watch.name
        self._sources = {source_key(one): one for one in self._snapshot.watch.metrics}
        self._measurer = RunMeasurer(api, database, rules, collector, budget)
        self._commits, self._budget = CommitReader(api, budget), budget

    def collect(self) -> Numbers:
        """The judgement of the numbers. The last one stands while runs wait to be read."""
        store = NumberStore(self._database)
        stored = store.get(self._name)
        if has_former_sources(store, self._snapshot.watch, stored):
            return stored
        workflow = self._snapshot.workflow
        subject = digest(workflow.id if workflow else 0, self._snapshot.branch)
        known = {*store.accepted(self._name), *self._accepted}
        ours = (one for one in known if one.subject == subject)
        accepted = tuple(sorted(ours, key=lambda one: (one.run, repr(one))))
        basis = basis_of(self._snapshot.watch.metrics, accepted)
        runs = self._wanted_runs(stored)
        if not self._read(runs, stored.latest) and (stored.unjudged or stored.basis == basis):
            return stored
        changed_from = store.oldest_unjudged(self._name) if stored.basis == basis else 0
        if changed_from is None and not stored.unfinished:
            return stored
        series = {
            k: one for k, one in store.series(self._name).items() if one.source in self._sources
        }
        tracks, changed = self._tracks(series, changed_from, accepted)
        found = self._judged(series, tracks, runs)
        if stored.unjudged and not found.regressions and self._lacks_what_was_told(runs):
            return stored
        found = replace(found, basis=basis, accepted=accepted, subject=subject)
        store.put(self._name, found, changed)
        return found

    def _lacks_what_was_told(self, runs: Sequence[Run]) -> bool:
        """Whether downloads are outstanding that may hold the regression in the issue."""
        told = self._told
        read = (
            NumberStore(self._database).readings(self._name, runs[-1].number)
            if told and runs
            else {}
        )
        return any(one.download.again_at for one in read.values())

    def _wanted_runs(self, stored: Numbers) -> list[Run]:
        """The recent runs with a result, and all that an open regression needs. Newest first."""
        told = self._told
        floor = told.rests_on if told and stored.unjudged else stored.latest or None
        rows = RunStore(self._database).window(self._name, RECENT_RUNS, floor)
        return [row.run for row in rows if row.result and row.result.state]

    def _read(self, runs: Sequence[Run], judged_through: int) -> bool:
        """Reads what these runs lack. Returns whether nothing is left that is worth waiting for."""
        oldest = runs[-1].number if runs else 0
        read = NumberStore(self._database).readings(self._name, oldest)
        for position, run in enumerate(runs):
            known = {key: read.get((run.id, key, WHOLE_RUN)) for key in self._sources}
            due = {key: one for key, one in known.items() if self._is_due(one, run)}
            is_news = not position or 0 < judged_through < run.number
            tries = next((one.download for one in due.values() if one), Download())
            try:
                sources = [self._sources[key] for key in due]
                detail = Detail.PRESENT if is_news else Detail.PAST
                self._measurer.measure(run, sources, tries, detail)
            except Postponed:
                if is_news or not judged_through:
                    return False
                break
        if judged_through:
            return True
        read = NumberStore(self._database).readings(self._name, oldest)
        listed = self._collector.coverage.listed_back
        return listed and not any(one.download.awaited for one in read.values())

    def _is_due(self, read: Measured | None, run: Run) -> bool:
        if not read or read.attempt != run.attempt:
            return True
        now = self._snapshot.now
        return read.download.is_due(now) or bool(read.relist_at and read.relist_at <= now)

    def _tracks(
        self, series: Mapping[str, Series], changed_from: int | None, accepted: Sequence[Acceptance]
    ) -> tuple[dict[str, Judged], dict[str, Judged]]:
        """Every track, and those that changed. Only a change to the past has one made afresh."""
        store = NumberStore(self._database)
        tracks = store.tracks(self._name) if changed_from != 0 else {}
        new = store.points(self._name, since=changed_from) if changed_from else {}
        afresh = {
            id_
            for id_ in series
            if id_ not in tracks or (new.get(id_) and new[id_][0][0] <= tracks[id_].track.runs[-1])
        }

        def followed(before: Judged, id_: str, points: Sequence[tuple[int, float]]) -> Judged:
            source = self._sources[series[id_].source]
            rule = Rule(series[id_].better, source.tolerance, source.limit)
            return follow(before, points, rule, id_, accepted)

        changed = {
            id_: followed(tracks[id_], id_, new[id_])
            for id_ in (new.keys() & series.keys()) - afresh
        }
        for batch in in_batches(afresh):
            for id_, points in store.points(self._name, batch).items():
                changed[id_] = followed(Judged((), Track()), id_, points)
        return tracks | changed, changed

    def _judged(
        self, series: Mapping[str, Series], tracks: Mapping[str, Judged], runs: Sequence[Run]
    ) -> Numbers:
        worse = shifts.regressions({id_: tracks[id_].track for id_ in series if id_ in tracks})
        stored = [row.run for row in RunStore(self._database).since(self._name)] if worse else []
        by_number = {run.number: RunRef.of(run) for run in stored}

        def regression(id_: str, shift: Shift) -> Regression:
            later = (n for n in by_number if n >= shift.since)  # the run itself may be deleted
            first = by_number.get(shift.since) or by_number[min(later, default=max(by_number))]
            good, track = by_number.get(shift.last_before or 0), tracks[id_].track
            return Regression(
                series[id_], shift, first, good, track.runs[-1], track.values[-PLOTTED:]
            )

        refusals = self._budget.refusals
        ranges, regressions = self._with_ranges([regression(*one) for one in worse if stored])
        oldest = min((shift.last_before or shift.since for _, shift in worse), default=0)
        baseline = [run.number for run in stored if run.number <= oldest][:RECENT_RUNS]
        read = NumberStore(self._database).readings(self._name, runs[0].number) if runs else {}
        latest = {key: read.get((runs[0].id, key, WHOLE_RUN)) for key in self._sources if runs}
        silent = (
            source_name(self._sources[k]) for k, one in latest.items() if one and not one.count
        )
        return Numbers(
            regressions=tuple(regressions),
            ranges=tuple(ranges),
            latest=runs[0].number if runs else 0,
            silent=tuple(dict.fromkeys(silent)),
            problems=tuple(p for one in latest.values() if one for p in one.problems),
            rests_on=baseline[-1] if baseline else None,
            unfinished=self._commits.failed or self._budget.refusals > refusals,
        )

    def _with_ranges(self, found: Sequence[Regression]) -> tuple[list[Range], list[Regression]]:
        """The commits before the newest regressions, and each regression with its suspects."""
        by_range, ranges, suspects = defaultdict(list), [], {}
        for one in found:
            if one.last_good:
                by_range[one.last_good, one.first].append(one.series)
        workflow = self._snapshot.workflow.path if self._snapshot.workflow else ""
        for good, bad in sorted(by_range, key=lambda ends: -ends[1].number)[:MOST_RANGES]:
            if not (comparison := self._commits.compare(good.sha, bad.sha, Detail.PRESENT)):
                continue
            line = self._commits.with_files(comparison, bad.sha, Detail.PRESENT)
            ranges.append(with_commits(Range(good, bad), comparison, line, {workflow}))
            index = CommitIndex(line, self._snapshot.repository.name)
            for series in by_range[good, bad][:MOST_WITH_SUSPECTS]:
                symptoms = Symptoms(jobs=(series.place,), workflow=workflow, series=series.name)
                ranked = index.suspects(symptoms)
                suspects[series] = self._commits.with_pull_requests(ranked, Detail.PRESENT)
        return ranges, [replace(one, suspects=suspects.get(one.series, ())) for one in found]
