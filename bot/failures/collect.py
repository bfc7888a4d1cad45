"""Gathers a watch's evidence: its failures, their causes, and what changed before them."""

from collections.abc import Sequence
from dataclasses import replace

from bot.changes.collect import CommitReader, with_commits
from bot.changes.records import Range
from bot.core.runs import RECENT_RUNS, RunRef
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.failures.evidence import Evidence
from bot.failures.findings import findings
from bot.failures.pattern import find_pattern
from bot.failures.ranges import read_ranges
from bot.failures.reader import ReadLog, ResultReader
from bot.failures.records import Failure, Mark
from bot.failures.results import AttemptResults
from bot.failures.store import EvidenceStore
from bot.failures.tracking import Tracking, track
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.health.collect import RunCollector
from bot.health.jobs import root_faults
from bot.health.records import State
from bot.logs.diagnosis.rules import Rules


class EvidenceCollector:
    """Serves one look at one watch. It reads the present first, and then the past."""

    def __init__(
        self,
        api: Api,
        database: Database,
        rules: Rules,
        collector: RunCollector,
        budget: Budget,
        read_log: ReadLog,
    ) -> None:
        self._database, self._rules, self._collector, self._budget = (
            database,
            rules,
            collector,
            budget,
        )
        self._recent, self._name = collector.recent, collector.recent.snapshot.watch.name
        self._commits = CommitReader(api, budget)
        self._showings = ResultReader(api, database, rules, collector, budget, read_log)
        self._stored = EvidenceStore(database).get(self._name)
        # A job's cause has another signature under other rules, so it is followed afresh.
        same_rules = self._stored.rules == rules.fingerprint
        self._before = [one for one in self._stored.failures if same_rules or one.symptom.test]
        self._failures: list[Failure] = []

    def collect(self, refusals_before: int) -> Evidence:
        """The stored evidence, or new evidence if anything behind it has changed."""
        stored, evidence = self._stored, EvidenceStore(self._database)
        current = stored.basis == self._basis() and not evidence.is_behind(self._name)
        if current and not stored.unfinished:
            return stored
        self._load()
        self._read_the_present()
        self._read_the_past()
        self._read_what_tells_of_fixes()
        found = self._with_ranges(self._of_the_deciding_run())
        missing = {*self._collector.missing, *(["commits"] if self._commits.failed else ())}
        found = replace(
            found,
            missing=tuple(sorted(missing)),
            rules=self._rules.fingerprint,
            basis=self._basis(),
            unfinished=bool(missing)
            or self._budget.refusals > refusals_before
            or self._showings.retries_due_later
            or not self._recent.is_settled,
        )
        self._collector.refresh()  # judges the older runs that were read for it
        evidence.put(self._name, found, stored)
        return found

    def _basis(self) -> str:
        verdict, watch = self._recent.verdict, self._recent.snapshot.watch
        deciding = (verdict.run.id, verdict.run.attempt) if verdict.run else None
        failing, listed = verdict.state is State.FAILING, self._collector.coverage.listed_back
        return digest(self._rules.fingerprint, watch.tests, deciding, failing, listed)

    def _load(self) -> None:
        undated = [one.first.number for one in self._before if not one.dated]
        changed = EvidenceStore(self._database).oldest_change(self._name)
        floors = [
            *undated,
            *filter(None, [changed]),
            *(r.number for r in self._recent.snapshot.runs[:1]),
        ]
        self._showings.load(min(floors, default=0), [one.job for one in self._before])

    def _track(self) -> None:
        showings, coverage, run = self._showings, self._collector.coverage, self._recent.verdict.run
        tracking = Tracking(
            showings=showings.all(),
            deciding=run.id if run else None,
            file=self._recent.snapshot.file,
            before=self._before,
            older_runs=showings.has_older or not coverage.listed_back,
            from_the_start=coverage.complete and not showings.has_older,
        )
        self._failures = track(tracking)

    def _read_the_present(self) -> None:
        """Reads the deciding run, and goes back until it is clear which failures are new."""
        verdict, showings = self._recent.verdict, self._showings
        if not (run := verdict.run) or run.id not in {one.id for one in showings.runs}:
            return self._track()
        if verdict.state is State.FAILING:
            showings.read_one_log(run)
        showings.read(run.id, Detail.PAST if verdict.state.healthy else Detail.PRESENT)
        self._track()
        reported = self._recent.snapshot.reported.run
        told = min(reported.number if reported else run.number, run.number - 1)
        for older in [one for one in showings.runs if one.number < run.number]:
            jobs = {one.job for one in self._undated() if one.first.number > told}
            if not jobs:
                break
            if showings.read(older.id, Detail.PRESENT, jobs):
                self._track()
        return None

    def _read_the_past(self) -> None:
        """Reads the recent runs' logs, and older ones for as long as an open failure is undated."""
        showings, refusals = self._showings, self._budget.refusals
        recent = [run for run in showings.runs[:RECENT_RUNS] if run.jobs is not None]
        if sum(showings.read(run.id, Detail.PAST) for run in recent):
            self._track()
        while (undated := self._undated()) and self._budget.refusals == refusals:
            jobs = {one.job for one in undated}
            newest = max(one.first.number for one in undated)
            oldest = min(one.last_good.number if one.last_good else 0 for one in undated)
            between = [run for run in showings.runs if oldest <= run.number < newest]
            if not sum(showings.read(run.id, Detail.PAST, jobs) for run in between):
                if oldest or not showings.has_older:
                    return
                showings.load_older()
            self._track()

    def _read_what_tells_of_fixes(self) -> None:
        """Reads the log of a green job in which a test is first fixed: it may have been skipped."""
        asked: set[tuple[RunRef, str]] = set()
        while (
            fixes := {
                (one.fixed_in, one.job)
                for one in self._failures
                if one.fixed_in and one.symptom.test and one.status == "fixed"
            }
            - asked
        ):
            asked |= fixes
            unread = [fix for fix in fixes if (job := self._showings.job(*fix)) and not job.report]
            for at, name in unread:
                self._showings.job_with_log(at, name, Detail.PAST)
            if unread:
                self._track()

    def _undated(self) -> list[Failure]:
        return [one for one in self._failures if one.is_open and not one.dated]

    def _of_the_deciding_run(self) -> Evidence:
        verdict, file = self._recent.shown(), self._recent.snapshot.file
        deciding = self._deciding_showing()
        if not verdict.deciding or not deciding:
            return Evidence()
        junit = self._showings.junit(verdict.deciding.run)
        problems = junit.problems if junit else ()
        if verdict.state is not State.FAILING:
            return Evidence(report_problems=problems)
        faults = root_faults(verdict.deciding.endings, file)
        pattern = find_pattern([fault.job for fault in faults], verdict, file)
        flipping = (one.symptom.test for one in self._failures if _comes_and_goes(one))
        jobs = (job for namesakes in (deciding.jobs or {}).values() for job in namesakes)
        return Evidence(
            findings=findings(deciding),
            pattern=replace(pattern, flipping_tests=tuple(dict.fromkeys(filter(None, flipping)))),
            report_problems=problems,
            awaited=deciding.jobs is None or any(job.unread is Mark.UNREAD for job in jobs),
        )

    def _deciding_showing(self) -> AttemptResults | None:
        run = self._recent.verdict.run
        if not run or run.id not in {one.id for one in self._showings.runs}:
            return None
        return next(one for one in self._showings.of(run.id) if one.at.attempt == run.attempt)

    def _with_ranges(self, evidence: Evidence) -> Evidence:
        snapshot, verdict = self._recent.snapshot, self._recent.verdict
        workflow = snapshot.workflow.path if snapshot.workflow else ""
        failures = _with_earlier_suspects(self._failures, self._before)
        ranges, failures = read_ranges(failures, self._showings, self._commits, workflow)
        evidence = replace(evidence, failures=tuple(failures), ranges=tuple(ranges))
        if verdict.state is not State.FAILING:
            return evidence
        if not ranges and verdict.last_green:  # no failure is dated, so the streak stands in
            whole = Range(RunRef.of(verdict.last_green), RunRef.of(verdict.streak[-1].run))
            if found := self._commits.compare(whole.good.sha, whole.bad.sha, Detail.PRESENT):
                ranges = [with_commits(whole, found, (), {workflow})]
        return replace(evidence, ranges=tuple(ranges))


def _comes_and_goes(failure: Failure) -> bool:
    """Whether a failure of the deciding run has also passed between failures."""
    return failure.is_open and failure.ran and (failure.returned or failure.status == "flaky")


def _with_earlier_suspects(failures: Sequence[Failure], before: Sequence[Failure]) -> list[Failure]:
    """Keeps each failure's suspects for as long as its range stays the same."""
    known = {(one.job, one.key, one.last_good, one.first): one.suspects for one in before}
    return [
        replace(one, suspects=suspects)
        if (suspects := known.get((one.job, one.key, one.last_good, one.first)))
        else one
        for one in failures
    ]
