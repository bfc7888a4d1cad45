"""Brings a watch's bisect up to date: its record, its commits, and the answer of its probe."""

from dataclasses import dataclass, replace
from datetime import timedelta

from bot.changes.suspects import first_parents
from bot.core.errors import Refused
from bot.core.repos import Commit
from bot.core.runs import FAILED, Run, as_it_ran
from bot.core.writes import SETTLING_TIME, Write
from bot.database.connection import Database
from bot.database.journal import Journal
from bot.experiments.probe_records import Answer
from bot.experiments.records import Bisect, ProbeRun, Stop, bisect_in
from bot.experiments.steps import stopped, with_answer
from bot.experiments.store import BisectStore
from bot.experiments.targets import Target, answer_by_level, answer_of
from bot.failures.junit import read_junit
from bot.failures.records import Failure
from bot.failures.results import AttemptResults, showing
from bot.github import commits, runs
from bot.github.api import Api
from bot.health.endings import WITH_A_LOG, job_endings
from bot.health.snapshot import Snapshot
from bot.issues.records import Marker
from bot.launches.retry_rules import possible_runs
from bot.launches.spending import identify, spending_scope
from bot.logs.collect import UPLOAD_TIME, read_job
from bot.logs.diagnosis.rules import Rules
from bot.numbers.records import Regression, source_key
from bot.numbers.values import read_run, values_by_series

KEEP_COMMITS = timedelta(days=30)
MOST_OTHER_LOGS = 3  # of the failed jobs that kept the sought one from running


def latest_bisect(snapshot: Snapshot, marker: Marker | None, database: Database) -> Bisect | None:
    """The stored record, or the marker's if that is later, as after a lost database."""
    name = snapshot.watch.name
    stored, marked = BisectStore(database).get(name), bisect_in(marker.bisect) if marker else None
    if not marked or marked == stored or (stored and stored.version > marked.version):
        return stored
    # Without an entry in the journal, a probe is taken for one that was never sent.
    if marked.under_way and not marked.under_way.run:
        scope = spending_scope(snapshot.repository)
        Journal(database).begin(
            scope, replace(marked.last_write(snapshot.repository.id), watch=name.casefold())
        )
    # A marker can be edited, so it lifts no limit, and gives no claim to just any branch.
    configured = snapshot.watch.bisect.max_runs if snapshot.watch.bisect else 0
    allowed = stored.max_runs if stored and stored.key == marked.key else configured
    marked = replace(marked, max_runs=min(marked.max_runs, allowed))
    if not snapshot.watch.bisect or marked.ref != snapshot.watch.bisect.branch:
        marked = replace(marked, placed=())
    BisectStore(database).put(name, marked)
    return marked


def read_line(api: Api, good: str, bad: str) -> tuple[Commit, ...]:
    """The commits after `good` up to `bad` along first parents, oldest first. Raises Refused."""
    key = f"line:{api.repo}:{good}:{bad}"
    if line := api.cache.get(key, tuple[Commit, ...], KEEP_COMMITS):
        return line
    if good == bad:
        raise Refused(
            f"no commit landed: it passed and failed on {bad[:7]}, so the cause is not in the code"
        )
    if not (found := commits.compare(api, good, bad)):
        raise Refused(f"GitHub cannot compare {good[:7]} with {bad[:7]}; name others with --good")
    if found.status == "behind":
        raise Refused(f"the good commit {good[:7]} is newer than the bad one, {bad[:7]}")
    if found.commits_cut:
        raise Refused(
            f"the range has {found.total:,} commits, and a search takes at most"
            f" {commits.MAX_COMMITS:,}; narrow it with --good or --bad"
        )
    line = first_parents(found.commits, bad)
    start = next(iter(line[0].parents), found.merge_base) if line else found.merge_base
    if start != good:
        raise Refused(
            f"the branch did not go from {good[:7]} to {bad[:7]}, as after a force-push;"
            f" to search from where they part, use `bot bisect` with --good {start[:12]}"
        )
    api.cache.put(key, tuple[Commit, ...], line, KEEP_COMMITS)
    return line


@dataclass(frozen=True)
class ProbeReader:
    """Finds out what has become of the probe that is under way."""

    api: Api
    snapshot: Snapshot
    database: Database
    rules: Rules

    def follow(self, bisect: Bisect, target: Target | None) -> Bisect:
        """The record, with the probe's run and answer as far as they are known."""
        if bisect.under_way and not bisect.under_way.run:
            bisect = self._with_its_run(bisect)
        probe = bisect.under_way
        if probe and probe.run and target and bisect.is_running:
            answer = self._answer(runs.run(self.api, probe.run), probe, bisect, target)
            return with_answer(bisect, answer) if answer else bisect
        return bisect

    def _with_its_run(self, bisect: Bisect) -> Bisect:
        snapshot, journal, (*before, probe) = self.snapshot, Journal(self.database), bisect.probes
        write = journal.get(bisect.last_write(snapshot.repository.id).key)
        if not write:  # the pass that entered it did not get as far as sending it
            return replace(bisect, probes=tuple(before))
        if write.outcome == "refused":
            return stopped(with_answer(bisect, Answer.NOT_SENT), Stop.TROUBLE, write.refusal)
        if not write.made:
            taken = {*bisect.run_ids, *snapshot.own, *(spend.made for spend in snapshot.spends)}
            listed = [run for run in runs.newest(self.api, bisect.workflow) if run.id not in taken]
            if not (found := identify(write, listed, snapshot.identity)):
                waits = self._may_be_running(write, listed)
                return bisect if waits else with_answer(bisect, Answer.LOST)
            journal.record(write := found)
        return replace(bisect, probes=(*before, replace(probe, run=write.made)))

    def _may_be_running(self, write: Write, listed: list[Run]) -> bool:
        now, possible = (
            self.snapshot.now,
            possible_runs(write, listed, self.snapshot.identity),
        )
        return now - write.at < SETTLING_TIME or any(run.is_live(now) for run in possible)

    def _answer(
        self, run: Run | None, probe: ProbeRun, bisect: Bisect, target: Target
    ) -> Answer | None:
        if not run:  # too new to be read, or deleted
            return None if self.snapshot.now - probe.at < SETTLING_TIME else Answer.LOST
        if run.is_live(self.snapshot.now):
            return None
        if not run.finished or (bisect.scratch and run.sha != probe.commit):
            return Answer.LOST
        run = runs.with_earlier_attempts(self.api, runs.with_jobs(self.api, run))
        self._note_runner_time(run, bisect)
        if isinstance(target.subject, Failure):
            shown = self._showing(run, target.job)
            answer = answer_of(shown, target.subject, flaky=bisect.flaky)
        else:
            answer = self._by_its_number(run, target.subject, bisect.sought.levels)
        if answer is Answer.NO_ANSWER and run.conclusion == "cancelled":
            # GitHub calls a run cancelled when a job runs out of time, too.
            endings = {ended.ending for ended in job_endings(run, self.snapshot.file)}
            return answer if endings.intersection(WITH_A_LOG) else Answer.LOST
        return answer

    def _note_runner_time(self, run: Run, bisect: Bisect) -> None:
        if write := Journal(self.database).get(bisect.last_write(self.snapshot.repository.id).key):
            seconds = sum(job.duration.total_seconds() for job in run.jobs or () if job.started)
            Journal(self.database).record(replace(write, seconds=seconds))

    def _by_its_number(
        self, run: Run, worse: Regression, levels: tuple[float, float] | None
    ) -> Answer | None:
        series, now = worse.series, self.snapshot.now
        sources = [one for one in self.snapshot.watch.metrics if source_key(one) == series.source]
        run = replace(run, jobs=tuple(as_it_ran(job, run) for job in run.jobs or ()))
        unread = False
        for found in read_run(self.api, run, sources, self.rules, now):
            for one, value in values_by_series(found, {series.id: series}).items():
                if one.id == series.id:
                    return answer_by_level(
                        value, *levels or (worse.shift.before, worse.shift.after)
                    )
            unread |= found.place == series.place and bool(found.reading.problems)
        return None if unread and now - run.updated_at < UPLOAD_TIME else Answer.NO_ANSWER

    def _showing(self, run: Run, name: str) -> AttemptResults:
        """Reads the sought job's log even if it is green, since it may have skipped the test."""
        now, options = self.snapshot.now, self.snapshot.watch.tests
        jobs = [as_it_ran(job, run) for job in run.jobs or ()]
        failed = [job for job in jobs if job.conclusion in FAILED][:MOST_OTHER_LOGS]
        wanted = [job for job in jobs if job.name == name and job.started] or failed
        logs = {job.id: read_job(self.api, job, self.rules, now) for job in wanted}
        junit = read_junit(self.api, run, jobs, logs, options, now, None) if options else None
        return showing(run, run, self.snapshot, logs, junit, self.rules.fingerprint)
