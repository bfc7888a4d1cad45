"""Gathers a watch's evidence: its failures, their causes, and what changed before them."""

from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from bot.changes.collect import CommitReader, with_commits
from bot.changes.records import Range
from bot.core.runs import RECENT_RUNS, RunRef
from bot.core.serialization import digest
from bot.database.connection import Database
from bot.failures.account import account
from bot.failures.evidence import Evidence, Finding
from bot.failures.findings import findings
from bot.failures.junit import READER_VERSION, may_gain_reports
from bot.failures.legs import RunsInHand
from bot.failures.lookup import find_failure
from bot.failures.pattern import find_pattern
from bot.failures.ranges import RangeReader, SuspectFinder, jobs_compared, legs_by_range
from bot.failures.reader import ReadLog, ResultReader
from bot.failures.records import Failure, Leg, Mark
from bot.failures.reproduction import Reproduction, reproduction
from bot.failures.results import AttemptResults
from bot.failures.store import EvidenceStore
from bot.github import artifacts
from bot.github.api import Api
from bot.github.budget import Budget, Detail
from bot.github.errors import Rejected, Unanswered
from bot.health.collect import RunCollector
from bot.health.jobs import root_faults
from bot.health.records import State
from bot.logs.diagnosis.rules import Rules


class Decisions(Protocol):
    """What people have decided about the watch's failures."""

    @property
    def digest(self) -> str: ...

    def noted(self, failure: Failure) -> Failure: ...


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
        decisions: Decisions,
    ) -> None:
        self._decisions = decisions
        self._api, self._rules, self._collector, self._budget = api, rules, collector, budget
        self._recent, self._watch = collector.recent, collector.recent.snapshot.watch
        self._store = EvidenceStore(database)
        self._commits = CommitReader(api, budget)
        self._results = ResultReader(api, database, rules, collector, budget, read_log)
        workflow = self._recent.snapshot.workflow
        self._workflow = workflow.path if workflow else ""
        run = self._recent.verdict.run
        self._suspects = SuspectFinder(self._commits, self._workflow, run.number if run else 0)
        self._stored = self._store.get(self._watch.name)
        self._failures: list[Failure] = []

    def collect(self, refusals_before: int) -> Evidence:
        """The stored evidence, or new evidence if anything behind it has changed."""
        stored, name, uploads = self._stored, self._watch.name, self._recent_uploads()
        current = stored.basis == self._basis(uploads) and not self._store.is_behind(name)
        if current and not stored.unfinished:
            return stored
        self._load()
        self._read_the_present()
        self._read_the_past()
        self._read_the_turning_points()
        found = self._with_the_deciding_run(self._with_ranges())
        missing = {*self._collector.missing, *(["commits"] if self._commits.failed else ())}
        found = replace(
            found,
            reproduction=self._reproduction(found),
            dropped_tests=self._dropped_tests(),
            missing=tuple(sorted(missing)),
            flakes_in_doubt=self._suspects.lacks_commits,
            rules=self._rules.fingerprint,
            basis=self._basis(uploads),
            newest=max((one.at.place for one in self._results.all()), default=(0, 0)),
            unfinished=bool(missing)
            or self._budget.refusals > refusals_before
            or self._results.retries_due_later
            or not self._recent.is_settled,
        )
        self._collector.refresh()  # judges the older runs that were read for it
        self._store.put(name, found, stored)
        return found

    def _basis(self, uploads: list[int]) -> str:
        verdict, listed = self._recent.verdict, self._collector.coverage.listed_back
        deciding = (verdict.run.id, verdict.run.attempt) if verdict.run else None
        live = (run for run in self._recent.snapshot.runs if not run.finished)
        ended = [job.id for run in live for job in run.jobs or () if job.conclusion]
        rules, failing = self._rules.fingerprint, verdict.state is State.FAILING
        settings = (rules, READER_VERSION, self._watch.tests, self._decisions.digest)
        return digest(settings, deciding, failing, listed, ended, uploads)

    def _recent_uploads(self) -> list[int]:
        """The artifacts of the runs that may yet gain reports. Asking again costs no quota."""
        snapshot, found = self._recent.snapshot, []
        for run in snapshot.runs if self._watch.tests else ():
            if run.finished and may_gain_reports(run, snapshot.now):
                with suppress(Rejected, Unanswered):
                    found += [run.id, *(one.id for one in artifacts.of_run(self._api, run.id))]
        return found

    def _load(self) -> None:
        legs = [leg for failure in self._stored.failures for leg in failure.legs]
        floors = [leg.first.number for leg in legs if not leg.dated]
        floors += filter(None, [self._store.oldest_change(self._watch.name)])
        floors += [run.number for run in self._recent.snapshot.runs[:1]]
        self._results.load(min(floors, default=0), {leg.job for leg in legs})

    def _take_account(self) -> None:
        results, coverage = self._results, self._collector.coverage
        snapshot, run = self._recent.snapshot, self._recent.verdict.run
        runs = RunsInHand(
            attempts=results.all(),
            deciding=run.number if run else 0,
            file=snapshot.file,
            older_runs=results.has_older or not coverage.listed_back,
            from_the_start=coverage.complete and not results.has_older,
            on_pushes="push" in snapshot.events,
            has_suspect=self._suspects.has_a_strong_one,
        )
        found = account(self._watch.name, runs, self._stored.failures)
        self._failures = [self._decisions.noted(failure) for failure in found]

    def _read_the_present(self) -> None:
        """Reads the newest runs, and goes back until it is clear which failures are new."""
        verdict, results = self._recent.verdict, self._results
        reported = self._recent.snapshot.reported
        deciding = verdict.run.number if verdict.run else 0
        if verdict.run and verdict.state is State.FAILING:
            results.read_one_log(verdict.run)
        detail = Detail.PAST if verdict.state.healthy else Detail.PRESENT
        for run in [one for one in results.runs[:RECENT_RUNS] if one.number >= deciding]:
            results.read(run.id, detail)
        if verdict.state.healthy and reported.open_run:  # the green run may lack its failed jobs
            results.read(reported.open_run.id, Detail.PRESENT, ())
        self._take_account()
        told = min(reported.run.number if reported.run else deciding, deciding - 1)
        for older in [one for one in results.runs if one.number < deciding]:
            if not (legs := [leg for leg in self._undated() if leg.first.number > told]):
                break
            if results.read(older.id, Detail.PRESENT, {leg.job for leg in legs}):
                self._take_account()

    def _read_the_past(self) -> None:
        """Reads the recent runs' logs, and older ones for as long as an open leg is undated."""
        results, refusals = self._results, self._budget.refusals
        recent = [run for run in results.runs[:RECENT_RUNS] if run.jobs is not None]
        read = sum(results.read(run.id, Detail.PAST) for run in recent)
        if results.read_for_retries() or read:
            self._take_account()
        while (undated := self._undated()) and self._budget.refusals == refusals:
            jobs = {job for leg in undated for job in (leg.job, leg.began_in or leg.job)}
            newest = max(leg.first.number for leg in undated)
            oldest = min(leg.last_good.number if leg.last_good else 0 for leg in undated)
            between = [run for run in results.runs if oldest <= run.number < newest]
            if not sum(results.read(run.id, Detail.PAST, jobs) for run in between):
                if oldest or not results.has_older:
                    return
                results.load_older()
            self._take_account()

    def _read_the_turning_points(self) -> None:
        """Reads the logs in which tests last passed or were fixed, which may have skipped them."""
        asked: set[tuple[RunRef, str]] = set()
        while wanted := {at: d for at, d in self._turning_points().items() if at not in asked}:
            asked |= wanted.keys()
            if sum(self._results.read_job(*place, detail) for place, detail in wanted.items()):
                self._take_account()

    def _turning_points(self) -> dict[tuple[RunRef, str], Detail]:
        points = {
            (at, job): detail
            for ends, legs, detail in legs_by_range(self._failures)[::-1]
            for job in jobs_compared(legs)
            for at in ends[::-1]
        }
        tests = [leg for failure in self._failures for leg in failure.legs if leg.is_test]
        fixes = {(leg.fixed_in, leg.job) for leg in tests if leg.fixed_in and leg.is_mended}
        # A test that its job no longer has may have gone to another shard.
        left = {leg.job for leg in tests if leg.is_trouble and leg.marks.endswith(Mark.ABSENT)}
        shards = [place for job in sorted(left) for place in self._results.other_shards(job)]
        closing = self._recent.verdict.state.healthy and self._recent.snapshot.reported.is_open
        more = sorted(fixes, key=lambda fix: (-fix[0].number, fix[1])) + shards
        return dict.fromkeys(more, Detail.PRESENT if closing else Detail.PAST) | points

    def _undated(self) -> list[Leg]:
        return [leg for one in self._failures for leg in one.legs if leg.is_open and not leg.dated]

    def _with_ranges(self) -> Evidence:
        verdict, workflow = self._recent.verdict, self._workflow
        reader = RangeReader(self._results, self._commits, workflow, self._stored)
        ranges, failures = reader.read(self._failures, self._rules.fingerprint)
        if verdict.state is State.FAILING and not ranges and verdict.last_green:
            # No failure is dated, so the streak stands in.
            whole = Range(RunRef.of(verdict.last_green), RunRef.of(verdict.streak[-1].run))
            if found := self._commits.compare(whole.good.sha, whole.bad.sha, Detail.PRESENT):
                ranges = [with_commits(whole, found, (), {workflow})]
        ended = reader.of_ended_legs(failures)
        return Evidence(failures=tuple(failures), ranges=tuple(ranges), ended_ranges=ended)

    def _with_the_deciding_run(self, evidence: Evidence) -> Evidence:
        verdict, file = self._recent.shown(), self._recent.snapshot.file
        if not verdict.deciding or not (deciding := self._deciding_results()):
            return evidence
        junit = self._results.junit(verdict.deciding.run)
        evidence = replace(evidence, report_problems=junit.problems if junit else ())
        if verdict.state is not State.FAILING:
            return evidence
        failed = [fault.job for fault in root_faults(verdict.deciding.endings, file)]
        unread = any(job.unread is Mark.UNREAD for job in deciding.all_jobs())
        return replace(
            evidence,
            findings=findings(deciding, evidence.lead),
            later_findings=self._later_findings(evidence.lead, deciding),
            pattern=find_pattern(failed, verdict, file, evidence.failures),
            awaited=deciding.jobs is None or unread,
        )

    def _later_findings(self, lead: Leg | None, deciding: AttemptResults) -> tuple[Finding, ...]:
        """The causes in a run that is live or was cancelled, if the leading leg began there."""
        if not lead or lead.first.number <= deciding.at.number:
            return ()
        its_own = (one for one in self._results.all() if one.at.place == lead.latest.place)
        return next((findings(one, lead) for one in its_own), ())

    def _dropped_tests(self) -> tuple[str, ...]:
        """The tests that the green runs of the open issue lacked, until they left the account."""
        if not (self._recent.verdict.state.healthy and self._recent.snapshot.reported.is_open):
            return ()
        kept = {leg.key for failure in self._failures for leg in failure.legs}
        gone = (leg.symptom.test for leg in self._stored.missing_tests if leg.key not in kept)
        return tuple(dict.fromkeys((*self._stored.dropped_tests, *filter(None, gone))))

    def _reproduction(self, evidence: Evidence) -> Reproduction | None:
        if not (lead := evidence.lead):
            return None
        its_id, read = find_failure(evidence).id, self._results.job(lead.latest, lead.job)
        if not read or read.job.url != lead.symptom.job_url:  # two jobs can have one name
            return reproduction(its_id, lead, None, None)
        return reproduction(its_id, lead, read.job, read.report.log if read.report else None)

    def _deciding_results(self) -> AttemptResults | None:
        run = self._recent.verdict.run
        if not run or run.id not in {one.id for one in self._results.runs}:
            return None
        return next(one for one in self._results.of(run.id) if one.at.attempt == run.attempt)
